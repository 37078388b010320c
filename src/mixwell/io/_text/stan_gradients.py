"""CmdStan's diagnostic files: the unconstrained draws, their momenta, and the gradients there."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from mixwell._base.errors import ReadError
from mixwell._draws.draws import Draws
from mixwell._draws.gradients import Gradients
from mixwell.io._formats import PACKED_SUFFIX
from mixwell.io._header.stan import Run
from mixwell.io._source import Source, identify


def files_beside(chains: Sequence[tuple[str, Run | None]]) -> list[Source]:
    """Open the diagnostic file of each chain, which is given by its path and its settings."""
    paths = [diagnostic_path(*chain) for chain in chains]
    if not any(paths):
        return []
    files = []
    for (chain, _), path in zip(chains, paths, strict=True):
        if path is None:
            raise ReadError(chain, "its diagnostic file is missing")
        files.append(file := identify(str(path)))
        if not (file.header and file.header.run and file.header.layout.is_stan_diagnostics):
            raise ReadError(file.path, "it is no diagnostic file of Stan's")
    return files


def diagnostic_path(chain: str, run: Run | None) -> Path | None:
    """Find the diagnostic file that a chain's header names, in the chain's own folder."""
    if not (run and run.diagnostic_file):
        return None
    own = Path(chain)
    # A Windows path takes either slash. A process of several chains may list a name for each.
    outputs, named = (
        [PureWindowsPath(path) for path in paths.split(",")]
        for paths in (run.output, run.diagnostic_file)
    )
    unpacked = Path(PACKED_SUFFIX.sub("", own.name))
    name = dict(zip((o.name for o in outputs), named, strict=False)).get(unpacked.name, named[0])
    # Given one name, that process adds the same chain number to both.
    is_numbered = run.num_chains > 1 and len(named) == 1
    number = f"_{unpacked.stem.rpartition('_')[2]}" if is_numbered else ""
    plain = f"{name.stem}{number}{name.suffix or '.csv' * is_numbered}"
    return next(filter(Path.is_file, (own.parent / plain, own.parent / f"{plain}.gz")), None)


def gradients_in(latent: Draws, fit: Draws) -> Gradients:
    """Take the draws of `fit` from its diagnostic files, which must be of the very same run."""
    length = fit.n_draws
    if not ("lp__" in fit and "lp__" in latent and latent.n_draws >= length) or not np.allclose(
        latent["lp__"][:, :length], fit["lp__"], rtol=1e-4, atol=0, equal_nan=True
    ):
        raise ReadError(latent.provenance.paths[0], "it does not hold the draws of this run")
    own = np.flatnonzero([not name.endswith("__") for name in latent.names])
    positions, _, slopes = (latent.take(columns) for columns in np.split(own, 3))
    found = Gradients(positions.store, slopes.store, positions.name_source, sign=-1)
    return found.window(slice(None), slice(length))
