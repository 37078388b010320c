"""Judging the rows by which some chains are longer than the shortest.

They enter no estimate, but a chain that shifts or stalls there shows that the others may too. So a
window as long as the shortest chain slides along the longer ones, and faces the usual rules.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from mixwell._base.types import Block, Columns
from mixwell._draws.draws import Draws
from mixwell._draws.store import Store
from mixwell._verdict.alarm import Alarm, Words
from mixwell._verdict.codes import CODES
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.gather import gather
from mixwell._verdict.rules import alarms

# The rest concern the run as a whole, its start, or the precision of the estimates.
_SHIFTS_AND_STALLS = frozenset(
    {"high_rhat", "high_rhat_inf", "high_rhat_nested", "stuck_chain", "stalled_chain", "wild_end"}
)


def raised_alarms(draws: Draws, evidence: Evidence, threads: int) -> list[Alarm]:
    """Apply the rules to one fit, and to its later rows unless it mixes badly already."""
    raised = [alarm for alarm in alarms(evidence) if alarm.is_raised]
    if not draws.surplus or not evidence.is_long_enough:
        return raised
    failures = {alarm.code for alarm in raised if alarm.severity(strict=False) == "fail"}
    if any(CODES[code].is_symptom for code in failures):
        return raised
    # Windows overlap by half, so that no stall is missed for lying across two.
    most = max(rows.n_draws for rows in draws.surplus.values())
    offsets = range(most, 0, -(draws.n_draws // 2))
    alpha = evidence.limits.alpha / (len(offsets) + 1)
    limits = replace(evidence.limits, alpha=alpha, joint=False, strict=False)
    for offset in offsets:
        window = draws.replace(_Window(draws, offset), stats={}, surplus={})
        found = [
            alarm._replace(words=partial(_in_later_rows, alarm))
            for alarm in alarms(gather(window, limits, threads, only_failures=True).evidence)
            if alarm.code in _SHIFTS_AND_STALLS - failures
            and alarm.is_raised
            and not alarm.only_warns
        ]
        if found:
            return raised + found
    return raised


def _in_later_rows(alarm: Alarm) -> Words:
    words = alarm.words()
    return words._replace(message=f"{words.message} This is in rows beyond the shortest chain.")


class _Window(Store):
    """Each chain from row `offset` on, or from as near to it as the chain's length allows."""

    def __init__(self, draws: Draws, offset: int) -> None:
        self.shape, self._draws, self._offset = draws.shape, draws, offset

    def blocks(self, columns: Columns) -> Iterator[Block]:
        length, done = self.shape[1], 0
        for block in self._draws.store.blocks(columns):
            moved, own = np.array(block), columns[done : done + block.shape[2]]
            for chain, rows in self._draws.surplus.items():
                offset = min(self._offset, rows.n_draws)
                kept = max(length - offset, 0)
                moved[chain, :kept] = block[chain, offset:]
                later = rows.store.subset(own, slice(max(offset - length, 0), offset))
                later.copy_to(moved[chain : chain + 1, kept:])
            done += block.shape[2]
            yield moved
