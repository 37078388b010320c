"""Every value that R's coda gives on the stored cases, on each build of the kernels."""

import numpy as np
import pytest

from mixwell import classic
from mixwell.multivariate._scale_reduction import mpsrf
from support.reference import core_cases, load

CASES = [case for case, stored in load("core_expected").items() if "geweke.diag" in stored]
SCALES = {"scale_2m30": 2.0**-30, "scale_2m66": 2.0**-66, "scale_2p664": 2.0**664, "offset_1e9": 1}
PER_CHAIN = ("spectrum0.ar", "spectrum0.ar_order", "geweke.diag", "heidel.diag")


def shrink_factor(x, **options):
    result = classic.gelman_rubin(x, **options)
    return np.array([result.point, result.upper])


def evolution(x):
    result = classic.gelman_rubin_evolution(x)
    return np.column_stack([result.draws, result.point, result.upper])


def heidel(x):
    r = classic.heidelberger_welch(x)
    accurate = np.where(r.stationary, r.accurate, np.nan)
    return np.stack([r.stationary, r.dropped + 1, r.p_value, accurate, r.mean, r.half_width], 1)


def raftery(x, accuracy):
    result = classic.raftery_lewis(x, accuracy=accuracy)
    return np.stack([result.burnin, result.total, 0 * result.total + result.minimum], axis=1)


FUNCTIONS = {
    "gelman.diag": shrink_factor,
    "gelman.diag_autoburnin": lambda x: shrink_factor(x, autoburnin=True),
    "gelman.diag_transform": lambda x: shrink_factor(x, transform=True),
    "gelman.plot": evolution,
    "effectiveSize": classic.effective_size,
    "spectrum0.ar": lambda x: classic.spectrum_at_zero(x).density,
    "spectrum0.ar_order": lambda x: classic.spectrum_at_zero(x).order,
    "geweke.diag": lambda x: classic.geweke(x).z,
    "heidel.diag": heidel,
    "raftery.diag": lambda x: raftery(x, 0.005),
    "raftery.diag_r0.0125": lambda x: raftery(x, 0.0125),
}


def answers_in_r(case):
    stored = load("core_expected")[case]
    answers = {key: np.array(stored[key], dtype=float) for key in FUNCTIONS if key in stored}
    if len(core_cases()[case]) == 1:
        answers = {key: values for key, values in answers.items() if "gelman" not in key}
    if case.startswith("mv_"):
        return {key: np.moveaxis(values, 0, -1) for key, values in answers.items()}
    return answers


def rescaled_base(case):
    expected, scale = answers_in_r("base"), SCALES[case]
    with np.errstate(over="ignore"):
        expected["spectrum0.ar"] = expected["spectrum0.ar"] * scale * scale
    expected["heidel.diag"][:, 4:] *= scale
    if case == "offset_1e9":
        expected["heidel.diag"][:, 3] = 1
        expected["heidel.diag"][:, 4] += 1e9
    return expected


def without_the_bad_chain(case):
    expected, is_bad = answers_in_r(case), ~np.isfinite(core_cases()[case]).all(axis=1)
    for key in PER_CHAIN:
        expected[key][is_bad] = np.nan
    expected["heidel.diag"][is_bad, 0] = 0
    return expected


def expected_for(case):
    if case in SCALES:
        return rescaled_base(case)
    if case in ("one_nan", "one_inf"):
        return without_the_bad_chain(case)
    expected = answers_in_r(case)
    if case in ("level_shift", "trend"):
        del expected["heidel.diag"]
    return expected


@pytest.mark.parametrize("case", CASES)
def test_every_stored_value_matches(case, instruction_set):
    for key, expected in expected_for(case).items():
        actual = FUNCTIONS[key](core_cases()[case])
        if key == "heidel.diag":
            np.testing.assert_allclose(actual[:, 2], expected[:, 2], rtol=1e-10, atol=1e-12)
            actual, expected = np.delete(actual, 2, axis=1), np.delete(expected, 2, axis=1)
        np.testing.assert_allclose(actual, expected, rtol=1e-10, err_msg=key)


def test_a_jump_of_ten_sd_fails_although_coda_passes_it():
    assert answers_in_r("level_shift")["heidel.diag"][:, 0].any()
    result = classic.heidelberger_welch(core_cases()["level_shift"])
    assert not result.stationary.any()
    assert (result.p_value < 1e-9).all()


def test_a_trend_gets_codas_verdicts_and_smaller_tiny_p_values():
    actual, expected = heidel(core_cases()["trend"]), answers_in_r("trend")["heidel.diag"]
    np.testing.assert_allclose(np.delete(actual, 2, 1), np.delete(expected, 2, 1), rtol=1e-10)
    is_tiny = expected[:, 2] < 2e-4
    assert (actual[is_tiny, 2] <= expected[is_tiny, 2] + 1e-12).all()
    np.testing.assert_allclose(actual[~is_tiny, 2], expected[~is_tiny, 2], rtol=1e-10)


def test_logs_of_a_large_offset_keep_their_digits():
    result = classic.gelman_rubin(core_cases()["offset_1e9"], transform=True)
    assert result.point == pytest.approx(1.0018963, abs=5e-8)


@pytest.mark.parametrize("case", ["mv_mixed", "mv_shifted"])
def test_mpsrf_matches_in_both_formulas(case):
    x, stored = core_cases()[case], load("core_expected")[case]
    assert mpsrf(x) == pytest.approx(stored["mpsrf_paper"], rel=1e-10)
    assert mpsrf(x, formula="coda") == pytest.approx(stored["mpsrf"], rel=1e-10)
