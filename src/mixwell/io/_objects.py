"""Other libraries' fits, recognised without importing those libraries."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.files import as_paths
from mixwell._draws.choices import USUAL_AXES
from mixwell._draws.draws import Draws
from mixwell._draws.gradients import Gradients
from mixwell._draws.provenance import Naming, Provenance
from mixwell._draws.sampler_stats import standardised
from mixwell._draws.trees import from_arrays, paired_trees
from mixwell.io import _xarray
from mixwell.io._columns import unnamed
from mixwell.io._dispatch import read_files
from mixwell.io._emcee import emcee_provenance
from mixwell.io._frames import from_pandas, from_polars
from mixwell.io._options import Options
from mixwell.io._settling import settled
from mixwell.io._source import identify


def from_object(x: Any, options: Options) -> Draws | None:
    """Return another library's fit as `Draws`, or None if `x` is not one."""
    kinds = {f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in type(x).__mro__}
    if "dask.Array" in kinds:
        from mixwell.io import _dask

        return _dask.from_array(x, options.choices)
    # With a chain axis given, a frame is a plain array, such as one with a column for each chain.
    if "pandas.DataFrame" in kinds and (axes := options.choices.axes) and axes.chain is not None:
        return None
    convert = next((each for kind, each in _CONVERTERS.items() if kind in kinds), None)
    return convert(x, options) if convert else None


def _from_series(series: Any, options: Options) -> Draws | None:
    """Let a named index say which chain each value belongs to."""
    if series.index.nlevels == 1:
        return None
    if all(name is None for name in series.index.names):
        raise InputError("x has an index of several levels; name them chain and draw")
    frame = series.to_frame("x" if series.name is None else series.name)
    draws = settled(from_pandas(frame, options), options)
    if draws.n_variables == 1:
        return draws.replace(arrange=from_arrays(np.zeros(1)).arrange)
    return draws


def _from_arrow(table: Any, options: Options) -> Draws:
    from mixwell.io import _arrow

    return _arrow.from_table(table, options)


def _from_cmdstanpy(fit: Any, options: Options) -> Draws:
    paths = fit.csv_files if hasattr(fit, "csv_files") else fit.runset.csv_files
    draws = read_files(as_paths(paths, "x"), options)
    return draws.replace(provenance=replace(draws.provenance, interface="cmdstanpy"))


def _from_numpyro(mcmc: Any, options: Options) -> Draws:
    if mcmc.last_state is None:
        raise InputError("x is a NumPyro MCMC that has not been run; call x.run(...) first")
    choices = options.choices._replace(axes=USUAL_AXES)
    samples = from_arrays(mcmc.get_samples(group_by_chain=True), choices, Naming.DECLARED)
    fields = {
        name: np.asarray(values)
        for name, values in mcmc.get_extra_fields(group_by_chain=True).items()
        if getattr(values, "shape", None) == samples.shape[:2]
    }
    stats = standardised({**samples.stats, **fields})
    hamiltonian = hamiltonian_kernels(mcmc.sampler)
    kernel = next(iter(hamiltonian.values()), mcmc.sampler)
    if "n_steps" in stats and type(kernel).__name__ == "NUTS":
        # A tree of depth d takes from 2^(d - 1) to 2^d - 1 steps.
        stats["tree_depth"] = np.frexp(stats["n_steps"])[1]
    limit = getattr(kernel, "_max_tree_depth", None)
    provenance = Provenance(
        "NumPyro",
        max_tree_depth=int(np.ravel(limit)[-1]) if limit and "tree_depth" in stats else None,
        dependent_walkers=bool(getattr(kernel, "is_ensemble_kernel", False)),
        sampler="numpyro",
        is_hamiltonian=bool(hamiltonian),
        target_accept=getattr(kernel, "_target_accept_prob", None),
        warmup_length=int(mcmc.num_warmup),
        set_aside=samples.provenance.set_aside,
    )
    draws = samples.replace(stats=stats, provenance=provenance)
    extra = mcmc.get_extra_fields(group_by_chain=True)
    if "z_grad" not in extra:
        return draws
    sites = mcmc.get_samples(group_by_chain=True)
    return draws.replace(load_gradients=partial(_numpyro_gradients, mcmc, sites, extra))


def hamiltonian_kernels(kernel: Any, prefix: str = "") -> dict[str, Any]:
    """Find each HMC within one of NumPyro's kernels, under the prefix of its extra fields."""
    if hasattr(kernel, "inner_kernel"):
        return hamiltonian_kernels(kernel.inner_kernel, f"{prefix}hmc_state.")
    found = {prefix: kernel} if any(kind.__name__ == "HMC" for kind in type(kernel).__mro__) else {}
    for place, (block, _) in enumerate(getattr(kernel, "blocks", ())):
        found |= hamiltonian_kernels(block, f"{prefix}block_states.{place}.")
    return found


def _numpyro_gradients(mcmc: Any, sites: Any, extra: Any) -> Gradients | None:
    return paired_trees(_numpyro_positions(mcmc, sites, extra), extra["z_grad"], sign=-1)


def _numpyro_positions(mcmc: Any, sites: Any, extra: Any) -> Any:
    """Give the unconstrained draws at which `z_grad` was taken. NumPyro keeps the constrained."""
    if (model := getattr(mcmc.sampler, "model", None)) is None:
        if mcmc.postprocess_fn is not None:
            raise InputError("postprocess_fn has changed the draws that z_grad belongs to")
        return sites
    if all(f"z.{site}" in extra for site in extra["z_grad"]):
        return {site: extra[f"z.{site}"] for site in extra["z_grad"]}
    vmap, util = import_module("jax").vmap, import_module("numpyro.infer.util")
    try:
        unconstrain = partial(util.unconstrain_fn, model, mcmc._args, mcmc._kwargs)
        return vmap(vmap(unconstrain))({site: sites[site] for site in extra["z_grad"]})
    except Exception as error:  # This runs the user's model, which may raise anything.
        raise InputError(
            "the draws could not be unconstrained; add the extra field z.NAME for each site"
        ) from error


def _from_emcee(sampler: Any, options: Options) -> Draws:
    backend = getattr(sampler, "backend", sampler)
    if hasattr(backend, "filename"):
        from mixwell.io import _hdf5

        # The backend's own methods lock its file, which another process may be writing.
        draws = _hdf5.read_file(identify(os.fspath(backend.filename)), options, backend.name)
    elif backend.initialized and backend.iteration:
        chain = backend.get_chain().transpose(1, 0, 2)
        provenance = emcee_provenance(len(chain), backend.iteration, len(backend.chain))
        draws = Draws(chain, unnamed(chain.shape[2]), provenance=provenance)
    else:
        raise InputError(
            "x is an emcee sampler that has taken no steps; call x.run_mcmc(...) first"
        )
    names = list(draws.names)
    for name, places in (getattr(sampler, "parameter_names", None) or {}).items():
        for index, place in enumerate(np.ravel(places)):
            names[place] = f"{name}[{index}]" if np.ndim(places) else name
    return draws.replace(names=names)


_CONVERTERS: dict[str, Callable[[Any, Options], Draws | None]] = {
    "xarray.DataArray": _xarray.from_data_array,
    "xarray.Dataset": _xarray.from_dataset,
    "xarray.DataTree": _xarray.from_tree,
    "arviz.InferenceData": _xarray.from_tree,
    "pandas.DataFrame": from_pandas,
    "pandas.Series": _from_series,
    "pyarrow.Table": _from_arrow,
    "pyarrow.RecordBatch": _from_arrow,
    "polars.DataFrame": from_polars,
    "cmdstanpy.CmdStanMCMC": _from_cmdstanpy,
    "numpyro.MCMC": _from_numpyro,
    "emcee.EnsembleSampler": _from_emcee,
    "emcee.Backend": _from_emcee,
    "emcee.HDFBackend": _from_emcee,
}
