"""Every file is accounted for, and a doubt about grouping never gives a pass."""

import gzip
import json
import lzma
import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mixwell
from mixwell import InputError
from mixwell.batch import check_fits, list_fits, read_results
from support import stan_files as stan
from support.command import run
from support.reading import DATA, normal, written
from support.systems import ESCAPE, link

CHAINS = (1, 2, 3, 4)
LOG = "state\tmu\n" + "".join(f"{100 * step}\t0.{step}\n" for step in range(9))
PLAIN = "a,b\n1.5,2\n3,4.5\n"


def stan_chain(data="d.json", id=1, seed=7, num_chains=1, model="m"):
    said = f"#     num_chains = {num_chains}\n# id = {id}\n# random\n#   seed = {seed}\n"
    return re.sub(r"# id = .*\n", said, stan.chain(normal(5, 1), data=data, model=model))


def make(files):
    for name, content in files.items():
        written(Path("runs", name), content)


def listed(roots="runs", **options):
    """Give each row's count of files, or its problem."""
    return {fit.path: fit.problem or len(fit.files) for fit in list_fits(roots, **options).fits}


def is_doubt(row):
    return isinstance(row, str) and "--pattern" in row


@pytest.mark.parametrize(
    "name",
    [
        "m_chain{0}_job880{0}.csv",
        "chain{0}/output.csv",
        "chain_{0}/out/m_{0}.csv",
        "supply_chain-20270101120000_{0}.csv",
        "markov_chain_2-20270101120000_{0}.csv",
        "supply-{0}-4a9f21.csv",
        "supply-202701011200-0{0}-4a9f21.csv",
        "supply-202701011200-{0}-k_{0}x9wq1.csv",
    ],
)
def test_the_chains_of_one_fit_are_known_by_their_names(name):
    make({name.format(chain): stan_chain() for chain in CHAINS})
    assert listed() == {"runs": 4}
    assert mixwell.read("runs").n_chains == 4


@pytest.mark.parametrize("name", ["{1}.csv", "job_{0}/out.csv", "{1}/m.csv", "m_{0}_v2.csv"])
@pytest.mark.parametrize("data", ["/d.json", "/tmp/tmpab12cd34/x{0}x_9qz1.json"])
def test_stans_ids_join_chains_whatever_they_are_called_and_without_them_none_passes(name, data):
    words = dict(zip(CHAINS, ["north", "south", "east", "west"], strict=True))
    make({name.format(c, words[c]): stan_chain(data.format(c), id=c) for c in CHAINS})
    assert listed() == {"runs": 4}
    make({name.format(c, words[c]): stan_chain(data.format(c), seed=c) for c in CHAINS})
    assert list(map(is_doubt, listed().values())) == [True] * 4
    assert list(listed(chains=1).values()) == [1] * 4


def test_the_number_that_is_stans_id_is_the_chain():
    make({f"out_{c}_sim{fit}.csv": stan_chain(id=c, seed=fit) for c in CHAINS for fit in (1, 2, 3)})
    assert listed() == {f"runs/out_1_sim{fit}.csv": 4 for fit in (1, 2, 3)}


@pytest.mark.parametrize("together", [True, False], ids=["one process", "a process each"])
def test_runs_that_count_their_chains_again_are_separate_fits(together):
    for index in range(8):
        said = {"num_chains": 4} if together else {"id": index % 4 + 1}
        make({f"out_{index + 1}.csv": stan_chain(seed=index // 4, **said)})
    assert listed() == {"runs/out_1.csv": 4, "runs/out_5.csv": 4}


def test_jobs_that_go_on_counting_are_one_fit():
    make({f"out_{c}.csv": stan_chain(id=c, seed=c > 2) for c in CHAINS})
    assert listed() == {"runs": 4}


@pytest.mark.parametrize("name", ["{0}_{1}.csv", "{0}/out_{1}.csv"])
def test_processes_whose_ids_go_on_counting_are_one_fit(name):
    for second_id, expected in ((3, [4]), (1, [2, 2])):
        for node, first in (("north", 1), ("south", second_id)):
            make({name.format(node, c): stan_chain(id=first, num_chains=2) for c in (1, 2)})
        assert list(listed().values()) == expected


def test_the_files_of_one_process_are_one_fit_under_any_names():
    make({f"{name}.csv": stan_chain(num_chains=3) for name in ("north", "south", "east")})
    assert listed() == {"runs": 3}


@pytest.mark.slow
def test_a_side_file_that_the_reader_opens_is_in_the_fingerprint():
    shutil.copytree(DATA / "repeat_counts/getdist", "runs")
    check_fits("runs", out="out.csv", threads=1)
    with next(Path("runs").glob("*.paramnames")).open("a") as names:
        names.write("\n")
    totals = check_fits("runs", out="out.csv", threads=1)
    assert (totals.fits, totals.unreadable, totals.reused) == (1, 0, 0)


def test_the_whole_data_path_tells_fits_apart():
    make({f"fit_{fit}.csv": stan_chain(f"sims/{fit}/data.json") for fit in CHAINS})
    assert list(listed().values()) == [1] * 4
    make({f"fit_{fit}.csv": stan_chain(f"/node{fit}/data.json", id=fit) for fit in CHAINS})
    assert all(map(is_doubt, listed().values()))


def test_data_beside_each_run_may_or_may_not_be_the_same():
    make({f"job_{job}/out.csv": stan_chain(id=job) for job in CHAINS})
    make({f"job_{job}/d.json": "{}" for job in CHAINS})
    assert list(map(is_doubt, listed().values())) == [True] * 4
    assert listed(pattern="job_{chain}/out.csv") == {"runs": 4}
    make(
        {f"job_{job}/out.csv": stan_chain("../d.json", id=job) for job in CHAINS} | {"d.json": "{}"}
    )
    assert listed() == {"runs": 4}
    assert mixwell.read("runs").n_chains == 4


def test_names_and_data_that_disagree_are_a_doubt_unless_the_data_is_temporary():
    make({f"chain_{c}.csv": stan_chain(f"tmp{c}x.json") for c in CHAINS})
    assert listed() == {"runs": 4}
    make({f"chain_{c}.csv": stan_chain(f"sim_{c}.json") for c in CHAINS})
    assert "their data differ: sim_1.json" in listed()["runs"]
    assert listed(pattern="chain_{chain}.csv") == {"runs": 4}


def test_tables_that_each_start_with_another_chain_are_one_fit():
    make({f"draws_{c}.csv": f"chain,mu\n{c},0.5\n{c},1.5\n" for c in CHAINS})
    assert listed() == {"runs": 4}


def test_montepython_chains_differ_in_date_and_length():
    make({f"2027-01-0{c}_{c}000__{c}.txt": LOG for c in CHAINS})
    assert listed() == {"runs": 4}


@pytest.mark.parametrize("glob", ["*", "*/output.csv"])
def test_chains_that_are_each_a_root_are_joined(glob):
    make({f"chain{chain}/output.csv": stan_chain() for chain in CHAINS})
    assert listed(sorted(Path("runs").glob(glob))) == {"runs": 4}


def test_a_chains_folder_without_draws_gets_a_row():
    make({f"chain{chain}/output.csv": stan_chain() for chain in (1, 2)} | {"chain3/job.txt": "x"})
    rows = listed()
    assert (rows["runs"], is_doubt(rows["runs/chain3"])) == (2, True)


@pytest.mark.slow
def test_files_that_turn_out_to_hold_one_chain_each_do_not_pass():
    for chain in CHAINS:
        rows = "".join(f"0,{value}\n" for value in normal(1000, seed=chain) + chain)
        make({f"tables/draws_{chain}.csv": "chain,mu\n" + rows})
        make({f"arrays/samples_{chain}.npy": b"", f"whole/draws_{chain}.npy": b""})
        np.save(f"runs/arrays/samples_{chain}.npy", normal(1000, 50, seed=chain) + chain)
        np.save(f"runs/whole/draws_{chain}.npy", normal(4, 500))
    check_fits("runs", out="out.csv", threads=1)
    verdicts = Counter((row.path.split("/")[1], row.verdict) for row in read_results("out.csv"))
    assert verdicts == {
        ("arrays", "fail"): 1,
        ("tables", "unreadable"): 4,
        ("whole", "pass"): 4,
    }
    assert mixwell.read("runs/arrays").shape == (4, 1000, 50)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("{fit}_c{chain}.dump", {"runs/a_1_cx.dump": 2, "runs/a_2_cx.dump": 2}),
        ("*_{chain}.dump", {"runs": 4}),
        ("a_1_{fit}.dump", {"runs/a_1_cx.dump": 1, "runs/a_1_cy.dump": 1}),
        ("{fit}/p{chain}/out.csv", {"runs/b": 2}),
    ],
)
def test_a_pattern_settles_the_grouping(pattern, expected):
    make({f"a_{fit}_c{chain}.dump": PLAIN for fit in (1, 2) for chain in "xy"})
    make({f"b/p{chain}/out.csv": PLAIN for chain in (1, 2)})
    assert listed(pattern=pattern) == expected


@pytest.mark.parametrize("pattern", ["", "{fit", "{}.csv", "{a}{b}{c}{d}{e}", 3])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(InputError, match="pattern is"):
        list_fits(".", pattern=pattern)


BAD_RUNS = {
    "zeroed": {f"run{c}.log": LOG[:20] + "\0" * 4096 for c in CHAINS},
    "xz": {f"run{c}.log.xz": lzma.compress(LOG.encode()) for c in CHAINS},
    "empty files": {f"run{c}.log": "" for c in CHAINS},
    "one empty file": {"deep/run.log": ""},
    "an archive": {"chains.tar": "x"},
    "only its input": {"d.json": "{}"},
}


@pytest.fixture
def good():
    make({f"good/chain_{chain}.csv": stan_chain() for chain in CHAINS} | {"good/d.json": "{}"})


@pytest.mark.parametrize("damage", [*BAD_RUNS, "empty", "broken link"])
def test_a_bad_run_beside_a_good_one_gets_a_row(good, damage):
    make({f"bad/{name}": content for name, content in BAD_RUNS.get(damage, {}).items()})
    if damage == "empty":
        Path("runs/bad").mkdir()
    elif damage == "broken link":
        link("runs/bad", "/not/mounted")
    rows = listed()
    assert (list(rows), rows["runs/good"]) == (["runs/bad", "runs/good"], 4)
    assert isinstance(rows["runs/bad"], str)
    assert listed(ignore="bad") == {"runs/good": 4}


def test_a_numbered_run_that_wrote_anything_but_draws_keeps_its_place():
    make({f"sim_{fit}/chain_{c}.csv": stan_chain() for fit in (1, 3) for c in CHAINS})
    make({"sim_2/core": "x"})
    assert [isinstance(row, str) for row in listed().values()] == [False, True, False]


def test_illegible_logs_beside_good_ones_are_a_fit():
    make({"a_1.log": LOG, "a_2.log": LOG, "b_1.log": "", "b_2.log": "\0", "stderr.txt": ""})
    assert listed() == {"runs/a_1.log": 2, "runs/b_1.log": 2}


def test_only_folders_that_may_hold_a_run_get_a_row(good):
    make({f"good/chain_{chain}.log": "" for chain in CHAINS} | {"paper/main.tex": "x"})
    make({"good/data.csv": PLAIN, "logs/1.out": "Done\n"})
    Path("runs/good/checks").mkdir()
    assert listed() == {"runs/good": 4}
    make({f"data/sim_{fit}.csv": PLAIN for fit in CHAINS})
    assert listed() == {"runs/data": 4, "runs/good": 4}
    assert listed(ignore="data") == {"runs/good": 4}


def test_plain_tables_with_the_same_columns_do_not_pass_one_by_one():
    make({"north.csv": PLAIN, "south.csv": PLAIN})
    assert list(map(is_doubt, listed().values())) == [True] * 2


def test_folders_beyond_the_depth_limit_get_a_row(good):
    Path("runs", *["a"] * 150).mkdir(parents=True)
    assert "more than 100 folders deep" in next(iter(listed().values()))


def test_our_own_output_is_a_side_file(good):
    make({"good/posterior_summary.csv": run("summary", "runs/good", "--format", "csv").out})
    released = (DATA.parent / "released/0.1.0").glob("*s.*")
    make({f"good/draws_{file.name}": file.read_bytes() for file in released})
    assert listed() == {"runs/good": 4}
    assert Counter(list_fits("runs").skipped.values())["written by mixwell"] == 5
    assert mixwell.read("runs/good").n_chains == 4


def test_the_command_lists_without_reading_draws(good):
    Path("runs/good/chain_1.csv").write_text(stan_chain() + "damage\n1,2\n")
    result = run("batch", "runs", "--list")
    assert (result.status, os.listdir()) == (0, ["runs"])  # noqa: PTH208
    assert result.out.startswith("runs/good\n    runs/good/chain_1.csv\n")
    assert "skipped: not draws\n    runs/good/d.json\n" in result.out
    Path(f"runs/bad{ESCAPE}").mkdir()
    result = run("batch", "runs", "--list", "--format", "json")
    assert (result.status, len(json.loads(result.out)["fits"])) == (2, 2)
    assert ESCAPE not in run("batch", "runs", "--list").out
    assert "there is no --out" in run("batch", "runs").err


FOLDERS = st.sampled_from(["a", "sim_1", "sim_2", "chain1", "chain2", "data", ".git", "x y"])
STEMS = st.sampled_from(["chain_1", "chain_2", "run1", "run2", "draws", "CODAindex", "7", ".b"])
SUFFIXES = st.sampled_from([".csv", ".csv.gz", ".log", ".txt", ".npy", ".json", ".tar", ""])
CONTENTS = st.sampled_from(
    [
        *(stan_chain(), stan_chain(id=2), stan_chain("e.json"), stan_chain(model="other")),
        *(stan_chain().replace("= sample", "= optimize"), gzip.compress(LOG.encode())),
        *(LOG, PLAIN, "chain,a\n1,2\n", "chain,a\n2,2\n", "a 1 3\n", "", "\0", "{}", None),
    ]
)


TREES = st.dictionaries(
    st.tuples(st.lists(FOLDERS, max_size=3).map(tuple), STEMS, SUFFIXES), CONTENTS, max_size=14
)


def planted(top, tree):
    files = []
    for (folders, stem, suffix), content in tree.items():
        files.append(path := written(Path(top, *folders, stem + suffix), content or ""))
        if content is None:
            path.unlink()
            link(path, "absent")
    return files


@pytest.mark.slow
@settings(max_examples=300, derandomize=True, deadline=None)
@given(TREES)
def test_batch_and_check_agree_on_every_folder(tree):
    def files_read(paths):
        try:
            return set(mixwell.read(paths).provenance.paths)
        except mixwell.ReadError:
            return None

    with tempfile.TemporaryDirectory() as top:
        planted(top, tree)
        rows = list_fits(top).fits
        for folder, _, _ in os.walk(top):
            if "/." in folder:
                continue
            if judged := files_read(folder):
                assert any(judged <= set(row.files) for row in rows), folder
            match list_fits(folder).fits:
                case [row] if row.path == folder or folder in map(os.path.dirname, row.files):
                    assert judged == (None if row.problem else files_read(row.files)), folder


@pytest.mark.slow
@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    TREES,
    st.sampled_from([None, None, "run{chain}.log", "chain{chain}/*"]),
    st.sampled_from(["", "*", "*/*"]),
)
def test_every_file_of_a_random_tree_is_accounted_for_once(tree, pattern, glob):
    with tempfile.TemporaryDirectory() as top:
        files = planted(top, tree)
        roots = [root for root in Path(top).glob(glob) if root.exists()] if glob else [Path(top)]
        listing = list_fits(roots, pattern=pattern)
    counted = Counter([*listing.skipped, *(file for fit in listing.fits for file in fit.files)])
    for file in files:
        places = [file, *file.parents]
        assert sum(counted[str(place)] for place in places) == bool(set(roots) & set(places))
    assert len({fit.path for fit in listing.fits}) == len(listing.fits)
