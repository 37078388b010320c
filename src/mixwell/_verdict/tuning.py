"""Every constant that decides a finding and is not the user's to set, with its reason.

`TUNING` holds the limits that rules apply, `MEASURES` defines the figures that they apply them to,
and `SHARES` divides `alpha`. Constants that only shape an explanation stand beside it.
"""

from typing import Literal, NamedTuple, TypeAlias


class Tuning(NamedTuple):
    """docs/detection.md measures what these give together."""

    harmless_sds: float = 0.02
    """A difference this small is under half the MCSE of 400 effective draws."""
    warning_reach: float = 8
    """A test warns at this many times its level, with no allowance for `harmless_sds`. So a fault
    that only just escapes failing is seldom passed in silence."""
    variables_per_tested: int = 8
    """A test's level is divided among the varying variables, but never among fewer than one in this
    many of all. So the lowest possible limit is known before the draws are read, and the kernel
    can skip the figures that could not reach it."""
    excess_count: float = 30
    """By Markov's inequality, chance gives this many times the expected count in 1 fit of 30."""

    usual_chains: int = 4
    telling_moves: int = 32
    """Chains with fewer moves, as of a rare event or a few coin flips, can agree by chance."""
    small_cut: float = 0.1
    """Losing this share of the longest chain raises an MCSE by 5% at most."""
    free_cut: float = 0.5
    """Chains that accept at different rates differ in length, but seldom by more than this."""
    many_chains: int = 16
    """This many chains can hold ample draws in all, and yet each be too short for R-hat's limit."""
    times_per_half: float = 5
    """A half chain shorter than this many autocorrelation times cannot measure that time."""

    least_peers: int = 250
    peers_per_straggler: int = 1000
    """Chance can excuse a low ESS in a fit of `least_peers` variables, for one in this many."""
    straggler_share: float = 2 / 3
    """No ESS under this share of the limit is put down to chance."""
    straggler_fall: float = 0.1
    """On random-walk and AR(1) chains, the low quantiles of the estimated ESS fall by up to a
    fifth for each tenfold in rarity. So 99% of fits with n variables stay above their first
    percentile times n^-0.1."""

    stuck_draws: int = 100
    """A shorter chain can stay at one value by chance."""
    usual_value_share: float = 0.5
    """A chain that stays at a value this common elsewhere has only missed a rare event."""
    stall_share: float = 0.025
    """This share of all draws, held 2 sds out, moves a mean by the MCSE of 400 effective draws."""
    wild_effect: float = 0.05
    """Draws that move a mean or sd by this many sds do more than that MCSE."""
    cut_tail_reach: float = 12
    """A cut row is wild if the tail of the kept draws gives it a chance under e^-12."""
    heavy_effect: float = 0.01
    """A tail without a variance lets its farthest draw add this share to the sd, or more."""

    slow_share: float = 0.25
    """A combination's ESS is noisy, so it fails only under this share of the limit."""
    times_per_batch: float = 2
    """A batch with fewer autocorrelation times than this understates how much means vary."""
    lockstep: float = 0.125
    """Chains move together if their steps have this mean correlation. Two identical chains among
    four give 1/6."""
    lockstep_errors: float = 8
    """That correlation must also be this many standard errors above 0."""
    echo: float = 0.15
    """Walkers with less autocorrelation from step to step are as good as independent draws."""
    echo_errors: float = 6
    """The peak that flattened walkers leave must also be this many standard errors high."""

    long_chain: int = 100
    """From this length a chain's autocorrelations give a steadier ESS than the chain means do."""
    few_chains_for_nesting: int = 32
    """With up to this many chains the test of superchains is weak, so long ones also face the
    usual tests of agreement."""
    too_alike: float = 1e-6
    """Superchains are copies if every variable agrees with a smaller chance than this."""

    gathering_level: float = 0.03
    """Scattered divergences seem to gather, by each of two tests, in this share of the fits that
    have a few. That is about 1% of non-centred hierarchies."""
    gathered_share: float = 0.5
    """They gather at one end of a variable if its outer 5% holds this share of them."""
    low_energy_rank: float = 0.15
    """They gather at low energy if their ranks have this geometric mean. Scattered, it is 0.37."""

    # Outside these rates a random walk has lost a fifth of its best efficiency, or more.
    least_acceptance: float = 0.1
    most_acceptance: float = 0.6


class Measures(NamedTuple):
    """What is measured, and on how much of a fit. The kernels are given their part by name."""

    few_values: int = 10
    """If one chain takes more values than this, the variable is no rare event, so another chain
    that stays constant is stuck."""
    least_cycles: int = 20
    """A chain that repeats itself exactly so many times does not do it by chance."""
    edge_parts: int = 10
    """The start or end of a chain is the first or last of this many parts."""
    tail_draws: int = 32
    """The tail against which a far draw is held is fitted to this many."""
    lightest_tail: float = 0.1
    """No tail is taken to have a smaller index than this, which is about a normal one's."""

    neck_share: float = 0.01
    neck_acceptance: float = 0.9
    """A fit that passes is searched for a funnel if it accepts at under this share of its usual
    rate, in the `neck_share` of its draws with the least energy. Sound fits accept more there."""

    # The tests of combinations see a sample of the fit, which bounds their time and memory.
    joint_variables: int = 100
    joint_draws_per_chain: int = 400
    joint_values: int = 1 << 21
    draws_per_joint_variable: int = 8
    """With fewer draws for each sampled variable, whitening would magnify noise."""
    shortest_batch: int = 16
    lockstep_moves: int = 200
    echo_variables: int = 2
    echo_draws: int = 16_384
    echo_rounds: int = 8
    """A lag is measured only if the chain holds this many of it."""


class BiasTuning(NamedTuple):
    """The test of draws against their gradients. docs/gradients.md measures what these give."""

    share: float = 0.2
    """Its share of `alpha`, which the other tests give up in proportion when it is made."""
    combined_share: float = 0.2
    """The part of that share which goes to combinations of variables. Shapes get as much."""
    harmless: float = 0.1
    """An error under a tenth of an sd in a mean, or a tenth of a variance, passes."""
    least_draws: int = 200
    batches: int = 128
    edge_width: float = 0.25
    edge_share: float = 0.012
    edge_draws: int = 12
    """A variable has a hard bound if `edge_share` of its draws, and `edge_draws` more, lie within
    `edge_width` sds of an extreme one. That finds a normal law which is cut at 2 sds."""
    combined_variables: int = 24
    combined_draws: int = 2000
    """Combinations and shapes are tested on that many variables at most. A fit is thinned for them
    as far as it can be while it keeps this many draws."""
    draws_per_combined: int = 16
    ridge: float = 1e-8
    """Added to each unit variance, so that variables that repeat one another can be whitened."""
    straight: float = 0.995
    """A gradient with this correlation to its variable is as good as a straight line."""
    independent_time: float = 1.2
    """Draws with a shorter autocorrelation time may be those of an approximation."""


TUNING, MEASURES, BIAS = Tuning(), Measures(), BiasTuning()

Mode: TypeAlias = Literal["long", "nested", "both"]
"""Chains are compared one by one, as superchains, or in both ways."""

_ON_REQUEST = {"rstar": 0.25, "dependence": 0.25}
SHARES: dict[Mode, dict[str, float]] = {
    "long": {
        "bulk": 0.25,
        "folded": 0.25,
        "shape": 0.25,
        "start": 0.03,
        "end": 0.01,
        "spread": 0.07,
        "shift": 0.07,
        "correlation": 0.07,
        **_ON_REQUEST,
    },
    "nested": {"nested": 0.72, "drift": 0.239, "in_turn": 0.001, "start": 0.03, "end": 0.01}
    | _ON_REQUEST,
    "both": {
        "bulk": 0.2,
        "folded": 0.2,
        "shape": 0.2,
        "start": 0.03,
        "end": 0.01,
        "nested": 0.27,
        "drift": 0.089,
        "in_turn": 0.001,
        **_ON_REQUEST,
    },
}
"""Each test's share of `alpha`. They add up to 1; those of `joint=True` come on top."""
