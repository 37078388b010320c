"""Plugging the kernels into arviz-stats, through its `stats.module` setting."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, Self

import numpy as np

from mixwell._base.extras import require
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell.interop._arviz_methods import ArrayMethods

_SETTING = "stats.module"
_REPLACED = ("rhat", "ess", "mcse", "hdi", "eti", "psislw")


class ArvizPlugin:
    """What `accelerate_arviz` returns. Leaving it as a `with` block calls `restore`."""

    def __init__(self, settings: Any, previous: Any) -> None:
        self._settings, self._previous = settings, previous

    def restore(self) -> None:
        """Give arviz-stats back the engine that it had before."""
        self._settings[_SETTING] = self._previous

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.restore()

    def __repr__(self) -> str:
        return "<mixwell as the engine of arviz-stats; restore() undoes it>"


@shared_help()
def accelerate_arviz(*, threads: int | None = None) -> ArvizPlugin:
    """Make arviz-stats compute with mixwell's kernels, from now on.

    This covers its `rhat`, `ess`, `mcse`, `hdi`, `eti`, `summary` and `loo`, and the `.azstats`
    accessors, which are also those of ArviZ 1. Everything else stays with the engine that was in
    use, and so does any variable that mixwell has no figure for, such as a constant.

    Parameters
    ----------
    $threads

    Returns
    -------
    ArvizPlugin
        Use it in a `with` statement, or call its `restore`, to undo the change.

    Examples
    --------
    >>> import arviz_stats
    >>> x = np.random.default_rng(1).normal(size=(4, 1000))
    >>> with accelerate_arviz():
    ...     print(f"{arviz_stats.rhat(x):.2f}")
    1.00
    """
    resolve_threads(threads)
    arviz_stats = require("arviz_stats", "arviz", "the ArviZ plug-in")
    settings = require("arviz_base", "arviz", "the ArviZ plug-in").rcParams
    previous = settings[_SETTING]
    engine = previous.fallback if isinstance(previous, _Overlay) else previous
    if isinstance(engine, str):
        engine = require(f"{arviz_stats.__name__}.{engine}", "arviz", "the ArviZ plug-in")
    settings[_SETTING] = _on_top_of(engine, threads)
    return ArvizPlugin(settings, previous)


def _on_top_of(engine: Any, threads: int | None) -> _Overlay:
    from arviz_stats.base.dataarray import BaseDataArray

    # As in arviz-stats, an engine without these two layers is itself both of them.
    arrays, labelled = (getattr(engine, f"{kind}_stats", engine) for kind in ("array", "dataarray"))
    fast_arrays = ArrayMethods(arrays, threads)
    fast_labelled = BaseDataArray(array_class=fast_arrays)
    return _Overlay(
        engine,
        array_stats=_Overlay(arrays, **{name: getattr(fast_arrays, name) for name in _REPLACED}),
        dataarray_stats=_Overlay(
            labelled,
            loo=partial(_loo, labelled, fast_arrays),
            **{name: getattr(fast_labelled, name) for name in _REPLACED},
        ),
        # The setting accepts only an object that has these two.
        rhat=fast_labelled.rhat,
        eti=fast_labelled.eti,
    )


def _loo(labelled: Any, arrays: ArrayMethods, da: Any, *arguments: Any, **options: Any) -> Any:
    """Serve the step after smoothing, for which ArviZ makes a call for each observation."""
    import xarray
    from arviz_stats.validate import validate_dims

    log_weights, k = options.get("log_weights"), options.get("pareto_k")
    is_labelled = all(isinstance(each, xarray.DataArray) for each in (da, log_weights, k))
    if is_labelled and not arguments and options.get("log_jacobian") is None:
        dims = validate_dims(options.get("sample_dims"))
        log_sum_exp = partial(
            xarray.apply_ufunc,
            partial(arrays.log_sum_exp, axis=range(-len(dims), 0)),
            input_core_dims=[dims],
        )
        da, log_weights, k = xarray.align(da, log_weights, k, join="left", copy=False)
        elpd = log_sum_exp(da + log_weights)
        density = log_sum_exp(da) - math.log(da.size // max(elpd.size, 1))
        if np.isfinite(elpd).all():
            return elpd, k.transpose(*elpd.dims), density - elpd
    return labelled.loo(da, *arguments, **options)


class _Overlay:
    """An object with some attributes of its own, and those of `fallback` for the rest."""

    def __init__(self, fallback: Any, **own: Any) -> None:
        vars(self).update(own, fallback=fallback)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.fallback, name)
