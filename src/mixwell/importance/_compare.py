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

    @property
    def notes(self) -> tuple[str, ...]:
        """What you should check yourself."""
        files = dict.fromkeys(each.provenance.data_file for each in self.results.values())
        if len(named := list(filter(None, files))) < 2:
            return ()
        return (f"Make sure that {text.some_of(named)} hold the same observations.",)

    def __repr__(self) -> str:
        return "\n".join([self._headline(), text.table(*self._cells()), *self.notes])

    def _repr_html_(self) -> str:
        first, *rest = (
            f"<p>{text.html_text(line)}</p>" for line in (self._headline(), *self.notes)
        )
        return "".join([first, text.html_table(*self._cells()), *rest])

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
        header = ["model", "elpd", "se", "p", "difference", "difference_se", "weight", "reliable"]
        return header, rows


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
        if unequal := _unequal_data(first, other):
            raise InputError(
                f"the observed {unequal[0]} of {first_name} is not the {unequal[1]} of {name}; "
                "compare only fits of the same data. If one is a transform of the other, add the "
                "log of its Jacobian to that log likelihood, and pass the array"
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


def _unequal_data(first: Loo, other: Loo) -> tuple[str, str] | None:
    """Name a pair of observed variables that stand for the same thing, and differ."""
    ours, theirs = _outcomes(first), _outcomes(other)
    is_one_each = len(ours) == len(theirs) == 1
    for one, another in (
        [(*ours, *theirs)] if is_one_each else [(n, n) for n in ours if n in theirs]
    ):
        x, y = ours[one], theirs[another]
        # Another size may be another coding of categories. One fit may hold its data as float32.
        if x.size == y.size and not np.allclose(x, y, rtol=1e-6, atol=0, equal_nan=True):
            return one, another
    return None


def _outcomes(result: Loo) -> Mapping[str, FloatArray]:
    observed = result.provenance.observed
    return {name: observed[name] for name in result.variables if name in observed} or observed


def _labels(result: Loo) -> tuple[str, ...]:
    return tuple(name.partition("[")[2] for name in result.names)


def _has_words(labels: Iterable[str]) -> bool:
    return any(label.strip("0123456789,]") for label in labels)
