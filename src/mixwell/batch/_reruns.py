"""The fits of a batch that need another run."""

from collections.abc import Iterable, Iterator, Set
from itertools import chain
from typing import Any

from mixwell._base.files import PathLike
from mixwell.batch._conditions import Conditions
from mixwell.batch._roll import open_roll
from mixwell.batch._tables import read_results


def to_rerun(
    results: Iterable[PathLike], steps: Set[str], by: Conditions
) -> Iterator[dict[str, Any]]:
    """Yield what a job needs to know of each replicate whose newest attempt has one of `steps`."""
    with open_roll(chain.from_iterable(map(read_results, results)), by) as roll:
        for name, row in roll.rows():
            if not row.ok and steps & {"all", row.next_step}:
                yield {
                    "path": name,
                    "next_step": row.next_step,
                    "suggested_settings": row.suggested_settings or {},
                    "suggested_draws": row.suggested_draws,
                    "suggested_burnin": row.suggested_burnin,
                }
