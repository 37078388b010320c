"""The mixture of several models' predictions that scores best on the observations left out."""

import numpy as np

from mixwell._base.types import FloatArray


def stacking_weights(pointwise: FloatArray) -> FloatArray:
    """Weigh models by their (model, observation) elpd, as Yao and others (2018) do."""
    from scipy.optimize import minimize

    models = len(pointwise)
    if not np.isfinite(pointwise).all():
        return np.full(models, np.nan)
    with np.errstate(over="ignore"):
        densities = np.exp(pointwise - pointwise.max(axis=0))

    # At the least value of this the weights sum to one by themselves, so bounds are enough.
    def loss(weights: FloatArray) -> tuple[float, FloatArray]:
        mixed = np.maximum(weights @ densities, 1e-100)
        return weights.sum() - np.log(mixed).mean(), 1 - (densities / mixed).mean(axis=1)

    start, bounds = np.full(models, 1 / models), [(0, None)] * models
    options = {"ftol": 1e-16, "gtol": 1e-10}
    weights = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return np.asarray(weights / weights.sum())
