"""What Stan's settings and closing comments say about a whole run."""

import re

import numpy as np
import pytest

import mixwell
from support import stan_files as stan
from support.command import run
from support.reading import DATA, normal, whole_chain, written

X = normal(6, 50, 1)


def write_process(folder, chains, count, seed=1):
    setting = f"#     num_chains = {count}\n# random\n#   seed = {seed}\n# id"
    texts = {chain: stan.chain(X[chain], seed=chain).replace("# id", setting) for chain in chains}
    return [written(folder / f"output_{chain}.csv", text) for chain, text in texts.items()]


@pytest.mark.parametrize(
    ("folder", "warmup", "planned", "seconds"),
    [
        ("with_side_files", 1000, 2, (0.047, 0.034)),
        ("rstan_sample_file", 200, None, (0.210629, 0.156501)),
    ],
)
def test_settings_and_times_of_real_runs(folder, warmup, planned, seconds):
    found = mixwell.read(DATA / "stan" / folder).provenance
    assert (found.sampler, found.is_hamiltonian, found.target_accept) == ("stan", True, 0.8)
    assert (found.warmup_length, found.planned_chains) == (warmup, planned)
    assert found.chain_seconds == seconds


def test_the_fixed_parameter_sampler_is_not_hamiltonian():
    found = mixwell.read(DATA / "stan/fixed_param").provenance
    assert (found.is_hamiltonian, found.target_accept, found.warmup_length) == (False, None, None)


def test_the_chains_of_each_process_are_counted(tmp_path):
    assert mixwell.read(write_process(tmp_path, [0, 1, 3, 4, 5], 6)).provenance.planned_chains == 6
    two = write_process(tmp_path, [0, 1], 2) + write_process(tmp_path, [2], 2, seed=2)
    assert mixwell.read(two).provenance.planned_chains == 4


@pytest.mark.parametrize(
    ("ids", "planned"),
    [([1, 2, 4], 4), ([0, 2], 3), ([5, 6, 7], None), ([1, 1, 1], None), ([3], None)],
)
def test_a_gap_in_the_ids_is_a_lost_chain(tmp_path, ids, planned):
    for chain, id in enumerate(ids):
        text = re.sub(r"# id = .*", f"# id = {id}", stan.chain(X[chain], seed=chain))
        written(tmp_path / f"chain_{chain}.csv", text)
    report = mixwell.diagnose(tmp_path)
    assert report.provenance.planned_chains == planned
    assert ("chain_count" in {finding.code for finding in report.findings}) == bool(planned)


@pytest.mark.parametrize("memory", [None, "2kB"])
def test_rows_beyond_the_shortest_chain_are_kept(tmp_path, memory):
    for chain, count in enumerate([50, 20, 35]):
        text = stan.header("a", 50) + stan.rows(X[chain, :count], divergent=[30, 40])
        written(tmp_path / f"chain_{chain}.csv", text)
    draws = mixwell.read(tmp_path, memory=memory).select("a")
    assert {c: rows.stats["divergent"].sum() for c, rows in draws.surplus.items()} == {0: 2, 2: 1}
    np.testing.assert_array_equal(whole_chain(draws, 2), X[2, :35])


@pytest.mark.parametrize("memory", [None, "2kB"])
@pytest.mark.parametrize("bits", [0x7FF0_0000_0000_0001, 0xBFF0 << 48], ids=["signalling", "-1"])
def test_unwritten_memory_after_a_short_chain_changes_nothing(tmp_path, monkeypatch, memory, bits):
    for chain, count in enumerate([50, 20]):
        values = np.column_stack([np.full(count, 2.0), X[chain, :count]])
        text = stan.header(["weights__", "a"], 50) + stan.rows(values, divergent=[3])
        written(tmp_path / f"chain_{chain}.csv", text)
    leftover = np.uint64(bits).view(float)

    def used_before(shape, dtype=float):
        return np.full(shape, leftover if np.dtype(dtype) == float else 0, dtype)

    monkeypatch.setattr(np, "empty", used_before)
    stats = mixwell.read(tmp_path, memory=memory).stats
    assert np.argwhere(stats["divergent"]).tolist() == [[0, 3], [1, 3]]
    assert "log_weight" not in stats, "equal weights are no weights"


@pytest.mark.parametrize(
    ("lost", "ending", "is_small"),
    [(1, stan.TIMING, True), (2, stan.TIMING, False), (1, "", False)],
)
def test_one_row_lost_from_a_finished_chain_is_no_kill(tmp_path, lost, ending, is_small):
    text = stan.header("a", 50) + stan.rows(X[0, lost:]) + ending
    found = mixwell.read(written(tmp_path / "a.csv", text)).provenance
    assert (bool(found.stopped_short), bool(found.incomplete)) == (is_small, not is_small)


def test_a_summary_saved_beside_the_chains_is_left_out(tmp_path):
    stan.write_fit(tmp_path, X)
    written(tmp_path / "summary.csv", run("summary", tmp_path, "--format", "csv").out)
    draws = mixwell.read(sorted(tmp_path.iterdir()))
    assert draws.n_chains == 6
    assert "summary.csv" in draws.provenance.notes[0]
