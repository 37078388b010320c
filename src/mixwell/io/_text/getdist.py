"""Heeding what the files beside a GetDist chain declare about its rows."""

import numpy as np

from mixwell._base.errors import ReadError
from mixwell._base.text import some_of
from mixwell._base.types import Block, Columns, FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.store import Store
from mixwell.io._header import getdist
from mixwell.io._not_draws import NESTED
from mixwell.io._options import Options
from mixwell.io._stores import LazyStore, copy_columns

# No Markov chain climbs for so many rows without one step down.
_SORTED_ROWS = 200
# Cobaya writes eight digits.
_ROUNDING = 1e-4


def as_declared(chain: Draws, path: str, options: Options) -> Draws:
    """Give the posterior that one file's rows stand for, in the parameters' own units."""
    density = chain["minuslogpost"]
    # A nested sampler's last, live points need not be in order.
    if len(early := density[0, : chain.n_draws // 2]) >= _SORTED_ROWS and _only_falls(early):
        raise ReadError(path, f"its rows are sorted by likelihood, so {NESTED}")
    if getdist.is_montepython(path):
        return _rescaled(chain, getdist.scales(path), options)
    temperature = getdist.temperature(path) or _implied_temperature(chain, density)
    if abs(temperature - 1) < _ROUNDING:
        return chain
    note = f"The chains ran at temperature {temperature:.4g}"
    if options.choices.overrules_weights:
        return chain.with_notes(f"{note}, so the estimates are not those of the posterior.")
    # The column is already divided by the temperature.
    with np.errstate(over="ignore"):
        weighted = chain.replace(stats={"log_weight": (1 - temperature) * density})
    return weighted.with_notes(f"{note}, so weights turn their estimates into the posterior's.")


def _only_falls(values: FloatArray) -> bool:
    return bool((values[1:] <= values[:-1]).all() and values[-1] < values[0])


def _implied_temperature(chain: Draws, density: FloatArray) -> float:
    """Cobaya tempers the log posterior, but not the prior and likelihood that it writes too."""
    if not {"minuslogprior", "chi2"}.issubset(chain.names):
        return 1
    with np.errstate(all="ignore"):
        ratios = (chain["minuslogprior"] + chain["chi2"] / 2) / density
        usual = float(np.median(ratios))
        return usual if usual > 0 and np.mean(np.abs(ratios / usual - 1) < _ROUNDING) > 0.9 else 1


def _rescaled(chain: Draws, scales: dict[str, float] | None, options: Options) -> Draws:
    if scales is None:
        return chain.with_notes(
            "There is no log.param, so each parameter is in units of its scale."
        )
    if not (scaled := [name for name in chain.names if scales.get(name, 1) != 1]):
        return chain
    factors = np.array([scales.get(name, 1) for name in chain.names])
    return chain.replace(_Scaled(chain.store, factors, options.block_bytes)).with_notes(
        f"The scales in log.param were applied to {some_of(scaled)}."
    )


class _Scaled(LazyStore):
    def __init__(self, whole: Store, factors: FloatArray, block_bytes: int) -> None:
        super().__init__(whole.shape, block_bytes)
        self._whole, self._factors = whole, factors

    def load(self, columns: Columns) -> Block:
        out = self.new_block(len(columns))
        copy_columns(self._whole, columns, out)
        with np.errstate(over="ignore"):
            out *= self._factors[columns]
        return out
