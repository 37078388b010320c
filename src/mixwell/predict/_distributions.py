"""Stan's log densities of single numbers, element by element."""

from collections.abc import Callable

import numpy as np
from numpy import exp, log, log1p, square

from mixwell.predict._algebra import lchoose, log_inv_logit, only_if, times
from mixwell.predict._budget import spend
from mixwell.predict._tape import (
    Numbers,
    lbeta,
    lgamma,
    log_normal_cdf,
    required,
    tape_of,
    total,
    where,
)

Formula = Callable[..., Numbers]
LOG_ROOT_2PI = 0.5 * log(2 * np.pi)

_DOMAINS: dict[str, Formula] = {
    "positive": lambda x: required(x > 0),
    "unsigned": lambda x: required(x >= 0),
    "share": lambda x: required(x >= 0) + required(x <= 1),
    "inner_share": lambda x: required(x > 0) + required(x < 1),
}


def checked(domains: str, formula: Formula) -> Formula:
    """`formula`, but NaN if Stan rejects an argument. `domains` has a word for each."""

    def evaluate(*arguments: Numbers) -> Numbers:
        if len({np.shape(x) for x in arguments} - {()}) > 1:
            raise ValueError("the sizes do not match")
        spend(20_000 + 100 * max(map(np.size, arguments)))
        result = formula(*arguments)
        is_empty = not np.size(result)
        for domain, x in zip(domains.split(), arguments, strict=True):
            check = 0.0 if domain == "any" else _DOMAINS[domain](x)
            if tape_of(check) or np.any(check):
                result = total(result) + total(check) if is_empty else result + check
        return result

    return evaluate


def until_underflow(log_probability: Numbers, least: float = -745.0) -> Numbers:
    """Minus infinity below `least`, as in Stan where it takes the log of a plain probability."""
    return log_probability + only_if(log_probability > least)


def erfc_tail(z: Numbers) -> Numbers:
    return until_underflow(log_normal_cdf(z))


def _normal(y: Numbers, mu: Numbers, sigma: Numbers) -> Numbers:
    return -0.5 * square((y - mu) / sigma) - (log(sigma) + LOG_ROOT_2PI)


def _student_t(y: Numbers, nu: Numbers, mu: Numbers, sigma: Numbers) -> Numbers:
    front = -lbeta(nu / 2, 0.5) - 0.5 * log(nu) - log(sigma)
    return front - (nu + 1) / 2 * log1p(square((y - mu) / sigma) / nu)


def _logistic(z: Numbers) -> Numbers:
    return 2 * log_inv_logit(z) - z


def _gamma(y: Numbers, shape: Numbers, rate: Numbers) -> Numbers:
    return shape * log(rate) - lgamma(shape) + (shape - 1) * log(y) - rate * y


def _inv_gamma(y: Numbers, shape: Numbers, scale: Numbers) -> Numbers:
    return _above_zero(y, _gamma(1 / y, shape, scale) - 2 * log(y))


def _above_zero(y: Numbers, log_density: Numbers) -> Numbers:
    return where(y > 0, log_density, -np.inf)


def _beta(y: Numbers, a: Numbers, b: Numbers) -> Numbers:
    return (a - 1) * log(y) + (b - 1) * log1p(-y) - lbeta(a, b)


def _gumbel(z: Numbers) -> Numbers:
    return -z - exp(-z)


def _weibull(y: Numbers, shape: Numbers, scale: Numbers) -> Numbers:
    logs = log(y) - log(scale)
    return log(shape) - log(scale) + (shape - 1) * logs - exp(shape * logs)


def _binomial(y: Numbers, n: Numbers, log_p: Numbers, log_q: Numbers) -> Numbers:
    return times(y, log_p) + times(n - y, log_q) + (lchoose(n, y) + required(y <= n))


def _binomial_logit(y: Numbers, n: Numbers, eta: Numbers) -> Numbers:
    log_p = log_inv_logit(eta)
    return _binomial(y, n, log_p, log_p - eta)


def _beta_binomial(y: Numbers, n: Numbers, a: Numbers, b: Numbers) -> Numbers:
    inside = lbeta(y + a, n - y + b) - lbeta(a, b) + lchoose(n, y)
    return where((y >= 0) * (y <= n), inside, -np.inf)


def _negative_binomial(y: Numbers, log_mu: Numbers, phi: Numbers) -> Numbers:
    odds = log_mu - log(phi)
    ways = -lbeta(y + 1, phi) - log(y + phi)
    return ways + y * odds - (y + phi) * np.logaddexp(0, odds)


_LOCATION_SCALE, _POSITIVE_PAIR = "any any positive", "any positive positive"
_TABLE: dict[str, tuple[str, Formula]] = {
    "normal_lpdf": (_LOCATION_SCALE, _normal),
    "std_normal_lpdf": ("any", lambda y: -0.5 * square(y) - LOG_ROOT_2PI),
    "lognormal_lpdf": (
        "unsigned any positive",
        lambda y, mu, s: _above_zero(y, _normal(log(y), mu, s) - log(y)),
    ),
    "student_t_lpdf": ("any positive any positive", _student_t),
    "cauchy_lpdf": (_LOCATION_SCALE, lambda y, mu, s: _student_t(y, 1.0, mu, s)),
    "double_exponential_lpdf": (_LOCATION_SCALE, lambda y, mu, s: -abs(y - mu) / s - log(2 * s)),
    "logistic_lpdf": (_LOCATION_SCALE, lambda y, mu, s: _logistic((y - mu) / s) - log(s)),
    "gumbel_lpdf": (_LOCATION_SCALE, lambda y, mu, s: _gumbel((y - mu) / s) - log(s)),
    "skew_normal_lpdf": (
        "any any positive any",
        lambda y, mu, s, a: _normal(y, mu, s) + log(2) + erfc_tail(a * (y - mu) / s),
    ),
    "exp_mod_normal_lpdf": (
        "any any positive positive",
        lambda y, mu, s, r: log(r) + r * (mu - y + r * s * s / 2) + erfc_tail((y - mu) / s - r * s),
    ),
    "exponential_lpdf": ("unsigned positive", lambda y, rate: log(rate) - rate * y),
    "gamma_lpdf": ("positive positive positive", _gamma),
    "inv_gamma_lpdf": (_POSITIVE_PAIR, _inv_gamma),
    "chi_square_lpdf": ("unsigned positive", lambda y, nu: _gamma(y, nu / 2, 0.5)),
    "inv_chi_square_lpdf": ("any positive", lambda y, nu: _inv_gamma(y, nu / 2, 0.5)),
    "scaled_inv_chi_square_lpdf": (
        _POSITIVE_PAIR,
        lambda y, nu, s: _inv_gamma(y, nu / 2, nu * s * s / 2),
    ),
    "weibull_lpdf": (_POSITIVE_PAIR, lambda y, k, s: where(y >= 0, _weibull(y, k, s), -np.inf)),
    "frechet_lpdf": (
        "positive positive positive",
        lambda y, k, s: _gumbel(k * log(y / s)) + log(k / y),
    ),
    "pareto_lpdf": (
        _POSITIVE_PAIR,
        lambda y, low, a: where(y >= low, log(a / y) + a * log(low / y), -np.inf),
    ),
    "beta_lpdf": ("share positive positive", _beta),
    "beta_proportion_lpdf": (
        "share inner_share positive",
        lambda y, mu, kappa: _beta(y, mu * kappa, (1 - mu) * kappa),
    ),
    "uniform_lpdf": (
        "any any any",
        lambda y, low, high: only_if((y >= low) * (y <= high)) - log(high - low),
    ),
    "bernoulli_lpmf": ("share share", lambda y, p: where(y == 1, log(p), log1p(-p))),
    "bernoulli_logit_lpmf": ("share any", lambda y, eta: -np.logaddexp(0, (1 - 2 * y) * eta)),
    "binomial_lpmf": (
        "unsigned unsigned share",
        lambda y, n, p: _binomial(y, n, log(p), log1p(-p)),
    ),
    "binomial_logit_lpmf": ("unsigned unsigned any", _binomial_logit),
    "beta_binomial_lpmf": ("any unsigned positive positive", _beta_binomial),
    "poisson_lpmf": (
        "unsigned unsigned",
        lambda y, rate: times(y, log(rate)) - rate - lgamma(y + 1),
    ),
    "poisson_log_lpmf": ("unsigned any", lambda y, eta: times(y, eta) - exp(eta) - lgamma(y + 1)),
    "neg_binomial_lpmf": (
        "unsigned positive positive",
        lambda y, a, b: _negative_binomial(y, log(a / b), a),
    ),
    "neg_binomial_2_lpmf": (
        "unsigned positive positive",
        lambda y, mu, phi: _negative_binomial(y, log(mu), phi),
    ),
    "neg_binomial_2_log_lpmf": ("unsigned any positive", _negative_binomial),
}
UNIVARIATE = {name: checked(*entry) for name, entry in _TABLE.items()}
