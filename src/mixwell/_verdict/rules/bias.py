"""Rules about chains that may agree on the wrong law."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from mixwell._base.text import some_of
from mixwell._verdict.alarm import Alarm, Words
from mixwell._verdict.evidence import Evidence, ranked
from mixwell._verdict.tuning import BIAS

if TYPE_CHECKING:
    from mixwell._verdict.bias import Bias

_NO_ACCEPT_STEP = (
    "Halve the step size and run again, or use the sampler's form with an accept step."
)
_APPROXIMATION = (
    "If these are draws of an approximation, use a richer one, such as a full-rank normal or a "
    "flow, or run MCMC."
)
_CODE = "check the sampler's code, and that the gradients are of its target, in free coordinates"
_HOW_TO_GIVE = {
    "nutpie": "Sample with store_gradient=True and store_unconstrained=True.",
    "blackjax": "Pass the whole states, which hold the gradients, or give gradients=.",
}


def against_gradients(evidence: Evidence) -> Iterator[Alarm]:
    biases, fits = evidence.biases, len(evidence.varying)
    if not biases:
        if evidence.lacks_accept_step:
            yield Alarm("bias_unchecked", np.ones(fits, bool), lambda: _without_gradients(evidence))
        return
    yield Alarm(
        "biased", np.array([bias.is_found for bias in biases]), lambda: _found(evidence, biases[0])
    )
    is_void = np.array([b.is_skipped.any() and np.isnan(b.shift).all() for b in biases])
    yield Alarm("bias_unchecked", is_void, lambda: _void(evidence, biases[0]))


def bias_notes(evidence: Evidence) -> Iterator[str]:
    if evidence.why_no_bias and not evidence.lacks_accept_step:
        yield f"Bias was not checked: {evidence.why_no_bias}."
    for bias in evidence.biases:
        if bias.is_skipped.any() and not np.isnan(bias.shift).all():
            yield _skipped(evidence, bias)


def _names(evidence: Evidence, bias: Bias) -> Sequence[str]:
    """A million names take as long to make as to test, so the fit's own are reused."""
    return evidence.names if bias.name_source is evidence.name_source else bias.names


def _skipped(evidence: Evidence, bias: Bias) -> str:
    names = _names(evidence, bias)
    listed = some_of([names[column] for column in np.flatnonzero(bias.is_skipped).tolist()])
    return (
        f"Bias was not checked in {listed}: the test needs a continuous variable with a finite "
        "gradient and no hard bound."
    )


def _without_gradients(evidence: Evidence) -> Words:
    reason = evidence.why_no_bias or "there are no gradients"
    return Words(
        "This sampler has no accept step, so its chains can agree and still be wrong. "
        f"That bias was not checked: {reason}.",
        "Compare with a run at half the step size."
        if evidence.why_no_bias
        else _HOW_TO_GIVE.get(evidence.provenance.sampler or "", _HOW_TO_GIVE["blackjax"]),
    )


def _void(evidence: Evidence, bias: Bias) -> Words:
    if bias.looks_negated:
        return Words(
            "The gradients look negated: they point away from the draws. Bias was not checked.",
            "Give the gradient of the log density, not that of the potential or of a loss.",
        )
    return Words(_skipped(evidence, bias), "Give draws and gradients in unconstrained coordinates.")


def _found(evidence: Evidence, bias: Bias) -> Words:
    names, size = _names(evidence, bias), bias.size
    columns = ranked(bias.is_off[0] | bias.is_off[1], size).tolist()
    if columns:
        parts = [
            _error_of(names[at], bias.shift[at], bias.sd_ratio[at], *bias.is_off[:, at])
            for at in columns[:2]
        ]
        more = f"; {len(columns) - 2:,} more are off too" if len(columns) > 3 else ""
        more = f"; {names[columns[2]]} is off too" if len(columns) == 3 else more
        said, value = "; ".join(parts) + more, size[columns[0]]
    else:
        assert bias.combination is not None
        weighty, kind, value = bias.combination
        columns = weighty.tolist()
        listed = some_of([names[at] for at in columns])
        if kind == "shape":
            said = f"the skew or the tails of {listed} are wrong, so their sds may be too"
        elif kind == "location":
            said = f"a combination of {listed} is off by about {abs(value):.2f} sd"
        else:
            error = _error_of(f"a combination of {listed}", 0, value, False, True)
            said, value = f"the correlations are wrong, and {error}", value - 1
    own = set(evidence.names)
    return Words(
        f"The draws do not fit the gradients of their target: {said}.",
        _advice(evidence),
        tuple(names[at] for at in columns if names[at] in own),
        value=abs(value),
    )


def _error_of(name: str, shift: float, ratio: float, is_shifted: bool, is_scaled: bool) -> str:
    side = "high" if shift > 0 else "low"
    width = f"{abs(ratio - 1):.0%} too {'wide' if ratio > 1 else 'narrow'}"
    if not 0.5 <= ratio <= 2:
        width = f"{ratio:.1f} times too wide" if ratio > 1 else "far too narrow"
        width = f"{1 / ratio:.1f} times too narrow" if 0.01 < ratio < 1 else width
    errors = [f"{abs(shift):.2f} sd too {side}"] * bool(is_shifted) + [width] * bool(is_scaled)
    return f"{name} is about {' and '.join(errors)}"


def _advice(evidence: Evidence) -> str:
    if evidence.lacks_accept_step:
        return _NO_ACCEPT_STEP
    if evidence.has_accept_step:
        return f"An accept step should prevent this. Lengthen warm-up, and if it stays, {_CODE}."
    stepping = "If the sampler has no accept step, halve its step size or add one."
    is_independent = np.nanmedian(evidence["time_bulk"]) < BIAS.independent_time
    causes = f"{_APPROXIMATION} {stepping}" if is_independent else stepping
    return f"{causes} Otherwise {_CODE}."
