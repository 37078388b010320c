"""Rules that say when a run is long enough, and how many more draws it needs if not."""

from mixwell.stopping._decision import Decision
from mixwell.stopping._rules import (
    ess_target,
    fixed_width,
    multivariate,
    relative_magnitude,
    relative_sd,
)

__all__ = [
    "Decision",
    "ess_target",
    "fixed_width",
    "multivariate",
    "relative_magnitude",
    "relative_sd",
]
