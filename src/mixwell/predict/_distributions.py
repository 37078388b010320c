"""What the arguments of Stan's distributions mean, and how wide a prior is."""

import math
from collections.abc import Sequence

_ROLES = {
    "location scale": "normal cauchy double_exponential logistic gumbel",
    "shape location scale": "student_t",
    "location scale shape": "skew_normal exp_mod_normal skew_double_exponential",
    "link scale": "lognormal",
    "location covariance": "multi_normal multi_normal_cholesky multi_normal_prec",
    "shape location covariance": "multi_student_t multi_student_t_cholesky",
    "rate": "exponential poisson",
    "shape rate": "gamma neg_binomial",
    "shape scale": "inv_gamma weibull frechet scaled_inv_chi_square",
    "shape": "chi_square inv_chi_square dirichlet lkj_corr lkj_corr_cholesky",
    "scale": "rayleigh",
    "shape shape": "beta",
    "probability shape": "beta_proportion",
    "limit limit": "uniform",
    "probability": "bernoulli categorical multinomial",
    "link": "bernoulli_logit poisson_log categorical_logit multinomial_logit",
    "count probability": "binomial",
    "count link": "binomial_logit",
    "count shape shape": "beta_binomial",
    "rate shape": "neg_binomial_2",
    "link shape": "neg_binomial_2_log",
    "link cutpoints": "ordered_logistic ordered_probit",
}
ROLES = {family: roles.split() for roles, names in _ROLES.items() for family in names.split()}

# Each takes (x, alpha, beta) in place of the first argument of the distribution it maps to.
GLMS = {
    "normal_id_glm": "normal",
    "bernoulli_logit_glm": "bernoulli_logit",
    "poisson_log_glm": "poisson_log",
    "neg_binomial_2_log_glm": "neg_binomial_2_log",
    "categorical_logit_glm": "categorical_logit",
}
POSITIVE_ROLES = frozenset({"scale", "rate", "shape", "probability"})
POSITIVE_SUPPORT = frozenset(
    {"exponential", "gamma", "inv_gamma", "lognormal", "weibull", "beta", "chi_square", "rayleigh"}
)
FLAT = 1e3  # the width that stands for no prior at all


def width(family: str, arguments: Sequence[float]) -> float:
    """Roughly the largest magnitude that a prior finds plausible, given its arguments'."""
    match family, [max(argument, 1e-12) for argument in arguments]:
        case "exponential", [rate]:
            return 1 / rate
        case "gamma", [shape, rate]:
            return (shape + math.sqrt(shape)) / rate
        case "inv_gamma", [shape, scale]:
            return min(scale / shape * math.exp(min(1 / shape, 20)), max(FLAT, scale))
        case "lognormal", [location, scale]:
            return math.exp(min(location + scale, 20))
        case "uniform", [lower, upper]:
            return max(lower, upper)
    by_role = dict(zip(ROLES.get(family, ()), arguments, strict=False))
    return by_role.get("location", 0.0) + by_role.get("scale", 1.0)


def tail_weight(family: str, arguments: Sequence[float]) -> float:
    """One over the power at which moments cease to exist: 0 for light tails, 1 for Cauchy's."""
    if family in ("student_t", "inv_gamma") and arguments:
        return 1 / max(arguments[0], 0.01)
    return float(family == "cauchy")


def log_spread(family: str, arguments: Sequence[float]) -> float:
    """Roughly how far a positive variable's prior reaches toward zero, on the log scale."""
    match family, [max(argument, 1e-12) for argument in arguments]:
        case "gamma", [shape, _]:
            return max(1 / shape, shape**-0.5)
        case "beta", [first, second]:
            return max(1 / min(first, second), min(first, second) ** -0.5)
        case "inv_gamma", [shape, _]:
            return min(shape**-0.5, 1) / 2
        case "lognormal", [_, scale]:
            return scale / 2
    return 1.0
