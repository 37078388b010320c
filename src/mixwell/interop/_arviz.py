"""Plugging the kernels into arviz-stats, through its `stats.module` setting."""

from typing import Any, Self

from mixwell._base.extras import require
from mixwell._base.threads import resolve_threads
from mixwell.interop._arviz_methods import ArrayMethods

_SETTING = "stats.module"
_REPLACED = ("rhat", "ess", "mcse")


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
        return "<mixwell as the engine of arviz-stats' rhat, ess and mcse; restore() undoes it>"


def accelerate_arviz(*, threads: int | None = None) -> ArvizPlugin:
    """Make arviz-stats compute R-hat, ESS and MCSE with mixwell's kernels, from now on.

    This covers its `rhat`, `ess`, `mcse` and `summary` and the `.azstats` accessors, which are
    also those of ArviZ 1. Everything else stays with the engine that was in use.

    Parameters
    ----------
    threads : int, optional
        Most threads to use.

    Returns
    -------
    ArvizPlugin
        Use it in a `with` statement, or call its `restore`, to undo the change.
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


def _on_top_of(engine: Any, threads: int | None) -> "_Overlay":
    from arviz_stats.base.dataarray import BaseDataArray

    # As in arviz-stats, an engine without these two layers is itself both of them.
    arrays, labelled = (getattr(engine, f"{kind}_stats", engine) for kind in ("array", "dataarray"))
    fast_arrays = ArrayMethods(arrays, threads)
    fast_labelled = BaseDataArray(array_class=fast_arrays)
    return _Overlay(
        engine,
        array_stats=_Overlay(arrays, **{name: getattr(fast_arrays, name) for name in _REPLACED}),
        dataarray_stats=_Overlay(
            labelled, **{name: getattr(fast_labelled, name) for name in _REPLACED}
        ),
        # The setting accepts only an object that has these two.
        rhat=fast_labelled.rhat,
        eti=labelled.eti,
    )


class _Overlay:
    """An object with some attributes of its own, and those of `fallback` for the rest."""

    def __init__(self, fallback: Any, **own: Any) -> None:
        vars(self).update(own, fallback=fallback)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.fallback, name)
