"""Which plots show each finding, and their rendering as inline SVG."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mixwell import plot
from mixwell._base.extras import require
from mixwell._draws.draws import Draws
from mixwell._verdict.finding import Finding
from mixwell._verdict.report import Report
from mixwell.plot import _panels
from mixwell.plot._divergences import draw_pair, telling_columns

_TRACE_AND_RANKS = ("trace", "rank_histogram")
_PLOTS_OF_FINDING = {
    "divergences": ("pairs", "trace"),
    "funnel": ("pairs", "trace"),
    "label_switching": ("pairs_by_chain", "trace"),
    "separate_modes": ("trace", "pairs_by_chain"),
    "ridge": ("pairs_by_chain", "trace"),
    "slow_combination": ("combination", "pairs_by_chain"),
    "unequal_correlation": ("pairs_by_chain",),
    "slight_disagreement": ("rank_histogram",),
    "biased": ("bias",),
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
    "high_rhat_nested": ("rank_histogram",),
    "identical_superchains": ("rank_histogram",),
    "high_joint_rhat_inf": ("pairs_by_chain",),
    "high_rstar": ("pairs_by_chain", "rank_histogram"),
}
# Short chains have no ESS of their own to plot.
_PLOTS_WITH_SUPERCHAINS = _PLOTS_OF_FINDING | dict.fromkeys(
    ("low_ess", "ess_by_chance"), ("overview",)
)
_MAX_COMBINED = 100
_BY_SUPERCHAIN = ("rank_histogram", "pairs_by_chain")
ABOUT_SINGLE_CHAINS = {"high_rhat", "high_rhat_inf", "rhat_by_chance", "stuck_chain"}
_CAPTIONS = {
    "trace": "Healthy chains overlap in one even band.",
    "rank_histogram": "Chains that agree each hold an even share of every range of ranks.",
    "autocorrelation": "Curves that fall slowly mean that neighbouring draws say the same thing.",
    "local_rhat": "The curve rises at the values where the chains' distributions differ.",
    "ess_evolution": "If ESS grows in a straight line, a longer run will help.",
    "ess_quantile": "Quantiles under the limit are estimated poorly.",
    "pairs": "Divergences that gather in one place mark a region that the sampler cannot enter.",
    "pairs_by_chain": "Chains that agree cover the same cloud.",
    "combination": "The combination in which the chains mix worst. It should be one even band.",
    "energy": "Steps much narrower than the chains' energies explore the tails slowly.",
    "tree_depth": "Trajectories at the limit were cut short.",
    "bias": "Each bar is what chance allows. Those of right draws reach the dashed line.",
    "overview": "Each dot is a variable. Healthy ones lie low and to the right.",
}
_TRACE_CAPTIONS = {
    "divergences": "Ticks mark the divergences. A chain often sticks where they gather.",
    "funnel": "A chain lingers at the narrow end of the scale, or stays away from it.",
    "lost_chain": "A lost chain keeps to a band of its own.",
    "short_warmup": "Chains that are still settling drift, or move at different speeds.",
    "label_switching": "Each chain keeps to the label that it began with.",
    "separate_modes": "Each band is a mode that its chains never leave.",
    "ridge": "The chains creep along the ridge, far more slowly than they move across it.",
    "runaway": "Nothing draws the chains back.",
    "wild_draw": "One draw outweighs all the others.",
    "wild_end": "Look at the end of each chain.",
    "stuck_chain": "A chain that never moves is a flat line.",
    "non_finite": "Crosses along the top mark the draws that are NaN or infinite.",
    "heavy_tails": "A few far draws can outweigh all the others.",
    "identical_chains": "Chains that repeat one another lie on top of each other.",
    "initial_transient": "Look at the start, before the chains settle into one band.",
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
        self._diverging: list[str] = []
        if any(finding.code == "divergences" for finding in report.findings):
            columns = telling_columns(draws, 2, report.worst_rows, threads)
            named = [n for f in report.findings if f.code == "divergences" for n in f.variables]
            self._diverging = [*dict.fromkeys([*named, *(draws.names[c] for c in columns)])]
        names = {self._worst}.union(*map(self._subjects, report.findings))
        self._values = _panels.fetch(draws, [draws.names.index(name) for name in names])
        self._stats = {name: stat for name, stat in draws.stats.items() if name != "log_weight"}
        self._combination = next(
            (_combination(draws, f) for f in report.findings if f.code == "slow_combination"), None
        )

    def of(self, finding: Finding) -> list[Picture]:
        choices = _PLOTS_WITH_SUPERCHAINS if self._report.limits.superchains else _PLOTS_OF_FINDING
        plots = choices.get(finding.code, ("trace",) if finding.variables else ())
        subjects = self._subjects(finding)
        possible = [name for name in plots if len(subjects) == 2 or not name.startswith("pairs")]
        return [self._picture(name, subjects, finding.code) for name in possible]

    def of_whole_fit(self) -> list[Picture]:
        """Show every variable, and a closer look at the worst unless a finding has given one."""
        is_shown = any(self._worst in finding.variables[:1] for finding in self._report.findings)
        closer = ("rank_histogram",) if self._report.limits.superchains else _TRACE_AND_RANKS
        plots: tuple[str, ...] = ("overview",) if is_shown else ("overview", *closer)
        bias = self._report.bias
        if bias and not bias.is_found and not np.isnan(bias.shift).all():
            plots += ("bias",)
        return [self._picture(name, [self._worst]) for name in plots]

    def _subjects(self, finding: Finding) -> Sequence[str]:
        """Name the variable that a finding's plots are about and, for a pair, its partner."""
        named = self._diverging if finding.code == "divergences" else finding.variables
        return named[:2] or [self._worst]

    def _picture(self, name: str, subjects: Sequence[str], code: str = "") -> Picture:
        values = np.stack([self._values[subject] for subject in subjects], axis=-1)
        stats, caption = self._stats, _CAPTIONS[name]
        if name == "trace":
            caption = _TRACE_CAPTIONS.get(code, caption)
        groups = self._report.limits.superchains
        if groups and name in _BY_SUPERCHAIN and code not in ABOUT_SINGLE_CHAINS:
            values, stats = values.reshape(groups, -1, len(subjects)), {}
            caption += " Each superchain counts as one chain here."
        draws = Draws(values, subjects, stats=stats, provenance=self._report.provenance)
        return Picture(name, as_svg(self._drawing(name, draws)), caption)

    def _drawing(self, name: str, draws: Draws) -> Callable[..., object]:
        limits, first = self._report.limits, draws.take([0])
        if name == "combination" and self._combination:
            return partial(plot.trace, self._combination, threads=self._threads)
        if name in ("overview", "bias"):
            return partial(getattr(plot, name), self._report)
        if name.startswith("pairs"):
            pair = {variable: draws[variable] for variable in reversed(draws.names)}
            return partial(draw_pair, pair=pair, draws=draws, by_chain=name == "pairs_by_chain")
        if name == "energy":
            return partial(plot.energy, first, min_ebfmi=limits.min_ebfmi)
        if name == "tree_depth":
            return partial(plot.tree_depth, first, max_tree_depth=limits.max_tree_depth)
        options: dict[str, Any] = {"min_ess": limits.min_ess} if name.startswith("ess") else {}
        function = getattr(plot, name)
        return partial(function, first, threads=self._threads, **options)


def _combination(draws: Draws, finding: Finding) -> Draws:
    """Sum the variables that the finding names, weighted to show the slowest movement."""
    place = {name: column for column, name in enumerate(draws.names)}
    values = draws.take([place[name] for name in finding.variables[:_MAX_COMBINED]]).to_numpy()
    values /= np.abs(values).max(axis=(0, 1))
    values -= values.mean(axis=(0, 1))
    flat = values.reshape(-1, values.shape[2]) / values.std(axis=(0, 1))
    variances, axes = np.linalg.eigh(flat.T @ flat / len(flat))
    white = (flat @ (axes / np.sqrt(variances + 1e-6))).reshape(values.shape)
    means = np.vstack([half.mean(axis=1) for half in np.array_split(white, 2, axis=1)])
    return Draws(white @ np.linalg.svd(means, full_matrices=False)[2][0], ["combination"])


def as_svg(draw: Callable[..., object], height: float | None = None, left: float = 0.145) -> str:
    """`height` is in inches, and `left` is the share of the width that is left for labels."""
    # A bare Figure needs no display, and leaves pyplot's figures and backend alone.
    from matplotlib import style
    from matplotlib.figure import Figure

    output = io.StringIO()
    with style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        width, usual = _panels.PANEL_INCHES
        figure, margin = Figure(figsize=(width, height or usual)), 0.15 * usual / (height or usual)
        draw(ax=(ax := figure.add_subplot()))
        # Fixed margins take half the time of a layout engine. A colour bar needs a wider one.
        figure.subplots_adjust(left, margin, 0.86 if ax.child_axes else 0.97, 1 - margin)
        figure.savefig(output, format="svg", dpi=160, transparent=True, metadata=_NO_METADATA)
    element = re.search(r'<svg [^>]*(viewBox="[^"]*")[^>]*>(.*)', output.getvalue(), re.DOTALL)
    assert element is not None
    return f"<svg {element[1]}>{element[2]}"
