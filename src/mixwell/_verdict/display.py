"""Laying out a report for a terminal or a notebook."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mixwell._base import text
from mixwell._verdict.finding import Finding

_INDENT = " " * len("fail  ")
_MAX_LINES_PER_ENTRY = 4
_BAR_COLOURS = {"fail": "#d55e00", "warn": "#e69f00", "pass": "#009e73"}


class Page(NamedTuple):
    headline: str
    findings: Sequence[Finding]
    notes: Sequence[str]
    header: Sequence[str]
    worst_rows: Sequence[Sequence[str]]


def as_text(page: Page, width: int, height: int) -> str:
    """Return the fullest layout that fits, or else the shortest."""
    for lines in _layouts(page, width):
        if len(lines) <= height:
            break
    return "\n".join(lines)


def _layouts(page: Page, width: int) -> Iterator[list[str]]:
    def wrapped(label: str, body: str) -> list[str]:
        return textwrap.wrap(
            body,
            width,
            initial_indent=label.ljust(len(_INDENT)),
            subsequent_indent=_INDENT,
            break_on_hyphens=False,
            max_lines=_MAX_LINES_PER_ENTRY,
        )

    top = [*textwrap.wrap(page.headline, width), ""]
    entries = [
        wrapped(f.severity, f.message) + wrapped("", f"Try: {f.advice}") for f in page.findings
    ]
    entries += [wrapped("note", note) for note in page.notes]
    labels = [f"{f.code} ({f.severity})" for f in page.findings] + ["note"] * len(page.notes)

    def listing(shown: int) -> list[str]:
        lines = [line for entry in entries[:shown] for line in entry]
        if shown < len(entries):
            left_out = ", ".join(dict.fromkeys(labels[shown:]))
            lines += wrapped("also", f"{left_out}. The JSON form has them all.")
        return [*lines, ""] if lines else []

    def worst(shown: int) -> list[str]:
        rows = [[text.shorten(row[0], max(width - 62, 16)), *row[1:]] for row in page.worst_rows]
        header = ["worst variables", *page.header[1:]]
        # A narrow terminal loses the last columns, so that no row breaks in two.
        for kept in range(len(header), 1, -1):
            lines = text.table(header[:kept], [row[:kept] for row in rows[:shown]]).splitlines()
            if max(map(len, lines)) <= width:
                break
        return lines if rows else []

    yield top + listing(len(entries)) + worst(len(page.worst_rows))
    for shown in range(len(entries), -1, -1):
        yield top + listing(shown) + worst(3)


def as_html(page: Page) -> str:
    items = [
        f"<li><b>{finding.severity}</b>: {text.html_text(finding.message)}"
        f"<br><i>Try: {text.html_text(finding.advice)}</i></li>"
        for finding in page.findings
    ]
    items += [f"<li>{text.html_text(note)}</li>" for note in page.notes]
    worst = text.html_table(["worst variables", *page.header[1:]], page.worst_rows)
    # A bar carries the colour, since no one text colour suits both light and dark notebooks.
    colour = _BAR_COLOURS[page.findings[0].severity if page.findings else "pass"]
    return (
        f'<div style="border-left: 5px solid {colour}; padding-left: 1em">'
        f"<p><b>{text.html_text(page.headline)}</b></p><ul>{''.join(items)}</ul>{worst}</div>"
    )
