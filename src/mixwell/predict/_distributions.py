"""Stan's log densities and tail probabilities, element by element.

Where Stan rejects an argument they give NaN or minus infinity. Those of matrices leave out their
constant factors.
"""

from collections.abc import Callable

import numpy as np
from numpy import exp, log, log1p, square
from scipy import special

from mixwell.predict import _algebra as algebra
from mixwell.predict._algebra import lbeta, lchoose, log1m_exp, log_inv_logit, only_if, times
from mixwell.predict._tape import Numbers, last_axis, lgamma, log_normal_cdf, moved, total, where

Formula = Callable[..., Numbers]
_LOG_ROOT_2PI = 0.5 * log(2 * np.pi)


def _normal(y: Numbers, mu: Numbers, sigma: Numbers) -> Numbers:
    return -0.5 * square((y - mu) / sigma) - (log(sigma) + _LOG_ROOT_2PI)


def _student_t(y: Numbers, nu: Numbers, mu: Numbers, sigma: Numbers) -> Numbers:
    front = -lbeta(nu / 2, 0.5) - 0.5 * log(nu) - log(sigma)
    return front - (nu + 1) / 2 * log1p(square((y - mu) / sigma) / nu)


def _gamma(y: Numbers, shape: Numbers, rate: Numbers) -> Numbers:
    return shape * log(rate) - lgamma(shape) + (shape - 1) * log(y) - rate * y


def _inv_gamma(y: Numbers, shape: Numbers, scale: Numbers) -> Numbers:
    return _gamma(1 / y, shape, scale) - 2 * log(y)


def _beta(y: Numbers, a: Numbers, b: Numbers) -> Numbers:
    return (a - 1) * log(y) + (b - 1) * log1p(-y) - lbeta(a, b)


def _gumbel(z: Numbers) -> Numbers:
    return -z - exp(-z)


def _binomial(y: Numbers, n: Numbers, p: Numbers) -> Numbers:
    return times(y, log(p)) + times(n - y, log1p(-p)) + lchoose(n, y) + only_if(abs(p - 0.5) <= 0.5)


def _negative_binomial(y: Numbers, log_mu: Numbers, phi: Numbers) -> Numbers:
    odds = log_mu - log(phi)
    return lchoose(y + phi - 1, y) + y * odds - (y + phi) * np.logaddexp(0, odds)


def _chosen(y: Numbers, options: Numbers) -> Numbers:
    """The element `y`, counting from 1, along the last axis."""
    if np.min(y, initial=1) < 1:
        raise IndexError("a category is below 1")
    return options[y - 1] if options.ndim == 1 else options[np.arange(len(options)), y - 1]


def _ordinal(log_cdf: Formula) -> Formula:
    def density(y: Numbers, eta: Numbers, cuts: Numbers) -> Numbers:
        edges = algebra.padded(cuts, before=-1e100, after=1e100)
        above = log_cdf(_chosen(y + 1, edges) - eta)
        return above + log1m_exp(log_cdf(_chosen(y, edges) - eta) - above)

    return density


def _multi_normal_cholesky(y: Numbers, mu: Numbers, factor: Numbers) -> Numbers:
    z = algebra.solve_lower(factor, y - mu)
    return -0.5 * z * z - (log(algebra.diagonal(factor)) + _LOG_ROOT_2PI)


def _multi_normal_prec(y: Numbers, mu: Numbers, precision: Numbers) -> Numbers:
    factor = algebra.cholesky(precision)
    z = algebra.product(moved(np.atleast_2d, y - mu), factor)
    return -0.5 * z * z + (log(algebra.diagonal(factor)) - _LOG_ROOT_2PI)


def _lkj_cholesky(factor: Numbers, eta: Numbers) -> Numbers:
    return log(algebra.diagonal(factor)) * (np.arange(len(factor))[::-1] + 2 * _fixed(eta) - 2)


def _wishart(sign: int) -> Formula:
    def density(w: Numbers, nu: Numbers, scale: Numbers) -> Numbers:
        own, other = algebra.cholesky(w), algebra.cholesky(scale)
        under, over = (other, own)[::sign]
        trace = total(square(algebra.solve_lower(under, algebra.flipped(over))))
        logs = [total(log(algebra.diagonal(factor))) for factor in (own, other)]
        return sign * _fixed(nu) * (logs[0] - logs[1]) - (len(w) + 1) * logs[0] - trace / 2

    return density


def _fixed(x: Numbers) -> Numbers:
    """Refuse a parameter where its part of the normalising constant is left out."""
    return np.positive(x)


def _dirichlet(y: Numbers, a: Numbers) -> Numbers:
    return last_axis(np.add, (a - 1) * log(y) - lgamma(a)) + lgamma(last_axis(np.add, a))


def _multinomial(y: Numbers, logs: Numbers) -> Numbers:
    return total(times(y, logs) - lgamma(y + 1)) + lgamma(total(y) + 1)


def _linear(x: Numbers, beta: Numbers) -> Numbers:
    return last_axis(np.add, x * beta)


def _glm(name: str) -> Formula:
    return lambda y, x, alpha, beta, *rest: DENSITIES[name](y, alpha + _linear(x, beta), *rest)


DENSITIES: dict[str, Formula] = {
    "normal": _normal,
    "std_normal": lambda y: -0.5 * square(y) - _LOG_ROOT_2PI,
    "lognormal": lambda y, mu, s: _normal(log(y), mu, s) - log(y),
    "student_t": _student_t,
    "cauchy": lambda y, mu, s: _student_t(y, 1.0, mu, s),
    "double_exponential": lambda y, mu, s: -abs(y - mu) / s - log(2 * s),
    "logistic": lambda y, mu, s: 2 * log_inv_logit((y - mu) / s) - (y - mu) / s - log(s),
    "gumbel": lambda y, mu, s: _gumbel((y - mu) / s) - log(s),
    "skew_normal": lambda y, mu, s, a: (
        _normal(y, mu, s) + log(2) + log_normal_cdf(a * (y - mu) / s)
    ),
    "exp_mod_normal": lambda y, mu, s, r: (
        log(r) + r * (mu - y + r * s * s / 2) + log_normal_cdf((y - mu) / s - r * s)
    ),
    "exponential": lambda y, rate: log(rate) - rate * y + only_if(y >= 0),
    "gamma": _gamma,
    "inv_gamma": _inv_gamma,
    "chi_square": lambda y, nu: _gamma(y, nu / 2, 0.5),
    "inv_chi_square": lambda y, nu: _inv_gamma(y, nu / 2, 0.5),
    "scaled_inv_chi_square": lambda y, nu, s: _inv_gamma(y, nu / 2, nu * s * s / 2),
    "weibull": lambda y, k, s: _gumbel(-k * log(y / s)) + log(k / y),
    "frechet": lambda y, k, s: _gumbel(k * log(y / s)) + log(k / y),
    "pareto": lambda y, low, a: log(a / y) + a * log(low / y) + only_if(y >= low),
    "beta": _beta,
    "beta_proportion": lambda y, mu, kappa: _beta(y, mu * kappa, (1 - mu) * kappa),
    "uniform": lambda y, low, high: only_if((y >= low) * (y <= high)) - log(high - low),
    "bernoulli": lambda y, p: log(1 - y + (2 * y - 1) * p) + only_if(abs(p - 0.5) <= 0.5),
    "bernoulli_logit": lambda y, eta: -np.logaddexp(0, (1 - 2 * y) * eta),
    "binomial": _binomial,
    "binomial_logit": lambda y, n, eta: y * eta - n * np.logaddexp(0, eta) + lchoose(n, y),
    "beta_binomial": lambda y, n, a, b: lbeta(y + a, n - y + b) - lbeta(a, b) + lchoose(n, y),
    "poisson": lambda y, rate: times(y, log(rate)) - rate - lgamma(y + 1) + only_if(rate >= 0),
    "poisson_log": lambda y, eta: y * eta - exp(eta) - lgamma(y + 1),
    "neg_binomial": lambda y, a, b: _negative_binomial(y, log(a / b), a),
    "neg_binomial_2": lambda y, mu, phi: _negative_binomial(y, log(mu), phi),
    "neg_binomial_2_log": _negative_binomial,
    "categorical": lambda y, p: _chosen(y, log(p)),
    "categorical_logit": lambda y, eta: _chosen(y, algebra.log_softmax(eta)),
    "multinomial": lambda y, p: _multinomial(y, log(p)),
    "multinomial_logit": lambda y, eta: _multinomial(y, algebra.log_softmax(eta)),
    "ordered_logistic": _ordinal(log_inv_logit),
    "ordered_probit": _ordinal(log_normal_cdf),
    "dirichlet": _dirichlet,
    "multi_normal": lambda y, mu, s: _multi_normal_cholesky(y, mu, algebra.cholesky(s)),
    "multi_normal_cholesky": _multi_normal_cholesky,
    "multi_normal_prec": _multi_normal_prec,
    "lkj_corr_cholesky": _lkj_cholesky,
    "lkj_corr": lambda r, eta: log(algebra.diagonal(algebra.cholesky(r))) * (2 * _fixed(eta) - 2),
    "wishart": _wishart(1),
    "inv_wishart": _wishart(-1),
    "normal_id_glm": _glm("normal"),
    "bernoulli_logit_glm": _glm("bernoulli_logit"),
    "poisson_log_glm": _glm("poisson_log"),
    "neg_binomial_2_log_glm": _glm("neg_binomial_2_log"),
    "binomial_logit_glm": lambda y, n, x, a, b: DENSITIES["binomial_logit"](
        y, n, a + _linear(x, b)
    ),
    "categorical_logit_glm": lambda y, x, a, b: DENSITIES["categorical_logit"](
        y, a + algebra.product(x, b)
    ),
    "ordered_logistic_glm": lambda y, x, b, cuts: DENSITIES["ordered_logistic"](
        y, _linear(x, b), cuts
    ),
}

# The log of the probability above y. SciPy's functions take data only.
LOG_TAILS: dict[str, Formula] = {
    "normal": lambda y, mu, s: log_normal_cdf((mu - y) / s),
    "std_normal": lambda y: log_normal_cdf(-y),
    "lognormal": lambda y, mu, s: log_normal_cdf((mu - log(y)) / s),
    "cauchy": lambda y, mu, s: log(0.5 - np.arctan((y - mu) / s) / np.pi),
    "logistic": lambda y, mu, s: log_inv_logit((mu - y) / s),
    "exponential": lambda y, rate: -rate * y,
    "weibull": lambda y, k, s: where(y > 0, -((y / s) ** k), 0.0),
    "student_t": lambda y, nu, mu, s: log(special.stdtr(nu, (mu - y) / s)),
    "gamma": lambda y, shape, rate: log(special.gammaincc(shape, rate * y)),
}
