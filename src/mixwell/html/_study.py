"""The part of an index that shows the results in each condition."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from mixwell._base.text import shorten
from mixwell.batch._conditions import METHOD
from mixwell.batch._study import (
    PASSED_ONLY,
    Condition,
    Study,
    condition_cells,
    problem_lines,
    variable_cells,
)
from mixwell.html._pictures import as_svg
from mixwell.plot import _style
from mixwell.plot._calibration import draw_ranks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PLOTTED_VARIABLES, _PLOTTED_CONDITIONS, _PLOTTED_TESTS, _ROWS = 4, 60, 6, 2000
_LABEL_WIDTH, _ERRORS = 34, 1.96
_SHARES = ("pass_rate", "coverage_95")
_MEASURES = {"bias": "bias", "rmse": "RMSE", "coverage_95": "coverage of 95% intervals"}
_TARGETS = {"bias": 0, "coverage_95": 0.95}
_OF_CONDITIONS = {
    "pass_rate": "Share of fits that pass",
    "ess_per_gradient": "ESS per gradient",
    "seconds": "Seconds per fit",
}
# A figure with its error, and the same figure for the fits that passed.
Point = tuple[float, float, float]


def content_of(study: Study) -> dict[str, object]:
    shown = study.conditions[:_PLOTTED_CONDITIONS]
    names = _most_biased(shown)
    cells = variable_cells(study, _ROWS + 1)
    return {
        "result": study,
        "conditions": condition_cells(study),
        "problems": problem_lines(study),
        "overview": list(_overview(study, shown)),
        "measures": [svg for name in names[:_PLOTTED_VARIABLES] for svg in _of(name, study, shown)],
        "variables": cells._replace(rows=cells.rows[:_ROWS]),
        "has_more_rows": len(cells.rows) > _ROWS,
        "has_more_plots": len(names) > _PLOTTED_VARIABLES or len(shown) < len(study.conditions),
        "tests": list(islice(_failed_tests(study), _PLOTTED_TESTS)),
    }


def _most_biased(conditions: Sequence[Condition]) -> list[str]:
    """Order the variables by their largest bias, in Monte Carlo errors."""
    sizes: dict[str, float] = {}
    for condition in (each for each in conditions if each.names):
        with np.errstate(all="ignore"):
            ratios = np.nan_to_num(abs(condition.figures["bias"] / condition.figures["bias_se"]))
        for name, ratio in zip(condition.names, ratios.tolist(), strict=True):
            sizes[name] = max(sizes.get(name, 0), ratio)
    return sorted(sizes, key=sizes.__getitem__, reverse=True)


def _overview(study: Study, conditions: Sequence[Condition]) -> Iterator[str]:
    for name, title in _OF_CONDITIONS.items():
        points = [(each.counts[name], each.counts[f"{name}_se"], np.nan) for each in conditions]
        if any(np.isfinite(point[0]) for point in points):
            yield _picture(study, conditions, points, title, name)


def _of(variable: str, study: Study, conditions: Sequence[Condition]) -> Iterator[str]:
    having = [condition for condition in conditions if variable in condition.names]
    for name, title in _MEASURES.items():
        points = [_point(each, each.names.index(variable), name) for each in having]
        yield _picture(study, having, points, f"{shorten(variable, 20)}: {title}", name)


def _point(condition: Condition, row: int, name: str) -> Point:
    figures = {figure: float(values[row]) for figure, values in condition.figures.items()}
    has_failures = figures[f"estimates{PASSED_ONLY}"] < figures["estimates"]
    passed = figures[name + PASSED_ONLY] if has_failures else np.nan
    return figures[name], figures[f"{name}_se"], passed


def _picture(
    study: Study,
    conditions: Sequence[Condition],
    points: Sequence[Point],
    title: str,
    figure: str,
) -> str:
    labels = [shorten(condition.label, _LABEL_WIDTH) for condition in conditions]
    colours = [_colour(study, condition) for condition in conditions]

    def draw(ax: Axes) -> None:
        table, unit = _style.within_range(np.array(points, dtype=float), "")
        for row, ((value, error, passed), colour) in enumerate(zip(table, colours, strict=True)):
            ends = np.array([value - _ERRORS * error, value + _ERRORS * error])
            ax.plot(ends.clip(0, 1) if figure in _SHARES else ends, [row, row], color=colour)
            ax.plot(value, row, "o", color=colour, markersize=5)
            ax.plot(passed, row, "D", color=colour, markersize=6, markerfacecolor="none")
        if figure in _TARGETS:
            _style.limit(ax, _TARGETS[figure], vertical=True)
        ax.set_yticks(range(len(labels)), labels, **_style.USER_TEXT)
        ax.set(ylim=(len(labels) - 0.5, -0.5), xlabel=unit)
        ax.locator_params("x", nbins=4)
        _style.finish(ax, "")
        ax.figure.suptitle(title, x=0.02, ha="left", size=10.5, weight="bold", **_style.USER_TEXT)

    return as_svg(draw, 1.2 + 0.2 * len(labels), 0.05 + 0.0135 * max(map(len, labels)))


def _colour(study: Study, condition: Condition) -> str:
    if METHOD not in study.fields:
        return _style.BLUE
    place = study.fields.index(METHOD)
    methods = list(dict.fromkeys(each.values[place] for each in study.conditions))
    return _style.CHAIN_COLOURS[methods.index(condition.values[place]) % len(_style.CHAIN_COLOURS)]


def _failed_tests(study: Study) -> Iterator[str]:
    for condition in study.conditions:
        test = condition.test
        # The worst variable of each condition, so that one condition cannot take every plot.
        if test and (name := next(iter(test.problems), None)):
            title, coverage = f"{name} in {condition.label}", test.coverage_90
            row = condition.names.index(name)
            yield as_svg(
                partial(draw_ranks, title=title, test=test.tests[name], coverage=coverage[row])
            )
