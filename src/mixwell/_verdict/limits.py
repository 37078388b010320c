"""What the verdict demands of a fit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from numbers import Integral
from typing import Any, TypedDict

from mixwell._base.arguments import level, number_from, whole_number
from mixwell._base.errors import InputError
from mixwell._diagnostics.conventions import GROSS_RHAT, MAX_PARETO_K, MAX_RHAT, MIN_EBFMI, MIN_ESS


class LimitOptions(TypedDict, total=False):
    """The attributes of `Limits`, as keyword arguments."""

    min_ess: float
    rhat_fail: float
    rhat_warn: float
    alpha: float
    min_ebfmi: float
    max_pareto_k: float
    chains: int | None
    max_tree_depth: int | None
    superchains: int | None
    joint: bool
    allow_unfinished: bool
    strict: bool
    max_divergences: int | str


@dataclass(frozen=True)
class Limits:
    """The settings of the verdict. Pass any of them to `diagnose` by name.

    Attributes
    ----------
    min_ess : float
        Fail if a variable's bulk or tail ESS, over all chains, is below this. Among 250 or more
        variables, a rare estimate a little below it is put down to chance.
    rhat_fail : float
        Fail if an R-hat is above this. With 16 or more chains, R-hat can be high merely because
        they are short. Chance may then excuse it, unless this limit is below its default.
    rhat_warn : float
        Warn if more R-hats are above this than chance explains.
    alpha : float
        The share of healthy fits that the tests of agreement between chains, and against
        gradients, may fail in all. The tests of agreement warn at eight times their level.
    min_ebfmi : float
        Warn if a chain's E-BFMI is below this.
    max_pareto_k : float
        Warn if a variable's Pareto k is above this by more than its noise.
    chains : int, optional
        Fail unless the fit has exactly this many chains.
    max_tree_depth : int, optional
        The NUTS depth limit, for a source that does not state it.
    superchains : int, optional
        Judge many short chains by nested R-hat, as this many groups of consecutive chains. The
        chains of a group must share a starting point.
    joint : bool
        Also test the joint distribution by R* and the two-step check. It needs scikit-learn.
    allow_unfinished : bool
        Only warn of chains that are unfinished or unequal, for a run that was stopped on purpose.
    strict : bool
        Fail on warnings too, and let chance excuse no figure that is beyond its limit.
    max_divergences : int or str
        Fail on more divergences than this, and warn of fewer. A count, or a percentage of the
        draws such as "0.1%". Fewer also fail if they gather in one place or come with a low E-BFMI,
        unless this limit is above the default.
    """

    min_ess: float = MIN_ESS
    rhat_fail: float = GROSS_RHAT
    rhat_warn: float = MAX_RHAT
    alpha: float = 0.01
    min_ebfmi: float = MIN_EBFMI
    max_pareto_k: float = MAX_PARETO_K
    chains: int | None = None
    max_tree_depth: int | None = None
    superchains: int | None = None
    joint: bool = False
    allow_unfinished: bool = False
    strict: bool = False
    max_divergences: int | str = "0.1%"

    def __post_init__(self) -> None:
        least = {"min_ess": 0, "rhat_fail": 1, "rhat_warn": 1, "min_ebfmi": 0, "max_pareto_k": 0}
        for name, floor in least.items():
            number_from(getattr(self, name), name, floor)
        level(self.alpha)
        for name, floor in {"chains": 1, "max_tree_depth": 1, "superchains": 2}.items():
            if (count := getattr(self, name)) is not None:
                whole_number(count, name, floor)
        self.divergences_allowed(0)

    def divergences_allowed(self, draws: int) -> int:
        """Give the most divergences among this many draws that only warn."""
        given = self.max_divergences
        rule = _count_or_share(str(given).strip()) if isinstance(given, str | Integral) else None
        if rule is None:
            raise InputError(
                f"max_divergences is {given!r}; give a count such as 0 or a percentage such as 0.1%"
            )
        return rule if isinstance(rule, int) else draws * rule[0] // rule[1]

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> "Limits":
        """Check the names of the keyword arguments too."""
        if not keywords:
            return _DEFAULTS
        known = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in known:
                raise InputError(f"there is no limit {name!r}; there are {', '.join(known)}")
        return cls(**keywords)


def few_divergences(limits: Limits, draws: int) -> int:
    """Give the most that pass only if scattered. A raised limit is taken at its word."""
    allowed = limits.divergences_allowed(draws)
    return 0 if limits.strict or allowed > _DEFAULTS.divergences_allowed(draws) else allowed


@lru_cache
def _count_or_share(text: str) -> int | tuple[int, int] | None:
    """Read a count, or a percentage as a ratio of whole numbers."""
    if percentage := re.fullmatch(r"(?=\.?\d)(\d{0,18})(?:\.(\d{0,18}))? *%", text):
        whole, decimals = percentage.groups("")
        return int(whole + decimals), 100 * 10 ** len(decimals)
    return int(text) if re.fullmatch(r"\d{1,18}", text) else None


_DEFAULTS = Limits()
