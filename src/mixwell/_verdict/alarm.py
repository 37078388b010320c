"""What a rule returns: whether each fit raises it, and on demand the words for one fit."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from mixwell._base.types import Flags
from mixwell._verdict.codes import CODES
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.finding import Finding


class Words(NamedTuple):
    """The attributes of `Finding` that a rule supplies."""

    message: str
    advice: str
    variables: tuple[str, ...] = ()
    value: float | None = None
    limit: float | None = None
    chains: Iterable[int] = ()
    """Numbered from 0."""


class Alarm(NamedTuple):
    """`is_raised` has a flag for each fit, or one for all. `words` may assume a single fit."""

    code: str
    is_raised: Flags | np.bool_ | bool
    words: Callable[[], Words]
    only_warns: bool = False

    def severity(self, strict: bool) -> Literal["fail", "warn", "note"]:
        if strict:
            return "fail"
        return "warn" if self.only_warns else CODES[self.code].severity


Rule: TypeAlias = Callable[[Evidence], Iterable[Alarm]]


def finding_of(code: str, words: Words, fails: bool = True) -> Finding:
    return Finding(
        code,
        "fail" if fails else "warn",
        words.message,
        words.advice,
        words.variables,
        None if words.value is None else float(words.value),
        None if words.limit is None else float(words.limit),
        tuple(int(chain) + 1 for chain in words.chains),
        next_step=CODES[code].next_step,
    )
