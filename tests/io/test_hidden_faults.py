"""Forms of input in which a fault could go unseen."""

import bz2

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mixwell
from mixwell._base.errors import InputError, ReadError
from support.reading import normal

APART = normal(4, 500) + np.array([[0], [0], [0], [2]])
DIVERGING = normal(4, 500, seed=1) > 2
CHAIN = np.repeat(range(4), 500)


@pytest.mark.parametrize("name", ["chains", "walker", "chain.id", "Chain #", "chain_idx"])
def test_other_names_for_the_chain(name):
    frame = pd.DataFrame({name: np.tile(range(4), 500), "a": APART.T.ravel()})
    assert mixwell.rhat(frame) == [mixwell.rhat(APART)]


@pytest.mark.parametrize("form", ["to_series", "to_pandas"])
@pytest.mark.parametrize("dims", [("chain", "draw"), ("draw", "chain")])
def test_pandas_forms_of_a_labelled_array(form, dims):
    x = getattr(xr.DataArray(APART, dims=("chain", "draw")).transpose(*dims), form)()
    assert mixwell.rhat(x) == mixwell.rhat(APART)


@pytest.mark.parametrize(
    "x",
    [
        {"a": APART, "diverging": DIVERGING},
        {"posterior": {"a": APART}, "sample_stats": {"diverging": DIVERGING}},
        pd.DataFrame(
            {"chain": CHAIN, "a": APART.ravel(), ("sample_stats", "diverging"): DIVERGING.ravel()}
        ),
    ],
)
def test_divergences_are_counted(x):
    assert mixwell.diagnose(x).hmc.divergences.tolist() == DIVERGING.sum(axis=1).tolist()


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (pd.DataFrame({"a": APART[0], "divergent__": "WAHR"}), "holds text"),
        (pd.DataFrame({"chain1": APART[0], "chain2": APART[3]}), "each column"),
        ([pd.DataFrame({"a": chain}) for chain in APART], "list of tables"),
        ({"chain": np.tile(range(4), 500), "a": APART.T.ravel()}, "so it is a table"),
    ],
)
def test_refusals(x, cause):
    with pytest.raises(InputError, match=cause):
        mixwell.diagnose(x)


def test_a_chain_packed_in_another_way_is_not_passed_over(tmp_path):
    for number, chain in enumerate(APART[:3]):
        pd.DataFrame({"a": chain}).to_csv(tmp_path / f"chain_{number}.csv", index=False)
    assert mixwell.summary(tmp_path.glob("*.csv"))["mean"] == pytest.approx(APART[:3].mean())
    (tmp_path / "chain_3.csv.bz2").write_bytes(bz2.compress(b"a\n1\n2\n"))
    with pytest.raises(ReadError, match=r"chain_3\.csv\.bz2"):
        mixwell.read(tmp_path)
