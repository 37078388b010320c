import gzip
from pathlib import Path

import numpy as np
import pytest

import mixwell
from mixwell.io import find_fits
from support import stan_files as stan
from support.r_files import data_frame, write_rds
from support.reading import DATA, normal, refusal, written
from support.systems import link

CHAIN = stan.chain(normal(5, 2))


def fits(root):
    return [[Path(path).relative_to(root).as_posix() for path in fit] for fit in find_fits(root)]


def test_each_folder_of_sampler_output_is_one_fit():
    found = sorted(Path(fit[0]).parent for fit in find_fits(DATA))
    folders = sorted(filter(Path.is_dir, DATA.glob("*/*")))
    # One of them holds two models to compare.
    expected = sorted([*folders, DATA / "stan/log_lik"])
    assert [folder for folder in found if folder.parent != DATA] == expected
    assert fits(DATA / "stan/with_side_files") == [["fit_1.csv.gz", "fit_2.csv.gz"]]


@pytest.mark.parametrize(
    "pattern",
    [
        "sim{fit}_{chain}.csv",
        "chain-{chain}-sim-{fit}.csv",
        "model-2026010112000{fit}_{chain}.csv",
        "model-202601011200-{chain}-3fa{fit}c2.csv",
    ],
)
def test_fits_that_share_a_folder_are_told_apart_by_name(tmp_path, pattern):
    names = [[pattern.format(fit=fit, chain=chain) for chain in (1, 2, 10)] for fit in (1, 2)]
    for name in (*names[0], *names[1]):
        written(tmp_path / name, CHAIN)
    assert fits(tmp_path) == names
    assert "the folder holds 2 fits" in refusal(tmp_path).cause


@pytest.mark.parametrize("setting", ["model", "data"])
def test_namesakes_with_another_model_or_data_are_another_fit(tmp_path, setting):
    written(tmp_path / "fit1.csv", CHAIN)
    written(tmp_path / "fit2.csv", stan.chain(normal(5, 2), **{setting: "other"}))
    assert fits(tmp_path) == [["fit1.csv"], ["fit2.csv"]]


def test_side_files_are_skipped(tmp_path):
    side = {
        "data.csv": "x,y\n1,2\n3,4\n",
        "schools.csv": "name,town\nA,B\n",
        "data.json": '[{"J": 8}]',
        "stdout.txt": "Iteration: 1 / 2000 [  0%]  (Warmup)\n",
        "stderr.log": "",
        "chain_1.out": "method = sample (Default)\n  sample\n"
        + "1 2 3 4\nthin = 1 (Default)\n" * 4,
        "console.txt": "".join(f"Chain 1 Iteration: {n} / 2000\n" for n in range(100, 900, 100)),
        "model.stan": "parameters {}",
        "model.p": b"\x80\x04\x95\0",
        "._chain_1.csv": b"\0\5\26\7",
        "chain_1.csv.gz": gzip.compress(CHAIN.encode()),
        "mode.csv": CHAIN.replace("= sample", "= optimize"),
        "inputs/y.csv": "y\n1\n2\n",
        ".cache/chain_1.csv": CHAIN,
    }
    for name, content in {**side, "chain_1.csv": CHAIN}.items():
        written(tmp_path / name, content)
    assert fits(tmp_path) == [["chain_1.csv"], ["inputs/y.csv"]]
    draws = mixwell.read(tmp_path)
    assert draws.shape == (1, 5, 3)
    assert "left out: console.txt, data.csv" in draws.provenance.notes[0]


@pytest.mark.parametrize(
    "content", [b"", b"\0\1\2", CHAIN[:100], "Killed\n", b"\x1f\x8b\x08"], ids=range(5)
)
@pytest.mark.parametrize("name", ["a/out_2.csv", "b/out_1.csv"])
def test_a_broken_file_surfaces_as_a_fit_that_is_refused(tmp_path, name, content):
    written(tmp_path / "a/out_1.csv", CHAIN)
    broken = written(tmp_path / name, content).as_posix()
    (fit,) = [fit for fit in find_fits(tmp_path) if broken in fit]
    assert refusal(fit).path == refusal(Path(broken).parent).path == broken


def test_a_fit_whose_files_are_all_empty_surfaces_beside_a_good_one(tmp_path):
    for name, content in {"a_1.csv": CHAIN, "b_1.csv": "", "b_2.csv": ""}.items():
        written(tmp_path / name, content)
    assert sorted(fits(tmp_path)) == [["a_1.csv"], ["b_1.csv", "b_2.csv"]]


def test_tables_with_their_own_chains_are_whole_fits(tmp_path):
    for number in (1, 2):
        written(tmp_path / f"sim{number}.csv", "chain,mu\n1,0.5\n2,0.5\n")
    assert fits(tmp_path) == [["sim1.csv"], ["sim2.csv"]]


def test_a_file_from_r_is_known_by_its_class_and_not_by_its_name(tmp_path):
    fit = (DATA / "r_fits/stanfit.rds").read_bytes()
    for name in ("a/real_data.rds", "a/fit1.rds", "a/fit2.rds", "b/fit.rds"):
        written(tmp_path / name, fit)
    written(tmp_path / "a/fit3.rds", b"")
    written(tmp_path / "a/cut.rds", fit[:9000])
    written(tmp_path / "a/table.csv", "x,y\n1,2\n3,4\n")
    write_rds(tmp_path / "a/draws.rds", data_frame({"y": np.arange(3.0)}))
    write_rds(tmp_path / "a/posterior.rds", {"seed": 1})
    written(tmp_path / "b/chain_1.csv", CHAIN)
    in_a = [[f"a/{name}.rds"] for name in ("cut", "fit1", "fit2", "fit3", "real_data")]
    assert fits(tmp_path) == [*in_a, ["b/chain_1.csv"], ["b/fit.rds"]]


def test_generated_quantities_go_with_the_chains_that_they_name(tmp_path):
    made = "# stan_version_major = 2\n# method = generate_quantities\n# fitted_params = {}\ny\n1\n"
    for name in ("a_1.csv", "a_2.csv", "b_1.csv", "b_2.csv"):
        written(tmp_path / name, CHAIN)
    written(tmp_path / "more.csv", made.format("/elsewhere/b_2.csv"))
    written(tmp_path / "stray.csv", made.format("c_1.csv"))
    assert fits(tmp_path) == [["a_1.csv", "a_2.csv"], ["b_1.csv", "b_2.csv", "more.csv"]]


def test_links_are_followed_once(tmp_path):
    written(tmp_path / "root/a/chain_1.csv", CHAIN)
    written(tmp_path / "elsewhere/chain_1.csv", CHAIN)
    links = {"a/up": "..", "b": "a", "c": "../elsewhere", "d": "../elsewhere", "e.csv": "absent"}
    for name, target in links.items():
        link(tmp_path / "root" / name, target)
    assert fits(tmp_path / "root") == [["e.csv"], ["a/chain_1.csv"], ["c/chain_1.csv"]]


def test_the_walk_is_lazy(tmp_path):
    stan.write_fit(tmp_path / "a", normal(2, 5, 2))
    (tmp_path / "b").mkdir()
    walk = find_fits(tmp_path)
    next(walk)
    late = written(tmp_path / "b/chain_1.csv", CHAIN)
    assert list(walk) == [(late.as_posix(),)]


def test_a_root_that_is_a_file_or_missing_is_handed_to_read(tmp_path):
    for root in (written(tmp_path / "a.csv", CHAIN), tmp_path / "absent"):
        assert list(find_fits(root)) == [(str(root),)]


def test_a_folder_of_folders_points_to_batch(tmp_path):
    written(tmp_path / "a/chain_1.csv", CHAIN)
    assert "mixwell batch" in refusal(tmp_path).cause


@pytest.mark.parametrize("start", ["# BEAST v1.10.4\n# Gen", "#\nSample\tposter", "state\ta\tb\n"])
def test_a_trace_log_that_ends_before_its_first_sample_is_a_damaged_fit(tmp_path, start):
    written(tmp_path / "hky_1.log", "")
    written(tmp_path / "console.log", "Starting the run\n")
    written(tmp_path / "sites.txt", "Sample\tsite\nA\tOslo\nB\tLima\n")
    assert list(find_fits(tmp_path)) == []
    path = written(tmp_path / "hky_2.log", start)
    assert list(find_fits(tmp_path)) == [((tmp_path / "hky_1.log").as_posix(), path.as_posix())]
    assert refusal(path).path == str(path)
