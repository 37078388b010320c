"""Evidence on many short chains, which are compared in groups by nested R-hat."""

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.text import counted
from mixwell._base.types import FloatArray
from mixwell._diagnostics.nested_rhat import TOLERANCE, NestedFigures, judge_nested, nested_figures
from mixwell._draws.draws import Draws
from mixwell._verdict.chance import warning_level
from mixwell._verdict.evidence import Evidence, Nesting
from mixwell._verdict.tuning import TUNING


def nesting_of(draws: Draws, evidence: Evidence, threads: int) -> Nesting:
    from scipy.special import fdtr, stdtrit

    chains, count = draws.n_chains, evidence.limits.superchains or 1
    if chains % count or chains < 2 * count:
        raise InputError(
            f"superchains is {count}, but there {'is' if chains == 1 else 'are'} "
            f"{counted(chains, 'chain')}; they must form equal superchains of 2 or more"
        )

    def grouped(superchain_of: np.ndarray) -> NestedFigures:
        figures = nested_figures(draws, superchain_of.astype(np.int64), True, threads)
        return NestedFigures(*(np.where(evidence.varying[0], each, np.nan) for each in figures))

    def level(test: str, warns: bool) -> float:
        own = evidence.level(test)
        return float((warning_level(own) if warns else own) / evidence.tested[0])

    def judged(figures: NestedFigures, test: str, warns: bool = False) -> dict[str, FloatArray]:
        return judge_nested(figures, count, chains, level(test, warns), TOLERANCE)

    def surprise(test: dict[str, FloatArray]) -> FloatArray:
        return np.asarray((test["value"] ** 2 - 1) / (test["limit"] ** 2 - 1))

    def drift(warns: bool = False) -> FloatArray:
        # Two views, each with two sides.
        limit = -stdtrit(chains - 1, level("drift", warns) / 4)
        return np.asarray(np.fmax.reduce(np.abs(figures.drift), initial=0) / limit)

    figures = grouped(np.arange(chains) // (chains // count))
    test = judged(figures, "nested")
    with np.errstate(divide="ignore", invalid="ignore"):
        likeness = fdtr(count - 1, chains - count, figures.ratio / figures.noise)
    of_variables = {
        "rhat": figures.rhat,
        **{name: test[name] for name in ("ess", "value", "limit")},
        "surprise": surprise(test),
        "doubt": surprise(judged(figures, "nested", warns=True)),
        "drift_surprise": drift(),
        "drift_doubt": drift(warns=True),
        "in_turn_surprise": surprise(judged(grouped(np.arange(chains) % count), "in_turn")),
        "chance_of_likeness": likeness.max(axis=0),
    }
    return Nesting(
        count=count,
        is_long=draws.n_draws >= TUNING.long_chain,
        **{name: figure[np.newaxis] for name, figure in of_variables.items()},
    )
