"""The rule for chains that rise and fall together, and so agree whatever they have explored."""

from collections.abc import Iterator

import numpy as np

from mixwell._base.types import FloatArray
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.finding import Finding

_PROBED_VARIABLES, _PROBED_PAIRS, _PROBED_DRAWS = 4, 128, 256
# Normal steps with a correlation of 0.38 give this, which doubles the ESS of four chains.
_LEAST_CORRELATION = 0.25
_STANDARD_ERRORS = 8.0
_LEAST_MOVES = 200
_MANY_PAIRS = 32


def lockstep(evidence: Evidence) -> Iterator[Finding]:
    """Catch swapped axes, and chains that share their random numbers without being identical."""
    draws, varying = evidence.draws, np.flatnonzero(evidence.varying)
    if draws.n_chains < 2 or not evidence.is_long_enough or len(varying) == 0:
        return
    start = max(draws.n_draws // 2, draws.n_draws - _PROBED_DRAWS - 1)
    values = draws.take(_spread(varying, _PROBED_VARIABLES)).drop_burnin(start).to_numpy()
    pairs = _spread(np.arange(draws.n_chains - 1), _PROBED_PAIRS)
    if _move_together(_directions(values[pairs]), _directions(values[pairs + 1])):
        advice = "Give each chain its own seed, and pass each chain once."
        if draws.n_chains > _MANY_PAIRS:
            advice = (
                "Draws must be shaped (chain, draw, ...). For (draw, chain, ...), pass "
                "chain_axis=1, draw_axis=0; for one chain's (draw, variable), pass x[None]."
            )
        message = "Neighbouring chains rise and fall together, which flatters R-hat and ESS."
        yield Finding("dependent_chains", "fail", message, advice)


def _spread(items: np.ndarray, most: int) -> np.ndarray:
    return items[:: -(-len(items) // most)]


def _directions(values: FloatArray) -> FloatArray:
    later, earlier = values[:, 1:], values[:, :-1]
    return np.subtract(later > earlier, later < earlier, dtype=float)


def _move_together(first: FloatArray, second: FloatArray) -> bool:
    """Compare the directions of steps, each shaped (pair, step, variable)."""
    moves = np.sqrt(np.count_nonzero(first) * np.count_nonzero(second))
    first = first - first.mean(axis=1, keepdims=True)
    by_pair = (first * second).sum(axis=(1, 2))
    if moves < _LEAST_MOVES or by_pair.sum() < _LEAST_CORRELATION * moves:
        return False
    if len(by_pair) >= _MANY_PAIRS:
        error = by_pair.std() * np.sqrt(len(by_pair))
    else:
        # Smooth or periodic chains match by chance, but then they also do when shifted in time.
        shifts = range(2, first.shape[1] - 1)
        error = np.std([(first * np.roll(second, shift, axis=1)).sum() for shift in shifts])
    return bool(by_pair.sum() > _STANDARD_ERRORS * error)
