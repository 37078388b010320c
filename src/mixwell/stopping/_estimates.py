"""The figures that stopping rules read, from draws or from a monitor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.errors import InputError
from mixwell._base.types import Block, FloatArray, Names
from mixwell._diagnostics.batch_means import estimate
from mixwell._diagnostics.entry import chosen_draws
from mixwell._diagnostics.forms import PerVariable
from mixwell._diagnostics.statistics import Statistic
from mixwell._draws.draws import Draws
from mixwell.monitor import Monitor

_STATISTICS = [Statistic(name) for name in ("is_constant", "ess_mean", "rhat")]


@dataclass(frozen=True)
class Estimates:
    chains: int
    draws: int
    """Per chain, on average."""
    name_source: Callable[[], Sequence[str]]
    arrange: Callable[[FloatArray], PerVariable]
    mean: FloatArray
    sd: FloatArray
    ess: FloatArray
    batches: FloatArray
    rhat: FloatArray
    is_constant: NDArray[np.bool_]

    @classmethod
    def of_draws(cls, draws: Draws, threads: int) -> "Estimates":
        def examine(block: Block) -> FloatArray:
            mean, sd, _, batch_ess, _, batches = estimate(block, threads)
            is_constant, geyer_ess, rhat = _core.statistics(block, _STATISTICS, threads)
            # A rule stops at its first lucky estimate, so it must get past two of them.
            return np.stack(
                [mean, sd, np.minimum(batch_ess, geyer_ess), batches, rhat, is_constant]
            )

        mean, sd, ess, batches, rhat, is_constant = draws.per_variable(examine)
        shape = (draws.n_chains, draws.n_draws, draws.name_source, draws.arrange)
        return cls(*shape, mean, sd, ess, batches, rhat, is_constant == 1)

    @classmethod
    def of_monitor(
        cls, monitor: Monitor, variables: Names | None, exclude: Names, burnin: int | str
    ) -> "Estimates":
        if burnin != 0:
            raise InputError("a monitor keeps no draws to drop; feed it only those after burnin")
        figures, lengths = monitor.figures(), monitor.draws
        names = monitor.names
        arrange: Callable[[FloatArray], PerVariable] = monitor.arrange
        if variables is not None or exclude:
            # One draw that holds each variable's position shows what the selection keeps.
            positions = Draws(np.arange(len(names)).reshape(1, 1, -1), names)
            chosen = chosen_draws(positions, variables, exclude)
            columns = chosen.to_numpy().ravel().astype(np.intp)
            figures = {name: values[columns] for name, values in figures.items()}
            names, arrange = chosen.names, chosen.arrange
        return cls(
            len(lengths),
            sum(lengths) // len(lengths),
            partial(tuple, names),
            arrange,
            is_constant=figures["is_constant"] == 1,
            **{name: figures[name] for name in ("mean", "sd", "ess", "batches", "rhat")},
        )

    def half_width(self, alpha: float) -> FloatArray:
        from scipy.special import stdtrit

        degrees, places = np.unique(self.batches - 1, return_inverse=True)
        quantiles = -stdtrit(degrees, alpha / 2)[places]
        with np.errstate(over="ignore"):
            widths: FloatArray = self.sd / np.sqrt(self.ess) * quantiles
        return np.where(self.is_constant, 0.0, widths)
