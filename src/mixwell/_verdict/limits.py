"""What the verdict demands of a fit."""

from dataclasses import dataclass, fields
from typing import Any

from mixwell._base.arguments import level, number_from, whole_number
from mixwell._base.errors import InputError


@dataclass(frozen=True)
class Limits:
    """The settings of the verdict. Pass any of them to `diagnose` by name.

    Attributes
    ----------
    min_ess : float
        Fail if a variable's bulk or tail ESS, over all chains, is below this. In an array of 250 or
        more elements, a rare estimate a little below it is put down to chance, and only warns.
    rhat_fail : float
        Fail if an R-hat is above this, whether or not chance explains it.
    rhat_warn : float
        Warn if an R-hat is above this and chance explains it.
    alpha : float
        The share of healthy fits that the tests of agreement between chains may fail.
    min_ebfmi : float
        Warn if a chain's E-BFMI is below this.
    max_pareto_k : float
        Warn if a variable's Pareto k is at or above this.
    chains : int, optional
        Fail unless the fit has exactly this many chains.
    max_tree_depth : int, optional
        The NUTS depth limit, for a source that does not state it.
    superchains : int, optional
        Judge many short chains by nested R-hat, as this many groups of consecutive chains. The
        chains of a group must share a starting point.
    joint : bool
        Also test the joint distribution, by R* and the two-step check. It needs scikit-learn.
    allow_unfinished : bool
        Only warn of chains that are unfinished or unequal, for a run that was stopped on purpose.
    strict : bool
        Fail on warnings too.
    """

    min_ess: float = 400
    rhat_fail: float = 1.05
    rhat_warn: float = 1.01
    alpha: float = 0.03
    min_ebfmi: float = 0.3
    max_pareto_k: float = 0.5
    chains: int | None = None
    max_tree_depth: int | None = None
    superchains: int | None = None
    joint: bool = False
    allow_unfinished: bool = False
    strict: bool = False

    def __post_init__(self) -> None:
        least = {"min_ess": 0, "rhat_fail": 1, "rhat_warn": 1, "min_ebfmi": 0, "max_pareto_k": 0}
        for name, floor in least.items():
            number_from(getattr(self, name), name, floor)
        level(self.alpha)
        for name, floor in {"chains": 1, "max_tree_depth": 1, "superchains": 2}.items():
            if (count := getattr(self, name)) is not None:
                whole_number(count, name, floor)

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> "Limits":
        known = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in known:
                raise InputError(f"there is no limit {name!r}; there are {', '.join(known)}")
        return cls(**keywords)
