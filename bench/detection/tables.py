"""From outcomes to Markdown tables of rates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import binomtest

from bench.detection.faults import FAULTS
from bench.detection.healthy import KINDS, SHORT
from bench.detection.judges import Outcome
from bench.detection.study import Results

Cases = dict[str, list[Outcome]]

MOST_FALSE_ALARMS, LEAST_PLAIN_DETECTION = 0.05, 0.95


def by_size(results: Results) -> dict[int, Cases]:
    sizes: dict[int, Cases] = defaultdict(lambda: defaultdict(list))
    for batch, outcomes in results.items():
        sizes[batch.size][batch.case] += outcomes
    return {size: dict(sizes[size]) for size in sorted(sizes)}


def rate(alarms: Sequence[bool]) -> str:
    """Give a percentage with its 95% Wilson interval."""
    if not len(alarms):
        return "-"
    low, high = binomtest(int(np.sum(alarms)), len(alarms)).proportion_ci(method="wilson")
    return f"{100 * np.mean(alarms):.0f} ({np.floor(100 * low):.0f}-{np.ceil(100 * high):.0f})"


def alarms_of(outcomes: list[Outcome], judge: str) -> list[bool]:
    return [outcome.alarms[judge] for outcome in outcomes if judge in outcome.alarms]


def held_limit(healthy: Sequence[list[Outcome]]) -> float:
    """The least limit on the usual rule's score that matches the verdict on these healthy kinds.

    Under it, the rule fails no kind more often than the verdict fails its own worst kind.
    """
    allowed = max(np.mean(alarms_of(outcomes, "verdict")) for outcomes in healthy)
    scores = [sorted(outcome.usual_score for outcome in outcomes) for outcomes in healthy]
    return max(kind[max(len(kind) - 1 - int(allowed * len(kind) + 1e-9), 0)] for kind in scores)


def held_alarms(cases: Cases, fault: str, kinds: Sequence[str]) -> list[bool]:
    if not all(kind in cases for kind in kinds):
        return []
    limit = held_limit([cases[kind] for kind in kinds])
    return [outcome.usual_score > limit for outcome in cases[fault]]


def rivals(cases: Cases, fault: str) -> dict[str, list[bool]]:
    """The usual rule with one limit for all kinds, and with a limit for the fault's twin alone."""
    twin = FAULTS[fault].twin
    kinds = [twin] if twin == SHORT else [k for k in KINDS if k != SHORT]
    return {"held": held_alarms(cases, fault, kinds), "oracle": held_alarms(cases, fault, [twin])}


def markdown(rows: list[dict[str, str]]) -> str:
    header = list(dict.fromkeys(key for row in rows for key in row))
    lines = [header, ["---"] * len(header), *([row.get(k, "-") for k in header] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def row(cases: Cases, case: str) -> dict[str, str]:
    judges = dict.fromkeys(judge for outcome in cases[case] for judge in outcome.alarms)
    columns = {judge: alarms_of(cases[case], judge) for judge in judges}
    if case in FAULTS:
        held = {} if "joint" in columns else rivals(cases, case)
        columns = {"verdict": columns["verdict"]} | held | columns
    label = {"healthy kind": case} if case in KINDS else {"fault": case + " *" * FAULTS[case].plain}
    return label | {"fits": str(len(cases[case]))} | {k: rate(v) for k, v in columns.items()}


def shortfalls(cases: Cases) -> Iterator[str]:
    """Say where the verdict misses an aim, by the measured rates alone."""
    for case, outcomes in cases.items():
        ours = np.mean(alarms_of(outcomes, "verdict"))
        if case in KINDS:
            if ours > MOST_FALSE_ALARMS:
                yield f"{case}: fails {ours:.1%} of {len(outcomes)} healthy fits"
            continue
        if FAULTS[case].plain and ours < LEAST_PLAIN_DETECTION:
            yield f"{case}: plain, but found in {ours:.1%}"
        if (held := rivals(cases, case)["held"]) and ours < np.mean(held):
            yield f"{case}: found in {ours:.1%}, and by the held rule in {np.mean(held):.1%}"


def report(results: Results) -> str:
    parts = []
    for size, cases in by_size(results).items():
        parts.append(f"### {size:,} variable{'s' * (size > 1)}")
        for group in (KINDS, FAULTS):
            if rows := [row(cases, case) for case in group if case in cases]:
                parts.append(markdown(rows))
        parts.append(f"Short of the aims: {'; '.join(shortfalls(cases)) or 'nowhere'}.")
    return "\n\n".join(parts)
