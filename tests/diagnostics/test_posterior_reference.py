"""Every value that R's posterior gives on the stored cases, on each build of the kernels."""

from functools import partial

import numpy as np
import pytest

import mixwell
from mixwell._diagnostics.statistics import Statistic, compute_one
from support.reference import core_cases, load

pytestmark = pytest.mark.filterwarnings("ignore::mixwell.AxisOrderWarning")


def kernel(*statistic):
    return lambda x: compute_one(x, Statistic(*statistic), 0, 1, None, (), 0, None)


SAME_NAME = "rhat rhat_basic ess_bulk ess_tail ess_mean ess_sd ess_median mcse_mean mcse_sd"
FUNCTIONS = {
    **{name: getattr(mixwell, name) for name in SAME_NAME.split()},
    "mcse_median": mixwell.mcse_median,
    "ess_basic": mixwell.ess_mean,
    "rhat_basic_nosplit": partial(mixwell.rhat_basic, split=False),
    "ess_basic_nosplit": partial(mixwell.ess_mean, split=False),
    "rhat_bulk": kernel("rhat_bulk"),
    "rhat_folded": kernel("rhat_folded"),
    "ess_interval_0.2_0.3": partial(mixwell.ess_interval, lower=0.2, upper=0.3),
    "pareto_khat": mixwell.pareto_khat,
    "pareto_khat_left": partial(mixwell.pareto_khat, tail="left"),
    "pareto_khat_right": partial(mixwell.pareto_khat, tail="right"),
    "autocovariance": lambda x: mixwell.autocovariance(x)[0, :6].T,
}
for prob in (0.05, 0.25, 0.95):
    FUNCTIONS[f"quantile_{prob}"] = kernel("quantile", prob)
    FUNCTIONS[f"ess_quantile_{prob}"] = partial(mixwell.ess_quantile, prob=prob)
    FUNCTIONS[f"mcse_quantile_{prob}"] = partial(mixwell.mcse_quantile, prob=prob)

SCALES = {"scale_2m30": 2.0**-30, "scale_2m66": 2.0**-66, "scale_2p664": 2.0**664, "offset_1e9": 1}
TOP_QUANTILE_MCSE = {
    "binary": 0,
    "binary_balanced": 0,
    "constant_each_2": 0,
    "constant_each_4": 0.8,
}


def answers_in_r(case):
    stored = load("core_expected")[case]
    return {key: np.array(stored[key], dtype=float) for key in FUNCTIONS}


def rescaled_base(case):
    expected, scale = answers_in_r("base"), SCALES[case]
    for key in expected:
        if key.startswith(("mcse", "quantile")):
            expected[key] *= scale
        if key.startswith("quantile") and case == "offset_1e9":
            expected[key] += 1e9
    with np.errstate(over="ignore"):
        expected["autocovariance"] = expected["autocovariance"] * scale * scale
    return expected


def keys_we_leave_undefined(case, expected):
    if case in ("short_1", "short_3"):
        return [key for key in expected if not key.startswith(("quantile", "autocovariance"))]
    if case in ("short_4", "short_7", "short_11", "short_10_apart"):
        kept = () if case == "short_4" else ("ess_basic_nosplit",)
        return [key for key in expected if key.startswith(("ess", "mcse")) and key not in kept]
    if case == "one_inf":
        return ["rhat", "rhat_bulk", "rhat_folded", "ess_bulk", "ess_interval_0.2_0.3"]
    return [key for key in expected if key.startswith("pareto") and np.isinf(expected[key]).any()]


def our_answers(case):
    """R's answers, with the differences that docs/diagnostics.md lists."""
    expected = rescaled_base(case) if case in SCALES else answers_in_r(case)
    expected.update(dict.fromkeys(keys_we_leave_undefined(case, expected), np.nan))
    if case == "short_1":
        expected["autocovariance"] = [0]
    if case in TOP_QUANTILE_MCSE:
        expected["ess_tail"] = expected["ess_quantile_0.95"] = expected["ess_quantile_0.05"]
        expected["mcse_quantile_0.95"] = TOP_QUANTILE_MCSE[case]
    if case in ("binary_balanced", "constant_each_2"):
        expected["rhat"] = expected["rhat_bulk"]
    return expected


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("case", core_cases())
def test_matches_posterior(case):
    for key, expected in our_answers(case).items():
        actual = FUNCTIONS[key](core_cases()[case])
        np.testing.assert_allclose(actual, expected, rtol=1e-10, err_msg=key)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("case", load("local_rhat")["univariate"])
def test_rhat_inf_matches_localrhat(case):
    stored = load("local_rhat")["univariate"][case]
    # The package skips points that part the chains completely, and calls a constant converged.
    ours = {"separated": np.inf, "stuck_distinct": np.inf, "constant": np.nan}
    expected = ours.get(case, stored["rhat_inf_all"])
    np.testing.assert_allclose(mixwell.rhat_inf(stored["draws"]), expected, rtol=1e-10)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize(
    ("case", "variances"),
    [
        ("ar1_0.9", (19.90840649339, 19.90840649339, 19.25629141962)),
        ("long", (10.50139002541, 10.50139002541, 10.43518921712)),
    ],
)
def test_initial_sequences_match_the_mcmc_package(case, variances):
    for kind, variance in zip(("positive", "monotone", "convex"), variances, strict=True):
        result = mixwell.initial_sequence(core_cases()[case], kind=kind)
        assert result.variance[0] == pytest.approx(variance, rel=1e-10)
