"""From text files as samplers leave them, to the command's exit status and findings."""

import numpy as np
import pytest

from support import stan_files as stan
from support.command import run
from support.reading import normal, written

X = normal(6, 1003, 1)


def check(*arguments):
    outcome = run("check", *arguments, "--format", "json")
    return outcome.status, {finding["code"] for finding in outcome.json()["findings"]}


def lines(template, values):
    return "".join(template.format(step, x) for step, x in enumerate(values.ravel().tolist()))


def test_divergences_beyond_the_shortest_chain_fail(tmp_path):
    for chain, count in enumerate([1000, 1000, 1000, 500]):
        rows = stan.rows(X[chain, :count], seed=chain, divergent=range(600, 1000))
        written(tmp_path / f"chain_{chain}.csv", stan.header("a", 1000) + rows)
    status, codes = check(tmp_path, "--allow-unfinished")
    assert (status, "divergences" in codes) == (1, True)


def test_a_chain_missing_from_a_declared_count_fails(tmp_path):
    for chain in (0, 1, 3, 4, 5):
        text = stan.chain(X[chain], seed=chain).replace("# id", "#     num_chains = 6\n# id")
        written(tmp_path / f"output_{chain + 1}.csv", text)
    assert check(tmp_path) == (1, {"chain_count"})


def test_traces_that_were_stopped_by_hand_at_nearly_one_length_pass(tmp_path):
    for chain, count in enumerate([1000, 1003]):
        rows = lines(f"{{}}\t{30 * (chain + 1)}.5\t20\t{{}}\n", X[chain, :count])
        written(tmp_path / f"chain{chain + 1}.trace", "iter\ttime\ttopo\tloglik\n" + rows)
    status, codes = check(tmp_path)
    assert (status, "unequal_chains" in codes) == (0, True)


@pytest.mark.parametrize(("ending", "status"), [("1003\t0.5", 0), ("10", 1)])
def test_a_missing_newline_warns_and_a_cut_row_fails(tmp_path, ending, status):
    for chain in range(2):
        text = "Iteration\trate\n" + lines("{}\t{}\n", X[chain]) + ending
        written(tmp_path / f"m_run_{chain + 1}.log", text)
    found, codes = check(tmp_path)
    assert (found, bool(codes - {"few_chains"})) == (status, True)


def test_walkers_pass_with_their_warning(tmp_path):
    table = np.c_[np.repeat(range(6), 1003), X.ravel()]
    np.savetxt(tmp_path / "chain.dat", table, header="walker a", comments="")
    assert check(tmp_path) == (0, {"dependent_walkers"})
