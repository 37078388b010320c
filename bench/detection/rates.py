"""Rates with their intervals, and Markdown tables of them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy.stats import binomtest


def interval(events: Sequence[bool]) -> tuple[float, float]:
    """The 95% Wilson interval of a rate."""
    return tuple(binomtest(int(np.sum(events)), len(events)).proportion_ci(method="wilson"))


def rate(events: Iterable[bool | None], digits: int = 0) -> str:
    """Give a percentage with its interval. None stands for a fit that was not tried."""
    known = [event for event in events if event is not None]
    if not known:
        return "-"
    (low, high), unit = interval(known), 10**digits
    low, high = np.floor(100 * unit * low) / unit, np.ceil(100 * unit * high) / unit
    return f"{100 * np.mean(known):.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def markdown(title: str, rows: Sequence[Mapping[str, object]]) -> str:
    header = list(dict.fromkeys(key for row in rows for key in row))
    lines = [header, ["---"] * len(header), *([row.get(k, "-") for k in header] for row in rows)]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
