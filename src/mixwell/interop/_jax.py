"""Running NumPyro and BlackJAX to a target."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any, Unpack

import numpy as np

from mixwell._base.arguments import whole_number
from mixwell._base.help import shared_help
from mixwell._draws.choices import NO_CHOICES, USUAL_AXES
from mixwell._draws.draws import Draws
from mixwell._draws.leaves import is_blackjax
from mixwell._draws.provenance import Naming
from mixwell._draws.trees import from_arrays
from mixwell.interop._until import TARGET_HELP, Run, Supervisor, TargetOptions
from mixwell.io._gradients import given_like, with_gradients
from mixwell.io._objects import hamiltonian_kernels

_OF_A_STATE = ("position", "logdensity", "logdensity_grad")


@shared_help(**TARGET_HELP)
def run_numpyro(
    mcmc: Any,
    rng_key: Any,
    model_args: Sequence[object] = (),
    model_kwargs: Mapping[str, object] | None = None,
    **target: Unpack[TargetOptions],
) -> Run[Any]:
    """Run NumPyro until an ESS target and the verdict hold.

    It runs `mcmc` as it is set up, and then continues its chains. Afterwards `mcmc` holds all
    the draws that were judged, with their extra fields, and its `num_samples` counts them. The
    result's `fit` is its `get_samples(group_by_chain=True)`.

    Parameters
    ----------
    mcmc : numpyro.infer.MCMC
        With several chains, by any `chain_method`.
    rng_key : jax key
        The same key gives the same run.
    model_args, model_kwargs : sequence and dict, optional
        The arguments of the model.
    $target

    Returns
    -------
    $run

    Examples
    --------
    >>> mcmc = MCMC(NUTS(model), num_warmup=500, num_samples=500, num_chains=4)  # doctest: +SKIP
    >>> run = run_numpyro(mcmc, jax.random.key(1), (y,), ess=2000)  # doctest: +SKIP
    """
    supervisor, chunks = Supervisor(**target), _Chunks(rng_key)
    prefixes = hamiltonian_kernels(mcmc.sampler)
    # The energy and gradients of one block among several say nothing of the whole target.
    fields = ["energy", "num_steps", "z_grad"] if "" in prefixes else []
    fields += [f"{prefix}diverging" for prefix in prefixes if prefix]

    def grow(length: int) -> Any:
        while chunks.length < length:
            if chunks.length:
                # Each run is compiled anew, so one run takes all that is missing.
                mcmc.num_samples = (length - chunks.length) * mcmc.thinning
                mcmc.post_warmup_state = mcmc.last_state
            mcmc.run(chunks.next_key(), *model_args, extra_fields=fields, **(model_kwargs or {}))
            chunks.add(mcmc._states)
        return hold(slice(None))

    def hold(rows: slice) -> Any:
        # NumPyro has no public way to give an MCMC object its draws. These are what `run` sets.
        [mcmc._states], mcmc._states_flat = chunks.joined(rows), None
        mcmc.num_samples = len(range(chunks.length)[rows]) * mcmc.thinning
        mcmc._set_collection_params()
        return mcmc

    first_state = mcmc.post_warmup_state
    try:
        supervisor.follow(grow)
    finally:
        mcmc.post_warmup_state = first_state
    return supervisor.result(lambda _, rows: hold(rows).get_samples(group_by_chain=True))


@shared_help(**TARGET_HELP)
def run_blackjax(
    step: Callable[..., tuple[Any, Any]],
    states: Any,
    rng_key: Any,
    parameters: Mapping[str, Any] | None = None,
    *,
    chunk: int = 250,
    **target: Unpack[TargetOptions],
) -> Run[Any]:
    """Run a BlackJAX kernel, after its warm-up, until an ESS target and the verdict hold.

    The result's `fit` is the tree of the positions that were judged, with leaves shaped
    (chain, draw, ...). Its `draws` has their divergences and other statistics too.

    Parameters
    ----------
    step : callable
        `step(key, state, **parameters)` moves one chain, and returns its state and its info.
    states : state
        Where the chains are, with the chains on the first axis of every leaf.
    rng_key : jax key
        The same key gives the same run.
    parameters : dict, optional
        What warm-up tuned, also with the chains first, as from `jax.vmap(warmup.run)`.
    chunk : int
        Draws per call of the loop, which is compiled once.
    $target

    Returns
    -------
    $run

    Examples
    --------
    >>> def step(key, state, **tuned):
    ...     return blackjax.nuts(log_density, **tuned).step(key, state)
    >>> (states, tuned), _ = jax.vmap(warmup.run)(keys, positions)  # doctest: +SKIP
    >>> run = run_blackjax(step, states, jax.random.key(1), tuned, ess=2000)  # doctest: +SKIP
    """
    # That function takes the positions alone, and the log density is judged too.
    gradients = target.pop("gradients") if callable(target.get("gradients")) else None
    supervisor, chunks, jax = Supervisor(**target), _Chunks(rng_key), import_module("jax")
    chunk = whole_number(chunk, "chunk")
    chains = len(jax.tree.leaves(states.position)[0])

    def one_chain(key: Any, start: Any, tuned: Mapping[str, Any]) -> Any:
        def move(state: Any, key: Any) -> Any:
            state, info = step(key, state, **tuned)
            # Momenta and whole trajectories would fill the memory.
            kept = _only(state, lambda name, _: name in _OF_A_STATE)
            return state, (kept, _only(info, lambda _, value: getattr(value, "shape", None) == ()))

        return jax.lax.scan(move, start, jax.random.split(key, chunk))

    all_chains = jax.jit(jax.vmap(one_chain))

    def grow(length: int) -> Draws:
        nonlocal states
        while chunks.length < length:
            keys = jax.random.split(chunks.next_key(), chains)
            states, history = all_chains(keys, states, dict(parameters or {}))
            chunks.add(*history)
        kept, info = chunks.joined(slice(None))
        x = kept if hasattr(kept, "logdensity") else kept.position
        x = (x, info) if is_blackjax((x, info)) else x
        # The axes are known here, and every name in the positions is the model's own.
        draws = from_arrays(x, NO_CHOICES._replace(axes=USUAL_AXES), Naming.DECLARED)
        source = replace(draws.provenance, format="BlackJAX", sampler="blackjax")
        draws = draws.replace(provenance=source)
        return with_gradients(draws, given_like(x, gradients)) if gradients else draws

    supervisor.follow(grow)
    return supervisor.result(lambda _, rows: chunks.joined(rows)[0].position)


def _only(record: Any, is_kept: Callable[[str, Any], bool]) -> Any:
    """Empty the other fields of a named tuple."""
    if not hasattr(record, "_asdict"):
        return record
    fields = record._asdict().items()
    return record._replace(**{name: None for name, value in fields if not is_kept(name, value)})


class _Chunks:
    """The pieces of a JAX sampler's run: trees of (chain, draw, ...) arrays."""

    def __init__(self, rng_key: Any) -> None:
        self._jax, self._key = import_module("jax"), rng_key
        self._pieces: list[Any] = []
        self.length = 0

    def next_key(self) -> Any:
        self._key, key = self._jax.random.split(self._key)
        return key

    def add(self, *trees: Any) -> None:
        self._pieces.append(self._jax.device_get(trees))
        self.length += self._jax.tree.leaves(trees)[0].shape[1]

    def joined(self, rows: slice) -> Any:
        """Give these draws of the trees that were added."""
        whole = self._jax.tree.map(lambda *parts: np.concatenate(parts, axis=1), *self._pieces)
        self._pieces = [whole]
        return self._jax.tree.map(lambda leaf: leaf[:, rows], whole)
