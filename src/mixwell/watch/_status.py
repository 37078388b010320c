"""What a watch has seen so far."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

from mixwell._base.strict_json import dumps, json_number
from mixwell._verdict.target import Check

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
        """Whether the watch has ended."""
        return self.state not in _RUNNING

    @property
    def ok(self) -> bool:
        """Whether it has ended because the target is met and the verdict passes."""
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
                "check": None if self.check is None else _check_as_dict(self.check),
            }
        )


def _check_as_dict(check: Check) -> dict[str, Any]:
    report, worst = check.report, check.report.worst_figures

    def figure(value: float | None) -> object:
        # The worst of the others would reassure.
        return None if value is None or worst.undefined else json_number(value)

    return {
        "verdict": report.verdict,
        "draws": report.draws,
        "draws_needed": json_number(check.draws_needed),
        "ess_bulk": figure(worst.min_ess_bulk),
        "ess_tail": figure(worst.min_ess_tail),
        "rhat": figure(worst.max_rhat),
        "worst": report.worst(),
        "next_step": report.next_step,
        "findings": [
            {key: value for key, value in finding.to_dict().items() if key != "variables"}
            for finding in report.findings
        ],
    }
