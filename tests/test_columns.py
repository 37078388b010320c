"""Diagnostics by name."""

import numpy as np
import pytest

import mixwell
from mixwell import InputError
from mixwell.columns import NAMES, extra_columns
from support.reference import core_cases, load

VALUES = {"quantile": 0.25, "ess_quantile": 0.25, "mcse_quantile": 0.25}
VALUES |= {"raftery_lewis": 0.0125, "raftery_lewis_dependence": 0.0125}


def test_every_column_joins_a_summary_and_matches_r_where_r_has_it():
    x, stored = core_cases()["mv_mixed"], load("core_expected")["mv_mixed"]
    labels = [f"{name}:{VALUES[name]}" if name in VALUES else name for name in NAMES]
    fit = {"a": x[:, :, 0], "b": x[:, :, 1:]}
    table = mixwell.summary(fit).with_columns(extra_columns(fit, labels))
    assert table.columns[-len(labels) :] == tuple(labels)
    heidel = np.array(stored["heidel.diag"], dtype=float)
    for label, expected in {
        "ess_sd": stored["ess_sd"],
        "quantile:0.25": stored["quantile_0.25"],
        "gelman_rubin_upper": np.array(stored["gelman.diag"])[:, 1],
        "effective_size": stored["effectiveSize"],
        "geweke": [max(chains, key=abs) for chains in stored["geweke.diag"]],
        "heidelberger_welch": heidel[:, :, 2].min(axis=1),
        "heidelberger_welch_dropped": heidel[:, :, 1].max(axis=1) - 1,
        "raftery_lewis:0.0125": np.array(stored["raftery.diag_r0.0125"])[:, :, 1].max(axis=1),
    }.items():
        np.testing.assert_allclose(table[label], expected, rtol=1e-10, err_msg=label)


def test_an_undefined_chain_is_the_worst():
    columns = extra_columns(core_cases()["stuck_chain"], ["geweke", "heidelberger_welch"])
    assert np.isnan(list(columns.values())).all()


def test_names_are_forgiving_and_standard_columns_are_passed_over():
    columns = extra_columns(core_cases()["base"], [" Gelman-Rubin", "rhat", "ESS-bulk"])
    assert list(columns) == ["gelman-rubin"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gewecke", "did you mean geweke"),
        ("ess_quantile", "as in ess_quantile:0.1"),
        ("ess_quantile:5", "prob is 5"),
        ("ess_sd:3", "takes no number"),
    ],
)
def test_a_bad_name_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        extra_columns(core_cases()["base"], name)
