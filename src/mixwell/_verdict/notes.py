"""What a reader should know about a verdict, though nothing is wrong."""

from collections.abc import Iterator

from mixwell._base.text import counted, printable, some_of
from mixwell._verdict.evidence import Evidence


def notes(evidence: Evidence) -> Iterator[str]:
    draws, provenance = evidence.draws, evidence.draws.provenance
    if provenance.warmup_dropped:
        yield f"Dropped {counted(provenance.warmup_dropped, 'saved warm-up draw')} per chain."
    if provenance.burnin_dropped:
        yield f"Dropped a burn-in of {counted(provenance.burnin_dropped, 'draw')} per chain."
    elif provenance.warmup_unmarked:
        yield "This format does not mark burn-in, and none was dropped; --burnin drops some."
    if evidence.hmc.divergences is None and {"energy", "tree_depth"} & draws.stats.keys():
        yield "The sampler did not record divergences, so their number is unknown."
    if constant := evidence.worst_first(evidence["is_constant"] == 1, evidence["is_constant"]):
        yield f"Constant, and so not judged: {some_of(constant)}."
    if capped := evidence.worst_first(evidence["ess_is_capped"] == 1, evidence["ess_bulk"]):
        yield f"Antithetic, so a cap set the bulk ESS or the MCSE: {some_of(capped)}."
    yield from map(printable, provenance.notes)
