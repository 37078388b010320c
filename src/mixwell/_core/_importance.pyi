"""Types of the bindings in _core/importance."""

from collections.abc import Iterable

from mixwell._base.types import Block, FloatArray

def psis(
    block: Block,
    efficiencies: FloatArray | float,
    log_weights: FloatArray,
    threads: int,
    negated: bool = False,
    tail_length: int = 0,
) -> FloatArray: ...
def leave_one_out(block: Block, efficiencies: FloatArray | float, threads: int) -> FloatArray: ...
def log_sum_exp(block: Block, threads: int) -> FloatArray: ...
def weighted_statistics(
    block: Block, weights: FloatArray, requests: Iterable[tuple[str, float, float]], threads: int
) -> FloatArray: ...
