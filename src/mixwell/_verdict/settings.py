"""Advice on a sampler's settings, in its own words and from the values that it recorded."""

from typing import NamedTuple

from mixwell._draws.provenance import Provenance


class _Names(NamedTuple):
    target_accept: str
    depth: str
    warmup: str


_NAMES = {
    "stan": _Names("adapt_delta", "max_treedepth", "the warm-up iterations"),
    "pymc": _Names("target_accept", "max_treedepth", "tune"),
    "nutpie": _Names("target_accept", "maxdepth", "tune"),
    "numpyro": _Names("target_accept_prob", "max_tree_depth", "num_warmup"),
    "blackjax": _Names("target_acceptance_rate", "max_num_doublings", "the warm-up steps"),
    "turing": _Names("the target acceptance rate of NUTS", "max_depth", "n_adapts"),
}
_UNKNOWN = _Names("the target acceptance rate", "the depth limit", "the warm-up iterations")
HIGHEST_TARGET = 0.99


def _names(source: Provenance) -> _Names:
    return _NAMES.get(source.sampler or "", _UNKNOWN)


def has_smallest_steps(source: Provenance) -> bool:
    return (source.target_accept or 0) >= HIGHEST_TARGET


def smaller_steps(source: Provenance) -> str:
    name, now = _names(source).target_accept, source.target_accept
    if has_smallest_steps(source):
        return f"Reparameterise, since {name} is {now:g} already"
    return f"Raise {name} {_from(now)}to {HIGHEST_TARGET}"


def deeper_trees(source: Provenance, stated: int | None = None) -> str:
    name, now = _names(source).depth, stated or source.max_tree_depth
    return f"Raise {name} {_from(now)}to {now + 2}" if now else f"Raise {name} by 2"


def longer_warmup(source: Provenance) -> str:
    name, now = _names(source).warmup, source.warmup_length
    return f"Raise {name} {_from(now)}to {max(4 * now, 1000):,}" if now else "Lengthen warm-up"


def _from(value: float | None) -> str:
    return f"from {value:,} " if value else ""
