"""Comparing models by their leave-one-out predictions of the same observations."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from mixwell._base import text
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.types import FloatArray
from mixwell._diagnostics.results import Judged, Outcome
from mixwell._draws.names import stems
from mixwell.importance._loo import LOO_REFERENCE, Loo, loo, total_with_error
from mixwell.importance._stacking import stacking_weights
from mixwell.io._inputs import DrawsLike


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Judged):
    """What `compare` returns. It is true in an `if` only when every model's elpd is reliable.

    Attributes
    ----------
    results : dict of str to Loo
        By name, from the highest elpd down.
    difference : ndarray
        In that order, each model's elpd less that of the best.
    difference_se : ndarray
        The standard error of each difference, from the observations in pairs.
    weight : ndarray
        Each model's share in the mixture of their predictions that has the highest elpd
        (stacking). It is no probability that the model is true.
    """

    results: Mapping[str, Loo]
    difference: FloatArray
    difference_se: FloatArray
    weight: FloatArray

    @property
    def names(self) -> tuple[str, ...]:
        """The models, best first."""
        return tuple(self.results)

    @property
    def outcome(self) -> Outcome:
        """The worst outcome of any model."""
        outcomes = {result.outcome for result in self.results.values()}
        return "fail" if "fail" in outcomes else "pass" if outcomes == {"pass"} else "inconclusive"

    def __repr__(self) -> str:
        return f"{self._headline()}\n{text.table(*self._cells())}"

    def _repr_html_(self) -> str:
        return f"<p>{text.html_text(self._headline())}</p>{text.html_table(*self._cells())}"

    def _headline(self) -> str:
        if doubted := [name for name, result in self.results.items() if not result]:
            return (
                f"{self.outcome.upper()}: do not rely on this ranking; "
                f"the elpd of {text.some_of(doubted)} is in doubt"
            )
        return "PASS: no elpd is in doubt. A gap under 4, or under twice its se, says little."

    def _cells(self) -> tuple[list[str], list[list[str]]]:
        rows = [
            [
                text.shorten(name, 40),
                *(text.number(figure, ".1f") for figure in (each.elpd, each.se, each.p, *gap)),
                text.number(weight, ".2f"),
                "yes" if each else "NO",
            ]
            for (name, each), weight, *gap in zip(
                self.results.items(), self.weight, self.difference, self.difference_se, strict=True
            )
        ]
        return [
            "model",
            "elpd",
            "se",
            "p",
            "difference",
            "difference_se",
            "weight",
            "reliable",
        ], rows


@shared_help(reference=LOO_REFERENCE)
def compare(
    models: Mapping[str, Loo | DrawsLike] | Iterable[Loo | DrawsLike] | Loo,
    *more: Loo,
    threads: int | None = None,
) -> Comparison:
    """Rank models of the same observations by elpd, with the standard error of each gap.

    Parameters
    ----------
    models : dict or list
        Two or more results of `loo`, or anything that `loo` takes. A dict names them.
    *more : Loo
        Further results, as in `compare(first, second)`.
    $threads

    Returns
    -------
    Comparison

    Raises
    ------
    InputError
        If the models differ in the number or the labels of their observations.

    References
    ----------
    $reference

    Yao, Vehtari, Simpson and Gelman (2018). Using stacking to average Bayesian predictive
    distributions. Bayesian Analysis 13(3). doi:10.1214/17-BA1091

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> y = rng.normal(size=50)
    >>> mu = rng.normal(y.mean(), 1 / np.sqrt(50), size=(4, 1000, 1))
    >>> compare({"shifted": -0.5 * (y - mu - 1) ** 2, "plain": -0.5 * (y - mu) ** 2}).names
    ('plain', 'shifted')
    """
    if isinstance(models, Mapping) and not more:
        named = {str(name): model for name, model in models.items()}
    else:
        is_one = more or isinstance(models, str | np.ndarray) or not isinstance(models, Iterable)
        listed = [models, *more] if is_one else models
        named = {f"model {place}": model for place, model in enumerate(listed, 1)}  # type: ignore[arg-type]
    if len(named) < 2:
        raise InputError(f"there is {text.counted(len(named), 'model')}; give two or more")
    results = {
        name: model if isinstance(model, Loo) else loo(model, threads=threads)
        for name, model in named.items()
    }
    _require_same_observations(results)
    ranked = sorted(results, key=lambda name: (math.isnan(results[name].elpd), -results[name].elpd))
    best = results[ranked[0]].figures["elpd"]
    gaps = np.array([total_with_error(results[name].figures["elpd"] - best) for name in ranked])
    weights = stacking_weights(np.array([results[name].figures["elpd"] for name in ranked]))
    return Comparison({name: results[name] for name in ranked}, gaps[:, 0], gaps[:, 1], weights)


def _require_same_observations(results: Mapping[str, Loo]) -> None:
    (first_name, first), *others = results.items()
    for name, other in others:
        if len(other.names) != len(first.names):
            raise InputError(
                f"{first_name} has {text.counted(len(first.names), 'observation')} and {name} has "
                f"{len(other.names):,}; compare only fits of the same observations"
            )
        if first.names == other.names:
            continue
        # Stan's log_lik[1] may well be PyMC's y[0], so mere positions prove nothing.
        ours, theirs = _labels(first), _labels(other)
        is_telling = set(stems(first.names)) == set(stems(other.names))
        if is_telling:
            ours, theirs = first.names, other.names
        if is_telling or (_has_words(ours) and _has_words(theirs)):
            for place, (one, another) in enumerate(zip(ours, theirs, strict=True)):
                if one != another:
                    raise InputError(
                        f"observation {place + 1:,} is {first.names[place]} in {first_name} and "
                        f"{other.names[place]} in {name}; compare only fits of the same "
                        "observations, in the same order"
                    )


def _labels(result: Loo) -> tuple[str, ...]:
    return tuple(name.partition("[")[2] for name in result.names)


def _has_words(labels: Iterable[str]) -> bool:
    return any(label.strip("0123456789,]") for label in labels)
