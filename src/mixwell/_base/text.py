"""Plain-text formatting shared by results and the command."""

import math
from collections.abc import Sequence


def printable(text: str) -> str:
    """Escape control characters, so that a user's text cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shorten(text: str, width: int) -> str:
    """Make `text` printable and cut out its middle if it is wider than `width`."""
    text = printable(text)
    if len(text) <= width:
        return text
    tail = (width - 3) // 2
    return f"{text[: width - 3 - tail]}...{text[-tail:]}"


def counted(count: int, noun: str) -> str:
    """Return "1 chain" or "4 chains"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def describe_size(chains: int, draws: int, variables: int) -> str:
    return (
        f"{counted(chains, 'chain')} of {counted(draws, 'draw')}, {counted(variables, 'variable')}"
    )


def some_of(items: Sequence[object], shown: int = 3) -> str:
    """List the first few items and count the rest."""
    listed = ", ".join(shorten(str(item), 40) for item in items[:shown])
    return listed if len(items) <= shown else f"{listed} and {len(items) - shown:,} more"


def number(value: float, spec: str = ".4g") -> str:
    """Format a figure, with a dash for one that is undefined."""
    return "-" if math.isnan(value) else format(value, spec)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Align cells in columns: the first to the left, the others to the right."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]).rstrip()
        for line in lines
    )


def html_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Render cells as an HTML table, in which they stay text."""

    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html_text(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"


def html_text(text: str) -> str:
    """Escape text for a notebook, which would also typeset anything between dollar signs."""
    from html import escape

    return escape(printable(text)).replace("$", "<span>$</span>")


def spreadsheet_text(text: str) -> str:
    """Make a CSV cell that a spreadsheet shows as text, and never runs as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
