"""The state that updates share, and the Metropolis-Hastings rule."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell._base.errors import InputError
from mixwell._base.text import some_of
from mixwell._base.types import Columns, FloatArray
from mixwell.samplers._streams import Streams

LogDensity: TypeAlias = Callable[[FloatArray], ArrayLike]
Accepted: TypeAlias = NDArray[np.bool_]


def describe(points: FloatArray, chain: int) -> str:
    """Name a chain, counted from 1 as in reports, and its point."""
    return f"chain {chain + 1} at [{some_of([f'{value:.6g}' for value in points[chain]], 8)}]"


def refuse(is_bad: NDArray[np.bool_] | np.bool_, points: FloatArray, fault: str, fix: str) -> None:
    """Raise for the first chain that `is_bad`, if there is one."""
    if is_bad.any():
        raise InputError(f"{fault} in {describe(points, int(is_bad.argmax()))}; {fix}")


def as_rows(values: Any, name: str, shape: tuple[int, ...]) -> FloatArray:
    """Check that the user's function `name` gave `shape[1:]` for each chain."""
    try:
        array = np.asarray(values)
        if array.shape[:1] == shape[:1]:
            return array.astype(float, casting="same_kind").reshape(shape)
        found = f"the shape {array.shape} for all chains"
    except (TypeError, ValueError) as error:
        found = f"something else ({error})"
    wanted = f"numbers of shape {shape[1:]}" if shape[1:] else "one number"
    raise InputError(f"{name} must return {wanted} for each point, but gave {found}")


class Target(NamedTuple):
    """A log density, which takes one point or, if `vectorized`, one for each chain."""

    log_density: LogDensity
    vectorized: bool

    def __call__(self, points: FloatArray) -> FloatArray:
        function, copy = self.log_density, points.copy()
        found = function(copy) if self.vectorized else [function(point) for point in copy]
        values = as_rows(found, "log_density", (len(points),))
        if not (values < np.inf).all():
            refuse(np.isnan(values), points, "log_density is NaN", "return -inf off the support")
            refuse(values == np.inf, points, "log_density is +inf", "keep the density finite")
        return values


class Chains:
    """Where the chains are, as `points` of shape (chain, dim), and their random `streams`."""

    def __init__(self, points: FloatArray, streams: Streams, warmup: int) -> None:
        self.points, self.streams, self.warmup = points, streams, warmup
        self._known: tuple[Target, FloatArray] | None = None

    @property
    def count(self) -> int:
        return len(self.points)

    @property
    def dim(self) -> int:
        return int(self.points.shape[1])

    def log_density(self, target: Target) -> FloatArray:
        """Give the log density at the current points, which is evaluated once."""
        if self._known is None or self._known[0] != target:
            values = target(self.points)
            refuse(values == -np.inf, self.points, "the density is zero", "start on the support")
            self._known = target, values
        return self._known[1]

    def with_block(self, columns: Columns, values: FloatArray) -> FloatArray:
        """Return the current points with these coordinates replaced."""
        points = self.points.copy()
        points[:, columns] = values
        return points

    def move_to(self, points: FloatArray) -> None:
        self.points, self._known = points, None

    def metropolis(
        self,
        target: Target,
        proposed: FloatArray,
        log_correction: Callable[[FloatArray], FloatArray] | None = None,
    ) -> tuple[Accepted, FloatArray]:
        """Accept or reject each chain's proposal; return the decisions and their probabilities.

        `log_correction(proposed)` is log q(current | proposed) - log q(proposed | current).
        It is shown the current point in place of a proposal of zero density.
        """
        before, after = self.log_density(target), target(proposed)
        log_ratio = after - before
        if log_correction is not None:
            log_ratio += log_correction(np.where(after[:, None] > -np.inf, proposed, self.points))
        probability = np.exp(np.minimum(log_ratio, 0))
        accepted = self.streams.uniform(1)[:, 0] <= probability
        self.points = np.where(accepted[:, None], proposed, self.points)
        self._known = target, np.where(accepted, after, before)
        return accepted, probability


class Update(Protocol):
    """One step of a sweep. It holds settings only, so it can serve any number of runs."""

    def moves(self, chains: Chains) -> Iterator[Accepted | None]:
        """Move every chain once per item, and yield who accepted (`None` for a Gibbs draw)."""
