"""Judging each first run, following its advice by machine, and checking what that gives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

import mixwell
from bench.detection.natural.models import Model, Settings
from bench.detection.natural.programs import is_added
from bench.detection.rates import markdown, rate
from bench.detection.real.study import MOST_RERUN_DRAWS
from bench.detection.real.tables import grouped

# In CPU seconds. A first run that takes longer is left out, and a rerun counts as failed.
_FIRST_LIMIT, _RERUN_LIMIT = 8, 12
# Chance puts an estimate this many standard errors off once in 16,000 times.
_WRONG = 4
_TAILS = (0.05, 0.95)


@dataclass(frozen=True)
class Outcome:
    model: str
    start: str
    is_sound: bool
    """The model passes at default settings."""
    is_default: bool
    cause: str
    next_step: str
    is_followed: bool = False
    is_cut_off: bool = False
    """The rerun would be, or was, too long to wait for."""
    is_cured: bool = False
    errors: np.ndarray | None = None
    """Of a cured rerun, in standard errors: (the mean and both tails, variable)."""

    @property
    def is_right(self) -> bool:
        return self.is_cured and (self.errors is None or not (np.abs(self.errors) > _WRONG).any())


def outcomes(models: Iterable[Model], work: Path) -> Iterator[Outcome]:
    for model in models:
        reference, is_sound = cache(partial(_reference, model, work)), False
        for start, settings in model.FIRST_RUNS.items():
            if (draws := model.run(settings, work, "first", _FIRST_LIMIT)) is None:
                break
            report = mixwell.diagnose(draws, threads=1)
            is_sound |= report.ok and not settings
            cause = "" if report.ok else report.findings[0].code
            facts = model.name, start, is_sound, not settings, cause, report.next_step
            if (advised := _advised_form(model, report)) is None:
                yield Outcome(*facts)
            elif (again := _rerun(advised, settings, report, work)) is None:
                yield Outcome(*facts, is_followed=True, is_cut_off=True)
            elif not mixwell.diagnose(again, threads=1).ok:
                yield Outcome(*facts, is_followed=True)
            else:
                errors = _errors(again, reference())
                yield Outcome(*facts, is_followed=True, is_cured=True, errors=errors)


def _advised_form(model: Model, report: mixwell.Report) -> Model | None:
    """Give the model to run again, unless the advice is none or takes a person to follow."""
    if report.next_step == "change_model" and report.findings[0].code == "funnel":
        return model.non_centred()
    return model if report.next_step in ("run_longer", "retune", "drop_start") else None


def _rerun(
    model: Model, settings: Settings, report: mixwell.Report, work: Path
) -> mixwell.Draws | None:
    # JAGS has no names for its settings.
    longer = {"num_samples": report.suggested_draws} if report.suggested_draws else {}
    if (report.suggested_draws or 0) > MOST_RERUN_DRAWS:
        return None
    draws = model.run(
        {**settings, **longer, **report.suggested_settings}, work, "again", _RERUN_LIMIT
    )
    return draws and draws.drop_burnin(report.suggested_burnin or 0)


def _reference(model: Model, work: Path) -> mixwell.Draws | None:
    """Give an independent run that passes: the default one if it is spotless, or a careful one."""
    tries = [(model, {}, "first"), (model.non_centred() or model, model.CAREFUL, "reference")]
    for form, settings, label in tries:
        draws = form.run(settings, work, label, _RERUN_LIMIT)
        report = draws and mixwell.diagnose(draws, threads=1)
        if report and (settings or not report.findings):
            return draws
    return None


def _errors(draws: mixwell.Draws, reference: mixwell.Draws | None) -> np.ndarray | None:
    if reference is None:
        return None
    # The log density differs between the forms of a model, and whole numbers have no useful MCSE.
    names = [n for n in draws.names if n in reference and n != "lp__" and not is_added(n)]
    figures = []
    for each in (draws, reference):
        x = np.dstack([each[name] for name in names if (draws[name] % 1).any()])
        estimates = [x.mean(axis=(0, 1)), *np.quantile(x, _TAILS, axis=(0, 1))]
        figures.append(
            np.array([estimates, [mixwell.mcse_mean(x), *mixwell.mcse_quantile(x, _TAILS)]])
        )
    (own, own_error), (other, other_error) = figures
    return (own - other) / np.hypot(own_error, other_error)


def _row(label: str, part: list[Outcome]) -> dict[str, object]:
    followed = [outcome for outcome in part if outcome.is_followed]
    errors = [outcome.errors for outcome in followed if outcome.errors is not None]
    covered = np.mean(
        [(np.abs(each) <= 1.96).mean(axis=1) for each in errors] or [[np.nan] * 3], axis=0
    )
    return {
        "": label,
        "runs": len(part),
        "fail": sum(bool(outcome.cause) for outcome in part),
        "followed": len(followed),
        "cut off": sum(outcome.is_cut_off for outcome in followed),
        "rerun passes": rate(outcome.is_cured for outcome in followed),
        "and is right": rate(outcome.is_right for outcome in followed),
        "checked": len(errors),
        "coverage: mean, 5%, 95%": ", ".join(f"{100 * share:.1f}" for share in covered),
    }


def report(found: list[Outcome]) -> str:
    by_start = grouped(found, lambda outcome: outcome.start) | {"**all**": found}
    by_data = grouped(found, lambda outcome: "awkward" if "awkward" in outcome.model else "other")
    by_model = grouped(found, lambda outcome: "passes" if outcome.is_sound else "fails")
    failed = [outcome for outcome in found if outcome.cause]
    by_advice = grouped(failed, lambda outcome: f"{outcome.next_step}: {outcome.cause}")
    others = [outcome for outcome in found if outcome.is_sound and not outcome.is_default]
    changed = rate((outcome.next_step == "change_model" for outcome in others), digits=1)
    return "\n\n".join(
        [
            markdown("Reruns as advised", [_row(*each) for each in by_start.items()]),
            markdown("By data set", [_row(*each) for each in by_data.items()]),
            markdown("By verdict at default settings", [_row(*each) for each in by_model.items()]),
            markdown("By advice", [_row(*each) for each in sorted(by_advice.items())]),
            f"Of {len(others)} other runs of models that pass at default settings, {changed} % are "
            "told to change the model.",
        ]
    )
