"""Rules about the run as a whole: is it all there, and are its chains separate?"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mixwell._base.text import chain_label, counted, printable, shorten, some_of
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS
from mixwell._draws.provenance import Provenance
from mixwell._verdict.alarm import Alarm, Words
from mixwell._verdict.evidence import Evidence, in_any
from mixwell._verdict.tuning import TUNING


def unplanned_cut(source: Provenance) -> float:
    """Give the share of the longest chain that was cut, unless the sampler works that way."""
    lengths = source.chain_lengths or (1,)
    cut = (max(lengths) - min(lengths)) / max(lengths)
    return 0 if source.has_free_lengths and cut <= TUNING.free_cut else cut


def completeness(evidence: Evidence) -> Iterator[Alarm]:
    source, is_allowed = evidence.provenance, evidence.limits.allow_unfinished
    killed, lengths = source.incomplete, source.chain_lengths

    def first_of(signs: tuple[str, ...]) -> str:
        others = f" The same goes for {len(signs) - 1} more." if len(signs) > 1 else ""
        return f"{printable(signs[0]).rstrip('.')}.{others}"

    if killed:
        advice = "Let the sampler finish, or rerun it with more time, memory or disk."
        message = f"A chain did not finish: {first_of(killed)}"
        yield Alarm("incomplete", True, lambda: Words(message, advice), is_allowed)
    if source.stopped_short:
        lost = Words(
            f"The run stops a little short: {first_of(source.stopped_short)}",
            "Check that the sampler ended as you meant it to.",
        )
        yield Alarm("stopped_short", True, lambda: lost)
    if cut := unplanned_cut(source):
        words = Words(
            f"The chains have {some_of(lengths, 8)} draws; "
            f"the first {min(lengths)} of each were used.",
            "Rerun the short chains, or pass only the files of one finished run.",
            value=cut,
            limit=TUNING.small_cut,
            chains=[chain for chain, length in enumerate(lengths) if length < max(lengths)],
        )
        is_small = cut <= TUNING.small_cut and not killed
        yield Alarm("unequal_chains", True, lambda: words, is_allowed or is_small)


def chain_count(evidence: Evidence) -> Iterator[Alarm]:
    found, asked, planned = (
        evidence.chains,
        evidence.limits.chains,
        evidence.provenance.planned_chains,
    )
    # Files of several runs may be joined, so more chains than one run planned are no fault.
    expected = asked or max(planned or 0, found)
    if found != expected:
        yield Alarm(
            "chain_count",
            True,
            lambda: Words(
                f"Expected {counted(expected, 'chain')} and found {found}.",
                "Look for a chain that crashed, or for files left from another run."
                + ("" if asked else f" To judge only these, pass --chains {found}."),
                value=found,
                limit=expected,
            ),
        )
    elif found < TUNING.usual_chains:
        yield Alarm(
            "few_chains",
            True,
            lambda: Words(
                f"Only {counted(found, 'chain')}, so a missed mode could go unseen.",
                f"Run at least {TUNING.usual_chains} chains from dispersed starting points.",
                value=found,
                limit=TUNING.usual_chains,
            ),
        )


def independence(evidence: Evidence) -> Iterator[Alarm]:
    def words() -> Words:
        groups = evidence.twins[0]
        label = partial(chain_label, evidence.provenance.chain_labels)
        listed = some_of(["=".join(map(label, group)) for group in groups])
        return Words(
            f"Chains repeat one another ({listed}), which flatters R-hat and ESS.",
            "Give each chain its own seed or id, and pass each file once.",
            chains=sorted(chain for group in groups for chain in group),
        )

    if evidence.twins:
        yield Alarm("identical_chains", evidence.has_twins, words)
    if evidence.provenance.dependent_walkers:
        of_walkers = Words(
            "The chains are walkers of one ensemble, so R-hat and ESS can flatter them.",
            "Confirm the result with a second, independent ensemble.",
        )
        yield Alarm("dependent_walkers", True, lambda: of_walkers)


def length(evidence: Evidence) -> Iterator[Alarm]:
    chains, draws = evidence.chains, evidence.draws
    if not evidence.is_long_enough:
        too_few = Words(
            f"Too few draws to judge: {draws} per chain; ESS needs {MIN_DRAWS_FOR_ESS}.",
            "Run longer chains, or judge many short ones with --superchains.",
            value=draws,
            limit=MIN_DRAWS_FOR_ESS,
        )
        yield Alarm("too_few_draws", True, lambda: too_few)
    if evidence.looks_swapped:
        swapped = Words(
            f"There are far more chains ({chains}) than draws ({draws}).",
            "If the array is shaped (draw, chain), pass chain_axis=1, draw_axis=0.",
        )
        yield Alarm("axis_order", True, lambda: swapped)


def cycling_label(evidence: Evidence) -> Iterator[Alarm]:
    """Chains that take turns look well mixed as one, but their label counts round and round."""
    if evidence.chains > 1 or not evidence.most["cycle_length"] > 0:
        return
    period = evidence["cycle_length"]

    def words() -> Words:
        names = evidence.worst_first(period > 0, period)
        return Words(
            f"{shorten(names[0], 40)} cycles through {np.nanmax(period):.0f} values, as the label "
            "of interleaved chains would, but the draws were taken as one chain.",
            "Name that column chain, or exclude it if it is no label.",
            names,
        )

    yield Alarm("interleaved_chains", in_any(period > 0), words)


def flattened_ensemble(evidence: Evidence) -> Iterator[Alarm]:
    """Find unlabelled walkers in one chain, where each draw resembles that of a round before."""
    if not (echo := evidence.joint and evidence.joint.echo):
        return
    limit = max(TUNING.echo, TUNING.echo_errors * echo.error)
    if not np.count_nonzero(flagged := echo.rise > limit):
        return

    def words() -> Words:
        lag = int(echo.lag[0])
        return Words(
            f"Each draw resembles the one {lag:,} before it more than any between: these look "
            f"like {lag:,} walkers or chains flattened into one, which flatters R-hat and ESS.",
            f"Pass the draws unflattened, or as x.reshape(-1, {lag}, variables) with "
            "chain_axis=1, draw_axis=0.",
            value=echo.rise[0],
            limit=limit,
        )

    yield Alarm("interleaved_chains", flagged & ~in_any(evidence["cycle_length"] > 0), words)
