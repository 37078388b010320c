"""Rules about the run as a whole: is it all there, and are its chains separate?"""

from collections.abc import Iterator
from typing import Literal

from mixwell._base.text import counted, printable, some_of
from mixwell._diagnostics.statistics import MIN_DRAWS_FOR_ESS, axes_look_swapped
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.finding import Finding

_USUAL_CHAINS = 4


def completeness(evidence: Evidence) -> Iterator[Finding]:
    provenance = evidence.draws.provenance
    severity: Literal["fail", "warn"] = "warn" if evidence.limits.allow_unfinished else "fail"
    if stopped := provenance.incomplete:
        others = f" So did {len(stopped) - 1} more." if len(stopped) > 1 else ""
        yield Finding(
            "incomplete",
            severity,
            f"A chain did not finish: {printable(stopped[0]).rstrip('.')}.{others}",
            "Let the sampler finish, or rerun it with more time, memory or disk.",
        )
    if len(set(lengths := provenance.chain_lengths)) > 1:
        yield Finding(
            "unequal_chains",
            severity,
            f"The chains have {some_of(lengths, 8)} draws; "
            f"the first {min(lengths)} of each were used.",
            "Rerun the short chains, or pass only the files of one finished run.",
        )


def chain_count(evidence: Evidence) -> Iterator[Finding]:
    found, expected = evidence.draws.n_chains, evidence.limits.chains
    if expected is not None and found != expected:
        yield Finding(
            "chain_count",
            "fail",
            f"Expected {counted(expected, 'chain')} and found {found}.",
            "Look for a chain that crashed, or for files left from another run.",
        )
    elif found < _USUAL_CHAINS:
        yield Finding(
            "few_chains",
            "warn",
            f"Only {counted(found, 'chain')}, so a missed mode could go unseen.",
            f"Run at least {_USUAL_CHAINS} chains from dispersed starting points.",
        )


def independence(evidence: Evidence) -> Iterator[Finding]:
    if groups := evidence.identical_chains:
        listed = some_of(["=".join(str(chain + 1) for chain in group) for group in groups])
        yield Finding(
            "identical_chains",
            "fail",
            f"Chains repeat one another ({listed}), which flatters R-hat and ESS.",
            "Give each chain its own seed or id, and pass each file once.",
        )
    if evidence.draws.provenance.dependent_walkers:
        yield Finding(
            "dependent_walkers",
            "warn",
            "The chains are walkers of one ensemble, so R-hat and ESS can flatter them.",
            "Confirm the result with a second, independent ensemble.",
        )


def length(evidence: Evidence) -> Iterator[Finding]:
    draws = evidence.draws
    if not evidence.is_long_enough:
        yield Finding(
            "too_few_draws",
            "fail",
            f"Too few draws to judge: {draws.n_draws} per chain; ESS needs {MIN_DRAWS_FOR_ESS}.",
            "Run longer chains, or judge many short ones as superchains.",
        )
    if axes_look_swapped(draws):
        yield Finding(
            "axis_order",
            "warn",
            f"There are far more chains ({draws.n_chains}) than draws ({draws.n_draws}).",
            "If the array is shaped (draw, chain), pass chain_axis=1, draw_axis=0.",
        )
