"""The label table: for each run, the figures from which any threshold can be applied."""

import csv
from dataclasses import dataclass, fields
from pathlib import Path

from bench.predict.mutants import Mutant

TABLE = Path(__file__).with_name("labels.csv")


@dataclass(frozen=True)
class Run:
    """One run of NUTS. R-hat and ESS are the worst of any variable, and NaN where undefined."""

    base: str
    edits: str
    seed: int
    digest: str
    repeat: int  # 0 for the run that trains the model, 1 for one with another sampler seed
    outcome: str  # finished, timeout, no_start or no_step_size
    seconds: float
    divergences: int
    at_max_depth: int
    rhat: float
    ess_bulk: float
    ess_tail: float
    verdict: str  # of mixwell.diagnose, on a finished run

    @property
    def mutant(self) -> Mutant:
        return Mutant.named(self.base, self.edits, self.seed)

    @property
    def failed(self) -> bool | None:
        """The label. It is unknown for a run that was out of time before it showed any fault."""
        if self.outcome == "timeout":
            # Its R-hat is that of the whole chains. The others could not undo one so high.
            return True if self.divergences or self.rhat > 1.2 else None
        mixed = self.rhat <= 1.05 and self.ess_bulk >= 400 and self.ess_tail >= 400
        return bool(self.divergences) or not mixed


def read(path: Path = TABLE) -> list[Run]:
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [Run(*(field.type(row[field.name]) for field in fields(Run))) for row in rows]
