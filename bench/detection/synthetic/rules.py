"""A whole faulty fit for each rule that the faults hidden among healthy variables do not reach."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from bench.detection.synthetic.faults import correlation
from bench.detection.synthetic.healthy import (
    CHAINS,
    DRAWS,
    SHORT_CHAINS,
    SUPERCHAINS,
    Array,
    autoregressive,
    heavy_tailed,
    recur,
    short_chains,
)
from mixwell import Draws, Provenance
from mixwell.samplers import random_walk

VARIABLES = 10
JOINT = {"joint": True}
NESTED = {"superchains": SUPERCHAINS}


class Rule(NamedTuple):
    """`code` is the finding that the fit is made to raise."""

    code: str
    make: Callable[[Generator], Array | Draws]
    limits: Mapping[str, Any] = {}


def sound(rng: Generator) -> Array:
    return autoregressive(rng, VARIABLES)


def with_value(place: Any, value: float) -> Callable[[Generator], Array]:
    def make(rng: Generator) -> Array:
        x = sound(rng)
        x[place] = value
        return x

    return make


def recorded(**facts: Any) -> Callable[[Generator], Draws]:
    return lambda rng: Draws(sound(rng), provenance=Provenance(**facts))


def slow_difference(rng: Generator) -> Array:
    fast, slow = autoregressive(rng, 1), 0.05 * autoregressive(rng, 1, 0.999)
    return np.dstack([fast + slow, fast - slow])


def small_shifts(rng: Generator) -> Array:
    x = autoregressive(rng, 100)
    x[0] += 0.1 * rng.choice([-1, 1], 100)
    return x


def brief_start(rng: Generator) -> Array:
    x = sound(rng)
    x[..., 0] += 8 * 0.9 ** np.arange(DRAWS)
    return x


def flattened_ensemble(rng: Generator) -> Array:
    """32 slow walkers, step by step in one chain."""
    noise = rng.standard_normal((32, 500, 3))
    return recur(noise, 0.98, 1 / np.sqrt(1 - 0.98**2)).swapaxes(0, 1).reshape(1, -1, 3)


def same_seed(rng: Generator) -> Array:
    return sound(rng)[[0, 1, 2, 0]]


def shared_noise(rng: Generator) -> Array:
    return 0.9 * sound(rng)[:1] + np.sqrt(0.19) * sound(rng)


def short_stationary(rng: Generator) -> Array:
    return recur(rng.standard_normal((128, 20, VARIABLES)), 0.9, 1 / np.sqrt(1 - 0.9**2))


def reused_seeds(rng: Generator) -> Array:
    """Every superchain reuses one set of seeds, from its own start."""
    first = short_chains(rng, VARIABLES)[: SHORT_CHAINS // SUPERCHAINS]
    return np.vstack([first + 1e-3 * rng.standard_normal(VARIABLES) for _ in range(SUPERCHAINS)])


def dealt_superchains(rng: Generator) -> Array:
    x = short_chains(rng, VARIABLES, warmup=0)
    return x.reshape(SUPERCHAINS, -1, *x.shape[1:]).swapaxes(0, 1).reshape(x.shape)


def drifting_superchains(rng: Generator) -> Array:
    x = short_chains(rng, VARIABLES)
    return x + np.linspace(0, 2, x.shape[1])[:, None]


def slow_energy(rng: Generator) -> Draws:
    return Draws(sound(rng), stats={"energy": autoregressive(rng, 1, 0.9)[..., 0]})


def uneven_weights(rng: Generator) -> Draws:
    """Draws of a normal law, weighted towards one that is three times as wide."""
    x = sound(rng)
    return Draws(x, stats={"log_weight": (x[..., :2] ** 2).sum(axis=2) * 4 / 9})


def with_flags(name: str, chance: float) -> Callable[[Generator], Draws]:
    return lambda rng: Draws(sound(rng), stats={name: rng.random((CHAINS, DRAWS)) < chance})


def one_event(rng: Generator) -> Array:
    """It falls on the middle draw of an odd chain, which splitting the chain leaves out."""
    x = sound(rng)[:, 1:]
    x[..., 0] = 0
    x[0, DRAWS // 2 - 1, 0] = 1
    return x


def crossed(rng: Generator) -> Array:
    """In one chain two variables share their size but not their sign, and so are uncorrelated."""
    x = autoregressive(rng, 2, 0)
    x[0, :, 1] = np.copysign(x[0, :, 0], x[0, :, 1])
    return x


def correlated(rng: Generator) -> Array:
    return correlation(rng, 1)[:, :, 0]


def walk(step: float) -> Callable[[Generator], Draws]:
    return lambda rng: random_walk(
        lambda points: -(points**2).sum(axis=1) / 2,
        rng.standard_normal((CHAINS, 2)),
        step=step,
        tune=False,
        vectorized=True,
        draws=300,
        warmup=0,
        seed=rng,
    )


RULES = {
    "a difference with an ESS of 2": Rule("slow_combination", slow_difference),
    "one chain 0.1 sd off in each of 100 variables": Rule("slow_combination", small_shifts),
    "every chain starts 8 sd out": Rule("initial_transient", brief_start),
    "one first draw 1,000 sd out": Rule("initial_transient", with_value(np.s_[0, 0, 0], 1000)),
    "one last draw 1,000 sd out": Rule("wild_end", with_value(np.s_[0, -1, 0], 1000)),
    "one middle draw 1,000 sd out": Rule("wild_draw", with_value(np.s_[0, 500, 0], 1000)),
    "a flattened ensemble": Rule("interleaved_chains", flattened_ensemble),
    "the same seed twice": Rule("identical_chains", same_seed),
    "chains share their noise": Rule("dependent_chains", shared_noise),
    "one NaN": Rule("non_finite", with_value(np.s_[0, 500, 0], np.nan)),
    "nothing moves": Rule("all_constant", with_value(np.s_[:], 1)),
    "Cauchy tails": Rule("heavy_tails", lambda rng: heavy_tailed(rng, VARIABLES)),
    "128 slow chains of 20 draws": Rule("short_chains", short_stationary),
    "8 draws a chain": Rule("too_few_draws", lambda rng: sound(rng)[:, :8]),
    "axes swapped": Rule("axis_order", lambda rng: sound(rng).swapaxes(0, 1)),
    "two chains": Rule("few_chains", lambda rng: sound(rng)[:2]),
    "a chain is missing": Rule("chain_count", recorded(planned_chains=5)),
    "a chain was killed": Rule("incomplete", recorded(incomplete=("it ends mid-line",))),
    "one chain is half as long": Rule(
        "unequal_chains", recorded(chain_lengths=(1000, 2000, 2000, 2000))
    ),
    "a row was lost": Rule("stopped_short", recorded(stopped_short=("it lacks a row",))),
    "walkers of one ensemble": Rule("dependent_walkers", recorded(dependent_walkers=True)),
    "energy moves slowly": Rule("low_ebfmi", slow_energy),
    "uneven weights": Rule("heavy_weights", uneven_weights),
    "a walk with long steps": Rule("low_acceptance", walk(20)),
    "a walk with short steps": Rule("high_acceptance", walk(0.05)),
    "1% of draws diverge": Rule("divergences", with_flags("divergent", 0.01)),
    "deep trees": Rule("tree_depth", with_flags("reached_max_tree_depth", 0.05)),
    "one event in all draws": Rule("undefined", one_event),
    "one correlation differs, with `joint`": Rule("high_joint_rhat_inf", correlated, JOINT),
    "one chain's draws form a cross": Rule("high_rstar", crossed, JOINT),
    "15 draws a chain, with `joint`": Rule(
        "joint_undecided", lambda rng: sound(rng)[:, :15], JOINT
    ),
    "superchains reuse their seeds": Rule("identical_superchains", reused_seeds, NESTED),
    "superchains are dealt in turn": Rule("interleaved_superchains", dealt_superchains, NESTED),
    "superchains drift together": Rule("shared_drift", drifting_superchains, NESTED),
}
