"""Comparing fits, and expecting refusals."""

from pathlib import Path

import numpy as np
import pytest

import mixwell

DATA = Path(__file__).parents[1] / "data"


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def assert_holds(draws, values, names=None):
    """The draws are exactly these (chain, draw, ...) values."""
    values = np.asarray(values, dtype=float)
    np.testing.assert_array_equal(
        draws.to_numpy(), values.reshape(*values.shape[:2], -1), strict=True
    )
    if names is not None:
        assert draws.names == tuple(names)


def whole_chain(draws, chain):
    """Return a chain's (draw, variable) values, with those beyond the shortest chain."""
    later = [draws.surplus[chain].to_numpy()[0]] if chain in draws.surplus else []
    return np.concatenate([draws.to_numpy()[chain], *later])


def refusal(paths, **options):
    """Return the error with which `read` refuses these files."""
    with pytest.raises(mixwell.ReadError) as caught:
        mixwell.read(paths, **options).to_numpy()
    return caught.value


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
