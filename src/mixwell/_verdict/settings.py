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
_USUAL_TARGET, _HIGHEST_TARGET, _USUAL_DEPTH = 0.8, 0.99, 10


def _names(source: Provenance) -> _Names:
    return _NAMES.get(source.sampler or "", _UNKNOWN)


def has_smallest_steps(source: Provenance) -> bool:
    return (source.target_accept or 0) >= _HIGHEST_TARGET


def smaller_steps(source: Provenance) -> str:
    name, now = _names(source).target_accept, source.target_accept
    if has_smallest_steps(source):
        return f"Reparameterise, since {name} is {now:g} already"
    return f"Raise {name} {_from(now)}to {_HIGHEST_TARGET}"


def usual_steps(source: Provenance) -> str | None:
    """Give advice if the run aimed at longer steps than samplers do by default."""
    if not source.target_accept or source.target_accept >= _USUAL_TARGET:
        return None
    return f"Raise {_names(source).target_accept} {_from(source.target_accept)}to {_USUAL_TARGET}"


def deeper_trees(source: Provenance, stated: int | None) -> tuple[str, int]:
    """Give the advice, and the levels that it adds. Each doubles the longest trajectory."""
    name, now = _names(source).depth, stated or source.max_tree_depth
    if not now:
        return f"Raise {name} by 2", 2
    depth = max(now + 2, _USUAL_DEPTH)
    return f"Raise {name} from {now} to {depth}", depth - now


def longer_warmup(source: Provenance) -> str:
    name, now = _names(source).warmup, source.warmup_length
    return f"Raise {name} {_from(now)}to {max(4 * now, 1000):,}" if now else "Lengthen warm-up"


def _from(value: float | None) -> str:
    return f"from {value:,} " if value else ""
