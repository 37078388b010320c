"""Types of the bindings in _core/modern."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell._draws.store import Block, FloatArray

_Integers: TypeAlias = NDArray[np.int64]

def local_curve(block: Block, threads: int) -> FloatArray: ...
def local_ess(block: Block, cuts: FloatArray, threads: int) -> FloatArray: ...
def walk_labels(
    starts: _Integers, seeds: NDArray[np.uint64], draws: int, level: float, threads: int
) -> tuple[_Integers, FloatArray]: ...
def orthant_peaks(
    block: Block,
    corners: _Integers,
    directions: NDArray[np.uint8],
    edges: _Integers,
    deals: _Integers,
    threads: int,
) -> tuple[FloatArray, FloatArray]: ...
def nested_figures(
    block: Block, superchain_of: _Integers, ranked: bool, threads: int
) -> FloatArray: ...
def piece_rhat(
    block: Block, pieces: int, ranked: bool, chainwise: bool, threads: int
) -> FloatArray: ...
def variance_parts(block: Block, threads: int) -> FloatArray: ...
def add_predictive(block: Block, totals: FloatArray) -> None: ...
def ecdf_tails(
    chains: int, draws: int, points: int, width: int, threads: int
) -> tuple[_Integers, FloatArray]: ...
def ecdf_simulate(
    chains: int,
    draws: int,
    first: _Integers,
    tails: FloatArray,
    replicates: int,
    seed: int,
    threads: int,
) -> FloatArray: ...
def ecdf_coverage(chains: int, draws: int, lower: _Integers, upper: _Integers) -> float: ...
def ecdf_counts(block: Block, points: int, seed: int, threads: int) -> FloatArray: ...
def add_fold_draws(
    block: Block,
    densities: FloatArray,
    moments: FloatArray,
    block_length: int,
    batch_size: int,
    draws_seen: int,
    threads: int,
) -> None: ...
def shuffle_fold_blocks(
    moments: FloatArray, lengths: _Integers, replicates: int, replace: bool, seed: int, threads: int
) -> tuple[FloatArray, FloatArray]: ...
def canonical_labels(labels: NDArray[np.floating[Any]], threads: int) -> FloatArray: ...

class DistanceTable:
    def __init__(self, states: NDArray[Any], metric: str) -> None: ...
    def row(self, origin: int, rows: _Integers, threads: int) -> FloatArray: ...
