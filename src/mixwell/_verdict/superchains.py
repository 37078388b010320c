"""Rules for many short chains, which are judged in groups by nested R-hat."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.text import counted, some_of
from mixwell._base.types import FloatArray
from mixwell._diagnostics.nested_rhat import TOLERANCE, judge_nested, nested_figures
from mixwell._diagnostics.summary import Summary
from mixwell._verdict import mixing_rules, value_rules
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.finding import Finding

COLUMNS = ("rhat_nested", "ess_nested")
# From this length a chain's own autocorrelations give a steadier ESS than the chain means do.
_LONG_CHAIN = 100
# With so few chains the F test is weak, so long ones face the usual tests of agreement as well.
_FEW_CHAINS = 32
# The share of `alpha` that goes to the test for drift.
_DRIFT_SHARE = 0.25
# The other order of chains is tested so strictly that it adds next to no false alarms.
_IN_TURN_SHARE = 1e-3
_TOO_ALIKE = 1e-6


class Superchains:
    """A fit whose chains fall, in order, into `count` equal groups with a starting point each."""

    def __init__(self, evidence: Evidence, count: int) -> None:
        chains = evidence.draws.n_chains
        if chains % count or chains < 2 * count:
            raise InputError(
                f"superchains is {count}, but there {'is' if chains == 1 else 'are'} "
                f"{counted(chains, 'chain')}; they must form equal superchains of 2 or more"
            )
        self._evidence, self._count, self._members = evidence, count, chains // count
        superchain_of = np.arange(chains, dtype=np.int64) // self._members
        self._figures = nested_figures(evidence.draws, superchain_of, True, evidence.threads)
        self._is_long = evidence.draws.n_draws >= _LONG_CHAIN
        self._is_usual = self._is_long and chains <= _FEW_CHAINS
        alpha = evidence.limits.alpha / (3 if self._is_usual else 1)
        self._level = alpha / max(int(evidence.varying.sum()), 1)
        level = self._level * (1 - _DRIFT_SHARE)
        self._test = judge_nested(self._figures, count, chains, level, TOLERANCE)

    @cached_property
    def _surprise(self) -> FloatArray:
        """Above 1 where nested R-hat is beyond what chance explains."""
        return np.asarray((self._test["value"] ** 2 - 1) / (self._test["limit"] ** 2 - 1))

    @cached_property
    def _drift_surprise(self) -> FloatArray:
        from scipy.special import stdtrit

        # Two views, each with two sides.
        limit = -stdtrit(self._evidence.draws.n_chains - 1, self._level * _DRIFT_SHARE / 4)
        return np.asarray(np.fmax.reduce(np.abs(self._figures.drift), initial=0) / limit)

    @property
    def concern(self) -> FloatArray:
        """As in `Evidence`."""
        evidence = self._evidence
        ess = evidence.least_ess if self._is_long else self._test["ess"]
        ratios = [self._surprise, self._drift_surprise, evidence.limits.min_ess / ess]
        if self._is_usual:
            ratios.append(evidence.concern)
        concern = np.nan_to_num(np.max(ratios, axis=0), nan=np.inf)
        return np.where(evidence["is_constant"] == 1, -np.inf, concern)

    def added_to(self, summary: Summary) -> Summary:
        """Add the nested figures, for which no chain is too short."""
        added = (self._figures.rhat, self._test["ess"])
        summary = summary.with_columns(dict(zip(COLUMNS, added, strict=True)))
        summary.notes = tuple("" if note == "too short" else note for note in summary.notes)
        return summary

    def note(self) -> str:
        return (
            f"Judged as {self._count} superchains of {self._members} consecutive chains. That is "
            "sound only if each has one starting point, and those points are dispersed."
        )

    def findings(self) -> Iterator[Finding]:
        evidence = self._evidence
        # Among thousands of short chains, some stay put by chance.
        yield from (f for f in value_rules.stuck_chains(evidence) if f.severity == "fail")
        # Reused seeds also make chains alike when grouped in turn.
        yield from list(self._too_alike()) or self._interleaved()
        yield from self._agreement()
        yield from self._drift()
        if self._is_usual:
            yield from mixing_rules.agreement(evidence)
        if self._is_long:
            yield from value_rules.undefined(evidence)
            yield from mixing_rules.effective_size(evidence)
        else:
            yield from self._effective_size()

    def _too_alike(self) -> Iterator[Finding]:
        from scipy.special import fdtr

        evidence, figures = self._evidence, self._figures
        within = evidence.draws.n_chains - self._count
        # Groups can match exactly by chance in a variable with few values.
        judged = (evidence["q5"] < evidence["median"]) & (evidence["median"] < evidence["q95"])
        with np.errstate(divide="ignore", invalid="ignore"):
            chances = fdtr(self._count - 1, within, (figures.ratio / figures.noise)[:, judged])
        if judged.any() and (chances < _TOO_ALIKE).all():
            yield Finding(
                "identical_superchains",
                "fail",
                "The superchains agree more closely than independent chains can.",
                "Give every chain its own seed, rather than reuse one set in each superchain.",
            )

    def _agreement(self) -> Iterator[Finding]:
        if names := self._evidence.worst_first(self._surprise > 1, self._surprise):
            worst = np.nanargmax(self._surprise)
            yield Finding(
                "high_rhat_nested",
                "fail",
                f"Superchains disagree in {counted(len(names), 'variable')}: {some_of(names)}. "
                f"Nested R-hat is {self._test['value'][worst]:.5g} in the first; chance explains "
                f"up to {self._test['limit'][worst]:.5g}.",
                "Lengthen warm-up, so that the chains forget where they started.",
                names,
            )

    def _interleaved(self) -> Iterator[Finding]:
        """Groups that take turns put every start in every superchain, which hides the starts."""
        evidence, chains = self._evidence, self._evidence.draws.n_chains
        in_turn = np.arange(chains, dtype=np.int64) % self._count
        figures = nested_figures(evidence.draws, in_turn, True, evidence.threads)
        test = judge_nested(figures, self._count, chains, self._level * _IN_TURN_SHARE, TOLERANCE)
        flagged = (test["value"] > test["limit"]) & ~(self._surprise > 1)
        if names := evidence.worst_first(flagged, test["value"]):
            yield Finding(
                "interleaved_superchains",
                "fail",
                f"Chains that are {self._count} apart form groups that disagree in "
                f"{some_of(names)}.",
                "Put each superchain's chains next to one another, and lengthen warm-up.",
                names,
            )

    def _drift(self) -> Iterator[Finding]:
        if names := self._evidence.worst_first(self._drift_surprise > 1, self._drift_surprise):
            yield Finding(
                "shared_drift",
                "fail",
                f"The chains drift together in {counted(len(names), 'variable')}: "
                f"{some_of(names)}.",
                "Lengthen warm-up, and check that the superchains start from dispersed points.",
                names,
            )

    def _effective_size(self) -> Iterator[Finding]:
        evidence, limit = self._evidence, self._evidence.limits.min_ess
        # A variable that varies only in the dropped middle draws has no figure, and no support.
        ess = np.where(evidence.varying, np.nan_to_num(self._test["ess"], nan=0), np.inf)
        if names := evidence.worst_first(ess < limit, -ess):
            needed = math.ceil(evidence.draws.n_chains * limit / max(ess.min(), 1))
            yield Finding(
                "low_ess",
                "fail",
                f"ESS is below {limit:g} in {counted(len(names), 'variable')}: {some_of(names)}. "
                f"The least, from the spread of the chain means, is {math.floor(ess.min())}.",
                f"Run about {needed:,} chains, or longer ones.",
                names,
            )
