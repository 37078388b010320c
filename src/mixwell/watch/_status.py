"""What a watch has seen so far."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from mixwell._base.strict_json import dumps, json_number
from mixwell._verdict.report import Report

SCHEMA = 1

State: TypeAlias = Literal[
    "waiting", "warmup", "sampling", "met", "finished", "stalled", "timeout", "hopeless"
]
_RUNNING = ("waiting", "warmup", "sampling")


@dataclass(frozen=True)
class Chain:
    """How far one file has come.

    Attributes
    ----------
    path : str
    phase : {"waiting", "warmup", "sampling", "finished"}
    warmup, draws : int
        Whole rows of saved warm-up, and after it.
    planned : int or None
        The draws that the sampler's settings call for.
    restarts : int
        How often the file was removed or written anew.
    """

    path: str
    phase: str
    warmup: int
    draws: int
    planned: int | None
    restarts: int


@dataclass(frozen=True)
class Check:
    """One judgement of the draws.

    Attributes
    ----------
    report : Report
        The verdict on the chains, cut to the shortest.
    met : bool
        The target is met, and the verdict passes.
    reason : str
    draws_needed : float
        About how many more draws per chain the target takes. Infinite if more will not help.
    """

    report: Report
    met: bool
    reason: str
    draws_needed: float

    def to_dict(self) -> dict[str, Any]:
        report = self.report
        judged = np.array([note != "constant" for note in report.summary.notes])
        extremes = {"ess_bulk": np.min, "ess_tail": np.min, "rhat": np.max}
        return {
            "verdict": report.verdict,
            "draws": report.draws,
            "draws_needed": json_number(self.draws_needed),
            **{
                name: json_number(worst(report.summary[name][judged])) if judged.any() else None
                for name, worst in extremes.items()
            },
            "worst": report.worst(),
            "findings": [
                {key: value for key, value in vars(finding).items() if key != "variables"}
                for finding in report.findings
            ],
        }


@dataclass(frozen=True, repr=False)
class Status:
    """The run at one moment.

    Attributes
    ----------
    state : str
        "waiting", "warmup" or "sampling" while the watch goes on. It ends with "met", or else
        with "finished", "stalled", "timeout" or "hopeless".
    reason : str
    elapsed : float
        Seconds since the watch began.
    chains : tuple of Chain
    check : Check or None
        The latest judgement of these files.
    """

    state: State
    reason: str
    elapsed: float
    chains: tuple[Chain, ...]
    check: Check | None

    @property
    def is_final(self) -> bool:
        return self.state not in _RUNNING

    @property
    def ok(self) -> bool:
        return self.state == "met"

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return f"{self.state}: {self.reason}"

    def to_json(self) -> str:
        """Return one line of strict JSON."""
        return dumps(
            {
                "schema": SCHEMA,
                "state": self.state,
                "final": self.is_final,
                "reason": self.reason,
                "elapsed": round(self.elapsed, 1),
                "chains": [asdict(chain) for chain in self.chains],
                "check": self.check and self.check.to_dict(),
            }
        )
