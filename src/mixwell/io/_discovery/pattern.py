"""A user's pattern, such as `{fit}_c{chain}.csv`, which settles how files group into fits."""

import re

from mixwell._base.errors import InputError
from mixwell._base.system import with_slashes
from mixwell.io._formats import PACKED_SUFFIX

_WILD = re.compile(r"(\{[A-Za-z]\w*\}|\*)")
# Each may take any part of a name, so the time to match grows as a power of their number.
_MAX_WILD_IN_A_NAME = 4
_SAMPLES = {"pattern": "{fit}_c{chain}.csv", "by": "{size}/{method}/*"}


class Pattern:
    """Matches the end of a path. Files that differ only in `{chain}` and `*` are one fit."""

    def __init__(self, text: str, argument: str = "pattern") -> None:
        if not isinstance(text, str) or not text.strip("/") or set("{}") & set(_WILD.sub("", text)):
            raise InputError(f"{argument} is {text!r:.80}; give one such as '{_SAMPLES[argument]}'")
        parts = with_slashes(text).removeprefix("./").split("/")
        if max(len(_WILD.findall(part)) for part in parts) > _MAX_WILD_IN_A_NAME:
            raise InputError(
                f"{argument} is {text!r:.80}; "
                f"give at most {_MAX_WILD_IN_A_NAME} fields and stars between two slashes"
            )
        self.text, self._depth = text, len(parts)
        self._whole = _compiled("/".join(parts))
        self.fields = tuple(self._whole.groupindex)
        folder = next((part for part in parts[:-1] if "{chain}" in part), None)
        self._chain_folder = _compiled(folder) if folder else None

    def is_chain_folder(self, name: str) -> bool:
        return bool(self._chain_folder and self._chain_folder.fullmatch(name))

    def fit_of(self, path: str) -> tuple[tuple[str, ...], str] | None:
        """Give what the files of this one's fit share, and its `{fit}`. None is no match."""
        above, match = self._matched(path)
        if not match:
            return None
        fields = match.groupdict()
        shared = (path,) if fields.pop("chain", None) is None else (*above, *fields.values())
        return shared, fields.get("fit", "")

    def parts_of(self, path: str) -> tuple[dict[str, str], list[str]] | None:
        """Give the fields of a path, and its other parts: the folders above, and each star's."""
        above, match = self._matched(path)
        if not match:
            return None
        named = self._whole.groupindex.values()
        stars = [part for number, part in enumerate(match.groups(), 1) if number not in named]
        return match.groupdict(), above + stars

    def _matched(self, path: str) -> tuple[list[str], re.Match[str] | None]:
        parts = path.split("/")
        above, tail = parts[: -self._depth], "/".join(parts[-self._depth :])
        unpacked = PACKED_SUFFIX.sub("", tail)
        return above, self._whole.fullmatch(unpacked) or self._whole.fullmatch(tail)


def _compiled(text: str) -> re.Pattern[str]:
    pieces, seen = [], set()
    for place, piece in enumerate(_WILD.split(text)):
        if place % 2 == 0:
            pieces.append(re.escape(piece))
        elif piece == "*":
            pieces.append("([^/]*)")
        elif piece in seen:
            pieces.append(f"(?P={piece[1:-1]})")
        else:
            seen.add(piece)
            # Where the split is open, as in sim_1_2, the chain takes the least.
            pieces.append(f"(?P<{piece[1:-1]}>[^/]+{'?' if piece == '{chain}' else ''})")
    return re.compile("".join(pieces))
