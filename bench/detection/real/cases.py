"""The models of the study, how each is run, and what a right verdict says of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.random import Generator
from scipy.linalg import block_diag

from bench.detection.real import problems as p
from bench.detection.real.runs import Plan


@dataclass(frozen=True)
class Case:
    """`fits` says how many fits to run under each plan.

    A "borderline" case may pass or fail, but its passes must be right. In a "hidden" one the
    draws often show nothing. A fault is named if the first finding has one of `causes` as its
    code, or one of `culprits` as its first variable.
    """

    kind: Literal["healthy", "borderline", "faulty", "hidden"]
    problem: Callable[[Generator], p.Problem]
    fits: Mapping[Plan, int]
    is_held_out: bool = False
    causes: tuple[str, ...] = ()
    culprits: tuple[str, ...] = ()
    has_fresh_data: bool = False


def pair(correlation: float) -> np.ndarray:
    return np.array([[1, correlation], [correlation, 1]])


def with_slow_part(correlation: float, mixing: list[list[float]]) -> Callable[..., p.Problem]:
    """Report sums of a fast site, one of a slow pair, and another fast site."""
    covariance = block_diag(1, pair(correlation), 1)
    return partial(p.normal, covariance=covariance, mixing=np.insert(mixing, 2, 0, axis=1))


USUAL = Plan()
SHAPES = {USUAL: 160, Plan(8, 500): 30, Plan(32, 250): 10, Plan(4, 4000): 10}
FEW_SHAPES = {USUAL: 60, Plan(8, 500): 10}
healthy = partial(Case, "healthy", fits=SHAPES)
borderline = partial(Case, "borderline", fits={USUAL: 100})
faulty = partial(Case, "faulty", fits={USUAL: 40})
hidden = partial(Case, "hidden", fits={USUAL: 100})

CASES = {
    "eight schools": healthy(p.schools),
    "regression": healthy(p.regression),
    "Poisson rates": healthy(p.rates),
    "covariance matrix": healthy(p.covariance),
    "ordered mixture": healthy(partial(p.mixture, is_ordered=True)),
    "100 means": healthy(p.many_means, fits=FEW_SHAPES),
    "probit, Gibbs": healthy(partial(p.binary, program="probit")),
    "normal pair, Gibbs": healthy(partial(p.normal, covariance=pair(0.6))),
    "hierarchy, fresh data": healthy(p.groups_of_any_spread, is_held_out=True, has_fresh_data=True),
    "centred hierarchy, strong data": healthy(
        partial(p.simulated_groups, tau=5, sigma=1, program="centred_groups"), is_held_out=True
    ),
    "logistic": healthy(p.binary, is_held_out=True),
    "simplex": healthy(p.shares, is_held_out=True),
    "local level": healthy(p.local_level, is_held_out=True),
    "Student errors": healthy(p.robust, is_held_out=True),
    "ridge regression, Gibbs": healthy(p.penalised_regression, is_held_out=True),
    "logit, Gibbs": healthy(partial(p.binary, program="logit"), is_held_out=True),
    #
    "mild funnel": borderline(partial(p.funnel, spread=0.45)),
    "distant wall": borderline(partial(p.wall, bound=3.7)),
    "distant stiff region": borderline(partial(p.stiff, edge=3.4)),
    "centred hierarchy, fair data": borderline(
        partial(p.simulated_groups, tau=5, sigma=3.5, program="centred_groups"), is_held_out=True
    ),
    "centred hierarchy, any data": borderline(
        partial(p.groups_of_any_size, program="centred_groups"),
        has_fresh_data=True,
        fits={USUAL: 160, Plan(4, 3000): 100, Plan(4, 8000): 30},
    ),
    "nearer stiff region": borderline(partial(p.stiff, edge=3.0), is_held_out=True),
    "slow tail, long run, Gibbs": borderline(
        p.abundance, is_held_out=True, fits={Plan(4, 8000): 200}
    ),
    #
    "centred eight schools": faulty(
        partial(p.schools, program="centred_groups"), culprits=("tau",)
    ),
    "two-part mixture": faulty(p.mixture, causes=("label_switching",), fits={Plan(8, 500): 40}),
    "two intercepts": faulty(p.two_intercepts, causes=("ridge",), fits={Plan(4, 300, 150): 12}),
    "separation": faulty(
        p.separated, causes=("runaway",), culprits=("beta",), fits={Plan(4, 300, 150): 12}
    ),
    "two modes": faulty(
        partial(p.two_modes, gap=2, share=0.5, sd=0.05), culprits=("x",), fits={Plan(8, 500): 40}
    ),
    "wall": faulty(partial(p.wall, bound=1.5), culprits=("x",)),
    "too short": faulty(p.regression, causes=("low_ess",), fits={Plan(4, 100): 40}),
    "shallow trees": faulty(
        partial(p.correlated_slopes, correlation=0.99),
        causes=("tree_depth",),
        culprits=("beta",),
        fits={Plan(max_depth=3): 40},
    ),
    "far start, Gibbs": faulty(
        partial(p.normal, covariance=pair(0.8)),
        causes=("initial_transient",),
        fits={Plan(4, 1500, warmup=0, start=40): 40},
    ),
    "slow difference, Gibbs": faulty(
        with_slow_part(0.9995, [[1, 0.05, 0], [1, -0.05, 0], [0, 0, 1]]),
        causes=("slow_combination",),
    ),
    "Neal's funnel": faulty(
        partial(p.funnel, spread=1.5), is_held_out=True, culprits=("log_scale",)
    ),
    "three-part mixture": faulty(
        partial(p.mixture, parts=3), is_held_out=True, causes=("label_switching",)
    ),
    "unanchored ratings": faulty(
        p.unanchored_ratings, is_held_out=True, causes=("ridge",), fits={Plan(4, 300, 150): 12}
    ),
    "empty cell": faulty(
        p.empty_cell,
        is_held_out=True,
        causes=("runaway",),
        culprits=("log_rate[3]",),
        fits={USUAL: 12},
    ),
    "stiff region": faulty(partial(p.stiff, edge=0.5), is_held_out=True, culprits=("x",)),
    "steps too long": faulty(
        p.shares, is_held_out=True, causes=("divergences",), fits={Plan(adapt_delta=0.35): 40}
    ),
    "slow pair, Gibbs": faulty(
        partial(p.normal, covariance=pair(0.96)), is_held_out=True, culprits=("x",)
    ),
    "brief start, Gibbs": faulty(
        partial(p.normal, covariance=0.5 + 0.5 * np.eye(5)),
        is_held_out=True,
        causes=("initial_transient",),
        fits={Plan(4, 2000, warmup=0, start=30): 40},
    ),
    "slow sum, Gibbs": faulty(
        with_slow_part(0.999, [[1, 0.06, 0], [0, 0.06, 1], [-1, 0.06, -1]]),
        is_held_out=True,
        causes=("slow_combination",),
    ),
    #
    "rare mode": hidden(partial(p.two_modes, gap=3.3, share=0.01, sd=0.5)),
    "slow component, Gibbs": hidden(with_slow_part(0.999, [[1, 0.14, 0], [0, 0, 1]])),
    "slow tail, Gibbs": hidden(p.abundance, is_held_out=True, fits={Plan(4, 4000): 400}),
}
