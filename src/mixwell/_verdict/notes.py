"""What a reader should know about a verdict, though nothing is wrong."""

from collections.abc import Iterator

from mixwell._base.text import counted, printable, some_of
from mixwell._diagnostics.summary import WEIGHTED_NOTE
from mixwell._draws.provenance import Provenance
from mixwell._draws.roles import set_aside_notes
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.rules.bias import bias_notes
from mixwell._verdict.rules.run import unplanned_cut


def notes(evidence: Evidence) -> Iterator[str]:
    source = evidence.provenance
    yield from _dropped(source)
    if evidence.hmc.divergences is None and source.is_hamiltonian:
        yield "This may be HMC output, but it does not record divergences: they were not checked."
    if evidence.weighted:
        yield WEIGHTED_NOTE
    yield from bias_notes(evidence)
    for figure, meaning in (
        ("is_constant", "Constant, and so not judged"),
        ("ess_is_capped", "Antithetic, so a cap set the bulk ESS or the MCSE"),
    ):
        if (flagged := evidence.reaching(figure, 1)) is not None:
            yield f"{meaning}: {some_of(evidence.worst_first(flagged, evidence[figure]))}."
    yield from map(printable, (*set_aside_notes(source), *source.notes))
    if nesting := evidence.nesting:
        yield (
            f"Judged as {nesting.count} superchains of {evidence.chains // nesting.count} "
            "consecutive chains. That is sound only if each has one starting point, and those "
            "points are dispersed."
        )
    if evidence.second_opinion:
        yield evidence.second_opinion.note


def _dropped(source: Provenance) -> Iterator[str]:
    if source.warmup_dropped:
        yield f"Dropped {counted(source.warmup_dropped, 'saved warm-up draw')} per chain."
    if source.burnin_dropped:
        yield f"Dropped a burn-in of {counted(source.burnin_dropped, 'draw')} per chain."
    elif source.warmup_unmarked:
        yield "This format does not mark burn-in. If the draws include any, drop it with --burnin."
    if len(set(source.chain_lengths)) > 1 and not unplanned_cut(source):
        lengths = some_of(source.chain_lengths, 8)
        yield f"The chains have {lengths} draws, and all were cut to the shortest."
