"""The rows that a table itself marks as warm-up, or as no draws at all."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._base.types import FloatArray
from mixwell._draws import signatures

FLAG_NAMES = ("warmup", "warmup__", "is_warmup", "in_warmup")
# NONMEM numbers its rows of estimates, errors and bounds from here downwards.
NONMEM_SUMMARIES = -1e9


def flags_warmup(flags: FloatArray, chain: FloatArray) -> bool:
    """Tell whether a column is 1 for a start of each chain, and 0 from there on."""
    rows = np.argsort(chain, kind="stable")
    is_raised_again = (np.diff(flags[rows]) > 0) & (np.diff(chain[rows]) == 0)
    return signatures.are_flags(flags) and not (np.isnan(flags).any() or is_raised_again.any())


def longest_warmup(
    is_warmup: NDArray[np.bool_], is_draw: NDArray[np.bool_], chain: FloatArray
) -> int:
    """Count the rows of the chain with the most warm-up. Every chain must have got beyond it."""
    codes = np.unique(chain, return_inverse=True)[1]
    if not np.bincount(codes, is_draw).all():
        raise InputError(
            "a chain has no draws after warm-up: the run was stopped or is still going"
        )
    return int(np.bincount(codes, is_warmup).max())


def is_nonmem(columns: Sequence[str]) -> bool:
    """Recognise NONMEM's .ext table, and refuse that of a method other than Bayes."""
    if columns[0] != "ITERATION" or columns[-1] not in ("OBJ", "SAEMOBJ", "MCMCOBJ"):
        return False
    if columns[-1] != "MCMCOBJ":
        raise InputError(
            "it starts with NONMEM's search for an estimate, not MCMC draws; "
            "give a Bayesian step a file of its own, with FILE= in its $ESTIMATION record"
        )
    return True
