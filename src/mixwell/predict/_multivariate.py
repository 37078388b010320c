"""Stan's log densities of categories, vectors and matrices, as terms to be summed."""

import numpy as np
from numpy import log, square

from mixwell.predict import _algebra as algebra
from mixwell.predict._algebra import (
    cholesky,
    diagonal,
    log_inv_logit,
    log_softmax,
    not_empty,
    times,
    triangular,
)
from mixwell.predict._distributions import LOG_ROOT_2PI, UNIVARIATE, Formula
from mixwell.predict._tape import (
    NotUnderstoodError,
    Numbers,
    last_axis,
    lbeta,
    lgamma,
    log1m_exp,
    log_normal_cdf,
    moved,
    required,
    total,
    where,
)


def _log_simplex(p: Numbers) -> Numbers:
    sums_to_one = algebra.is_near_zero(last_axis(np.add, not_empty(p)) - 1)
    return log(p) + (required(sums_to_one) + total(required(p >= 0)))[..., None]


def _chosen(y: Numbers, options: Numbers) -> Numbers:
    """The element `y`, counting from 1, along the last axis."""
    if np.min(y, initial=1) < 1:
        raise IndexError("a category is below 1")
    return options[y - 1] if options.ndim == 1 else options[np.arange(len(options)), y - 1]


def _logistic_between(low: Numbers, high: Numbers, eta: Numbers) -> Numbers:
    return log_inv_logit(high - eta) + log_inv_logit(eta - low) + log1m_exp(low - high)


def _normal_between(low: Numbers, high: Numbers, eta: Numbers) -> Numbers:
    above = log_normal_cdf(high - eta)
    return above + log1m_exp(log_normal_cdf(low - eta) - above)


def _ordinal(log_cdf: Formula, between: Formula) -> Formula:
    def density(y: Numbers, eta: Numbers, cuts: Numbers) -> Numbers:
        edges = algebra.padded(not_empty(cuts), before=0, after=0)  # the padding is never used
        low, high = _chosen(y, edges), _chosen(y + 1, edges)
        rest = where(y > cuts.shape[-1], log_cdf(eta - low), between(low, high, eta))
        is_ordered = total(required(cuts[..., :-1] < cuts[..., 1:]))
        return total(where(y == 1, log_cdf(high - eta), rest)) + is_ordered

    return density


def _ordered_probit(y: Numbers, eta: Numbers, cuts: Numbers) -> Numbers:
    if np.ndim(y) and not np.ndim(eta):
        raise NotUnderstoodError(
            "given one location, Stan's `ordered_probit` reads only one outcome"
        )
    return _ordinal(log_normal_cdf, _normal_between)(y, eta, cuts)


def _residuals(y: Numbers, mu: Numbers) -> Numbers:
    if y.shape[-1] != mu.shape[-1]:
        raise ValueError("the sizes do not match")
    return not_empty(y) - mu


def _multi_normal_cholesky(y: Numbers, mu: Numbers, factor: Numbers) -> Numbers:
    z = algebra.solve_lower(factor, _residuals(y, mu))
    return -0.5 * square(z) - (log(diagonal(factor)) + LOG_ROOT_2PI)


def _multi_normal_prec(y: Numbers, mu: Numbers, precision: Numbers) -> Numbers:
    factor = cholesky(precision)
    z = algebra.product(moved(np.atleast_2d, _residuals(y, mu)), factor)
    return -0.5 * square(z) + (log(diagonal(factor)) - LOG_ROOT_2PI)


def _lkj(factor: Numbers, eta: Numbers, jacobian_powers: Numbers) -> Numbers:
    """The constant is equation 16 of Lewandowski, Kurowicka and Joe (2009)."""
    k = np.arange(1, len(not_empty(factor)))
    shape = eta + (k - 1) / 2
    constant = total(k * ((2 * shape - 1) * log(2) + lbeta(shape, shape)))
    powers = 2 * eta - 2 + jacobian_powers
    return total(log(diagonal(factor))[1:] * powers) - constant + required(eta > 0)


def _lkj_corr(correlations: Numbers, eta: Numbers) -> Numbers:
    has_ones = total(required(algebra.is_near_zero(diagonal(correlations) - 1)))
    return _lkj(cholesky(correlations), eta, 0) + has_ones


def _wishart(sign: int) -> Formula:
    def density(w: Numbers, nu: Numbers, scale: Numbers) -> Numbers:
        own, other, size = cholesky(w), cholesky(scale), len(w)
        under, over = (other, own)[::sign]
        trace = total(square(algebra.solve_lower(under, algebra.flipped(over))))
        logs = [total(log(diagonal(factor))) for factor in (own, other)]
        log_gamma = size * (size - 1) / 4 * log(np.pi) + total(lgamma((nu - np.arange(size)) / 2))
        constant = log_gamma + nu * size / 2 * log(2) + required(nu > size - 1)
        return sign * nu * (logs[0] - logs[1]) - (size + 1) * logs[0] - trace / 2 - constant

    return density


def _dirichlet(y: Numbers, a: Numbers) -> Numbers:
    if y.shape[-1] != a.shape[-1]:
        raise ValueError("the sizes do not match")
    terms = (a - 1) * _log_simplex(y) - (lgamma(a) + required(a > 0))
    return last_axis(np.add, terms) + lgamma(last_axis(np.add, a))


def _multinomial(y: Numbers, logs: Numbers) -> Numbers:
    if y.shape != logs.shape:
        raise ValueError("the sizes do not match")
    ways = lgamma(total(y) + 1) - total(lgamma(y + 1) + required(y >= 0))
    return total(times(y, logs)) + ways


def _linear(x: Numbers, beta: Numbers) -> Numbers:
    """The product of a matrix or a row with a vector or a matrix."""
    eta = algebra.product(moved(np.atleast_2d, x), beta if beta.ndim == 2 else beta[:, None])
    return eta[0 if x.ndim == 1 else slice(None), 0 if beta.ndim == 1 else slice(None)]


def _glm(name: str) -> Formula:
    return lambda y, x, alpha, beta, *rest: UNIVARIATE[name](y, alpha + _linear(x, beta), *rest)


_ordered_logistic = _ordinal(log_inv_logit, _logistic_between)

MULTIVARIATE: dict[str, Formula] = {
    "categorical_lpmf": lambda y, p: _chosen(y, _log_simplex(p)),
    "categorical_logit_lpmf": lambda y, eta: _chosen(y, log_softmax(eta)),
    "multinomial_lpmf": lambda y, p: _multinomial(y, _log_simplex(p)),
    "multinomial_logit_lpmf": lambda y, eta: _multinomial(y, log_softmax(eta)),
    "ordered_logistic_lpmf": _ordered_logistic,
    "ordered_probit_lpmf": _ordered_probit,
    "dirichlet_lpdf": _dirichlet,
    "multi_normal_lpdf": lambda y, mu, s: _multi_normal_cholesky(y, mu, cholesky(s)),
    "multi_normal_cholesky_lpdf": lambda y, mu, f: _multi_normal_cholesky(
        # Stan checks the factor only for arrays of vectors.
        y,
        mu,
        triangular(f) if y.ndim + mu.ndim > 2 else f,
    ),
    "multi_normal_prec_lpdf": _multi_normal_prec,
    "lkj_corr_cholesky_lpdf": lambda f, eta: _lkj(triangular(f), eta, np.arange(len(f) - 1)[::-1]),
    "lkj_corr_lpdf": _lkj_corr,
    "wishart_lpdf": _wishart(1),
    "inv_wishart_lpdf": _wishart(-1),
    "normal_id_glm_lpdf": _glm("normal_lpdf"),
    "bernoulli_logit_glm_lpmf": _glm("bernoulli_logit_lpmf"),
    "poisson_log_glm_lpmf": _glm("poisson_log_lpmf"),
    "neg_binomial_2_log_glm_lpmf": _glm("neg_binomial_2_log_lpmf"),
    "binomial_logit_glm_lpmf": lambda y, n, x, alpha, beta: UNIVARIATE["binomial_logit_lpmf"](
        y, n, alpha + _linear(x, beta)
    ),
    "categorical_logit_glm_lpmf": lambda y, x, alpha, beta: _chosen(
        y, log_softmax(alpha + _linear(x, beta))
    ),
    "ordered_logistic_glm_lpmf": lambda y, x, beta, cuts: _ordered_logistic(
        y, _linear(x, beta), cuts
    ),
}
