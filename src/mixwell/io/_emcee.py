"""What is known of an emcee run, in memory or in its file."""

from mixwell._draws.provenance import Provenance


def emcee_provenance(
    walkers: int, steps: int, allocated: int, paths: tuple[str, ...] = ()
) -> Provenance:
    # Stopping early is how emcee's own guide ends a run, so it is no sign of a kill.
    short = (f"emcee took {steps:,} of the {allocated:,} steps it had made room for",)
    return Provenance(
        "emcee",
        paths,
        chain_lengths=(steps,) * walkers,
        warmup_unmarked=True,
        dependent_walkers=True,
        sampler="emcee",
        stopped_short=short if steps < allocated else (),
    )
