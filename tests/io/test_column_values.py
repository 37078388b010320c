"""Columns are known by what they hold, and alike in every kind of table."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mixwell
from support.reading import assert_holds, normal, whole_chain

X = normal(2, 40)
CHAIN, STEP = np.repeat([1, 2], 40), np.tile(np.arange(40), 2)


@pytest.fixture(params=["csv", "tsv", "parquet", "pandas", "arrow", "polars"])
def read(request, tmp_path):
    def convert(columns):
        frame, path = pd.DataFrame(columns), tmp_path / f"t.{request.param}"
        if request.param in ("csv", "tsv"):
            frame.to_csv(path, sep=",\t"[request.param == "tsv"], index=False)
        elif request.param == "parquet":
            frame.to_parquet(path)
        objects = {"pandas": pd.DataFrame, "arrow": pa.table, "polars": pl.DataFrame}
        return objects[request.param](columns) if request.param in objects else path

    return lambda columns: mixwell.read(convert(columns))


@pytest.mark.parametrize(
    ("before", "after", "note"),
    [
        ({"k": 5000 + 100 * STEP}, {}, "k (row numbers)"),
        ({}, {"Step": 10 * STEP}, "Step (row numbers)"),
        ({}, {"elapsed": np.cumsum(np.abs(normal(80)))}, "elapsed (a clock)"),
        ({}, {"Wall time (s)": STEP // 2 * 0.5}, "(s) (a clock)"),
        ({"index": STEP**2}, {}, "index (row numbers)"),
        ({"iteration": STEP}, {"draw": np.arange(80)}, "iteration, draw (row numbers)"),
    ],
)
def test_counters_and_clocks_are_no_variables(read, before, after, note):
    draws = read(before | {"chain": CHAIN, "mu": X.ravel()} | after)
    assert_holds(draws, X, ["mu"])
    assert note in repr(mixwell.summary(draws))


@pytest.mark.parametrize(
    ("name", "values", "others"),
    [
        ("draw", normal(80, seed=1), {}),
        ("draw", normal(80, seed=1), {"iteration": STEP}),
        ("draw", STEP % 3, {"iteration": STEP}),
        ("state", normal(80, seed=1), {}),
        ("index", normal(80, seed=1), {}),
        ("index", STEP[::-1], {}),
        ("...1", STEP % 3, {}),
        ("time", np.abs(normal(80, seed=1)), {}),
        ("drift", STEP / 100, {}),
        ("runaway", STEP**2, {}),
    ],
)
def test_a_parameter_is_judged_whatever_its_name_or_place(read, name, values, others):
    draws = read({name: values, "chain": CHAIN, "mu": X.ravel()} | others)
    assert set(draws.names) == {name, "mu"}
    np.testing.assert_array_equal(draws[name].ravel(), values)
    np.testing.assert_array_equal(draws["mu"], X)


def test_replicates_mixed_row_by_row_are_chains(read):
    columns = {"Iteration": np.arange(80), "Replicate_ID": np.tile([0, 1], 40), "mu": X.T.ravel()}
    draws = read(columns)
    assert_holds(draws, X, ["mu"])
    assert not draws.provenance.dependent_walkers


def test_walkers_are_known_to_depend_on_each_other(read):
    assert read({"walker": CHAIN, "mu": X.ravel()}).provenance.dependent_walkers


def test_turings_internals_are_statistics(read):
    columns = {"iteration": 501 + STEP, "chain": CHAIN, "a": X.ravel(), "lp": -X.ravel()}
    columns |= dict.fromkeys(["n_steps", "tree_depth"], 1 + STEP % 3)
    columns |= dict.fromkeys(["log_density", "hamiltonian_energy"], -X.ravel())
    columns |= dict.fromkeys(["step_size", "nom_step_size"], CHAIN / 4)
    columns |= {"is_accept": STEP >= 0, "acceptance_rate": STEP / 39}
    draws = read(columns | {"numerical_error": 1.0 * (STEP == 7)})
    assert draws.names == ("a", "lp")
    assert draws.stats["divergent"].sum(axis=1).tolist() == [1, 1]


def test_a_step_size_is_a_statistic_only_beside_a_samplers_columns(read):
    columns = {"chain": CHAIN, "mu": X.ravel(), "step_size": CHAIN / 10}
    assert read(columns).names == ("mu", "step_size")
    assert read(columns | {"diverging": STEP < 0}).names == ("mu",)


@pytest.mark.parametrize("seed", range(3))
def test_no_row_of_shuffled_unequal_chains_is_lost(read, seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(5, 30, 3)
    chain, draw = np.repeat(range(3), lengths), np.concatenate([np.arange(n) for n in lengths])
    mu, flags, order = rng.normal(size=len(draw)), draw % 4 == 3, rng.permutation(len(draw))
    columns = {"chain": chain, "draw": draw, "mu": mu, "diverging": flags}
    draws = read({name: values[order] for name, values in columns.items()})
    assert draws.provenance.chain_lengths == tuple(lengths)
    for each in range(3):
        np.testing.assert_array_equal(whole_chain(draws, each)[:, 0], mu[chain == each])
    parts = (draws, *draws.surplus.values())
    assert sum(part.stats["divergent"].sum() for part in parts) == flags.sum()


def test_rows_of_nothing_but_nan_end_a_chain(read):
    draws = read({"chain": CHAIN, "mu": np.where(np.arange(80) < 70, X.ravel(), np.nan)})
    assert draws.provenance.chain_lengths == (40, 30)


def test_numbers_stored_as_text_are_read(read):
    assert_holds(read({"chain": CHAIN, "mu": list(map(repr, X.ravel().tolist()))}), X, ["mu"])


@pytest.mark.parametrize("count", [1, 60])
def test_text_in_the_first_rows_does_not_hide_a_column(read, count):
    rate = ["n/a"] * count + ["0.5"] * (80 - count)
    with pytest.raises(mixwell.MixwellError, match="rate"):
        read({"state": np.arange(80), "mu": X.ravel(), "rate": rate})


def test_rows_are_not_sorted_by_a_parameter_that_has_a_keys_name(read):
    counts = np.random.default_rng(0).choice(10**6, 80, replace=False)
    with pytest.raises(mixwell.MixwellError, match="neither in order nor evenly spaced"):
        read({"chain": CHAIN, "draw": counts, "mu": X.ravel()})


def test_a_gap_in_the_step_numbers_is_recorded(read):
    draws = read({"iteration": np.delete(10 * np.arange(81), 50), "mu": X.ravel()})
    assert "lacks 1 row" in draws.provenance.stopped_short[0]


@pytest.mark.parametrize("prefix", ["", "X", "chain:"])
def test_a_column_for_each_chain_and_variable_is_not_one_chain(read, prefix):
    with pytest.raises(mixwell.MixwellError, match="one chain"):
        read({f"{prefix}{c}.{name}": X[0] for name in ("mu", "tau") for c in (1, 2)})


def test_a_chain_column_that_numbers_no_chains_is_refused_quickly():
    chain = np.r_[np.zeros(5000), np.arange(5000)]
    with pytest.raises(mixwell.InputError, match="5,000 chains have from 1 to 5,001 draws"):
        mixwell.read(pd.DataFrame({"chain": chain, "mu": 0.5}))


@pytest.mark.parametrize("kind", [pd.DataFrame, pa.table, pl.DataFrame])
def test_integers_that_would_be_rounded_are_refused(kind):
    with pytest.raises(mixwell.InputError, match="count has integers beyond"):
        mixwell.rhat(kind({"chain": CHAIN, "count": 2**62 + STEP % 7}))


def test_an_index_that_pandas_saved_to_parquet_is_no_variable(tmp_path):
    pd.DataFrame({"chain": CHAIN, "mu": X.ravel()}, STEP % 7).to_parquet(tmp_path / "t.parquet")
    assert_holds(mixwell.read(tmp_path / "t.parquet"), X, ["mu"])


@pytest.mark.parametrize("kind", [pa.table, pl.DataFrame])
def test_a_null_is_a_missing_draw(kind):
    draws = mixwell.read(kind({"k": [1, None, 3], "mu": [None, 0.5, 1.5]}))
    assert_holds(draws, [[[1, np.nan], [np.nan, 0.5], [3, 1.5]]])


class TestColumnsOfArrays:
    values = normal(2, 40, 2, 3)
    names = tuple(f"b[{row},{column}]" for row in range(2) for column in range(3))

    @pytest.mark.parametrize("kind", [pd.DataFrame, pa.table, pl.DataFrame])
    def test_each_element_is_a_variable(self, kind):
        table = kind({"chain": CHAIN, "b": self.values.reshape(80, 2, 3).tolist()})
        assert_holds(mixwell.read(table), self.values, self.names)

    def test_fixed_sizes_structs_and_parquet(self, tmp_path):
        lists = pa.FixedSizeListArray.from_arrays(self.values.ravel(), 6)
        point = pa.StructArray.from_arrays([lists, pa.array([["x"]] * 80)], ["b", "tags"])
        pq.write_table(pa.table({"chain": CHAIN, "point": point}), tmp_path / "t.parquet")
        names = [f"point/b[{index}]" for index in range(6)]
        assert_holds(mixwell.read(tmp_path / "t.parquet"), self.values, names)

    @pytest.mark.parametrize("kind", [pd.DataFrame, pa.table, pl.DataFrame])
    def test_none_is_a_missing_draw(self, kind):
        draws = mixwell.read(kind({"b": [[1.0, None], [3.0, 4.0]]}))
        assert_holds(draws, [[[1, np.nan], [3, 4]]])

    def test_text_does_not_hide_the_numbers_beside_it(self):
        with pytest.raises(mixwell.InputError, match=r"b\[1\] holds the number 4"):
            mixwell.read(pd.DataFrame({"b": [[1.0, "n/a"], [3.0, 4.0]]}))

    @pytest.mark.parametrize("kind", [pd.DataFrame, pa.table, pl.DataFrame])
    @pytest.mark.parametrize("name", ["diverging", "divergent__"])
    @pytest.mark.parametrize("flags", [[[False], [True]], [[False, False], [False, True]]])
    def test_flags_are_those_of_the_step_methods(self, kind, name, flags):
        draws = mixwell.read(kind({"mu": [0.5, 1.5], name: flags}))
        assert (draws.names, draws.stats["divergent"].tolist()) == (("mu",), [[False, True]])

    def test_complex_numbers_have_two_parts(self):
        draws = mixwell.read(pd.DataFrame({"chain": CHAIN, "z": X.ravel() * (1 + 2j)}))
        assert_holds(draws, np.stack([X, 2 * X], axis=2), ["z.real", "z.imag"])

    @pytest.mark.parametrize("kind", [pd.DataFrame, pa.table])
    @pytest.mark.parametrize("last", [[3.0], None])
    def test_ragged_ones_are_refused(self, kind, last):
        with pytest.raises(mixwell.InputError, match="column b differ in length"):
            mixwell.read(kind({"mu": [0.5, 1.5], "b": [[1.0, 2.0], last]}))
