"""Stan's functions of real numbers, which it repeats over containers."""

import numpy as np
from numpy import exp, expm1, log, log1p, logaddexp, sqrt
from scipy import special

from mixwell.predict import _algebra as algebra
from mixwell.predict._algebra import inv_logit, log_inv_logit
from mixwell.predict._distributions import Formula
from mixwell.predict._tape import (
    Numbers,
    data_only,
    lbeta,
    lgamma,
    log1m_exp,
    log_normal_cdf,
    required,
    where,
)


def _integers(x: Numbers) -> Numbers:
    if not np.all(abs(data_only(x)) < 2**31):
        raise OverflowError("not one of Stan's integers")
    return np.trunc(x).astype(np.int64)


def _normal_cdf(x: Numbers) -> Numbers:
    return exp(log_normal_cdf(x))


def _gamma(x: Numbers) -> Numbers:
    logs = lgamma(x)
    is_no_pole = (x > 0) + (abs(logs) < np.inf)
    return exp(logs) * (1 - 2 * (x < 0) * (np.sin(np.pi * x) < 0)) + required(is_no_pole)


def _log_in_base(base: float) -> Formula:
    return lambda *x: log(*x) / log(base) if x else log(base)


_AS_IN_NUMPY = "exp expm1 log log1p sqrt square cbrt sin cos tanh floor ceil trunc fmin fmax fmod"

ELEMENTWISE: dict[str, Formula] = {name: getattr(np, name) for name in _AS_IN_NUMPY.split()} | {
    "pi": lambda: np.pi,
    "e": lambda: np.e,
    "sqrt2": lambda: sqrt(2),
    "machine_precision": lambda: np.finfo(float).eps,
    "positive_infinity": lambda: np.inf,
    "negative_infinity": lambda: -np.inf,
    "not_a_number": lambda: np.nan,
    "is_nan": lambda x: np.isnan(data_only(x)),
    "is_inf": np.isinf,
    "round": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "to_int": _integers,
    "choose": lambda n, k: _integers(np.rint(special.binom(n, k)) + required((n >= 0) * (k >= 0))),
    "step": lambda x: 1.0 - (x < 0),
    "int_step": lambda x: data_only(x) > 0,
    "fdim": lambda x, y: where(x <= y, 0.0, x - y),
    "fma": lambda x, y, z: x * y + z,
    "pow": np.power,
    "exp2": lambda x: exp(x * log(2)),
    "inv": lambda x: 1 / x,
    "inv_sqrt": lambda x: 1 / sqrt(x),
    "inv_square": lambda x: 1 / (x * x),
    "hypot": lambda x, y: sqrt(x * x + y * y),
    "log2": _log_in_base(2),
    "log10": _log_in_base(10),
    "log1m": lambda x: log1p(-x),
    "log1p_exp": lambda x: logaddexp(0, x),
    "log1m_exp": log1m_exp,
    "log_diff_exp": algebra.log_diff_exp,
    "lmultiply": lambda x, y: where((x == 0) * (y == 0), 0.0, x * log(y)),
    "logit": lambda p: log(p) - log1p(-p),
    "inv_logit": inv_logit,
    "log_inv_logit": log_inv_logit,
    "log1m_inv_logit": lambda x: log_inv_logit(-x),
    "log_inv_logit_diff": lambda x, y: log_inv_logit(x) + log_inv_logit(-y) + log1m_exp(y - x),
    "inv_cloglog": lambda x: 1 - exp(-exp(x)),
    "Phi": _normal_cdf,
    "Phi_approx": lambda x: inv_logit(x * (0.07056 * x * x + 1.5976)),
    "inv_Phi": lambda p: special.ndtri(data_only(p)),
    "erf": lambda x: 2 * _normal_cdf(sqrt(2) * x) - 1,
    "erfc": lambda x: 2 * _normal_cdf(-sqrt(2) * x),
    "tan": lambda x: np.sin(x) / np.cos(x),
    "asin": lambda x: 2 * np.arctan(x / (1 + sqrt((1 - x) * (1 + x)))),
    "acos": lambda x: 2 * np.arctan(sqrt((1 - x) / (1 + x))),
    "atan": np.arctan,
    "sinh": lambda x: (expm1(x) - expm1(-x)) / 2,
    "cosh": lambda x: (exp(x) + exp(-x)) / 2,
    "atanh": lambda x: (log1p(x) - log1p(-x)) / 2,
    "lgamma": lgamma,
    "tgamma": _gamma,
    "lbeta": lbeta,
    "lchoose": algebra.lchoose,
}
