"""Stan's log probabilities below and above a point, element by element."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import exp, log
from scipy import special

from mixwell.predict._algebra import log_inv_logit, only_if
from mixwell.predict._budget import spend
from mixwell.predict._distributions import Formula, checked, erfc_tail, until_underflow
from mixwell.predict._tape import (
    NotUnderstoodError,
    Numbers,
    data_only,
    log1m_exp,
    log_normal_cdf,
    where,
)

_LOST_IN_ONE = log(2.0**-53)  # a smaller probability is lost where Stan takes 1 minus the rest


class Tails(NamedTuple):
    below: Formula
    above: Formula


def _tails(domains: str, standardised: Formula, below: Formula, above: Formula) -> Tails:
    """Each tail is a function of the point, once that is `standardised` by the other arguments."""
    return Tails(
        checked(domains, lambda *given: below(standardised(*given))),
        checked(domains, lambda *given: above(standardised(*given))),
    )


def _by_scipy(domains: str, below: Formula, above: Formula) -> Tails:
    def of_data(probability: Formula) -> Callable[..., Numbers]:
        def tail(*given: Numbers) -> Numbers:
            spend(400 * max(map(np.size, given)))
            found = probability(*map(data_only, given))
            if np.any((found == 0) & (given[0] != 0) & np.isfinite(given[0])):
                raise NotUnderstoodError("a tail is too small to be evaluated")
            return log(found)

        return checked(domains, tail)

    return Tails(of_data(below), of_data(above))


def _z(y: Numbers, mu: Numbers, sigma: Numbers) -> Numbers:
    return (y - mu) / sigma


def _normal_above(z: Numbers) -> Numbers:
    # Stan gives up here, so a model that is censored far above its start never starts.
    return log_normal_cdf(-z) + only_if(z <= 8.25)


def _cauchy_below(z: Numbers) -> Numbers:
    return log(0.5 + np.arctan(z) / np.pi)


def _hazard(y: Numbers, shape: Numbers, scale: Numbers) -> Numbers:
    return where(y > 0, exp(shape * log(y / scale)), 0.0)


LOG_TAILS = {
    "normal": _tails("any any positive", _z, log_normal_cdf, _normal_above),
    "std_normal": _tails("any", lambda y: y, log_normal_cdf, _normal_above),
    "lognormal": _tails(
        "unsigned any positive",
        lambda y, mu, sigma: _z(log(y), mu, sigma),
        erfc_tail,
        lambda z: erfc_tail(-z),
    ),
    "cauchy": _tails("any any positive", _z, _cauchy_below, lambda z: _cauchy_below(-z)),
    "logistic": _tails(
        "any any positive",
        _z,
        lambda z: where(z > -_LOST_IN_ONE, 0.0, until_underflow(log_inv_logit(z))),
        lambda z: until_underflow(log_inv_logit(-z), _LOST_IN_ONE),
    ),
    "exponential": _tails(
        "unsigned positive", lambda y, rate: rate * y, lambda h: log1m_exp(-h), np.negative
    ),
    "weibull": _tails("unsigned positive positive", _hazard, lambda h: log1m_exp(-h), np.negative),
    "student_t": _by_scipy(
        "any positive any positive",
        lambda y, nu, mu, sigma: special.stdtr(nu, _z(y, mu, sigma)),
        lambda y, nu, mu, sigma: special.stdtr(nu, -_z(y, mu, sigma)),
    ),
    "gamma": _by_scipy(
        "unsigned positive positive",
        lambda y, shape, rate: special.gammainc(shape, rate * y),
        lambda y, shape, rate: special.gammaincc(shape, rate * y),
    ),
}
