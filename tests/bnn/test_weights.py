import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mixwell
from mixwell.bnn import chainwise_rhat, layerwise, rhat_kappa
from mixwell.io._inputs import as_draws
from support import twins
from support.chains import ar1


def twin(x, kappa, rank=True):
    kept = x[:, x.shape[1] % kappa :]
    return twins.plain_rhat(
        (twins.normal_scores(kept) if rank else kept).reshape(len(x) * kappa, -1)
    )


@given(st.integers(2, 5), st.integers(14, 90), st.integers(2, 7), st.booleans(), st.integers(0, 99))
def test_matches_a_twin(chains, draws, kappa, rank, seed):
    x = np.random.default_rng(seed).normal(size=(chains, draws)).round(1)
    assert rhat_kappa(x, kappa, rank=rank) == pytest.approx(twin(x, kappa, rank), rel=1e-12)
    expected = [twin(chain[None], kappa, rank) for chain in x]
    np.testing.assert_allclose(chainwise_rhat(x, kappa, rank=rank), expected, rtol=1e-12)


def test_it_tells_equivalent_modes_from_drift(instruction_set):
    noise = np.random.default_rng(1).normal(size=(4, 1000))
    modes, drift = noise + np.c_[[-3, -3, 3, 3]], noise + np.linspace(0, 2, 1000)
    figures = [[rhat_kappa(x, 1), rhat_kappa(x), chainwise_rhat(x).mean()] for x in (modes, drift)]
    np.testing.assert_allclose(figures, [[1.83, 1.70, 1.00], [1.00, 1.14, 1.18]], atol=0.02)


@pytest.mark.parametrize(("phi", "high"), [(0, 1.003), (0.5, 1.012), (0.9, 1.092)])
def test_stationary_chains_seldom_exceed_the_usual_limit(phi, high):
    values = chainwise_rhat(ar1(np.random.default_rng(2), phi, (4, 1000, 300)))
    assert np.quantile(values, 0.95) - 1 == pytest.approx(high - 1, rel=0.2)


def test_a_bad_chain_spoils_only_itself_in_any_layout(instruction_set):
    x = np.random.default_rng(3).normal(size=(3, 41, 200)).astype(np.float32)
    expected = chainwise_rhat(x.astype(float, order="F"), threads=1)
    x[0, :, 1], x[2, 7, 5] = 4, np.inf
    expected[0, 1] = expected[2, 5] = np.nan
    np.testing.assert_array_equal(chainwise_rhat(x), expected)


def test_weights_are_not_copied():
    x = {"layer": {"kernel": np.random.default_rng(4).random((4, 202, 50, 100), np.float32)}}
    tracemalloc.start()
    assert chainwise_rhat(x)["layer/kernel"].shape == (4, 50, 100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.05 * x["layer"]["kernel"].nbytes


@pytest.mark.parametrize("form", ["Dataset", "DataTree"])
def test_layer_table_is_the_same_from_labelled_draws(form):
    xr = pytest.importorskip("xarray")
    x = dict(zip("ab", np.random.default_rng(5).normal(size=(2, 4, 200)), strict=True))
    dataset = xr.Dataset({name: (("chain", "draw"), values) for name, values in x.items()})
    tree = xr.DataTree.from_dict({"posterior": dataset})
    table = layerwise(dataset if form == "Dataset" else tree)
    assert table.names == ("a", "b")
    np.testing.assert_allclose(table.rhat_mean, [rhat_kappa(values, 1) for values in x.values()])


def test_layer_table_keeps_layers_and_biases_apart():
    rng = np.random.default_rng(5)
    shapes = {"1": (3, 2), "10": (5,)}
    x = {
        f"layer{n}": {"w": rng.normal(size=(4, 200, *s)), "b": rng.normal(0, 3, (4, 200, 2))}
        for n, s in shapes.items()
    }
    x["layer10"]["w"] += np.linspace(0, 5, 200)[:, None]
    x["layer1"]["w"][:, :, 0, 0] = 0
    table = layerwise(x)
    assert table.names == ("layer1/w", "layer1/b", "layer10/w", "layer10/b")
    assert table.size.tolist() == [6, 2, 5, 2]
    assert table.undefined.tolist() == [1, 0, 0, 0]
    assert table.drifting.tolist() == [0, 0, 1, 0]
    bias = x["layer1"]["b"]
    between = [twin(bias[:, :, i], 1) for i in range(2)]
    within = [twin(chain[None, :, i], 4) for chain in bias for i in range(2)]
    row = table.to_pandas().loc["layer1/b"]
    expected = [np.mean(between), np.std(between), np.mean(within), np.std(within)]
    np.testing.assert_allclose(row["rhat_mean":"chainwise_sd"], expected)
    np.testing.assert_allclose(row["between"], bias.mean(axis=1).var(axis=0).mean())
    np.testing.assert_allclose(row["within"], bias.var(axis=1).mean())
    assert repr(layerwise(as_draws(x))) == repr(table)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rhat_kappa(np.eye(7)), "too few draws, 7 per chain; R-hat with kappa=4 needs"),
        (lambda: rhat_kappa(np.arange(9), 1), "1 chain"),
        (lambda: chainwise_rhat(np.eye(9), 1), "kappa is 1"),
        (lambda: layerwise({"a": np.eye(9), "b": np.eye(8)}), "same chains and draws"),
    ],
)
def test_bad_calls_name_their_cause(call, message):
    with pytest.raises(mixwell.InputError, match=message):
        call()


def test_a_bad_draw_among_those_dropped_to_fit_kappa_still_shows():
    x = np.random.default_rng(0).normal(size=(2, 43, 2))
    x[1, 0, 1] = np.nan
    assert np.isnan(rhat_kappa(x)).tolist() == [False, True]
    assert np.isnan(chainwise_rhat(x)).tolist() == [[False, False], [False, True]]
