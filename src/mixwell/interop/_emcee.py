"""Running emcee to a target."""

from __future__ import annotations

from importlib import import_module
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.help import shared_help
from mixwell.interop._until import TARGET_HELP, Run, Supervisor, TargetOptions


@shared_help(**TARGET_HELP)
def run_emcee(
    sampler: Any, initial_state: ArrayLike | None = None, **target: Unpack[TargetOptions]
) -> Run[Any]:
    """Run an emcee ensemble until an ESS target and the verdict hold.

    emcee marks no warm-up, so `burnin` is "50%" unless you give it. The result's `fit` is a copy of
    the sampler that holds only the steps that were judged.

    Parameters
    ----------
    sampler : emcee.EnsembleSampler
        It keeps every step, with the burn-in, in its own backend.
    initial_state : array_like, shape (walker, dim), optional
        Where the walkers start. Without it they go on from where they are.
    $target

    Returns
    -------
    $run

    Examples
    --------
    >>> import emcee
    >>> sampler = emcee.EnsembleSampler(32, 1, lambda x: -x[:, 0] ** 2 / 2, vectorize=True)
    >>> sampler.random_state = np.random.RandomState(1).get_state()
    >>> run_emcee(sampler, np.random.default_rng(1).normal(size=(32, 1))).met
    True
    """
    target.setdefault("burnin", "50%")
    state = initial_state

    def grow(length: int) -> Any:
        nonlocal state
        if (steps := length - sampler.iteration) > 0:
            sampler.run_mcmc(state, steps)
            state = None
        return sampler

    supervisor = Supervisor(**target)
    supervisor.follow(grow)
    return supervisor.result(_with_only)


def _with_only(sampler: Any, rows: slice) -> Any:
    """Copy a sampler, with a backend in memory that holds only these steps."""
    kept = import_module("emcee").backends.Backend(sampler.backend.dtype)
    kept.reset(*sampler.backend.shape)
    chain, blobs = sampler.get_chain(), sampler.get_blobs()
    kept.chain, kept.log_prob = chain[rows].copy(), sampler.get_log_prob()[rows].copy()
    kept.blobs = None if blobs is None else blobs[rows].copy()
    kept.iteration, kept.random_state = len(kept.chain), sampler.random_state
    # emcee counts only the total of accepted steps, so those of the burn-in are found again.
    if rows.start:
        moves = np.diff(chain[rows.start - 1 : rows.stop], axis=0).any(axis=2)
        kept.accepted = moves.sum(axis=0, dtype=kept.accepted.dtype)
    else:
        kept.accepted = sampler.backend.accepted.copy()
    # copy.copy would call emcee's __getstate__, which takes the pool from the original.
    fit = object.__new__(type(sampler))
    vars(fit).update(vars(sampler), backend=kept)
    return fit
