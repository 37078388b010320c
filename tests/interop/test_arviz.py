import inspect

import numpy as np
import pytest

import mixwell
from mixwell.interop import accelerate_arviz
from support.chains import ar1

azs = pytest.importorskip("arviz_stats")
azb = pytest.importorskip("arviz_base")

SERVED = [
    *(("rhat", {"method": name}) for name in ("rank", "z_scale", "folded", "split", "identity")),
    *(("ess", {"method": name}) for name in ("bulk", "z_scale", "folded", "mean", "sd", "median")),
    ("ess", {"method": "identity"}),
    ("ess", {"method": "BULK", "relative": True}),
    ("ess", {"method": "tail", "prob": 0.89}),
    ("ess", {"method": "tail", "prob": 0.5}),
    ("ess", {"method": "tail", "prob": (0.025, 0.8)}),
    ("ess", {"method": "quantile", "prob": 0.3, "relative": True}),
    ("mcse", {"method": "mean"}),
    ("mcse", {"method": "median"}),
    ("mcse", {"method": "quantile", "prob": 0.9}),
]
POOLED = {"prob": 0.8, "axis": (0, 1)}


def not_served(*arguments, **options):
    pytest.fail("the call went back to ArviZ")


@pytest.fixture
def x():
    return ar1(np.random.default_rng(1), 0.6, (4, 400, 3, 2))


@pytest.fixture
def tree(x):
    return azb.from_dict(
        {"posterior": {"beta": x, "mu": x[:, :, 0, 0] ** 3}},
        coords={"site": ["a", "b", "c"]},
        dims={"beta": ["site", "level"]},
    )


@pytest.mark.parametrize(("name", "options"), SERVED, ids=str)
def test_the_kernels_answer_and_agree_with_arviz(x, name, options, monkeypatch):
    expected = getattr(azs, name)(x, **options)
    monkeypatch.setattr(azs.base.array.BaseArray, name, not_served)
    with accelerate_arviz():
        np.testing.assert_allclose(getattr(azs, name)(x, **options), expected, rtol=1e-8)


@pytest.mark.parametrize("method", ["mean", "identity"])
def test_relative_ess_counts_only_the_draws_that_a_split_keeps(x, method):
    expected = azs.ess(x[:, :301], method=method, relative=True)
    with accelerate_arviz():
        found = azs.ess(x[:, :301], method=method, relative=True)
    np.testing.assert_allclose(found, expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("view", "axes"),
    [
        (lambda x: x.transpose(2, 1, 3, 0), {"chain_axis": 3, "draw_axis": 1}),
        (lambda x: x.transpose(2, 3, 0, 1), {"chain_axis": -2, "draw_axis": -1}),
        (lambda x: x[0].transpose(1, 0, 2), {"chain_axis": None, "draw_axis": 1}),
        (lambda x: x[0, :, 0, 0], {"chain_axis": None, "draw_axis": -1}),
        (lambda x: x[:, :, 0, 0], {}),
        (lambda x: np.rint(3 * x).astype(int), {}),
    ],
)
def test_axes_and_dtypes_mean_what_they_mean_to_arviz(x, view, axes):
    expected = azs.ess(view(x), **axes)
    with accelerate_arviz():
        found = azs.ess(view(x), **axes)
    assert type(found) is type(expected)
    np.testing.assert_allclose(found, expected, rtol=1e-8, strict=True)


def test_labelled_data_is_served_and_keeps_its_labels(tree, monkeypatch):
    import xarray

    calls = [azs.rhat, azs.mcse, lambda data: azs.ess(data, method="tail")]
    expected = [call(tree).to_dataset() for call in calls]
    for name in ("rhat", "ess", "mcse"):
        monkeypatch.setattr(azs.base.array.BaseArray, name, not_served)
    with accelerate_arviz():
        for call, result in zip(calls, expected, strict=True):
            xarray.testing.assert_allclose(call(tree).to_dataset(), result, rtol=1e-8)


@pytest.mark.parametrize("kind", ["all", "all_median", "mc_diagnostics"])
def test_summary_is_unchanged(tree, kind):
    expected = azs.summary(tree, kind=kind, round_to="none")
    with accelerate_arviz():
        found = azs.summary(tree, kind=kind, round_to="none")
    # Older releases base the MCSE of the sd on the ESS of the mean.
    same = [column for column in expected if column != "mcse_sd"]
    assert list(found.index) == list(expected.index)
    np.testing.assert_allclose(found[same].astype(float), expected[same].astype(float), rtol=1e-8)


def test_mcse_of_the_sd_is_that_of_posterior(x):
    with accelerate_arviz():
        np.testing.assert_array_equal(azs.mcse(x, method="sd"), mixwell.mcse_sd(x))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: azs.ess(x, method="mad"),
        lambda x: azs.ess(np.rint(x), method="local", prob=(0.2, 0.6)),
        lambda x: azs.rhat(x[:1]),
        lambda x: azs.rhat_nested(x, superchain_ids=[0, 0, 1, 1]),
        lambda x: azs.hdi(x.ravel(), prob=0.8, circular=True),
    ],
)
def test_what_the_kernels_lack_goes_back_to_arviz(x, call):
    expected = call(x)
    with accelerate_arviz():
        np.testing.assert_array_equal(call(x), expected)


def test_circular_mcse_goes_back_to_arviz(x):
    if "circular" not in inspect.signature(azs.mcse).parameters:
        pytest.skip("this arviz-stats has no circular MCSE")
    angles = azb.from_dict({"posterior": {"angle": (x + 2 * np.pi) % (2 * np.pi) - np.pi}})
    expected = azs.mcse(angles, circular=True)["angle"]
    with accelerate_arviz():
        np.testing.assert_array_equal(azs.mcse(angles, circular=True)["angle"], expected)


@pytest.mark.parametrize(
    "options",
    [{"method": "nope"}, {"method": "tail"}, {"prob": 0.5}, {"method": "quantile", "prob": 2}],
    ids=str,
)
def test_a_bad_call_raises_what_arviz_raises(x, options):
    with pytest.raises((TypeError, ValueError)) as own:
        azs.ess(x, **options)
    with accelerate_arviz(), pytest.raises(own.type) as plugged:
        azs.ess(x, **options)
    assert plugged.type is own.type


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "options"), [*SERVED, ("hdi", POOLED), ("eti", POOLED)], ids=str)
def test_a_variable_that_the_kernels_give_no_figure_keeps_that_of_arviz(x, name, options):
    x[:, :, 0, 0], x[2, 5, 1, 0], x[1, 1, 2, 1] = 1.0, np.inf, np.nan
    for draws in (x, x[:, :10], x[:, :, 0, 0]):
        expected = getattr(azs, name)(draws, **options)
        with accelerate_arviz():
            found = getattr(azs, name)(draws, **options)
        np.testing.assert_allclose(found, expected, rtol=1e-8, strict=True)


def test_a_constant_variable_does_not_silence_a_check_such_as_that_of_pymc():
    slow = ar1(np.random.default_rng(1), 0.99, (4, 400))
    tree = azb.from_dict({"posterior": {"one": np.ones(slow.shape), "slow": slow}})
    with accelerate_arviz():
        assert min(ess.min() for ess in azs.ess(tree).values()) < 100


@pytest.mark.parametrize("axis", [(0, 1), (1, 0), 1, -1])
@pytest.mark.parametrize("dtype", [np.float64, np.int64])
def test_hdi_is_served_and_equals_that_of_arviz(x, axis, dtype, monkeypatch):
    draws = (10 * x).astype(dtype)
    expected = azs.hdi(draws, prob=0.89, axis=axis)
    monkeypatch.setattr(azs.base.array.BaseArray, "hdi", not_served)
    with accelerate_arviz():
        np.testing.assert_array_equal(azs.hdi(draws, prob=0.89, axis=axis), expected, strict=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("r_eff", [None, 1, 0.1])
def test_loo_is_served_with_the_conventions_of_arviz(x, r_eff, monkeypatch):
    import xarray

    tree = azb.from_dict({"posterior": {"beta": x}, "log_likelihood": {"y": -0.3 * x**2}})
    expected = azs.loo(tree, pointwise=True, reff=r_eff)
    for name in ("psislw", "loo"):
        monkeypatch.setattr(azs.base.array.BaseArray, name, not_served)
    with accelerate_arviz():
        found = azs.loo(tree, pointwise=True, reff=r_eff)
    assert repr(found) == repr(expected)
    assert (found.elpd, found.se, found.p) == pytest.approx(
        (expected.elpd, expected.se, expected.p)
    )
    for name in ("elpd_i", "pareto_k", "log_weights"):
        xarray.testing.assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-9)
        assert getattr(found, name).name == getattr(expected, name).name


@pytest.mark.filterwarnings("ignore")
def test_ties_and_bad_draws_get_the_k_of_arviz(x):
    x[:, :, 0], x[0, 0, 1, 0] = x[:, :, 0].round(), np.nan
    smooth = azb.from_dict({"posterior": {"y": x}}).posterior["y"].azstats.psislw
    expected = smooth()[1]
    with accelerate_arviz():
        np.testing.assert_allclose(smooth()[1], expected, rtol=1e-9)


@pytest.mark.filterwarnings("ignore")
def test_a_constant_variable_spoils_neither_loo_nor_thinning(x):
    tree = azb.from_dict(
        {
            "posterior": {"beta": x, "one": np.ones(x.shape[:2])},
            "log_likelihood": {"y": -0.1 * x.reshape(4, 400, 6) ** 2},
        }
    )
    expected = azs.loo(tree).elpd, azs.thin(tree).sizes["draw"]
    with accelerate_arviz():
        assert (azs.loo(tree).elpd, azs.thin(tree).sizes["draw"]) == pytest.approx(expected)


def test_the_engine_is_restored_after_nesting_and_after_an_error():
    plugin = accelerate_arviz()
    try:
        with pytest.raises(KeyError), accelerate_arviz(threads=1):
            raise KeyError
        assert azb.rcParams["stats.module"] != "base"
    finally:
        plugin.restore()
    assert azb.rcParams["stats.module"] == "base"


def test_a_bad_thread_count_changes_nothing():
    with pytest.raises(mixwell.InputError, match="threads is 0"):
        accelerate_arviz(threads=0)
    assert azb.rcParams["stats.module"] == "base"
