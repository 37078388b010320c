"""The verdict on one fit."""

import math
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from mixwell._base.cached import cached_property
from mixwell._base.strict_json import dumps, json_numbers
from mixwell._base.text import counted, describe_size, every_chain
from mixwell._base.types import Flags, FloatArray
from mixwell._diagnostics.hmc import HmcChecks
from mixwell._diagnostics.summary import Summary
from mixwell._draws.provenance import Provenance
from mixwell._verdict import display
from mixwell._verdict.codes import CODES, NextStep
from mixwell._verdict.figures import NESTED_COLUMNS, Efficiency, WorstFigures, extremes
from mixwell._verdict.finding import Finding, codes_of
from mixwell._verdict.limits import Limits
from mixwell._verdict.parameters import by_concern, known_as_derived

if TYPE_CHECKING:
    from mixwell._verdict.bias import Bias

SCHEMA = 1


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """Whether a fit can be trusted, and why. It is true in an `if` only when `ok`.

    Attributes
    ----------
    findings : tuple of Finding
        Failures first, then warnings. A cause comes before its symptoms.
    summary : Summary
    chains, draws : int
        The chains, and the draws per chain, that were judged.
    notes : tuple of str
        What was dropped, not judged or unknown.
    hmc : HmcChecks
    provenance : Provenance
    limits : Limits
    concern : ndarray
        For each variable, its worst figure as a multiple of that figure's limit. It is minus
        infinity for a variable that is not judged.
    efficiency : Efficiency
        `seconds`, `gradients`, `step_size`, `ess_per_second` and `ess_per_gradient`, each None
        where the sampler did not record it.
    suggested_draws : int or None
        Draws per chain for a rerun, with a margin, when a longer run is the remedy.
    suggested_burnin : int or None
        The `burnin` to pass, when the start of the chains is at fault.
    suggested_settings : dict
        The settings to change for a rerun, under the sampler's own names, such as
        `{"num_warmup": 1000, "adapt_delta": 0.995}`. Empty if there is nothing to set.
    computed : tuple of int
        The summary's rows that the search for causes found to be functions of other variables.
    bias : Bias or None
        If gradients were known: their `names`, and for each the `shift` of its mean in sds, its
        `sd_ratio` to the true sd, and the standard errors `shift_error` and `sd_ratio_error`.
    """

    findings: tuple[Finding, ...]
    summary: Summary
    chains: int
    draws: int
    notes: tuple[str, ...]
    hmc: HmcChecks
    provenance: Provenance
    limits: Limits
    concern: FloatArray
    efficiency: Efficiency
    suggested_draws: int | None = None
    suggested_burnin: int | None = None
    suggested_settings: dict[str, Any] = field(default_factory=dict)
    computed: tuple[int, ...] = ()
    bias: "Bias | None" = None

    @property
    def ok(self) -> bool:
        return all(finding.severity != "fail" for finding in self.findings)

    @property
    def verdict(self) -> Literal["pass", "fail"]:
        return "pass" if self.ok else "fail"

    @property
    def next_step(self) -> NextStep:
        """What a job should do: "none" after a pass, and otherwise the first failure's remedy.

        That is "fix_run", "drop_start", "run_longer", "retune" or "change_model".
        """
        return next((f.next_step for f in self.findings if f.severity == "fail"), "none")

    @property
    def lasting_failure(self) -> Finding | None:
        """The first failure that more draws from the same run cannot undo, if there is one."""
        # A share of divergences can still fall. It lasts if it would be too high in a run that
        # is four times as long, and 4,000 draws besides, with no further divergence.
        diluted = self.limits.divergences_allowed(4 * self.chains * self.draws + 4000)
        for finding in self.findings:
            may_fall = finding.code == "divergences" and not self.limits.strict
            is_lasting = finding.severity == "fail" and CODES[finding.code].is_lasting
            # A bias beside another failure, such as a far start or slow mixing, may go with it.
            is_lasting &= finding.code != "biased" or len(codes_of(self.findings, "fail")) == 1
            if is_lasting and not (may_fall and (finding.value or 0) <= diluted):
                return finding
        return None

    @property
    def constant(self) -> tuple[str, ...]:
        """The constant variables, which are not judged."""
        return tuple(self.summary.names[row] for row in np.flatnonzero(self.concern == -np.inf))

    @cached_property
    def _is_derived(self) -> Flags:
        summary, is_constant = self.summary, self.concern == -np.inf
        flagged = known_as_derived(summary.names, self.provenance, summary["mean"], is_constant)
        flagged[list(self.computed)] = True
        return flagged

    @cached_property
    def worst_figures(self) -> WorstFigures:
        """The largest R-hats, the least ESS, and the sampler's totals."""
        columns = {name: self.summary[name] for name in self.summary.columns}
        figures = extremes(columns, self.concern, self._is_derived, self.hmc)
        return WorstFigures.of(figures, self.summary.names)

    @property
    def least_ess(self) -> tuple[float, str | None]:
        """The least bulk or tail ESS, and its variable. Infinite if no variable has one.

        Where chains are too short for those, it is the nested ESS.
        """
        ess = np.minimum(self.summary["ess_bulk"], self.summary["ess_tail"])
        if self.limits.superchains:
            ess = np.where(np.isnan(ess), self.summary["ess_nested"], ess)
        ess = np.where(np.isnan(ess) | (self.concern == -np.inf), np.inf, ess)
        row = int(ess.argmin())
        return float(ess[row]), self.summary.names[row] if ess[row] < np.inf else None

    def draws_needed(self, ess: float) -> int:
        """Estimate how many more draws per chain bring every ESS to `ess`, with no margin."""
        return max(math.ceil(self.draws * (ess / max(self.least_ess[0], 1) - 1)), 0)

    def __bool__(self) -> bool:
        return self.ok

    def worst_rows(self, count: int = 5) -> list[int]:
        """Give the summary's rows of most concern, without the constant ones.

        Those beyond a limit come first. Within each part, parameters come before what is computed
        from them, such as `lp__`, `log_lik` and `y_rep`.
        """
        rows = by_concern(self.concern, self._is_derived)[:count]
        return list(rows[self.concern[rows] > -np.inf].tolist())

    def worst(self, count: int = 5) -> list[str]:
        """Name the variables of `worst_rows`."""
        return [self.summary.names[row] for row in self.worst_rows(count)]

    def headline(self) -> str:
        """Give the verdict and the size of the fit in one line."""
        size = describe_size(self.chains, self.draws, len(self.summary))
        if not self.ok:
            return f"FAIL: do not trust these draws yet ({size})"
        stray = next((f for f in self.findings if f.code == "divergences"), None)
        if stray and stray.value:
            others = " and other warnings" if len(self.findings) > 1 else ""
            return f"PASS: with {counted(int(stray.value), 'divergence')}{others} ({size})"
        return f"PASS: {'with warnings' if self.findings else 'no sign of trouble'} ({size})"

    def to_dict(self) -> dict[str, Any]:
        """Return the content of `to_json`."""
        return {
            "schema": SCHEMA,
            "verdict": self.verdict,
            "chains": self.chains,
            "chain_labels": every_chain(self.provenance.chain_labels, self.chains),
            "draws": self.draws,
            "format": self.provenance.format,
            "paths": list(self.provenance.paths),
            "findings": [finding.to_dict() for finding in self.findings],
            "next_step": self.next_step,
            "suggested_draws": self.suggested_draws,
            "suggested_burnin": self.suggested_burnin,
            "suggested_settings": self.suggested_settings,
            "efficiency": asdict(self.efficiency),
            "notes": list(self.notes),
            "constant": list(self.constant),
            "sampler": {
                name: None if figures is None else json_numbers(figures)
                for name, figures in vars(self.hmc).items()
            },
            "bias": self.bias and self.bias.to_dict(),
            "limits": asdict(self.limits),
            "variables": self.summary.to_dict(),
        }

    def to_json(self) -> str:
        """Return strict JSON: an undefined figure is null, and an infinite one is "Infinity"."""
        return dumps(self.to_dict())

    def to_text(self, width: int = 100, height: int = 40) -> str:
        """Lay out the verdict, findings and worst variables within `height` lines."""
        return display.as_text(self._page(), width, height)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return display.as_html(self._page())

    def _page(self) -> display.Page:
        usual = ("rhat", "rhat_inf", "ess_bulk", "ess_tail")
        columns = NESTED_COLUMNS if self.limits.superchains else usual
        shown = display.one_for_each_container(
            self.summary.names, self.worst_rows(len(self.concern))
        )
        header, rows = self.summary.cells(list(shown), columns)
        return display.Page(
            self.headline(),
            self.findings,
            self.notes,
            header,
            rows,
            list(shown.values()),
            str(self.efficiency),
        )
