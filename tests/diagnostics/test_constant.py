"""Constant means one thing to every method: equal up to the rounding of the source's precision."""

import numpy as np
import pytest

import mixwell
from mixwell import classic, importance, stopping
from mixwell.monitor import Monitor
from support.containers import CONTAINERS, frame
from support.reading import normal

pytestmark = pytest.mark.filterwarnings("ignore:::zarr")

SHAPE = (4, 1000)
MU = normal(*SHAPE)
# Rounding error that drifts and differs between chains, which would fail any diagnostic.
STEPS = np.round(2 * np.sin(np.arange(1000) / 200) + [[0], [1], [0], [-1]])


def total(dtype):
    return (1 + STEPS * np.finfo(dtype).eps).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_method_sees_what_it_would_see_in_a_true_constant(dtype, instruction_set):
    rounded, exact = ({"mu": MU, "total": each} for each in (total(dtype), np.ones(SHAPE)))
    methods = [
        mixwell.rhat,
        mixwell.ess_tail,
        lambda x: mixwell.rhat_nested(x, [0, 0, 1, 1]),
        lambda x: mixwell.summary(x).notes,
        lambda x: mixwell.summary(x)["sd"],
        lambda x: mixwell.diagnose(x).constant,
        lambda x: str(stopping.ess_target(x)),
        lambda x: classic.geweke(x).z,
        lambda x: classic.gelman_rubin(x).point,
        lambda x: classic.heidelberger_welch(x).outcome,
        lambda x: importance.loo(x, variables="total").pareto_k,
    ]
    for method in methods:
        np.testing.assert_equal(method(rounded), method(exact))
    assert mixwell.diagnose(rounded).ok
    assert stopping.ess_target(rounded)
    with pytest.raises(mixwell.InputError, match="no variation in total"):
        mixwell.multivariate.multi_ess(rounded)


def test_a_constant_infinity_is_constant_everywhere():
    x = {"mu": MU, "log_p": np.full(SHAPE, -np.inf)}
    assert mixwell.summary(x).notes == ("", "constant")
    assert mixwell.diagnose(x).constant == ("log_p",)
    assert stopping.ess_target(x)


def test_a_monitor_agrees():
    monitor = Monitor()
    monitor.update({"mu": MU, "total": total(np.float64)})
    assert stopping.ess_target(monitor)


@pytest.mark.parametrize(
    "values", [total(np.float32).astype(float), (1e7 + STEPS).astype(np.float32), 2.0**52 + STEPS]
)
def test_steps_of_a_coarser_type_and_whole_numbers_are_judged(values):
    assert not mixwell.diagnose({"mu": MU, "v": values}).ok


# The others hold only float64, or one type for all variables.
@pytest.mark.parametrize("memory", [None, "40kB"])
@pytest.mark.parametrize(
    "container",
    ["dict", "pandas", "polars", "Arrow", "Dataset", "Parquet", "NetCDF", "Zarr", "npz"],
)
def test_each_variable_keeps_its_precision(container, memory, tmp_path):
    variables = {"a": MU, "total": total(np.float32), "v": total(np.float32).astype(float)}
    x = CONTAINERS[container](variables, {"diverging": MU > 9}, tmp_path)
    summary = mixwell.summary(mixwell.read(x, memory=memory))
    assert {name: summary.notes[summary.names.index(name)] == "constant" for name in variables} == {
        "a": False,
        "total": True,
        "v": False,
    }


def test_so_do_joined_files_and_shuffled_rows(tmp_path):
    for chain in range(4):
        np.savez(tmp_path / f"chain{chain}.npz", a=MU[chain], total=total(np.float32)[chain])
    table = frame({"a": MU, "total": total(np.float32)}, {}).assign(draw=np.arange(4000))
    for x in (tmp_path, table.sample(frac=1, random_state=0)):
        assert mixwell.diagnose(x).constant == ("total",)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_so_do_stacked_fits(dtype):
    fits = {"a": np.stack([MU, MU]).astype(dtype), "total": np.stack([total(np.float32)] * 2)}
    assert mixwell.diagnose_many(fits).ok.all()
