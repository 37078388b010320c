"""Draws that go back to ArviZ keep their values, names and statistics."""

import numpy as np
import pytest
import xarray as xr

import mixwell
from support.reading import normal


def test_a_stan_fit_comes_back_whole_and_with_the_same_verdict():
    fit = mixwell.read(mixwell.example("eight_schools_centered"))
    tree = fit.to_xarray()
    np.testing.assert_array_equal(tree["posterior"]["theta"].sel(theta_dim_0=1), fit["theta[1]"])
    assert tree["sample_stats"]["diverging"].dtype == bool
    assert int(tree["sample_stats"]["diverging"].sum()) == 59
    assert tree["posterior"]["chain"].values.tolist() == [1, 2, 3, 4]
    back = mixwell.read(tree)
    assert back.names == fit.names
    np.testing.assert_array_equal(back.to_numpy(), fit.to_numpy())
    assert mixwell.diagnose(back).findings == mixwell.diagnose(fit).findings


@pytest.mark.parametrize(
    ("names", "shapes"),
    [
        (["m[1,1]", "m[2,1]", "m[1,2]", "m[2,2]", "s"], {"m": (2, 2), "s": ()}),
        (["r[a,Intercept]", "r[b,Intercept]"], {"r": (2, 1)}),
        (["L[1,1]", "L[2,1]", "L[2,2]"], {"L": (3,)}),
        (["b[01]", "b[1]", "b[²]"], {"b": (3,)}),
        (["z[1].real", "z[1].imag"], {"z[1].real": (), "z[1].imag": ()}),
        (["a", "a[1]", "[1]"], {"a": (), "a[1]": (), "[1]": ()}),
    ],
)
def test_each_variable_keeps_its_name_and_values(names, shapes):
    fit = mixwell.Draws(normal(2, 5, len(names)), names)
    tree = fit.to_xarray()
    assert {key: each.shape[2:] for key, each in tree["posterior"].data_vars.items()} == shapes
    back = mixwell.read(tree)
    assert sorted(back.names) == sorted(names)
    for name in names:
        np.testing.assert_array_equal(back[name], fit[name])


def test_a_name_that_a_tree_cannot_hold_is_changed_and_no_variable_is_lost():
    names = ["layer/w[0]", "layer.w", "draw", "layer.w_dim_0"]
    posterior = mixwell.Draws(values := normal(2, 5, 4), names).to_xarray()["posterior"]
    assert list(posterior.data_vars) == ["layer.w", "layer.w_", "draw_", "layer.w_dim_0_"]
    np.testing.assert_array_equal(np.dstack(list(posterior.data_vars.values())), values)


def test_the_log_likelihood_comes_along_without_the_burn_in():
    mu, log_lik = normal(2, 9), normal(2, 9, 3, seed=1)
    groups = {
        "posterior": xr.Dataset({"mu": (("chain", "draw"), mu)}),
        "log_likelihood": xr.Dataset({"y": (("chain", "draw", "i"), log_lik)}),
    }
    tree = mixwell.read(xr.DataTree.from_dict(groups)).drop_burnin(4).to_xarray()
    np.testing.assert_array_equal(tree["log_likelihood"]["y"], log_lik[:, 4:])


def test_weights_are_not_dropped_in_silence():
    with pytest.raises(mixwell.InputError, match="ArviZ would ignore"):
        mixwell.Draws(normal(2, 5), stats={"log_weight": normal(2, 5)}).to_xarray()
