"""Sizes beyond which an R file is refused. docs/r.md lists them for users."""

from mixwell._base.errors import InputError

# R itself runs out of stack well before this depth.
MAX_DEPTH = 100_000
MAX_OBJECTS = 10_000_000
MAX_SEARCHED = 20_000
MAX_CHAINS = 10_000


def check_chains(count: int) -> None:
    if count > MAX_CHAINS:
        raise InputError(f"it has {count:,} chains; the limit is {MAX_CHAINS:,}")
