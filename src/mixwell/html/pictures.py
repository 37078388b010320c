"""Which plots show each finding, and their rendering as inline SVG."""

import io
import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from mixwell import plot
from mixwell.draws import Draws
from mixwell.extras import require
from mixwell.plot import panels
from mixwell.plot.divergences import draw_pair, telling_columns
from mixwell.verdict.finding import Finding
from mixwell.verdict.report import Report

_TRACE_AND_RANKS = ("trace", "rank_histogram")
_PLOTS_OF_FINDING = {
    "divergences": ("pairs", "trace_with_divergences"),
    "tree_depth": ("tree_depth",),
    "low_ebfmi": ("energy",),
    "high_rhat": _TRACE_AND_RANKS,
    "rhat_by_chance": ("rank_histogram",),
    "high_rhat_inf": ("local_rhat", "rank_histogram"),
    "low_ess": ("ess_evolution", "ess_quantile"),
    "ess_by_chance": ("ess_evolution",),
    "low_acceptance": ("trace", "autocorrelation"),
    "high_acceptance": ("trace", "autocorrelation"),
    "identical_chains": ("trace",),
    "all_constant": ("trace",),
}
_CAPTIONS = {
    "trace": "Healthy chains overlap in one even band.",
    "trace_with_divergences": "Ticks mark the divergences. A chain often sticks where they gather.",
    "rank_histogram": "Chains that agree each hold an even share of every range of ranks.",
    "autocorrelation": "Curves that fall slowly mean that neighbouring draws say the same thing.",
    "local_rhat": "The curve rises at the values where the chains' distributions differ.",
    "ess_evolution": "If ESS grows in a straight line, a longer run will help.",
    "ess_quantile": "Quantiles under the limit are estimated poorly.",
    "pairs": "Divergences that gather in one place mark a region that the sampler cannot enter.",
    "energy": "Steps much narrower than the chains' energies explore the tails slowly.",
    "tree_depth": "Trajectories at the limit were cut short.",
    "overview": "Each dot is a variable. Healthy ones lie low and to the right.",
}

# The style sheet finds this colour, and swaps it for that of the page's text.
_INK = "#1f2328"
_SETTINGS = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor"), _INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), _INK),
    "font.sans-serif": ["DejaVu Sans"],
    "svg.fonttype": "none",
    "svg.hashsalt": "mixwell",
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


class Picture(NamedTuple):
    plot: str
    svg: str
    caption: str


class Pictures:
    """The plots of one report. The variables that they need are fetched together."""

    def __init__(self, draws: Draws, report: Report, threads: int | None) -> None:
        require("matplotlib", "plot", "the HTML report")
        self._report, self._threads = report, threads
        self._worst = next(iter(report.worst(1)), draws.names[0])
        self._paired = [self._worst]
        if any(finding.code == "divergences" for finding in report.findings):
            columns = telling_columns(draws, 2, report.worst_rows, threads)
            self._paired = [draws.names[column] for column in columns] or self._paired
        names = {self._worst, *self._paired, *map(self._subject, report.findings)}
        values = panels.fetch(draws, [draws.names.index(name) for name in names])
        self._alone = {
            name: Draws(each, [name], stats=draws.stats, provenance=draws.provenance)
            for name, each in values.items()
        }

    def of(self, finding: Finding) -> list[Picture]:
        plots = _PLOTS_OF_FINDING.get(finding.code, ("trace",) if finding.variables else ())
        return [
            self._picture(name, self._subject(finding))
            for name in plots
            if name != "pairs" or len(self._paired) == 2
        ]

    def of_whole_fit(self) -> list[Picture]:
        """Show every variable, and a closer look at the worst unless a finding has given one."""
        is_shown = any(self._worst in finding.variables[:1] for finding in self._report.findings)
        plots = ("overview",) if is_shown else ("overview", *_TRACE_AND_RANKS)
        return [self._picture(name, self._worst) for name in plots]

    def _subject(self, finding: Finding) -> str:
        if finding.code == "divergences":
            return self._paired[0]
        return finding.variables[0] if finding.variables else self._worst

    def _picture(self, name: str, variable: str) -> Picture:
        return Picture(name, _as_svg(self._drawing(name, self._alone[variable])), _CAPTIONS[name])

    def _drawing(self, name: str, one: Draws) -> Callable[..., object]:
        limits = self._report.limits
        if name == "overview":
            return partial(plot.overview, self._report)
        if name == "pairs":
            pair = {each: self._alone[each][each] for each in reversed(self._paired)}
            return partial(draw_pair, pair=pair, draws=one)
        if name == "energy":
            return partial(plot.energy, one, min_ebfmi=limits.min_ebfmi)
        if name == "tree_depth":
            return partial(plot.tree_depth, one, max_tree_depth=limits.max_tree_depth)
        options: dict[str, Any] = {"min_ess": limits.min_ess} if name.startswith("ess") else {}
        function = getattr(plot, name.removesuffix("_with_divergences"))
        return partial(function, one, threads=self._threads, **options)


def _as_svg(draw: Callable[..., object]) -> str:
    # A bare Figure needs no display, and leaves pyplot's figures and backend alone.
    from matplotlib import style
    from matplotlib.figure import Figure

    output = io.StringIO()
    with style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=panels.PANEL_INCHES, layout="constrained")
        draw(ax=figure.add_subplot())
        figure.savefig(output, format="svg", dpi=160, transparent=True, metadata=_NO_METADATA)
    element = re.search(r'<svg [^>]*(viewBox="[^"]*")[^>]*>(.*)', output.getvalue(), re.DOTALL)
    assert element is not None
    return f"<svg {element[1]}>{element[2]}"
