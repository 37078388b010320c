"""Padding, and chains of unequal length."""

import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mixwell
from mixwell._base.errors import UnequalChainsWarning
from support.reading import assert_holds, normal, refusal

VALUES = normal(3, 40, 2)


def padded(*lengths):
    values = VALUES.copy()
    for chain, length in enumerate(lengths):
        values[chain, length:] = np.nan
    return values


def labelled(values):
    return xr.Dataset({"a": (("chain", "draw", "i"), values)})


def test_a_function_warns_at_the_callers_line_unless_it_is_given_draws():
    x = labelled(padded(40, 25, 40))
    with pytest.warns(UnequalChainsWarning, match="up to 40 draws.* 25 draws") as caught:
        figures = mixwell.ess_bulk(x)
    assert [each.filename for each in caught] == [__file__]
    np.testing.assert_array_equal(figures["a"], mixwell.ess_bulk(VALUES[:, :25]))
    with warnings.catch_warnings(action="error"):
        mixwell.ess_bulk(mixwell.read(x))


def test_figures_of_a_bare_array_keep_its_nan():
    assert np.isnan(mixwell.rhat(padded(40, 39, 40))).all()


@pytest.mark.parametrize(
    ("x", "is_incomplete"),
    [
        (padded(40, 39, 40), True),
        (labelled(padded(40, 39, 40)), False),
        (labelled(padded(39, 39, 39)), True),
    ],
    ids=["may have broken down", "missing by convention", "every chain ended early"],
)
def test_when_padding_makes_a_run_incomplete(x, is_incomplete):
    draws = mixwell.read(x)
    assert_holds(draws, VALUES[:, :39])
    assert bool(draws.provenance.incomplete) == is_incomplete


def test_nan_in_some_variables_or_in_mid_chain_is_no_padding():
    values = VALUES.copy()
    values[0, 30:, 0] = values[1, 10] = np.nan
    assert_holds(mixwell.read(labelled(values)), values)


def test_nan_is_no_padding_while_the_sampler_records_steps():
    x = {"a": padded(40, 30, 40), "diverging": np.zeros((3, 40)), "step_size": np.ones((3, 40))}
    assert mixwell.read(x).n_draws == 40


def test_whole_numbers_padded_with_zeros_do_not_hide_the_end():
    x = labelled(padded(40, 30, 40)).assign(count=(("chain", "draw"), np.zeros((3, 40), int)))
    assert mixwell.read(x[["count", "a"]]).provenance.chain_lengths == (40, 30, 40)


def test_a_chain_that_never_started_is_refused(tmp_path):
    values = padded(40, 0, 40)
    np.savez(tmp_path / "a.npz", a=values, energy=values[:, :, 0], diverging=np.zeros((3, 40)))
    assert refusal(tmp_path / "a.npz").cause.startswith("chain 2 has no draws")


@pytest.mark.parametrize("memory", [None, 1000])
def test_rows_cut_within_a_file_and_between_files_are_all_kept(tmp_path, memory):
    rows = [(0, 20), (1, 40), (2, 30)]
    frames = [
        pd.DataFrame(VALUES[at, :count], columns=["a", "b"]).assign(chain=at) for at, count in rows
    ]
    frames = [frame.assign(diverging=frame["a"] > 1) for frame in frames]
    frames[0].to_parquet(tmp_path / "1.parquet")
    pd.concat(frames[1:], ignore_index=True).iloc[:, ::-1].to_parquet(tmp_path / "2.parquet")
    draws = mixwell.read(sorted(tmp_path.iterdir()), memory=memory)
    assert list(draws.surplus) == [1, 2]
    for chain, count in rows[1:]:
        cut = VALUES[chain : chain + 1, 20:count]
        assert_holds(draws.surplus[chain], cut, "ab")
        np.testing.assert_array_equal(draws.surplus[chain].stats["divergent"], cut[:, :, 0] > 1)
