"""Advice on a sampler's settings, in its own words and from the values that it recorded."""

from typing import Any, Literal, NamedTuple

from mixwell._draws.provenance import Provenance


class Changes(NamedTuple):
    """The settings for a rerun. None leaves one as it is."""

    init: float | None = None
    """The distance from 0, on the unconstrained scale, within which chains start."""
    warmup: int | None = None
    target_accept: float | None = None
    depth: int | None = None
    draws: int | None = None
    """Saved draws per chain."""


class _Names(NamedTuple):
    """The keyword for each field of `Changes`, or None. A slash leads into a nested dict."""

    init: str | None
    warmup: str | None
    target_accept: str | None
    depth: str | None
    draws: str | None
    length_counts: Literal["draws", "iterations", "iterations with warm-up"] = "iterations"
    """What the keyword for draws counts. Thinning saves one draw for several iterations."""


_PYMC = _Names(None, "tune", "target_accept", "max_treedepth", "draws")
_RSTAN = _Names(
    "init_r", "warmup", "control/adapt_delta", "control/max_treedepth", "iter",
    "iterations with warm-up",
)  # fmt: skip
_JAGS_WRAPPER = _Names(None, "n.burnin", None, None, "n.iter", "iterations with warm-up")
_PASSED_ON = "nuts_sampler_kwargs"
# By `Provenance.sampler`, and then by `Provenance.interface`.
_NAMES: dict[tuple[str | None, str | None], _Names] = {
    ("stan", None): _Names("init", "num_warmup", "adapt_delta", "max_depth", "num_samples"),
    ("stan", "cmdstanpy"): _Names(
        "inits", "iter_warmup", "adapt_delta", "max_treedepth", "iter_sampling"
    ),
    ("stan", "cmdstanr"): _Names(
        "init", "iter_warmup", "adapt_delta", "max_treedepth", "iter_sampling"
    ),
    ("stan", "rstan"): _RSTAN,
    # Its keyword for the start depends on its backend.
    ("stan", "brms"): _RSTAN._replace(init=None),
    ("stan", "rstanarm"): _RSTAN._replace(target_accept="adapt_delta"),
    ("jags", "r2jags"): _JAGS_WRAPPER,
    ("jags", "jagsui"): _JAGS_WRAPPER,
    ("jags", "runjags"): _Names(None, "burnin", None, None, "sample", "draws"),
    ("mcmcglmm", None): _Names(None, "burnin", None, None, "nitt", "iterations with warm-up"),
    ("pymc", None): _PYMC,
    ("nutpie", None): _PYMC._replace(depth="maxdepth"),
    ("nutpie", "pymc"): _PYMC._replace(depth=f"{_PASSED_ON}/maxdepth"),
    ("numpyro", None): _Names(
        None, "num_warmup", "target_accept_prob", "max_tree_depth", "num_samples"
    ),
    ("numpyro", "pymc"): _PYMC._replace(depth=f"{_PASSED_ON}/nuts_kwargs/max_tree_depth"),
    ("blackjax", None): _Names(
        None, "num_steps", "target_acceptance_rate", "max_num_doublings", None
    ),
    ("blackjax", "pymc"): _PYMC._replace(depth=f"{_PASSED_ON}/nuts_kwargs/max_num_doublings"),
    ("turing", None): _Names(None, "n_adapts", None, "max_depth", None),
}
_UNKNOWN = _Names(None, None, None, None, None)
USUAL_WARMUP = USUAL_DRAWS = 1000
USUAL_TARGET, _USUAL_DEPTH = 0.8, 10
# A target of 0.99 often leaves a few divergences, which fail the rerun. So the advice goes a little
# beyond it, and a run that has already tried it is given one last step.
_TRIED_TARGET, _HIGH_TARGET, _HIGHEST_TARGET = 0.99, 0.995, 0.999
# Stan starts within 2 of 0 on the unconstrained scale, which is far out for many a model.
_NEARER_START = 0.5
# nutpie tunes well in 300 iterations, and Stan has one window of 25 in 150.
_SHORT_WARMUP = 300


def _names(source: Provenance) -> _Names:
    own = _NAMES.get((source.sampler, None), _UNKNOWN)
    return _NAMES.get((source.sampler, source.interface), own)


def as_keywords(changes: Changes, source: Provenance) -> dict[str, Any]:
    """Spell the changes as the sampler takes them. Those that it has no name for are left out."""
    if not any(changes):
        return {}
    keywords: dict[str, Any] = {}
    for name, value in zip(_names(source), _as_counted(changes, source), strict=False):
        if name and value:
            *outer, last = name.split("/")
            place = keywords
            for key in outer:
                place = place.setdefault(key, {})
            place[last] = value
    return keywords


def _as_counted(changes: Changes, source: Provenance) -> Changes:
    """Turn saved draws into the length of a run, as the sampler counts it."""
    counts = _names(source).length_counts
    if counts == "draws":
        return changes
    if counts == "iterations":
        return changes._replace(draws=changes.draws and changes.draws * source.thin)
    if not (changes.draws or changes.warmup):
        return changes
    # Both are given, since these samplers would otherwise spend half of the total on warm-up.
    warmup = changes.warmup or source.warmup_length or 0
    draws = changes.draws or min(source.chain_lengths, default=USUAL_WARMUP)
    return changes._replace(warmup=warmup, draws=warmup + draws * source.thin)


def as_sentence(changes: Changes, source: Provenance, depth_now: int | None = None) -> str:
    """Say the changes as one sentence without its full stop. It is empty if there are none."""
    names, parts = _names(source), []
    if changes.init:
        near = f" ({names.init}={changes.init:g})" if names.init else ""
        parts.append(f"start the chains nearer to plausible values{near}")
    if source.is_adaptation_off and (changes.warmup or changes.target_accept):
        parts.append("switch adaptation on")
    for name, plain, now, value in (
        (names.warmup, "the warm-up iterations", source.warmup_length, changes.warmup),
        (
            names.target_accept,
            "the target acceptance rate",
            source.target_accept,
            changes.target_accept,
        ),
        (names.depth, "the depth limit", depth_now or source.max_tree_depth, changes.depth),
    ):
        if value:
            origin = f" from {now:,}" if now else ""
            parts.append(f"raise {(name or plain).rpartition('/')[2]}{origin} to {value:,}")
    if changes.draws:
        parts.append(f"run about {changes.draws:,} draws per chain")
    if changes.warmup and names.length_counts == "iterations with warm-up":
        parts.append(f"set {names.draws} to {_as_counted(changes, source).draws:,}")
    sentence = ", and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))
    return sentence[:1].upper() + sentence[1:]


def has_short_warmup(source: Provenance) -> bool:
    """A run that was not to adapt, as one that goes on from another, needs none."""
    length = source.warmup_length
    return length is not None and length < _SHORT_WARMUP and not source.is_adaptation_off


def has_smallest_steps(source: Provenance) -> bool:
    return (source.target_accept or 0) >= _HIGHEST_TARGET and not source.is_adaptation_off


def smaller_steps(source: Provenance) -> Changes:
    """Give what shortens the steps. Nothing does if they aim at the highest target already."""
    if source.is_adaptation_off:
        return Changes(warmup=longer_warmup(source, 1))
    if has_smallest_steps(source):
        return Changes()
    has_tried = (source.target_accept or 0) >= _TRIED_TARGET
    return Changes(target_accept=_HIGHEST_TARGET if has_tried else _HIGH_TARGET)


def better_start(source: Provenance) -> Changes:
    """Narrow the random starts. Chains that began near 0 or at given values need more warm-up."""
    if source.init_radius is None or source.init_radius > _NEARER_START:
        return Changes(init=_NEARER_START)
    return Changes(warmup=longer_warmup(source))


def deeper_trees(source: Provenance, stated: int | None) -> tuple[int, int]:
    """Give a new depth limit, and the levels that it adds. Each doubles the longest trajectory."""
    now = stated or source.max_tree_depth or _USUAL_DEPTH
    depth = max(now + 2, _USUAL_DEPTH)
    return depth, depth - now


def longer_warmup(source: Provenance, factor: int = 4) -> int:
    """A warm-up that was not recorded is taken to have been the usual one."""
    now = USUAL_WARMUP if source.warmup_length is None else source.warmup_length
    return max(factor * now, USUAL_WARMUP)
