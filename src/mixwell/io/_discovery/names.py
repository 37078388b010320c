"""What the name of a file or folder says."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from mixwell.io._formats import PACKED_SUFFIX

CHAIN_IN_NAME = re.compile(r"(?<=chain)[-_. ]?\d{1,5}(?!\d)", re.IGNORECASE)

_FIELD = re.compile(r"(\d+)")
# CmdStanR ends a name with the chain and a random tag, as older CmdStanPy did.
_TAG = re.compile(r"-\d{12}-\d+-(\w+)$|-\d{1,3}-([0-9a-f]{6})$")
# The group is the chain's number. Longer numbers after "chain" are years and times.
_CHAIN_NUMBERS = (
    re.compile(r"-\d{12,14}[-_](\d{1,4})$"),
    re.compile(r".*chain[-_. ]?(\d{1,3})(?!\d)", re.IGNORECASE | re.DOTALL),
)
# MontePython puts the date and the length, which differ between chains, before the number.
_MONTE_PYTHON = re.compile(r"(?:^|(?<=/))\d{4}-\d\d-\d\d_\d+_(?=_\d+$)")
_BEFORE_CHAIN = re.compile(r"[-_. ]?(?:chain)?[-_. ]?$", re.IGNORECASE)


class Name(NamedTuple):
    """A name split into the numbers that differ between namesakes, and the text around them."""

    shape: tuple[str, ...]
    fields: tuple[str, ...]
    chain: int | None = None
    """The field that is plainly the chain's number."""

    def without(self, *dropped: int) -> tuple[str, ...]:
        return tuple(field for place, field in enumerate(self.fields) if place not in dropped)

    def stem(self, chain: int | None) -> str:
        """Give the name without its suffix and, if there is one, the chain's number."""
        texts, fields = list(self.shape[:-1]), [*self.fields, ""]
        if chain is not None:
            texts[chain], fields[chain] = _BEFORE_CHAIN.sub("", texts[chain]), ""
        joined = "".join(text + field for text, field in zip(texts, fields, strict=True))
        return joined.rpartition("/")[2].strip("-_. ")


def parse_name(name: str) -> Name:
    stem, extension = os.path.splitext(PACKED_SUFFIX.sub("", name))  # noqa: PTH122
    if extension[1:].isdecimal():
        stem, extension = stem + extension, ""
    stem = _MONTE_PYTHON.sub("chain", stem)
    if tagged := _TAG.search(stem):
        tag = tagged[1] or tagged[2]
        parts = [*_FIELD.split(stem.removesuffix(tag)), tag, ""]
        return Name((*parts[::2], extension), tuple(parts[1::2]), len(parts) // 2 - 2)
    parts, chain = _FIELD.split(stem), None
    if match := next(filter(None, (number.search(stem) for number in _CHAIN_NUMBERS)), None):
        chain = len(_FIELD.findall(stem, 0, match.start(1)))
    return Name((*parts[::2], extension), tuple(parts[1::2]), chain)


def shape_of(name: str) -> str:
    """Mask the numbers and lone letters, which is all that namesakes differ in."""
    return re.sub(r"\d+|(?<=[-_ ])[A-Za-z](?![A-Za-z])", "\0", PACKED_SUFFIX.sub("", name))


def common_folder(paths: Sequence[str]) -> str:
    folders = {os.path.dirname(path) for path in paths}  # noqa: PTH120
    if len(folders) == 1:
        return folders.pop()
    if len(set(map(os.path.isabs, folders))) > 1:
        folders = set(map(os.path.abspath, folders))
    return os.path.commonpath(list(folders))


def relative_names(paths: Sequence[str]) -> list[str]:
    """Give each path from the folder that holds them all."""
    parts = [path.rpartition("/") for path in paths]
    if len({folder for folder, _, _ in parts}) <= 1:
        return [name for _, _, name in parts]
    top = common_folder(paths) or "."
    return [os.path.relpath(path, top) for path in paths]


def natural_order(name: str) -> list[str]:
    """Sort `chain_2` before `chain_10`."""
    return [*(part.zfill(24) if part.isdecimal() else part for part in _FIELD.split(name)), name]


def suffix_of(name: str) -> str:
    return PACKED_SUFFIX.sub("", name).lower().rpartition(".")[2]
