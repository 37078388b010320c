"""Plain-text formatting shared by results and the command."""

import math
import re
from collections.abc import Iterable, Sequence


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


def chain_label(labels: Sequence[str], position: int) -> str:
    """Name a chain by the input's own label, or else by its place, counted from 1."""
    return shorten(labels[position], 16) if labels else str(position + 1)


def every_chain(labels: Sequence[str], chains: int) -> list[str]:
    return [chain_label(labels, position) for position in range(chains)]


def some_chains(labels: Sequence[str], positions: Iterable[int], shown: int = 3) -> str:
    """List the first few of the chains at these positions."""
    return some_of([chain_label(labels, position) for position in positions], shown)


def number(value: float, spec: str = ".4g") -> str:
    """Format a figure, with a dash for one that is undefined."""
    return "-" if math.isnan(value) else format(value, spec)


def number_within(value: float, error: float) -> str:
    """Format a figure so that a unit of its last digit is no smaller than `error`."""
    place = math.ceil(math.log10(error))
    rounded = round(value, -place) + 0.0
    size = math.floor(math.log10(abs(rounded))) if rounded else place
    if place <= 0 and size > -5:
        return f"{rounded:.{-place}f}"
    # Trailing zeros of a whole number would pass for digits.
    return f"{rounded:.{size - place}e}" if rounded else f"0e{place:+03}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1) -> str:
    """Align cells in columns: the first `labels` to the left, the others to the right."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(_aligned(line, widths, labels)).rstrip() for line in lines)


def _aligned(cells: Sequence[str], widths: Sequence[int], labels: int) -> list[str]:
    left = map(str.ljust, cells[:labels], widths)
    return [*left, *map(str.rjust, cells[labels:], widths[labels:])]


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1) -> str:
    """Render cells as a pipe table, in which they stay text."""
    lines = [[_markdown_text(cell) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    rules = _aligned([":"] * len(widths), widths, labels)
    lines.insert(1, [rule.replace(" ", "-") for rule in rules])
    return "\n".join(f"| {' | '.join(_aligned(line, widths, labels))} |" for line in lines)


def _markdown_text(text: str) -> str:
    # An underscore between two letters or digits is never emphasis.
    return re.sub(r"[\\`*\[\]<>|$&~^@]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))


def latex_table(header: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1) -> str:
    """Render cells as a tabular with the rules of booktabs, in which they stay text."""
    cells = [[*map(_latex_text, row[:labels]), *map(_latex_figure, row[labels:])] for row in rows]
    lines = [" & ".join(row) + r" \\" for row in (map(_latex_text, header), *cells)]
    start = rf"\begin{{tabular}}{{{'l' * labels}{'r' * (len(header) - labels)}}}"
    return "\n".join(
        [start, r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule", r"\end{tabular}"]
    )


# Text fonts lack Greek, which pdfLaTeX stops at and XeLaTeX leaves out. Some capitals are Latin.
_GREEK = dict(
    zip(
        "αβγδεϵζηθϑικλμµνξοπϖρϱσςτυφϕχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ",
        r"""\alpha \beta \gamma \delta \varepsilon \epsilon \zeta \eta \theta \vartheta \iota \kappa
        \lambda \mu \mu \nu \xi o \pi \varpi \rho \varrho \sigma \varsigma \tau \upsilon \varphi
        \phi \chi \psi \omega A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma T
        \Upsilon \Phi X \Psi \Omega""".split(),  # noqa: SIM905
        strict=True,
    )
)
_LATEX_ESCAPES = str.maketrans(
    {
        **{char: f"\\{char}" for char in "#$%&_{}"},
        # At the start of a row, these would be options of the line break before them.
        **{char: f"{{{char}}}" for char in "[]*"},
        **{letter: rf"\ensuremath{{{symbol}}}" for letter, symbol in _GREEK.items()},
        **{char: rf"\textsubscript{{{digit}}}" for digit, char in enumerate("₀₁₂₃₄₅₆₇₈₉")},
        "`": r"\textasciigrave{}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def _latex_text(text: str) -> str:
    # TeX would join two hyphens into a dash.
    return printable(text).translate(_LATEX_ESCAPES).replace("--", "-{}-{}")


def _latex_figure(text: str) -> str:
    if with_error := re.fullmatch(r"(-?[0-9][-+.0-9e]*) \(([0-9][-+.0-9e]*)\)", text):
        return "{} ({})".format(*map(_latex_figure, with_error.groups()))
    if figure := re.fullmatch(r"(-?[0-9.]+)(?:e([+-][0-9]{1,3}))?", text):
        return rf"${figure[1]} \times 10^{{{int(figure[2])}}}$" if figure[2] else f"${text}$"
    return _latex_text(text)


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
