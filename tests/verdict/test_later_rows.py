"""Rows beyond the shortest chain are judged as any others."""

import numpy as np
import pytest

import mixwell
from mixwell import Draws, watch
from mixwell._draws.store import ArrayStore, JoinedStore
from mixwell._draws.unequal import cut_to_shortest
from mixwell._verdict.later_rows import _Window
from support.chains import ar1
from support.stan_files import ADAPTATION, header, rows


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def failures(x, lengths):
    report = mixwell.diagnose(cut_to_shortest(Draws(x), lengths), allow_unfinished=True)
    return {finding.code: finding for finding in report.findings if finding.severity == "fail"}


@pytest.mark.parametrize(
    ("fault", "code"), [(None, None), ("shift", "high_rhat"), ("stall", "stalled_chain")]
)
def test_a_cobaya_chain_that_moves_or_stalls_at_its_end_fails(fault, code, rng, tmp_path):
    for chain in range(4):
        length = 5150 if chain == 1 and fault != "stall" else 3000
        x, counts = rng.normal(size=(length, 2)), rng.geometric(0.3, length)
        if chain == 1:
            x[3100:, 0] += 10 * (fault == "shift")
            counts[-1] = 9000 if fault == "stall" else 1
        table = np.c_[counts, rng.chisquare(3, length) / 2, x]
        np.savetxt(
            tmp_path / f"run.{chain + 1}.txt", table, "%.8g", header="weight minuslogpost a b"
        )
    report = mixwell.diagnose(tmp_path)
    assert report.ok == (code is None)
    assert code is None or code in {finding.code for finding in report.findings}


@pytest.mark.parametrize("start", [950, 1000, 1430, 2222, 3380])
def test_a_stall_is_found_wherever_it_lies(start, rng):
    x = rng.normal(size=(4, 3500, 2))
    x[2, start : start + 120, 1] = 0.6
    stall = failures(x, [1000, 1010, 3500, 1700])["stalled_chain"]
    assert (stall.variables, stall.chains, "beyond" in stall.message) == (("x[1]",), (3,), True)


def test_a_shift_that_ends_before_the_chain_does_is_found(rng):
    x = rng.normal(size=(4, 4000))
    x[0, 1500:2000] += 1
    assert "high_rhat" in failures(x, [4000, 1000, 1000, 1000])


def test_healthy_unequal_chains_seldom_fail(rng):
    fits = (ar1(rng, 0.3, (4, 900, 3)) for _ in range(100))
    # At the level of 1% and a further 0.7%, 100 fits give over 6 failures once in 600 times.
    assert sum(bool(failures(x, [500, 900, 620, 510])) for x in fits) <= 6


@pytest.mark.parametrize("offset", [1, 5, 10, 25])
def test_a_window_holds_the_rows_that_it_should(offset, rng):
    x, lengths = rng.normal(size=(3, 35, 4)), [10, 35, 17]
    parts = JoinedStore([ArrayStore(x[:, :, :1]), ArrayStore(x[:, :, 1:])])
    window = Draws(_Window(cut_to_shortest(Draws(parts), lengths), offset))
    starts = [min(offset, length - 10) for length in lengths]
    expected = [chain[start : start + 10] for chain, start in zip(x, starts, strict=True)]
    np.testing.assert_array_equal(window.to_numpy(), expected)


@pytest.mark.parametrize(("shift", "is_met"), [(0, True), (3, False)])
def test_a_watch_does_not_stop_while_a_chain_ahead_has_moved(shift, is_met, rng, tmp_path):
    for chain in range(4):
        x = rng.normal(size=(900 if chain == 1 else 500, 2))
        x[500:] += shift
        text = header(["a", "b"], 1000) + ADAPTATION + rows(x, seed=chain + 1)
        (tmp_path / f"run_{chain + 1}.csv").write_text(text)
    assert (watch.Watcher(tmp_path).poll(0).state == "met") == is_met
