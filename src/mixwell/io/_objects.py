"""Other libraries' fits, recognised without importing those libraries."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.extras import require
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell._draws.trees import from_arrays
from mixwell.io import _labelled, _xarray
from mixwell.io._columns import unnamed
from mixwell.io._combine import sampler_stats
from mixwell.io._options import Options
from mixwell.io._reading import read
from mixwell.io._tables import from_columns


def from_object(x: Any, chain_axis: int = 0, draw_axis: int = 1) -> Draws | None:
    """Return another library's fit as `Draws`, or None if `x` is not one."""
    kinds = {f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in type(x).__mro__}
    if "dask.Array" in kinds:
        from mixwell.io import _dask

        return _dask.from_array(x, chain_axis, draw_axis)
    # With the axes given, a frame is a plain array, such as one with a column for each chain.
    if "pandas.DataFrame" in kinds and (chain_axis, draw_axis) != (0, 1):
        return None
    return next((convert(x) for kind, convert in _CONVERTERS.items() if kind in kinds), None)


def _from_series(series: Any) -> Draws | None:
    """Let a named index say which chain each value belongs to."""
    if series.index.nlevels == 1:
        return None
    if all(name is None for name in series.index.names):
        raise InputError("x has an index of several levels; name them chain and draw")
    draws = _from_pandas(series.to_frame("x" if series.name is None else series.name))
    if draws.n_variables == 1:
        draws.arrange = from_arrays(np.zeros(1)).arrange
    return draws


def _from_pandas(frame: Any) -> Draws:
    # xarray's `to_pandas` gives a row or a column for each chain.
    if frame.columns.name in ("chain", "draw"):
        frame = frame.unstack().to_frame("x")
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.infer_objects()
    text = {place for place, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"}
    columns = [str(name).strip() for name in frame.columns]

    def numbers(positions: Sequence[int]) -> list[FloatArray]:
        return list(frame.iloc[:, positions].to_numpy(np.float64, na_value=np.nan).T)

    def labels(position: int) -> list[object]:
        return list(
            frame.iloc[:, position].astype(object).where(frame.iloc[:, position].notna(), None)
        )

    return from_columns(
        columns, text, len(frame), numbers, labels, Provenance("data frame"), Options()
    )


def _from_arrow(table: Any) -> Draws:
    from mixwell.io import _arrow

    return _arrow.from_table(require("pyarrow", "io", "reading Arrow tables").table(table))


def _from_cmdstanpy(fit: Any) -> Draws:
    return read(fit.csv_files if hasattr(fit, "csv_files") else fit.runset.csv_files)


def _from_numpyro(mcmc: Any) -> Draws:
    if mcmc.last_state is None:
        raise InputError("x is a NumPyro MCMC that has not been run; call x.run(...) first")
    samples = from_arrays(mcmc.get_samples(group_by_chain=True))
    fields = mcmc.get_extra_fields(group_by_chain=True)
    stats = {
        _labelled.STAT_NAMES.get(name, name): np.asarray(values)
        for name, values in fields.items()
        if getattr(values, "shape", None) == samples.shape[:2]
    }
    if "n_steps" in stats and type(mcmc.sampler).__name__ == "NUTS":
        # A tree of depth d takes from 2^(d - 1) to 2^d - 1 steps.
        stats["tree_depth"] = np.frexp(stats["n_steps"])[1]
    limit = getattr(mcmc.sampler, "_max_tree_depth", None)
    provenance = Provenance(
        "NumPyro",
        max_tree_depth=int(np.ravel(limit)[-1]) if limit and "tree_depth" in stats else None,
        dependent_walkers=bool(getattr(mcmc.sampler, "is_ensemble_kernel", False)),
    )
    return Draws(
        samples.store,
        samples.name_source,
        stats=sampler_stats(stats),
        provenance=provenance,
        arrange=samples.arrange,
    )


def _from_emcee(sampler: Any) -> Draws:
    if not getattr(sampler, "initialized", True) or sampler.iteration == 0:
        raise InputError(
            "x is an emcee sampler that has taken no steps; call x.run_mcmc(...) first"
        )
    chain = sampler.get_chain()
    names = unnamed(chain.shape[2])
    for name, places in (getattr(sampler, "parameter_names", None) or {}).items():
        for index, place in enumerate(np.ravel(places)):
            names[place] = f"{name}[{index}]" if np.ndim(places) else name
    provenance = Provenance("emcee", warmup_unmarked=True, dependent_walkers=True)
    return Draws(chain.transpose(1, 0, 2), names, provenance=provenance)


_CONVERTERS: dict[str, Callable[[Any], Draws | None]] = {
    "xarray.DataArray": _xarray.from_data_array,
    "xarray.Dataset": _xarray.from_dataset,
    "xarray.DataTree": _xarray.from_tree,
    "arviz.InferenceData": _xarray.from_tree,
    "pandas.DataFrame": _from_pandas,
    "pandas.Series": _from_series,
    "pyarrow.Table": _from_arrow,
    "pyarrow.RecordBatch": _from_arrow,
    "polars.DataFrame": _from_arrow,
    "cmdstanpy.CmdStanMCMC": _from_cmdstanpy,
    "numpyro.MCMC": _from_numpyro,
    "emcee.EnsembleSampler": _from_emcee,
    "emcee.Backend": _from_emcee,
    "emcee.HDFBackend": _from_emcee,
}
