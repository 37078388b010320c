"""From the outcomes of real runs to Markdown tables."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np

from bench.detection.rates import markdown, rate
from bench.detection.real.cases import CASES
from bench.detection.real.study import Outcome

PEERS = ("arviz-stats", "CmdStan")
_SHARES = (0, 0.0005, 0.001, 0.002, 0.005, 0.01, 1)


def grouped(outcomes: Iterable[Outcome], key: Callable[[Outcome], Hashable]) -> dict:
    groups: dict = {}
    for outcome in outcomes:
        groups.setdefault(key(outcome), []).append(outcome)
    return groups


def of_kind(outcomes: Iterable[Outcome], *kinds: str) -> list[Outcome]:
    return [outcome for outcome in outcomes if CASES[outcome.case].kind in kinds]


def coverage(outcomes: Iterable[Outcome]) -> str:
    """The mean coverage with its standard error, which treats each fit as one observation."""
    shares = np.array([o.covered for o in outcomes if not np.isnan(o.covered)])
    if len(shares) < 2:
        return "-"
    return f"{100 * shares.mean():.1f} ± {100 * shares.std(ddof=1) / np.sqrt(len(shares)):.1f}"


def passed(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if not outcome.failures]


def row(label: str, outcomes: Sequence[Outcome], digits: int = 0) -> dict[str, object]:
    cells = {"model": label, "fits": len(outcomes)}
    cells["fails"] = rate((bool(o.failures) for o in outcomes), digits)
    if of_kind(outcomes, "faulty"):
        cells["named"] = rate(o.is_named for o in outcomes)
        cells["next step"] = Counter(o.next_step for o in outcomes).most_common(1)[0][0]
    else:
        cells["warns"] = rate((bool({*o.warnings} - {"divergences"}) for o in outcomes), digits)
    cells["coverage of passes"] = coverage(passed(outcomes))
    return cells | {peer: rate(o.peers.get(peer) for o in outcomes) for peer in PEERS}


def by_model(outcomes: Sequence[Outcome]) -> list[dict[str, object]]:
    models = grouped(outcomes, lambda o: o.case + " †" * CASES[o.case].is_held_out)
    held_out = [outcome for outcome in outcomes if CASES[outcome.case].is_held_out]
    totals = {"all": outcomes} | ({"held out (†)": held_out} if held_out else {})
    return [
        *(row(label, part) for label, part in models.items()),
        *(row(f"**{label}**", part, digits=1) for label, part in totals.items()),
    ]


def by_divergent_share(outcomes: Sequence[Outcome]) -> list[dict[str, object]]:
    """Fits with no fault but their divergences."""
    alone = (o for o in outcomes if o.divergent_share and {*o.failures} <= {"divergences"})
    bins = grouped(alone, lambda o: np.searchsorted(_SHARES, o.divergent_share))
    return [
        {"divergent, up to": f"{_SHARES[end]:.2%}", "fits": len(part), "coverage": coverage(part)}
        for end, part in sorted(bins.items())
    ]


def by_hierarchy(outcomes: Sequence[Outcome]) -> list[dict[str, object]]:
    """How well the passes know the tails of a scale."""
    known = grouped(
        (o for o in outcomes if o.tails_covered), lambda o: o.case.startswith("centred")
    )
    return [
        {
            "form": "centred" if is_centred else "non-centred",
            "fits": len(part),
            "passes": len(passed(part)),
            "means": coverage(passed(part)),
            "5% quantile": rate((o.tails_covered[0] for o in passed(part)), 1),
            "95% quantile": rate((o.tails_covered[1] for o in passed(part)), 1),
            "low E-BFMI, told to run longer": sum(o.is_told_only_to_run_longer for o in part),
        }
        for is_centred, part in known.items()
    ]


def by_advice(outcomes: Sequence[Outcome]) -> list[dict[str, object]]:
    followed = [outcome for outcome in outcomes if outcome.is_followed]
    return [
        {
            "next step": step,
            "reruns": len(part),
            "passes": rate(o.rerun is not None and not o.rerun.failures for o in part),
            "coverage of passes": coverage(passed(o.rerun for o in part if o.rerun)),
        }
        for step, part in (grouped(followed, lambda o: o.next_step) | {"**all**": followed}).items()
    ]


def report(outcomes: Sequence[Outcome]) -> str:
    kinds = grouped(outcomes, lambda o: CASES[o.case].kind)
    shapes = grouped(kinds.get("healthy", ()), lambda o: f"{o.plan.chains} × {o.plan.draws:,}")
    tables = {f"{kind.capitalize()} models": by_model(part) for kind, part in kinds.items()} | {
        "Healthy models by shape": [row(shape, part, 1) for shape, part in shapes.items()],
        "Coverage by share of divergences": by_divergent_share(outcomes),
        "Coverage in hierarchies that pass": by_hierarchy(outcomes),
        "Reruns as advised": by_advice(of_kind(outcomes, "healthy", "borderline", "faulty")),
    }
    return "\n\n".join(markdown(title, rows) for title, rows in tables.items() if rows)
