"""HDF5 files: InferenceData in NetCDF 4, and emcee's backend."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from mixwell._base.errors import ReadError
from mixwell._base.extras import require
from mixwell._base.text import some_of
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell.io import _labelled, _limits
from mixwell.io._columns import unnamed
from mixwell.io._combine import combine
from mixwell.io._labelled import Variable, stored_variable
from mixwell.io._options import Options
from mixwell.io._sliced import store_of
from mixwell.io._source import Source
from mixwell.io._streams import library_errors

_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable"


def read(sources: Sequence[Source], options: Options) -> Draws:
    share = options.share(len(sources))
    return combine([_read_file(source, share) for source in sources], options)


def _read_file(source: Source, options: Options) -> Draws:
    h5py = require("h5py", "io", "reading NetCDF and HDF5")
    with library_errors(source.path, source.format), ExitStack() as cleanup:
        file = cleanup.enter_context(h5py.File(source.path, "r"))
        if "posterior" not in file and (runs := _emcee_runs(file)):
            draws, is_loaded = _read_emcee(source, file, runs, options)
        else:
            draws, is_loaded = _read_netcdf(source, file, options)
        if not is_loaded:
            # h5py closes the file when the last of its datasets is dropped.
            cleanup.pop_all()
        return draws


def _read_netcdf(source: Source, file: Any, options: Options) -> tuple[Draws, bool]:
    if "posterior" not in file and "draw" not in file:
        groups = f"; it holds {some_of(list(file), 6)}" if len(file) else ""
        raise ReadError(source.path, f"it has no posterior group and no emcee run{groups}")
    posterior = _variables(source, file.get("posterior", file))
    stats = _variables(source, file.get("sample_stats", {}))
    draws = _labelled.from_file(posterior, stats, Provenance("NetCDF", (source.path,)), options)
    return draws, _labelled.fits_in_memory(posterior, options)


def _variables(source: Source, group: Any) -> dict[str, Variable]:
    datasets = {name: item for name, item in group.items() if hasattr(item, "dims")}
    # Asking HDF5 for an object's name searches the whole file.
    known = {dataset.id: name for name, dataset in datasets.items()}
    variables = {}
    for name, dataset in datasets.items():
        attributes = dataset.attrs
        if "DIMENSION_LIST" in attributes:
            scales = [group[references[0]] for references in attributes["DIMENSION_LIST"]]
            dims = [known.get(scale.id) or scale.name.rpartition("/")[2] for scale in scales]
        elif dataset.is_scale and _BARE_DIMENSION not in str(attributes.get("NAME")):
            dims = [name]
        elif dataset.ndim > 1:
            raise ReadError(source.path, f"the dimensions of {some_of([name])} have no names")
        else:
            continue
        variables[name] = stored_variable(source, dataset, dims, attributes)
    return variables


def _emcee_runs(file: Any) -> list[str]:
    runs: list[str] = []
    file.visititems(lambda name, item: runs.append(name) if "nwalkers" in item.attrs else None)
    return runs


def _read_emcee(
    source: Source, file: Any, runs: Sequence[str], options: Options
) -> tuple[Draws, bool]:
    if len(runs) > 1:
        raise ReadError(
            source.path,
            f"it holds {len(runs)} emcee runs ({some_of(runs)}); "
            "in Python, pass emcee.backends.HDFBackend(path, name=...) for one of them",
        )
    run = file[runs[0]]
    steps, chain = int(run.attrs["iteration"]), stored_variable(source, run["chain"], (), {}).array
    allocated, walkers, parameters = chain.shape
    if not 0 < steps <= allocated:
        raise ReadError(
            source.path, f"the emcee run has {steps:,} steps, and room for {allocated:,}"
        )
    _limits.check_columns(source.path, parameters)
    chain = replace(chain, shape=(steps, walkers, parameters)).transpose([1, 0, 2])
    is_loaded = chain.nbytes <= options.resident_bytes
    # Stopping early is how emcee's own guide ends a run, so it is not taken for a fault.
    notes = (f"emcee took {steps:,} of the {allocated:,} steps it had made room for.",)
    provenance = Provenance(
        "emcee",
        (source.path,),
        chain_lengths=(steps,) * walkers,
        warmup_unmarked=True,
        dependent_walkers=True,
        notes=notes if steps < allocated else (),
    )
    store = store_of(chain, None if is_loaded else options.block_bytes)
    return Draws(store, unnamed(parameters), provenance=provenance), is_loaded
