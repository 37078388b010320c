"""What the name of a file or folder says."""

import glob
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from mixwell._base.system import with_slashes
from mixwell.io._formats import PACKED_SUFFIX

# In each, the group is the chain's number. Longer numbers after "chain" are years and times.
_CHAIN_NUMBERS = (
    re.compile(r"-\d{12,14}[-_](\d{1,4})(?:-\w+)?$"),  # CmdStanPy and CmdStanR
    re.compile(r"-(\d{1,3})-[0-9a-f]{6}$"),  # CmdStanR, without the time
    re.compile(r".*chain[-_. ]?(\d{1,3})(?!\d)", re.IGNORECASE | re.DOTALL),
)
_LAST_NUMBER = re.compile(r"(?<!\d)(\d+)\D*$")
# MontePython puts the date and the length, which differ between chains, before the number.
_MONTE_PYTHON = re.compile(r"(?:^|(?<=/))\d{4}-\d\d-\d\d_\d+_(?=_\d+$)")
_BEFORE_CHAIN = re.compile(r"[-_. ]?(?:chain)?[-_. ]?$", re.IGNORECASE)
# Numbers, lone letters, and the random tag that CmdStanR puts after the chain's number.
_SERIALS = re.compile(r"(?<=\d-)\w{6,8}(?=\.\w+$)|\d+|(?<=[-_ ])[A-Za-z](?![A-Za-z])")


class Name(NamedTuple):
    family: str
    """The name without `number`, which is what the chains of one fit share."""
    stem: str
    """The same for people: without folders, the suffix or the word chain."""
    number: str = ""
    is_chain: bool = False
    """The number is plainly a chain's, and not merely the last."""


# The folders of a study mostly hold files of the same names.
@lru_cache(maxsize=256)
def parse_name(name: str) -> Name:
    text, suffix = os.path.splitext(PACKED_SUFFIX.sub("", name))  # noqa: PTH122
    if suffix[1:].isdecimal():
        text, suffix = text + suffix, ""
    text = _MONTE_PYTHON.sub("chain", text)
    chain = next(filter(None, (number.search(text) for number in _CHAIN_NUMBERS)), None)
    if not (match := chain or _LAST_NUMBER.search(text)):
        return Name(text + suffix, text.rpartition("/")[2])
    before, after = text[: match.start(1)], text[match.end(1) :]
    stem = (_BEFORE_CHAIN.sub("", before) + after).rpartition("/")[2].strip("-_. ")
    return Name(f"{before}\0{after}{suffix}", stem, match[1], bool(chain))


@lru_cache(maxsize=256)
def shape_of(name: str) -> str:
    """Mask all that namesakes differ in."""
    return _SERIALS.sub("\0", PACKED_SUFFIX.sub("", name))


def common_folder(paths: Sequence[str]) -> str:
    folders = {os.path.dirname(path) for path in paths}  # noqa: PTH120
    if len(folders) == 1:
        return folders.pop()
    if len(set(map(os.path.isabs, folders))) > 1:
        folders = set(map(os.path.abspath, folders))
    # On Windows, two drives have no folder in common.
    if len({os.path.splitdrive(folder)[0].lower() for folder in folders}) > 1:
        return ""
    return with_slashes(os.path.commonpath(list(folders)))


@lru_cache(maxsize=256)
def natural_order(name: str) -> str:
    """Sort `chain_2` before `chain_10`."""
    return re.sub(r"\d+", lambda number: "\0" + number[0].zfill(24), name) + "\0" + name


def matching(pattern: str) -> list[str]:
    """List the paths that a shell pattern matches. Brackets that match nothing are plain text."""
    paths = glob.glob(pattern) or glob.glob(pattern.replace("[", "[[]"))  # noqa: PTH207
    return sorted(paths, key=natural_order)


def suffix_of(name: str) -> str:
    return PACKED_SUFFIX.sub("", name).lower().rpartition(".")[2]
