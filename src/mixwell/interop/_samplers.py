"""How each library's chains are continued, and its draws read, on the way to a target."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.arguments import whole_number
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell._draws.trees import paired_trees
from mixwell.interop._until import TARGET_HELP, Pursuit, Run, TargetOptions, ended
from mixwell.io._inputs import as_draws
from mixwell.io._objects import numpyro_positions

_POLLING_SECONDS = 0.02
_SAMPLE_HELP = """
options : dict, optional
    Other arguments of the library's `sample`, such as `tune`, `target_accept` or the seed. All
    chains run at once, since none can be judged without the others."""


@shared_help(**TARGET_HELP)
def run_emcee(
    sampler: Any, initial_state: ArrayLike | None = None, **target: Unpack[TargetOptions]
) -> Run[Any]:
    """Run an emcee ensemble until an ESS target and the verdict hold.

    emcee marks no warm-up, so `burnin` is "50%" unless you give it. The sampler keeps every step:
    take those that were judged from `run.draws`.

    Parameters
    ----------
    sampler : emcee.EnsembleSampler
        It becomes the `fit` of the result.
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

    def grow(length: int) -> tuple[Any, Draws]:
        nonlocal state
        if (steps := length - sampler.iteration) > 0:
            sampler.run_mcmc(state, steps)
            state = None
        return sampler, as_draws(sampler)

    return Pursuit(**target).follow(grow)


@shared_help(**TARGET_HELP)
def run_numpyro(
    mcmc: Any,
    rng_key: Any,
    model_args: Sequence[object] = (),
    model_kwargs: Mapping[str, object] | None = None,
    **target: Unpack[TargetOptions],
) -> Run[Any]:
    """Run NumPyro until an ESS target and the verdict hold.

    It runs `mcmc` as it is set up, and then continues its chains. `mcmc` keeps only the last
    stretch: the result's `fit` has them all, as `get_samples(group_by_chain=True)` would.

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
    pursuit, chunks = Pursuit(**target), _Chunks(rng_key)
    is_hamiltonian = isinstance(mcmc.sampler, import_module("numpyro.infer").HMC)
    fields = ("energy", "num_steps", "z_grad") if is_hamiltonian else ()

    def grow(length: int) -> tuple[Any, Draws]:
        while chunks.length < length:
            if chunks.length:
                # Each run is compiled anew, so one run takes all that is missing.
                mcmc.num_samples = (length - chunks.length) * mcmc.thinning
                mcmc.post_warmup_state = mcmc.last_state
            mcmc.run(chunks.next_key(), *model_args, extra_fields=fields, **(model_kwargs or {}))
            latest, sites = as_draws(mcmc), mcmc.get_samples(group_by_chain=True)
            extra, slopes = mcmc.get_extra_fields(group_by_chain=True), None
            # The run goes on without gradients if its draws cannot be unconstrained.
            with suppress(InputError):
                if "z_grad" in extra:
                    slopes = numpyro_positions(mcmc, sites, extra), extra["z_grad"]
            chunks.add(sites, latest.stats, slopes, latest.provenance)
        return chunks.joined(sign=-1)

    as_given = mcmc.num_samples, mcmc.post_warmup_state
    try:
        return pursuit.follow(grow)
    finally:
        mcmc.num_samples, mcmc.post_warmup_state = as_given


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

    The result's `fit` is the tree of positions, with leaves shaped (chain, draw, ...).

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
    pursuit, chunks, jax = Pursuit(**target), _Chunks(rng_key), import_module("jax")
    chunk = whole_number(chunk, "chunk")
    chains = len(jax.tree.leaves(states.position)[0])

    def one_chain(key: Any, start: Any, tuned: Mapping[str, Any]) -> Any:
        def move(state: Any, key: Any) -> Any:
            state, info = step(key, state, **tuned)
            fields = info._asdict().items()
            stats = {name: value for name, value in fields if getattr(value, "shape", None) == ()}
            return state, (state.position, stats, getattr(state, "logdensity_grad", None))

        return jax.lax.scan(move, start, jax.random.split(key, chunk))

    all_chains = jax.jit(jax.vmap(one_chain))

    def grow(length: int) -> tuple[Any, Draws]:
        nonlocal states
        while chunks.length < length:
            keys = jax.random.split(chunks.next_key(), chains)
            states, (positions, stats, slopes) = all_chains(keys, states, dict(parameters or {}))
            is_hamiltonian = "is_divergent" in stats
            source = Provenance("BlackJAX", sampler="blackjax", is_hamiltonian=is_hamiltonian)
            chunks.add(positions, stats, None if slopes is None else (None, slopes), source)
        return chunks.joined()

    return pursuit.follow(grow)


class _Chunks:
    """The pieces of a JAX sampler's run: trees and statistics of (chain, draw, ...) arrays."""

    def __init__(self, rng_key: Any) -> None:
        self._jax, self._key = import_module("jax"), rng_key
        self._pieces: list[tuple[Any, Mapping[str, Any], Any]] = []
        self.length = 0

    def next_key(self) -> Any:
        self._key, key = self._jax.random.split(self._key)
        return key

    def add(
        self,
        positions: Any,
        stats: Mapping[str, Any],
        slopes: tuple[Any, Any] | None,
        provenance: Provenance,
    ) -> None:
        """`slopes` holds the gradients, after their points if those are not `positions`."""
        self._pieces.append(self._jax.device_get((positions, stats, slopes)))
        self._provenance = provenance
        self.length += self._jax.tree.leaves(positions)[0].shape[1]

    def joined(self, sign: int = 1) -> tuple[Any, Draws]:
        whole = self._jax.tree.map(lambda *parts: np.concatenate(parts, axis=1), *self._pieces)
        self._pieces = [whole]
        positions, stats, slopes = whole
        draws = as_draws(positions).replace(stats=stats, provenance=self._provenance)
        if slopes:
            points = positions if slopes[0] is None else slopes[0]
            draws = draws.replace(
                load_gradients=partial(paired_trees, points, slopes[1], sign=sign)
            )
        return positions, draws


@shared_help(options=_SAMPLE_HELP, **TARGET_HELP)
def run_pymc(
    model: Any, options: Mapping[str, Any] | None = None, **target: Unpack[TargetOptions]
) -> Run[Any]:
    """Run PyMC's own samplers until an ESS target and the verdict hold.

    The result's `fit` is the InferenceData of the draws that were judged. Ctrl-C returns those of
    the latest check. For the faster nutpie, see `run_nutpie`.

    Parameters
    ----------
    model : pymc.Model
        The model to sample.
    $options
    $target

    Returns
    -------
    $run

    Examples
    --------
    >>> run = run_pymc(model, {"random_seed": 1}, ess=2000)  # doctest: +SKIP
    """
    pursuit, pymc = Pursuit(**target), import_module("pymc")
    fixed = {"nuts_sampler": "pymc", "compute_convergence_checks": False}
    settings = _settings(options, pursuit, fixed)
    traces: dict[int, Any] = {}
    warmup: dict[int, int] = {}
    latest: Run[Any] | None = None

    def look(trace: Any, draw: Any) -> None:
        nonlocal latest
        if draw.tuning:
            return
        traces[draw.chain] = trace
        warmup.setdefault(draw.chain, draw.draw_idx)
        start = warmup[draw.chain]
        stop = start + pursuit.length
        if len(traces) < settings["chains"] or min(map(len, traces.values())) < stop:
            return
        # PyMC itself would drop the slower chains of an interrupted run, so the fit is made here.
        chains = pymc.backends.base.MultiTrace([traces[chain] for chain in sorted(traces)])
        fit = pymc.to_inference_data(chains[start:stop], model=model)
        latest = pursuit.judge(fit, fit)
        if pursuit.is_over:
            raise KeyboardInterrupt  # PyMC's documented way to stop.

    pymc.sample(model=model, callback=look, **settings)
    if latest is None:
        raise KeyboardInterrupt
    return ended(latest)


@shared_help(options=_SAMPLE_HELP, **TARGET_HELP)
def run_nutpie(
    compiled_model: Any, options: Mapping[str, Any] | None = None, **target: Unpack[TargetOptions]
) -> Run[Any]:
    """Run nutpie until an ESS target and the verdict hold.

    The result's `fit` is the InferenceData of the draws that were judged. Draws that the sampler
    made meanwhile are dropped, so that the same seed gives the same run.

    Parameters
    ----------
    compiled_model : nutpie model
        From `nutpie.compile_pymc_model` or `nutpie.compile_stan_model`.
    $options
    $target

    Returns
    -------
    $run

    Examples
    --------
    >>> run = run_nutpie(nutpie.compile_pymc_model(model), {"seed": 1}, ess=2000)  # doctest: +SKIP
    """
    pursuit = Pursuit(**target)
    settings = _settings(options, pursuit, {"blocking": False, "save_warmup": False})
    sampler = import_module("nutpie").sample(compiled_model, **settings)
    started, finished = time.monotonic(), None

    def grow(length: int) -> tuple[Any, Draws]:
        nonlocal finished
        while (trace := finished) is None:
            try:
                # Each look copies the whole trace, so looks grow rarer.
                pause = max(_POLLING_SECONDS, (time.monotonic() - started) / 10)
                finished = sampler.wait(timeout=pause)
            except TimeoutError:
                if _shortest_chain(trace := sampler.inspect(), settings["chains"]) >= length:
                    break
        fit = trace.isel(draw=slice(length))
        return fit, as_draws(fit)

    try:
        return pursuit.follow(grow)
    finally:
        if finished is None:
            sampler.cancel()


def _shortest_chain(trace: Any, chains: int) -> int:
    """Count the draws of nutpie's slowest chain, which it pads with NaN."""
    has_draw = ~np.isnan(np.asarray(trace["sample_stats"]["logp"]))
    return int(has_draw.sum(axis=1).min()) if len(has_draw) == chains else 0


def _settings(
    options: Mapping[str, Any] | None, pursuit: Pursuit, fixed: Mapping[str, Any]
) -> dict[str, Any]:
    """Complete the arguments of a library's `sample`, for a run that we stop."""
    given = {"chains": 4, **(options or {})}
    ours = {"draws": pursuit.max_draws, "cores": given["chains"], **fixed}
    if clashes := [name for name in ours if name in given]:
        raise InputError(
            f"options sets {', '.join(clashes)}, which stopping the run must control; leave that "
            "out, and limit the run with max_draws"
        )
    return given | ours
