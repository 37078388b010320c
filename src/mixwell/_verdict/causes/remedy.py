"""A cause, with the one course of action that it calls for."""

from typing import NamedTuple

from mixwell._verdict.finding import Finding
from mixwell._verdict.settings import Changes


class Remedy(NamedTuple):
    """The finding's `advice` says what `changes` holds, and its `next_step` is the report's."""

    finding: Finding
    changes: Changes = Changes()
