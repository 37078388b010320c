"""A pattern such as `{size}/{method}/*`, which names the conditions in the paths of fits."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from mixwell._base.errors import InputError
from mixwell._base.system import with_slashes
from mixwell._base.text import some_of
from mixwell.batch._attempts import unstamped
from mixwell.io._discovery.pattern import Pattern
from mixwell.io._file_names import natural_order

METHOD, _ATTEMPT = "method", "attempt"
Values = tuple[str, ...]
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


class Placing(NamedTuple):
    values: Values
    """One for each field. They are empty if the pattern does not match."""
    replicate: Values
    """What the attempts at this fit share."""
    data_set: Values
    """What the fits of different methods to one data set share."""


class Conditions:
    """Matches the end of a path. Without a pattern, all fits are in one condition."""

    def __init__(self, text: str | None, baseline: str | None = None) -> None:
        self.text, self.baseline = text, baseline
        self._pattern = None if text is None else Pattern(_trimmed(text), "by")
        named = () if self._pattern is None else self._pattern.fields
        self.fields = tuple(name for name in named if name != _ATTEMPT)
        self._has_attempts = _ATTEMPT in named
        if text is not None and not named:
            raise InputError(f"by is {text!r:.80}; name a condition, as in '{{size}}/{{method}}/*'")
        if baseline is not None and METHOD not in self.fields:
            raise InputError("baseline names a method, but by has no {method}; add it")

    def place(self, path: str, files: Values) -> Placing | None:
        """Match the fit's own path or, failing that, its first file."""
        if self._pattern is None:
            return Placing((), (path,), ())
        found = self._pattern.parts_of(path) or (files and self._pattern.parts_of(files[0]))
        if not found:
            return None
        fields, rest = found
        values = tuple(fields[name] for name in self.fields)
        others = (fields[name] for name in self.fields if name != METHOD)
        replicate = (*values, *rest) if self._has_attempts else (path,)
        return Placing(values, replicate, (*others, *map(_without_stamp, rest)))

    def require_match(self, fits: Iterable[tuple[str, Values]]) -> None:
        """Refuse a pattern or a baseline that none of these paths and files bears out."""
        unmatched, methods = None, set()
        for path, files in fits:
            if (placing := self.place(path, files)) is None:
                unmatched = unmatched or path
            elif self.baseline in (None, method := self.method_of(placing.values)):
                return
            else:
                methods.add(method)
        if methods:
            found = some_of(sorted(map(str, methods)), 8)
            raise InputError(f"baseline is {self.baseline!r:.60}; the methods are {found}")
        if unmatched:
            raise InputError(
                f"by is {self.text!r:.80}, which matches the end of no fit's path, "
                f"such as {unmatched}"
            )

    def label(self, values: Values) -> str:
        """Name a condition for people. A bare number needs its field beside it."""
        pairs = zip(self.fields, values, strict=True)
        words = [f"{name} {value}" if NUMBER.fullmatch(value) else value for name, value in pairs]
        return ", ".join(filter(None, words)) or ("other fits" if values else "all fits")

    def method_of(self, values: Values) -> str | None:
        return values[self.fields.index(METHOD)] if METHOD in self.fields else None


def _trimmed(text: str) -> str:
    """A shell completes the name of a folder with a slash."""
    return with_slashes(text).rstrip("/") or text if isinstance(text, str) else text


def _without_stamp(part: str) -> str:
    return unstamped(f"-{part}.")


def in_order(values: Values) -> list[tuple[float, object]]:
    """Sort 0.25 before 0.5, and n50 before n100."""
    return [
        (float(value) if NUMBER.fullmatch(value) else 0, natural_order(value)) for value in values
    ]
