"""The sampler's settings, as PyMC, nutpie and ArviZ's converters write them in attributes."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from mixwell._draws.provenance import Provenance

_SAMPLERS = {
    **{name: name for name in ("pymc", "nutpie", "numpyro", "blackjax", "turing", "emcee")},
    **dict.fromkeys(("cmdstan", "cmdstanpy", "pystan", "stan"), "stan"),
    "pymc3": "pymc",
    "nuts-rs": "nutpie",
}
_LIBRARY = ("inference_library", "sampler")
_NESTED = ("inference_library_settings", "sampler_settings")
_WARMUP = ("tuning_steps", "num_tune", "num_warmup")
_TARGET = ("target_accept",)
_DEPTH = ("max_tree_depth", "maxdepth", "max_depth")
KEYS = (*_LIBRARY, *_NESTED, *_WARMUP, *_TARGET, *_DEPTH)


def with_settings(
    provenance: Provenance, attributes: Mapping[str, Any], *, records_depth_limit: bool
) -> Provenance:
    """Add what the attributes state. A sampler's own flag for its depth limit outranks them."""
    if not attributes:
        return provenance
    settings = dict(attributes)
    for key in _NESTED:
        with suppress(ValueError, RecursionError):
            nested = attributes.get(key)
            settings |= _flattened(
                json.loads(nested) if isinstance(nested, str | bytes) else nested
            )
    libraries = [_text(attributes.get(key)) for key in _LIBRARY]
    # pm.sample records its warm-up under this name, whichever sampler it calls.
    interface = "pymc" if "tuning_steps" in attributes else provenance.interface
    sampler = next((_SAMPLERS[name] for name in libraries if name in _SAMPLERS), None)
    warmup, depth = _number(settings, _WARMUP), _number(settings, _DEPTH)
    return replace(
        provenance,
        sampler=sampler or provenance.sampler,
        interface="cmdstanpy" if "cmdstanpy" in libraries else interface,
        is_hamiltonian=provenance.is_hamiltonian or sampler in ("nutpie", "numpyro", "stan"),
        dependent_walkers=sampler == "emcee",
        target_accept=_number(settings, _TARGET),
        warmup_length=None if warmup is None else int(warmup),
        max_tree_depth=None if records_depth_limit or not depth else int(depth),
    )


def _text(value: object) -> str:
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).lower()


def _flattened(settings: object) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items() if isinstance(settings, Mapping) else ():
        flat |= _flattened(value) if isinstance(value, Mapping) else {key: value}
    return flat


def _number(settings: Mapping[str, Any], keys: tuple[str, ...]) -> float | None:
    """Read a setting that is given once, or as the same number for each chain."""
    for key in filter(settings.__contains__, keys):
        with suppress(TypeError, ValueError):
            (value,) = set(np.ravel(np.asarray(settings[key], float)).tolist())
            if 0 <= value < np.inf:
                return float(value)
    return None
