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
    monkeypatch.delattr(azs.base.array.BaseArray, name)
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
        monkeypatch.delattr(azs.base.array.BaseArray, name)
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
        lambda x: azs.hdi(x.ravel(), prob=0.8),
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


def test_draws_that_support_no_figure_get_nan(x):
    x[:, :, 0, 0], x[2, 5, 1, 0] = 1.0, np.inf
    with accelerate_arviz():
        for figures in (azs.ess(x), azs.rhat(x), azs.mcse(x)):
            assert np.isnan(figures).tolist() == [[True, False], [True, False], [False, False]]
        assert np.isnan(azs.ess(x[:, :10])).all()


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
    constant = np.ones((4, 100))
    plugin = accelerate_arviz()
    try:
        with pytest.raises(KeyError), accelerate_arviz(threads=1):
            raise KeyError
        assert np.isnan(azs.ess(constant))
    finally:
        plugin.restore()
    assert azb.rcParams["stats.module"] == "base"
    assert azs.ess(constant) == 400


def test_a_bad_thread_count_changes_nothing():
    with pytest.raises(mixwell.InputError, match="threads is 0"):
        accelerate_arviz(threads=0)
    assert azb.rcParams["stats.module"] == "base"
