"""The base programs, as numbered lines that edits can replace, delete or insert between.

A base program has one declaration, statement or brace on each line.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

BLOCKS = ("data", "transformed data", "parameters", "transformed parameters", "model")
DATA, TRANSFORMED_DATA, PARAMETERS, TRANSFORMED, MODEL = range(len(BLOCKS))
_DECLARATION = re.compile(
    r"(?P<type>(?:array\[.*?\] )?(?:int|real|vector|matrix|simplex|\w*ordered|cholesky_\w+)"
    r"(?:<.*?>)?(?:\[.*?\])?) (?P<name>\w+)(?: = (?P<value>.*))?;"
)


class Place(NamedTuple):
    block: int
    line: float


Lines = Mapping[Place, str]


@dataclass(frozen=True, eq=False)
class Base:
    name: str
    family: str
    lines: Lines

    def declarations(self, block: int) -> Iterator[tuple[Place, re.Match[str]]]:
        for place, text in self.lines.items():
            if place.block == block and (match := declaration(text)):
                yield place, match


def declaration(text: str) -> re.Match[str] | None:
    """Split a declaration into the groups `type`, `name` and `value`."""
    return _DECLARATION.fullmatch(text)


def unconstrained(stan_type: str) -> str:
    return re.sub(r"simplex|(positive_)?ordered", "vector", re.sub(r"<.*?>", "", stan_type))


@cache
def bases() -> dict[str, Base]:
    paths = sorted((Path(__file__).parent / "programs").glob("*/*.stan"))
    return {path.stem: Base(path.stem, path.parent.name, _numbered(path)) for path in paths}


def _numbered(path: Path) -> Lines:
    lines, block = {}, DATA
    for number, text in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if text.startswith(" "):
            lines[Place(block, number)] = text.strip()
        elif text.endswith("{"):
            block = BLOCKS.index(text.removesuffix(" {"))
    return lines


def render(lines: Lines) -> tuple[str, dict[Place, int]]:
    """Return a program's text, and the line of it on which each place ends up."""
    out: list[str] = []
    numbers = {}
    for block, name in enumerate(BLOCKS):
        places = sorted(place for place in lines if place.block == block and lines[place])
        if places:
            out.append(f"{name} {{")
            for place in places:
                out.append(f"  {lines[place]}")
                numbers[place] = len(out)
            out.append("}")
    return "\n".join(out) + "\n", numbers
