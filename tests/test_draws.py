import numpy as np
import pytest

import mixwell
from mixwell import Draws, InputError

NAMES = ["mu", "theta[1]", "theta[2]", "theta_raw[1]", "m[1,2]", "c.real", "t:1", "mu.prior"]
VALUES = np.arange(2 * 801 * len(NAMES), dtype=float).reshape(2, 801, -1)
DRAWS = Draws(VALUES, NAMES, stats={"energy": VALUES[:, :, 0]})


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ("mu", ["mu"]),
        ("theta", ["theta[1]", "theta[2]"]),
        (["m[1,2]", "theta[2]"], ["theta[2]", "m[1,2]"]),
        ("theta*[1]", ["theta[1]", "theta_raw[1]"]),
        (["c", "t"], ["c.real", "t:1"]),
    ],
)
def test_select_takes_names_containers_and_wildcards(patterns, expected):
    chosen = DRAWS.select(patterns)
    assert list(chosen.names) == expected
    np.testing.assert_array_equal(chosen.to_numpy(), VALUES[:, :, [*map(NAMES.index, expected)]])


@pytest.mark.parametrize(
    ("names", "columns"),
    [
        (["m[1,1]", "m[2,1]", "a", "m[1,2]", "m[2,2]"], [[0, 3], [1, 4]]),
        (["m[B,low]", "m[B,high]", "m[A,low]", "m[A,high]"], [[0, 1], [2, 3]]),
        (["m[2]", "m[1]", "m[3]"], [1, 0, 2]),
        (["m[1,1]", "m[2,1]", "m[2,2]"], [0, 1, 2]),
    ],
    ids=["Stan's order", "labels", "shuffled", "incomplete"],
)
def test_a_container_comes_in_its_own_shape(names, columns):
    draws = Draws(VALUES[:, :, : len(names)], names)
    assert "m" in draws
    np.testing.assert_array_equal(draws["m"], VALUES[:, :, columns], strict=True)
    with pytest.raises(KeyError):
        draws["n"]


def test_exclude_follows_select():
    assert DRAWS.select("theta*", exclude="theta").names == ("theta_raw[1]",)


def test_a_pattern_without_a_match_is_an_error():
    with pytest.raises(InputError, match="no variable matches 'tau'; there are mu, theta, "):
        DRAWS.select(["mu", "tau"])


@pytest.mark.slow
def test_selecting_many_names_of_a_very_wide_fit_finishes():
    draws = Draws(np.zeros((1, 2, 100_000)))
    assert draws.select(draws.names[::2]).names == draws.names[::2]


@pytest.mark.parametrize(("burnin", "count"), [(7, 7), ("7", 7), ("25%", 200), ("12.5 %", 100)])
def test_burnin_drops_draws_and_their_statistics(burnin, count):
    rest = DRAWS.drop_burnin(burnin)
    np.testing.assert_array_equal(rest["theta[2]"], VALUES[:, count:, 2])
    np.testing.assert_array_equal(rest.stats["energy"], VALUES[:, count:, 0])
    assert rest.provenance.burnin_dropped == count


@pytest.mark.parametrize("burnin", [-1, 0.25, "half", "100%", 801])
def test_a_bad_burnin_is_an_error(burnin):
    with pytest.raises(InputError, match=r"burn-?in"):
        DRAWS.drop_burnin(burnin)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"names": ["a"]}, "1 entries for 8 variables"),
        ({"names": ["a"] * 8}, "names repeats a"),
        ({"stats": {"energy": [1, 2]}}, r"stats\['energy'\] has shape \(2,\)"),
    ],
)
def test_parts_must_agree(arguments, message):
    with pytest.raises(InputError, match=message):
        Draws(VALUES, **arguments)


def test_a_dict_that_contains_itself_is_refused():
    loop = {}
    loop["again"] = loop
    with pytest.raises(InputError, match="more than 32 deep"):
        mixwell.rhat(loop)


@pytest.mark.parametrize("selection", [{"variables": 3}, {"exclude": [3]}])
def test_a_selection_that_is_not_names_is_refused(selection):
    with pytest.raises(InputError, match="give a name or a list of names"):
        DRAWS.select(**selection)
