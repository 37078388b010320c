"""The figures from which the probability of failing follows. Each is near 0 when all is well."""

from typing import NamedTuple

import numpy as np

from mixwell._diagnostics.ess import ess_bulk
from mixwell.predict._probes import PROBES, Survey

_DIVERGENCE = 100.0  # an error of the energy that Stan's longer paths may take past its 1,000
_AMPLE_ESS = 500  # of the 800 points of four probes
_EASY_CROSSING = 100  # steps; at ten times as many, Stan's paths are cut short


class Symptoms(NamedTuple):
    divergences: float
    slow_mixing: float
    long_paths: float


def symptoms(survey: Survey) -> Symptoms:
    """Average over sets of four probes, since a run of four chains may miss what one probe met."""
    order = np.arange(PROBES).reshape(-1, 4)
    fours = np.concatenate([order, order.T])
    values = np.dstack([survey.points, survey.log_density])
    ess = [np.nan_to_num(ess_bulk(values[four], threads=1), nan=1).min() for four in fours]
    return Symptoms(
        float(np.log1p(np.sum(survey.errors[fours] > _DIVERGENCE, axis=(1, 2))).mean()),
        float(np.log(np.maximum(_AMPLE_ESS / np.array(ess), 1)).mean()),
        float(np.log(np.fmin(np.maximum(survey.steps_to_cross / _EASY_CROSSING, 1), 10))),
    )
