"""Log densities of ten unconstrained parameters each, so that one compiled sampler serves all."""

import jax.numpy as jnp
import numpy as np

SIZE, ROWS = 10, 40
_rng = np.random.default_rng(0)
_DESIGN = _rng.normal(size=(ROWS, SIZE)) + 0.5 * _rng.normal(size=(ROWS, 1))
_LINEAR = _DESIGN @ _rng.normal(0, 0.4, SIZE)
_FLAGS = _rng.random(ROWS) < 1 / (1 + np.exp(-_LINEAR))
_COUNTS = _rng.poisson(np.exp(_LINEAR / 2))
_RESPONSES = _LINEAR + _rng.standard_t(4, ROWS)
_EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
_ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def _normal(x):
    return -jnp.sum(x**2) / 2


def _student(x, degrees):
    return -(degrees + 1) / 2 * jnp.sum(jnp.log1p(x**2 / degrees))


def _population(mean, log_scale):
    return _normal(mean / 5) + _student(jnp.exp(log_scale) / 5, 1) + log_scale


def non_centred_schools(x):
    effects = 5 * x[0] + jnp.exp(x[1]) * x[2:]
    return _population(5 * x[0], x[1]) + _normal(x[2:]) + _normal((_EFFECTS - effects) / _ERRORS)


def centred_hierarchy(x):
    groups = _normal((x[2:] - x[0]) * jnp.exp(-x[1])) - 8 * x[1]
    return _population(x[0], x[1]) + groups + _normal((_EFFECTS / 5 - x[2:]) / (_ERRORS / 25))


def logistic_regression(x):
    linear = _DESIGN @ x
    return _normal(x / 2) + jnp.sum(_FLAGS * linear - jnp.logaddexp(0, linear))


def poisson_regression(x):
    linear = _DESIGN @ x / 4
    return _normal(x / 4) + jnp.sum(_COUNTS * linear - jnp.exp(linear))


def _regression(noise):
    def density(x):
        residuals = (_RESPONSES - _DESIGN[:, 1:] @ x[1:] / 4) * jnp.exp(-x[0] / 4)
        return _normal(x / 8) + noise(residuals) - ROWS * x[0] / 4

    return density


TARGETS = {
    "normal": lambda x: _normal(x / np.geomspace(0.5, 2, SIZE)),
    "correlated normal": lambda x: _normal(x[0]) + _normal((x[1:] - 0.7 * x[:-1]) / 0.51**0.5),
    "Student's t, 5 degrees": lambda x: _student(x, 5),
    "Student's t, 3 degrees": lambda x: _student(x, 3),
    "multivariate t": lambda x: -(6 + SIZE) / 2 * jnp.log1p(jnp.sum(x**2) / 6),
    "log gamma": lambda x: jnp.sum(2 * x - jnp.exp(x)),
    "bananas": lambda x: _normal(x[:5]) + _normal(x[5:] - 0.3 * x[:5] ** 2),
    "non-centred schools": non_centred_schools,
    "centred hierarchy": centred_hierarchy,
    "logistic regression": logistic_regression,
    "Poisson regression": poisson_regression,
    "linear regression": _regression(_normal),
    "robust regression": _regression(lambda residuals: _student(residuals, 4)),
}
