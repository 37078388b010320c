"""Laying out a report for a terminal or a notebook."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from mixwell._base import text
from mixwell._draws.names import stem
from mixwell._verdict.finding import Finding

_INDENT = " " * len("fail  ")
_MAX_LINES_PER_ENTRY = 4
_ROWS = 8
_BAR_COLOURS = {"fail": "#d55e00", "warn": "#e69f00", "pass": "#009e73"}


class Page(NamedTuple):
    headline: str
    findings: Sequence[Finding]
    notes: Sequence[str]
    header: Sequence[str]
    worst_rows: Sequence[Sequence[str]]
    container_sizes: Sequence[int]
    efficiency: str

    def table(self, name_width: int) -> tuple[list[str], list[list[str]]]:
        rows = [
            [text.shorten(name, name_width) + (f" (of {size:,})" if size > 1 else ""), *figures]
            for (name, *figures), size in zip(self.worst_rows, self.container_sizes, strict=True)
        ]
        return ["worst variables", *self.header[1:]], rows


def folded(findings: Sequence[Finding]) -> list[tuple[Finding, list[Finding], str]]:
    """Give each finding that no other explains, those that it explains, and the advice to show.

    Neighbours with one remedy give it once. A failure has one course of action: the first.
    """
    codes = {finding.code for finding in findings}
    leads = [finding for finding in findings if finding.cause not in codes]
    entries, is_settled = [], False
    for finding, following in zip_longest(leads, leads[1:]):
        is_shown = not is_settled and (not following or following.advice != finding.advice)
        is_settled |= is_shown and leads[0].severity == "fail"
        symptoms = [other for other in findings if other.cause == finding.code]
        entries.append((finding, symptoms, finding.advice if is_shown else ""))
    return entries


def one_for_each_container(names: Sequence[str], worst_rows: list[int]) -> dict[int, int]:
    """Choose rows to show, each with the number of variables that it stands for.

    A container gets one row, so that its many elements hide no other. A lone one gets them all.
    """
    containers: dict[str, list[int]] = {}
    for row in worst_rows:
        containers.setdefault(stem(names[row]), []).append(row)
    if len(containers) == 1:
        return dict.fromkeys(worst_rows[:_ROWS], 1)
    return {rows[0]: len(rows) for rows in islice(containers.values(), _ROWS)}


def as_text(page: Page, width: int, height: int) -> str:
    """Return the fullest layout that fits, or else the shortest."""
    for lines in _layouts(page, width):
        if len(lines) <= height:
            break
    return "\n".join(lines)


def _wrapped(label: str, body: str, width: int) -> list[str]:
    return textwrap.wrap(
        body,
        width,
        initial_indent=label.ljust(len(_INDENT)),
        subsequent_indent=_INDENT,
        break_on_hyphens=False,
        max_lines=_MAX_LINES_PER_ENTRY,
    )


def _entries(page: Page, width: int) -> Iterator[tuple[str, list[str]]]:
    """Yield the lines of each finding and remark, with what to call it if there is no room."""
    for finding, symptoms, advice in folded(page.findings):
        lines = _wrapped(finding.severity, finding.message, width)
        for symptom in symptoms:
            lines += _wrapped("", f"Hence {symptom.code}: {symptom.message}", width)
        if advice:
            lines += _wrapped("", f"Try: {advice}", width)
        yield ", ".join(f"{f.code} ({f.severity})" for f in (finding, *symptoms)), lines
    for note in page.notes:
        yield "note", _wrapped("note", note, width)
    if page.efficiency:
        yield "cost", _wrapped("cost", page.efficiency, width)


def _layouts(page: Page, width: int) -> Iterator[list[str]]:
    top, entries = [*textwrap.wrap(page.headline, width), ""], list(_entries(page, width))

    def listing(shown: int) -> list[str]:
        lines = [line for _, entry in entries[:shown] for line in entry]
        if shown < len(entries):
            left_out = ", ".join(dict.fromkeys(label for label, _ in entries[shown:]))
            lines += _wrapped("also", f"{left_out}. The JSON form has them all.", width)
        return [*lines, ""] if lines else []

    def worst(shown: int) -> list[str]:
        header, rows = page.table(max(width - 70, 16))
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
    def item(finding: Finding, symptoms: list[Finding], advice: str) -> str:
        hence = "".join(f"<br>Hence {f.code}: {text.html_text(f.message)}" for f in symptoms)
        remedy = f"<br><i>Try: {text.html_text(advice)}</i>" if advice else ""
        message = text.html_text(finding.message)
        return f"<li><b>{finding.severity}</b>: {message}{hence}{remedy}</li>"

    items = [item(*each) for each in folded(page.findings)]
    remarks = [*page.notes, *([f"Cost: {page.efficiency}."] if page.efficiency else [])]
    items += [f"<li>{text.html_text(remark)}</li>" for remark in remarks]
    worst = text.html_table(*page.table(200))
    # A bar carries the colour, since no one text colour suits both light and dark notebooks.
    colour = _BAR_COLOURS[page.findings[0].severity if page.findings else "pass"]
    return (
        f'<div style="border-left: 5px solid {colour}; padding-left: 1em">'
        f"<p><b>{text.html_text(page.headline)}</b></p><ul>{''.join(items)}</ul>{worst}</div>"
    )
