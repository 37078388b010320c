"""R's own files. tests/data/r/make.R wrote them."""

import gzip
from contextlib import suppress

import numpy as np
import pytest

import mixwell
from mixwell.io import _limits
from mixwell.io._r import limits
from support import r_files as r
from support.reading import DATA, assert_holds, normal, refusal, whole_chain, written

FOLDER = DATA / "r"
VALUES = np.arange(1, 121).reshape(3, 2, 20).transpose(1, 2, 0) / 8


@pytest.mark.parametrize(
    "name",
    [
        "array.rds",
        "matrix.rds",
        "df.rds",
        "list.rds",
        "rstan_array.rds",
        "frame.rds",
        "rvars.rds",
        "workspace.RData",
        "clutter.RData",
    ],
)
def test_every_form_holds_the_same_draws_and_divergences(name):
    draws = mixwell.read(FOLDER / name)
    assert_holds(draws, VALUES, ["mu", "b[1]", "b[2]"])
    assert np.argwhere(draws.stats["divergent"]).tolist() == [[1, 2], [1, 6]]


def test_weights():
    weights = np.exp(mixwell.read(FOLDER / "weighted.rds").log_weights)
    np.testing.assert_allclose(weights.ravel(), np.arange(1, 41) / 40, rtol=1e-14)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ascii.rds", "without ascii = TRUE"),
        ("two_fits.RData", "2 fits (draws, chains)"),
    ],
)
def test_a_refusal_says_what_to_do_in_r(name, cause):
    assert cause in refusal(FOLDER / name).cause


@pytest.mark.parametrize("name", ["array.rds", "matrix.rds", "df.rds", "list.rds"])
def test_a_file_cut_short_is_refused(tmp_path, name):
    content = (FOLDER / name).read_bytes()
    assert "cut short" in refusal(written(tmp_path / name, content[:-60])).cause


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(_limits, "UNCHECKED_EXPANSION_BYTES", 1000)
    content = gzip.compress(b"X\n" + bytes(10_000_000))
    assert "unpacks" in refusal(written(tmp_path / "a.rds", content)).cause


def test_each_type_of_column_is_read_as_r_prints_it():
    columns = {
        "whole": [5, np.nan, -2],
        "flag": [1, 0, np.nan],
        "steps": [3, 2, 1],
        "sorted": [1, 2, 3],
        "big": [-7, np.nan, 4e12],
        "spelled": [4, 6, 5],
        "\N{MICRO SIGN}": [0.5, np.nan, np.inf],
    }
    assert_holds(mixwell.read(FOLDER / "types.rds"), [np.transpose([*columns.values()])], columns)


def test_integer64_is_read_in_a_list_of_vectors_too(tmp_path):
    counts = r.item(np.array([3, -4], ">i8").view(">f8"), class_="integer64")
    chains = r.item([{"a": np.array([0.5, 1.5]), "n": counts}], class_="draws_list")
    assert_holds(mixwell.read(r.write_rds(tmp_path / "a.rds", chains)), [[[0.5, 3], [1.5, -4]]])


def mcmc_list(chains, names="ab"):
    return r.item([r.matrix(each, [*names], class_="mcmc") for each in chains], class_="mcmc.list")


@pytest.mark.parametrize("memory", [1000, 100_000, None])
@pytest.mark.parametrize("seed", range(4))
def test_draws_are_the_same_under_any_budget(tmp_path, memory, seed):
    chains, draws, count, warmup = np.random.default_rng(seed).integers(1, [5, 3000, 40, 9])
    values, names = normal(chains, warmup + draws, count), [f"x{each}" for each in range(count)]
    path = r.write_rds(
        tmp_path / "a.rds", r.stanfit(values, names, {"energy__": values[..., 0]}, warmup)
    )
    found = mixwell.read(path, memory=memory)
    assert_holds(found, values[:, warmup:], names)
    assert_holds(found.take([count - 1]).drop_burnin("50%"), values[:, warmup + draws // 2 :, -1])


def test_chains_may_differ_in_length_and_in_the_order_of_their_variables(tmp_path):
    first, second = normal(30, 2), normal(50, 2, seed=1)
    chains = {"chain1": r.matrix(first, ["a", "b"]), "chain2": r.matrix(second, ["b", "a"])}
    draws = mixwell.read(r.write_rds(tmp_path / "a.rds", chains))
    np.testing.assert_array_equal(whole_chain(draws, 0), first)
    np.testing.assert_array_equal(whole_chain(draws, 1), second[:, ::-1])
    assert draws.provenance.chain_lengths == (30, 50)


@pytest.mark.parametrize("kind", ["mcmc", "draws_matrix", "draws_df"])
def test_all_in_a_draws_object_is_a_variable_but_for_reserved_spellings(tmp_path, kind):
    names = ["...1", "weight", "warmup", "energy", "divergent__"]
    values = np.c_[
        np.arange(30), np.arange(30) % 3 + 1, np.arange(30) < 5, normal(30), np.zeros(30)
    ]
    columns = dict(zip(names, values.T, strict=True)) | {".chain": np.ones(30)}
    saved = (
        r.data_frame(columns, kind) if kind == "draws_df" else r.matrix(values, names, class_=kind)
    )
    draws = mixwell.read(r.write_rds(tmp_path / "a.rds", saved))
    assert_holds(draws, [values[:, :4]], names[:4])
    assert list(draws.stats) == ["divergent"]


def test_files_of_one_chain_each_make_one_fit(tmp_path):
    values = normal(2, 30, 2)
    paths = [r.write_rds(tmp_path / f"{n}.rds", r.matrix(values[n], ["a", "b"])) for n in (0, 1)]
    assert_holds(mixwell.read(paths), values, "ab")


def test_a_fit_is_found_in_a_list_with_its_data_and_named_in_a_note(tmp_path):
    values = normal(2, 30, 2)
    result = {"data": r.matrix(normal(9, 1), ["y"]), "runs": [None, mcmc_list(values)]}
    draws = mixwell.read(r.write_rds(tmp_path / "a.rds", result))
    assert_holds(draws, values)
    assert draws.provenance.notes == ("The fit was taken from x$runs[[2]].",)


ONE = r.matrix(normal(30, 2), ["a", "b"], class_="mcmc")


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ({"small": ONE, "large": ONE}, "2 fits (x$small, x$large)"),
        (r.item({"beta": ONE, "z": normal(30, 9)}, class_="spOcc"), "know the R class spOcc"),
        (r.item({"coefficients": 1.0}, class_="lm"), "only objects of class lm"),
        (r.item({"data": 1.0}, class_="brmsfit"), "fit$fit is missing"),
        (r.item([], class_="mcmc.list"), "no chains"),
        (mcmc_list([normal(30, 2)], "aa"), "repeats a"),
        (r.item(np.array(["a"]), class_="mcmc"), "not numbers"),
        (r.item(normal(6), dim=np.array([4, 2]), class_="mcmc"), "its dimensions"),
        (r.item([{"a": normal(3), "b": normal(4)}], class_="draws_list"), "differ in length"),
        (r.item(normal(7, 2), nchains=2, class_="draws_matrix"), "do not divide into 2"),
        (r.data_frame({"a": r.sequence(3e8)}), "sequence of 300,000,000"),
        (r.sequence(3e9, dim=np.array([1000, 3_000_000]), class_="mcmc"), "sequence of"),
        (r.integers(14, 2**31 - 1), "ends inside an object"),
        (r.integers(19, -1, 2**15, 0), "ends inside an object"),
        (r.integers(19, 1, 99), "no known type"),
        (r.integers(19, 1, 0x7FF), "makes no sense"),
        (r.integers(19, 2) * limits.MAX_DEPTH * 2 + r.NULL, "nested more than 100,000 deep"),
        (r.item([ONE] * (limits.MAX_CHAINS + 1), class_="mcmc.list"), "10,001 chains"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, saved, cause):
    assert cause in refusal(r.write_rds(tmp_path / "a.rds", saved)).cause


def test_the_count_of_objects_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr("mixwell.io._r.objects.MAX_OBJECTS", 100)
    assert "objects; save" in refusal(r.write_rds(tmp_path / "a.rds", [None] * 100)).cause


def test_the_search_for_a_fit_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr("mixwell.io._r.search.MAX_SEARCHED", 50)
    assert mixwell.read(r.write_rds(tmp_path / "a.rds", [None] * 49 + [ONE])).n_draws == 30
    assert "first 50 objects" in refusal(r.write_rds(tmp_path / "a.rds", [None] * 50 + [ONE])).cause


def test_the_objects_of_a_workspace_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr("mixwell.io._r.objects.MAX_SEARCHED", 2)
    assert (
        "more than 2 objects"
        in refusal(r.write_workspace(tmp_path / "a.rda", a=1, b=2, c=ONE)).cause
    )


def test_a_long_pairlist_is_not_deep(tmp_path):
    cells = (r.integers(2) + r.NULL) * (2 * limits.MAX_DEPTH) + r.NULL
    path = r.write_workspace(
        tmp_path / "a.RData", call=r.integers(6) + cells[4:], cells=cells, a=ONE
    )
    assert mixwell.read(path).shape == (1, 30, 2)


def test_every_cut_of_an_unpacked_file_is_refused(tmp_path):
    content = gzip.decompress((FOLDER / "clutter.RData").read_bytes())
    for size in range(40, len(content), 29):
        assert "cut short" in refusal(written(tmp_path / "a.RData", content[:size])).cause


def test_a_whole_file_that_ends_in_a_long_string_is_not_called_damaged(tmp_path):
    short, long = (
        refusal(r.write_rds(tmp_path / "a.rds", "x" * size)).cause for size in (10, 3_000_000)
    )
    assert "damaged" not in short
    assert long == short


@pytest.mark.slow
@pytest.mark.parametrize("name", ["clutter.RData", "types.rds", "../r_fits/stanfit.rds"])
def test_damage_gives_draws_or_a_refusal(tmp_path, name):
    whole, rng = gzip.decompress((FOLDER / name).read_bytes()), np.random.default_rng(0)
    read = 0
    for _ in range(100):
        content = bytearray(whole)
        content[rng.integers(30, len(whole))] = rng.choice([0, 1, 14, 19, 254, 255])
        with suppress(mixwell.ReadError):
            read += mixwell.read(written(tmp_path / "a.rds", content)).to_numpy().size > 0
    assert 0 < read < 100
