"""How each library's chains are continued, and its draws read, on the way to a target."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.arguments import whole_number
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._draws.choices import NO_CHOICES, USUAL_AXES
from mixwell._draws.draws import Draws
from mixwell._draws.leaves import is_blackjax
from mixwell._draws.provenance import Naming
from mixwell._draws.trees import from_arrays, paired_trees
from mixwell.interop._until import TARGET_HELP, Pursuit, Run, TargetOptions, ended
from mixwell.io._gradients import given_like, with_gradients
from mixwell.io._inputs import as_draws
from mixwell.io._objects import hamiltonian_kernels, numpyro_positions

_POLLING_SECONDS = 0.02
_OF_A_STATE = ("position", "logdensity", "logdensity_grad")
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
    prefixes = hamiltonian_kernels(mcmc.sampler)
    # The energy and gradients of one block among several say nothing of the whole target.
    fields = ["energy", "num_steps", "z_grad"] if "" in prefixes else []
    fields += [f"{prefix}diverging" for prefix in prefixes if prefix]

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
            chunks.add(sites, latest.stats, slopes)
        sites, stats, slopes = chunks.joined()
        draws = _as_declared(sites).replace(stats=stats, provenance=as_draws(mcmc).provenance)
        load = slopes and partial(paired_trees, slopes[0], slopes[1], sign=-1)
        return sites, draws.replace(load_gradients=load)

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
    # That function takes the positions alone, and the log density is judged too.
    gradients = target.pop("gradients") if callable(target.get("gradients")) else None
    pursuit, chunks, jax = Pursuit(**target), _Chunks(rng_key), import_module("jax")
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

    def grow(length: int) -> tuple[Any, Draws]:
        nonlocal states
        while chunks.length < length:
            keys = jax.random.split(chunks.next_key(), chains)
            states, history = all_chains(keys, states, dict(parameters or {}))
            chunks.add(*history)
        kept, info = chunks.joined()
        x = kept if hasattr(kept, "logdensity") else kept.position
        x = (x, info) if is_blackjax((x, info)) else x
        draws = _as_declared(x)
        source = replace(draws.provenance, format="BlackJAX", sampler="blackjax")
        draws = draws.replace(provenance=source)
        if gradients:
            draws = with_gradients(draws, given_like(x, gradients))
        return kept.position, draws

    return pursuit.follow(grow)


def _only(record: Any, is_kept: Callable[[str, Any], bool]) -> Any:
    """Empty the other fields of a named tuple."""
    if not hasattr(record, "_asdict"):
        return record
    fields = record._asdict().items()
    return record._replace(**{name: None for name, value in fields if not is_kept(name, value)})


def _as_declared(x: Any) -> Draws:
    """Read a tree whose axes are known, and whose names are the model's own."""
    return from_arrays(x, NO_CHOICES._replace(axes=USUAL_AXES), Naming.DECLARED)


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

    def joined(self) -> Any:
        whole = self._jax.tree.map(lambda *parts: np.concatenate(parts, axis=1), *self._pieces)
        self._pieces = [whole]
        return whole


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
