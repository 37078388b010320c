"""Where each chain's draws lie in R's arrays, matrices and lists."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.types import Columns
from mixwell._draws.names import element_names
from mixwell.io._columns import unnamed
from mixwell.io._limits import check_elements
from mixwell.io._r.content import DOUBLE
from mixwell.io._r.limits import check_chains
from mixwell.io._r.objects import RObject


class Chain(NamedTuple):
    names: Sequence[str]
    starts: Columns
    """Where in the file's content each variable's run of doubles begins."""
    length: int

    def rows(self, first: int, stop: int) -> "Chain":
        return Chain(self.names, self.starts + DOUBLE.itemsize * first, stop - first)


def from_array(array: RObject) -> list[Chain]:
    """Read a (draw, chain, variable) array."""
    if len(array.shape) != 3:
        raise InputError("its draws are not an array of iterations, chains and variables")
    draws, chains, count = _nonempty_shape(array)
    names = array.labels(2) or _unnamed(count)
    return split(_columns(array.start_of_doubles(), names, draws * chains), chains)


def from_matrix(matrix: RObject, name: str = "") -> Chain:
    """Read a (draw, variable) matrix or a vector. `name` serves if the columns have none."""
    draws, *others = _nonempty_shape(matrix)
    if len(others) > 1:
        raise InputError("a chain is not a matrix of iterations and variables")
    names = matrix.labels(1) if others else []
    if not names and name:
        names = _element_names(name, [range(1, size + 1) for size in others])
    names = names or _unnamed(others[0] if others else 1)
    return _columns(matrix.start_of_doubles(), names, draws)


def from_vectors(vectors: RObject, names: Sequence[str] = ()) -> Chain:
    """Read a list that holds a vector for each variable."""
    names = names or vectors.names
    if not 0 < len(names) == vectors.item_count:
        raise InputError("a chain has no variables, or not a name for each")
    return Chain(names, *vectors.starts_of_items())


def from_rvar(name: str, rvar: RObject) -> list[Chain]:
    """Read posterior's random variable, an array whose first axis runs over all the draws."""
    array = rvar.attribute("draws")
    draws, *sizes = _nonempty_shape(array)
    labels = [array.labels(axis) or range(1, size + 1) for axis, size in enumerate(sizes, 1)]
    names = [name] if sizes == [1] and not array.labels(1) else _element_names(name, labels)
    whole = _columns(array.start_of_doubles(), names, draws)
    return split(whole, rvar.attribute("nchains").count or 1)


def from_mcarray(name: str, array: RObject) -> list[Chain]:
    """Read what JAGS monitored of one node: an array of (elements..., draw, chain)."""
    *sizes, draws, chains = _nonempty_shape(array)
    names = [name] if sizes == [1] else _element_names(name, [range(1, n + 1) for n in sizes])
    start = array.content.append_numbers(array.numbers().reshape(draws * chains, -1).T)
    return split(_columns(start, names, draws * chains), chains)


def split(whole: Chain, count: int) -> list[Chain]:
    """Part chains of one length that follow one another."""
    if whole.length % count:
        raise InputError(f"its {whole.length:,} draws do not divide into {count:,} chains")
    check_chains(count)
    length = whole.length // count
    return [whole.rows(chain * length, (chain + 1) * length) for chain in range(count)]


def side_by_side(parts: Sequence[Sequence[Chain]]) -> list[Chain]:
    """Join different variables of the same chains."""
    if len({tuple(chain.length for chain in part) for part in parts}) != 1:
        raise InputError("its variables differ in their numbers of chains or draws")
    return [
        Chain(
            [name for chain in same for name in chain.names],
            np.concatenate([chain.starts for chain in same]),
            same[0].length,
        )
        for same in zip(*parts, strict=True)
    ]


def _columns(start: int, names: Sequence[str], length: int) -> Chain:
    return Chain(names, start + DOUBLE.itemsize * length * np.arange(len(names)), length)


def _nonempty_shape(array: RObject) -> tuple[int, ...]:
    if array and not array.is_numbers:
        raise InputError("its draws are not numbers")
    if array.length == 0:
        raise InputError("it holds no draws")
    array.check_is_not_huge()
    return array.shape


def _unnamed(count: int) -> list[str]:
    check_elements("its draws", count)
    return unnamed(count)


def _element_names(name: str, labels: Sequence[Sequence[object]]) -> list[str]:
    """Name an array's elements in R's order, in which the first index changes fastest."""
    sizes = tuple(map(len, labels))
    check_elements(name, math.prod(sizes))
    names = element_names(name, labels)
    return [names[each] for each in np.arange(len(names)).reshape(sizes).ravel("F").tolist()]
