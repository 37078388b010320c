"""Cutting chains in two."""

import numpy as np

from mixwell._base.types import Block


def half_chains(block: Block) -> Block:
    """Make each half of a chain a chain of its own. An odd chain loses its middle draw."""
    chains, draws, variables = block.shape
    length = draws // 2
    halves = np.stack([block[:, :length], block[:, draws - length :]], axis=1)
    if draws % 2:
        # Losing that draw must not hide that it is NaN or infinite.
        middle = block[:, length]
        np.copyto(halves[:, 1, 0], middle, where=~np.isfinite(middle))
    return halves.reshape(2 * chains, length, variables)
