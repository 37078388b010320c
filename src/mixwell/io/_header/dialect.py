"""Making sense of the first few lines of a table, as people save and type them."""

import csv
import math
import re
from collections.abc import Sequence

from mixwell import _core
from mixwell._base.errors import InputError

_QUOTED = re.compile(r'"[^"]*+"')
# People write names such as Z[1,2] without quotes.
_CELL_WITH_INDICES = re.compile(r"((?:[^,\[]++|\[[^\[\]]*+\]|\[)*+),")
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_HUNDREDS = re.compile(r"-?[1-9]\d\d")
# Such cells are numbers in a form that is not understood, and must not pass for text.
# BayesTraits' model string, such as '0 0 1, is not one.
_NUMBER_LIKE = re.compile(
    r"(?!'\S+\s)[-+(\u2212$€£]*+[.,'\s]*+\d[\d.,'\s]*+(?:[eE][-+]?\d++)?[-%)]?|#[A-Z/0]+[!?]?"
)
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3} \d{3}(?!\d)")
_WORD = re.compile(r'[^\s,;|"]+')
_TELLING_CHARACTERS = 200


def separator_of(line: str) -> str:
    line = _QUOTED.sub("", line) if '"' in line else line
    return next((separator for separator in ";\t|," if separator in line), " ")


def table_separator(lines: Sequence[str]) -> str:
    """Go by a typical row, since a title or a footer may hold anything."""
    typical = lines[-1] if len(lines) <= 3 else sorted(lines, key=len)[len(lines) // 2]
    separator, on_top = separator_of(typical), separator_of(lines[0])
    if separator == "," and on_top in ";\t":
        return on_top
    # A column of text may hold another separator, but then the header lacks it.
    if (
        on_top not in (separator, " ")
        and len({len(split(each, on_top)) for each in lines[:-1]}) == 1 < len(lines) - 1
    ):
        return on_top
    if separator == "\t" and (width := filled_cells(typical, "\t")) > filled_cells(lines[0], "\t"):
        return " " if filled_cells(lines[0], " ") == width == filled_cells(typical, " ") else "\t"
    # One name above rows such as 0,5 is one column with decimal commas.
    rows = [line.strip() for line in lines[1:] if "," in line]
    if rows and on_top == " " and all(map(_DECIMAL_COMMA.fullmatch, rows)):
        return ";"
    return separator


def split(line: str, separator: str) -> list[str]:
    if separator == "\t" and _has_spaces_between_numbers(line):
        separator = " "
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    elif separator == " ":
        cells = line.split() or [""]
    elif separator == "," and "[" in line:
        cells = _CELL_WITH_INDICES.findall(line + ",")
    else:
        cells = line.split(separator)
    return [cell.strip() for cell in cells]


def _has_spaces_between_numbers(line: str) -> bool:
    return (
        any(" " in cell.strip() for cell in line.split("\t"))
        and all(_is_number(word, ".") for word in line.split())
        and not _SPACED_THOUSANDS.search(line)
    )


def starts_with_numbers(line: str) -> bool:
    """Tell a likely row of draws from a line of prose or settings, whatever the separator."""
    are_numbers = [_is_number(word, ".") for word in _WORD.findall(line[:_TELLING_CHARACTERS])]
    return 2 * sum(are_numbers) > len(are_numbers) and are_numbers[0]


def filled_cells(line: str, separator: str) -> int:
    return sum(map(bool, split(line, separator)))


def column_names(line: str, separator: str, body: Sequence[list[str]]) -> list[str]:
    """Split a header row so that it matches the rows below it, if it has stray separators."""
    cells = split(line, separator)
    names, width = without_padding(cells), max(len(without_padding(row)) for row in body)
    if len(names) == width:
        return names
    filled = [cell for cell in cells if cell]
    if len(filled) == width and len(cells) > len(body[0]):
        return filled
    if separator == "\t" and len(names) < width == len(words := split(line, " ")):
        return words
    return cells[: max(len(names), width)]


def without_padding(cells: list[str]) -> list[str]:
    return cells[: next((end for end in range(len(cells), 0, -1) if cells[end - 1]), 1)]


def first_full_row(rows: Sequence[list[str]]) -> int:
    """Pass over titles: lines of text that fill no more than half as many cells as a row."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = sorted(filled)[len(rows) // 2]
    for index, row in enumerate(rows):
        is_title = 2 * filled[index] <= usual and not _is_number(next(filter(None, row), ""), ".")
        if not is_title:
            return index
    return 0


def is_header_row(cells: Sequence[str], mark: str) -> bool:
    filled = [cell for cell in cells if cell]
    # pandas numbers the columns that have no names.
    if len(filled) > 1 and filled == list(map(str, range(len(filled)))):
        return True
    numbers = [cell for cell in filled if _is_number(cell, mark) or _NUMBER_LIKE.fullmatch(cell)]
    # Mostly fractions make a row of draws, though it may have a label or a damaged cell.
    return len(numbers) < len(filled) and 2 * sum(mark in cell for cell in numbers) < len(filled)


def decimal_mark(rows: Sequence[Sequence[str]]) -> str:
    cells = (cell for row in rows for cell in row if "," in cell)
    return "," if any(map(_DECIMAL_COMMA.fullmatch, cells)) else "."


def thousands_doubt(rows: Sequence[Sequence[str]], mark: str) -> str | None:
    """Return a note if every mark may separate thousands, and raise if that is likely."""
    marked = {
        (column, cell)
        for row in rows
        for column, cell in enumerate(row)
        if mark in cell and _is_number(cell, mark)
    }
    if not marked or not all(_THOUSANDS.fullmatch(cell) for _, cell in marked):
        return None
    examples = dict(sorted(marked))
    for row in rows:
        for column, cell in enumerate(row):
            if column in examples and _HUNDREDS.fullmatch(cell):
                raise InputError(
                    f"beside {cell}, the mark in {examples[column]} may separate thousands; "
                    "save the numbers without such separators"
                )
    return f"The mark in numbers such as {min(marked)[1]} was read as a decimal mark."


def text_columns(rows: Sequence[Sequence[str]], mark: str) -> set[int]:
    """Find the columns in which some cell is text and none is a number."""
    text: set[int] = set()
    undecided = list(range(max(map(len, rows))))
    for row in rows:
        filled = {
            position
            for position in undecided
            if position < len(row) and row[position] and not _is_missing(row[position])
        }
        numeric = {
            position
            for position in filled
            if _is_number(row[position], mark) or _NUMBER_LIKE.fullmatch(row[position])
        }
        text = (text | filled) - numeric
        undecided = [position for position in undecided if position not in numeric]
    return text


def _is_missing(cell: str) -> bool:
    value = _core.parse_number(cell.encode())
    return value is not None and math.isnan(value)


def _is_number(cell: str, mark: str) -> bool:
    return _core.parse_number(cell.encode(), mark) is not None
