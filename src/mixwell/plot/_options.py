"""The options that plots pass on to their methods, in a form that editors can see."""

from collections.abc import Callable
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from mixwell._base.types import Names, Seed
from mixwell._verdict.limits import LimitOptions
from mixwell.discrete import MetropolisHastings
from mixwell.io._gradients import GradientsLike


class GelmanRubinOptions(TypedDict, total=False):
    steps: int
    autoburnin: bool
    transform: bool
    alpha: float


class GewekeOptions(TypedDict, total=False):
    steps: int
    first: float
    last: float


class EcdfOptions(TypedDict, total=False):
    thin: Literal["auto", "ess"] | int
    points: int | None
    alpha: float
    method: Literal["auto", "optimize", "simulate"]
    replicates: int | None
    seed: Seed


class LocalRhatOptions(TypedDict, total=False):
    split: bool
    alpha: float
    grid_size: int


class _DrawsOptions(TypedDict, total=False):
    variables: Names | None
    exclude: Names
    burnin: int | str
    chain_axis: int
    draw_axis: int
    threads: int | None


class DiagnoseOptions(_DrawsOptions, LimitOptions, total=False):
    log_weights: ArrayLike | None
    gradients: GradientsLike | None


class RStarOptions(_DrawsOptions, total=False):
    classifier: Literal["forest", "boosted"]
    split: bool
    holdout: Literal["blocked", "random"]
    trees: int | None
    alpha: float
    seed: Seed


class RhatMaxOptions(_DrawsOptions, total=False):
    blocks: int | None
    replace: bool
    alpha: float
    replicates: int | None
    seed: Seed


class LayerOptions(_DrawsOptions, total=False):
    kappa: int
    limit: float


class LanfearOptions(_DrawsOptions, total=False):
    distance: (
        Literal["euclidean", "hamming", "partition", "ordered_partition"]
        | MetropolisHastings
        | Callable[[Any, Any], Any]
    )
    reference: Any
    references: int
    vectorized: bool
    seed: Seed


class LooOptions(_DrawsOptions, LimitOptions, total=False):
    r_eff: ArrayLike | None
    refit: Callable[[int], ArrayLike] | None
