"""Arrays and trees of arrays, passed as `x`."""

from collections import namedtuple

import ml_dtypes
import numpy as np
import pytest

import mixwell
from mixwell import InputError
from support.reading import DATA, assert_holds, normal

W, B = normal(4, 30, 2, 3), normal(4, 30, 3, seed=1)
State = namedtuple("State", "position logdensity logdensity_grad")
Info = namedtuple("Info", "momentum is_divergent energy num_integration_steps")


@pytest.mark.parametrize(
    ("x", "paths"),
    [
        ({"layers": [{"w": W, "b": B}]}, ["layers/0/w", "layers/0/b"]),
        ([(W, B), ()], ["0/0", "0/1"]),
        ([{"w": W}, {"b": B, "unused": None}], ["0/w", "1/b"]),
        ((W, B), ["0", "1"]),
    ],
)
def test_lists_of_layers_are_variables(x, paths):
    expected = dict(zip(paths, map(mixwell.rhat, (W, B)), strict=True))
    np.testing.assert_equal(mixwell.rhat(x), expected)


def test_a_list_of_like_arrays_is_chains():
    assert_holds(mixwell.read({"w": list(W)}), W)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([{"w": chain} for chain in W], "may be chains or layers"),
        ([{"a": 1.0}, {"a": 2.0}], "list of single draws"),
        ([B[0], B[1, :20]], "not a rectangular array"),
        ({"a/b": B, "a": {"b": B}}, "names a/b twice"),
    ],
)
def test_a_tree_that_could_hide_its_chains_is_refused(x, message):
    with pytest.raises(InputError, match=message):
        mixwell.rhat(x)


def test_a_list_that_contains_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(InputError, match="more than 32 deep"):
        mixwell.rhat(loop)


def blackjax_history(change=lambda array: array):
    with np.load(DATA / "samplers/blackjax.npz") as file:
        run = {name: change(array) for name, array in file.items()}
    position = {name: run[f"state/position/{name}"] for name in ("log_tau", "z")}
    state = State(position, run["state/logdensity"], run["state/logdensity_grad/z"])
    return state, Info(run["info/momentum/z"], *(run[f"info/{name}"] for name in Info._fields[1:]))


def test_blackjax_states_and_info():
    state, info = blackjax_history()
    swapped = blackjax_history(lambda array: array.swapaxes(0, 1))
    for draws in (mixwell.read((state, info)), mixwell.read(swapped, chain_axis=1, draw_axis=0)):
        assert draws.names == ("log_tau", "z[0]", "z[1]", "z[2]", "logdensity")
        np.testing.assert_array_equal(draws["z"], state.position["z"])
        assert draws.stats["divergent"].sum(axis=1).tolist() == [12, 2]
        assert draws.provenance.sampler == "blackjax"


def test_one_blackjax_chain_is_not_taken_for_many():
    state, info = blackjax_history(lambda array: array[0])
    assert mixwell.read((state.position["z"], info)).shape == (1, 100, 3)


def test_blackjax_states_alone_may_lack_their_divergences():
    assert mixwell.read(blackjax_history()[0]).provenance.is_hamiltonian


@pytest.mark.parametrize(
    "contain", [lambda x: x, list, lambda x: {"b": [list(each) for each in x]}]
)
def test_a_masked_value_is_nan(contain):
    masked = np.ma.array(B, mask=B > 2.5)
    assert_holds(mixwell.read(contain(masked)), np.where(B > 2.5, np.nan, B))


def test_integers_are_exact_or_refused():
    counts = np.arange(8).reshape(2, 4)
    assert_holds(mixwell.read(2**53 - counts), 2**53 - counts)
    for large in (2**53 + counts, -(2**53) - counts, np.uint64(2**63) + counts.astype(np.uint64)):
        with pytest.raises(InputError, match=r"x\['n'\] has integers beyond 2\^53"):
            mixwell.read({"n": large})


def test_bfloat16():
    short = B.astype(ml_dtypes.bfloat16)
    np.testing.assert_array_equal(mixwell.rhat(short), mixwell.rhat(short.astype(float)))


def test_an_array_that_only_speaks_dlpack():
    class Foreign:
        def __dlpack__(self, **options):
            return B.__dlpack__(**options)

        def __dlpack_device__(self):
            return B.__dlpack_device__()

    assert_holds(mixwell.read(Foreign()), B)


@pytest.mark.parametrize("seed", range(3))
def test_any_columns_of_many_small_and_large_arrays(seed):
    rng = np.random.default_rng(seed)
    widths = rng.choice([0, 1, 1, 1, 5, 40], size=150)
    arrays = {f"v{index}": rng.normal(size=(2, 500, width)) for index, width in enumerate(widths)}
    values = np.dstack([*arrays.values()])
    columns = np.flatnonzero(rng.random(values.shape[2]) < 0.3)
    draws = mixwell.read(arrays)
    assert_holds(draws, values)
    assert_holds(draws.take(columns).drop_burnin(7), values[:, 7:, columns])
