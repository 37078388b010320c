"""The rules of `joint=True`. They take one fit at a time."""

from collections.abc import Iterator

from mixwell._base.text import some_of
from mixwell._verdict.alarm import Alarm, Words
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.rules import mixing


def second_opinion(evidence: Evidence) -> Iterator[Alarm]:
    """The other rules are the first step of the two-step check."""
    if (opinion := evidence.second_opinion) is None:
        return
    # Margins that differ would fail the second step too, and be blamed on dependence.
    rstar, dependence = opinion.rstar, None if _margins_differ(evidence) else opinion.dependence
    outcomes = [None if test is None else test.outcome for test in (dependence, rstar)]

    def classified() -> Words:
        assert rstar is not None
        names = tuple(rstar.importance)[:3]
        return Words(
            f"A classifier tells the chains or their halves apart, most by {some_of(names)}. "
            f"R* is {rstar.value:.2f}; chance explains up to {rstar.limit:.2f}.",
            "Plot these variables in pairs, by chain; then run longer or reparameterise.",
            names,
            rstar.value,
            rstar.limit,
        )

    def dependent() -> Words:
        assert dependence is not None
        return Words(
            f"Chains differ in how {some_of(dependence.variables, 5)} depend on one another. Joint "
            f"R-hat-infinity is {dependence.value:.4g}; chance explains up to "
            f"{dependence.limit:.4g}.",
            "Plot these variables in pairs, by chain; look for modes or a funnel.",
            dependence.variables,
            dependence.value,
            dependence.limit,
        )

    yield Alarm("high_joint_rhat_inf", outcomes[0] == "fail", dependent)
    yield Alarm("high_rstar", outcomes[1] == "fail", classified)
    yield Alarm(
        "joint_undecided",
        opinion.is_too_short or "inconclusive" in outcomes,
        lambda: Words(
            "Too few effective draws for the joint check.", "Run longer chains, or more of them."
        ),
    )


def _margins_differ(evidence: Evidence) -> bool:
    if evidence.nesting and (evidence.nesting.surprise > 1).any():
        return True
    return evidence.mode != "nested" and any(
        alarm.is_raised and alarm.code in ("high_rhat", "high_rhat_inf")
        for alarm in mixing.agreement(evidence)
    )
