"""Running PyMC and nutpie to a target."""

from __future__ import annotations

import time
import warnings
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, Unpack

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import some_of
from mixwell.interop._until import TARGET_HELP, Run, Supervisor, TargetOptions

_POLLING_SECONDS = 0.02
_FIRST_ROOM = 1000
_SAMPLE_HELP = """
options : dict, optional
    Other arguments of the library's `sample`, such as `tune`, `target_accept` or the seed. All
    chains run at once, since none can be judged without the others. An argument that would undo
    the stopping, or return other draws than were judged, is refused."""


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
    supervisor, pymc = Supervisor(**target), import_module("pymc")
    pursuit, given = supervisor.pursuit, dict(options or {})
    own_callback, conversion = given.pop("callback", None), given.pop("idata_kwargs", None) or {}
    fixed = {"model": model, "nuts_sampler": "pymc", "trace": None, "discard_tuned_samples": True}
    fixed |= {"compute_convergence_checks": False, "return_inferencedata": True}
    settings = _settings(given, pursuit.max_draws, fixed)
    _refuse_clashes("idata_kwargs", conversion, {"save_warmup": False})
    _refuse_population_steps(pymc, settings.get("step"))
    traces: dict[int, Any] = {}
    warmup: dict[int, int] = {}

    def look(trace: Any, draw: Any) -> None:
        if own_callback:
            own_callback(trace=trace, draw=draw)
        if draw.tuning:
            return
        traces[draw.chain] = trace
        start = warmup.setdefault(draw.chain, draw.draw_idx)
        stop = start + pursuit.length
        if len(traces) < settings["chains"] or min(map(len, traces.values())) < stop:
            return
        # PyMC itself would drop the slower chains of an interrupted run, so the fit is made here.
        chains = pymc.backends.base.MultiTrace([traces[chain] for chain in sorted(traces)])
        fit = pymc.to_inference_data(chains[start:stop], **{"model": model, **conversion})
        if not settings.get("keep_warning_stat"):
            fit = pymc.util.drop_warning_stat(fit)
        # `sample` records this too. The verdict needs it to tell a short warm-up.
        fit["posterior"].attrs["tuning_steps"] = start
        supervisor.look(fit)
        if pursuit.is_over:
            raise KeyboardInterrupt  # PyMC's documented way to stop.

    trace = _growing_trace(pymc, model, settings.get("var_names"))
    pymc.sample(**settings | {"callback": look, "trace": trace, "return_inferencedata": False})
    return supervisor.result(_at_rows)


def _refuse_population_steps(pymc: Any, step: Any) -> None:
    for each in step if isinstance(step, list | tuple) else getattr(step, "methods", [step]):
        if isinstance(each, pymc.step_methods.arraystep.PopulationArrayStepShared):
            raise InputError(
                f"options has the step {type(each).__name__}, which PyMC cannot stop in mid-run; "
                "call pymc.sample, and then mixwell.diagnose"
            )


def _growing_trace(pymc: Any, model: Any, names: Sequence[str] | None) -> Any:
    """Make a trace that grows with the run. PyMC's own would reserve room for `max_draws`."""

    class GrowingTrace(pymc.backends.NDArray):  # type: ignore[misc]
        def setup(self, draws: int, chain: int, sampler_vars: Any = None) -> None:
            # Each chain gets a shallow copy of one trace, and they would share this dict.
            self.samples: dict[str, Any] = {}
            super().setup(min(draws, _FIRST_ROOM), chain, sampler_vars)

        def record(self, *args: Any, **kwargs: Any) -> None:
            if len(self) == self.draws:
                # On a trace that has draws, `setup` adds room for this many more.
                super().setup(len(self) // 2, self.chain, self.sampler_vars)
            super().record(*args, **kwargs)

    if names is None:
        return GrowingTrace(model=model)
    variables = [each for each in model.unobserved_RVs if each.name in names]
    return GrowingTrace(model=model, vars=model.replace_rvs_by_values(variables))


def _at_rows(fit: Any, rows: slice) -> Any:
    return fit.isel(draw=rows)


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
    supervisor = Supervisor(**target)
    fixed = {"blocking": False, "save_warmup": False, "return_raw_trace": False, "zarr_store": None}
    settings = _settings(options or {}, supervisor.pursuit.max_draws, fixed)
    sampler = import_module("nutpie").sample(compiled_model, **settings)
    started, finished = time.monotonic(), None

    def grow(length: int) -> Any:
        nonlocal finished
        while (trace := finished) is None:
            try:
                # Each look copies the whole trace, so looks grow rarer.
                pause = max(_POLLING_SECONDS, (time.monotonic() - started) / 10)
                finished = sampler.wait(timeout=pause)
            except TimeoutError:
                # ArviZ warns of a trace that has more chains than draws, as it does in warm-up.
                with warnings.catch_warnings(action="ignore", category=UserWarning):
                    trace = sampler.inspect()
                if _shortest_chain(trace, settings["chains"]) >= length:
                    break
        return _at_rows(trace, slice(length))

    try:
        supervisor.follow(grow)
    finally:
        if finished is None:
            sampler.cancel()
    return supervisor.result(_at_rows)


def _shortest_chain(trace: Any, chains: int) -> int:
    """Count the draws of nutpie's slowest chain, which it pads with NaN."""
    has_draw = ~np.isnan(np.asarray(trace["sample_stats"]["logp"]))
    return int(has_draw.sum(axis=1).min()) if len(has_draw) == chains else 0


def _settings(
    options: Mapping[str, Any], max_draws: int, fixed: Mapping[str, Any]
) -> dict[str, Any]:
    """Complete the arguments of a library's `sample`, for a run that we stop."""
    if "draws" in options:
        raise InputError("options sets draws; leave that out, and limit the run with max_draws")
    given = {"chains": 4, **options}
    ours = {"draws": max_draws, "cores": given["chains"], **fixed}
    _refuse_clashes("options", given, ours)
    return given | ours


def _refuse_clashes(label: str, given: Mapping[str, Any], ours: Mapping[str, Any]) -> None:
    if clashes := [name for name, value in ours.items() if given.get(name, value) != value]:
        raise InputError(
            f"{label} sets {some_of(clashes)}, which stopping the run must control; leave that out"
        )
