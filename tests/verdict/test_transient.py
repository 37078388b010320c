"""The advice to drop a fit's first draws is given when, and only when, it works."""

import re
import subprocess
import sys

import numpy as np
import pytest

import mixwell
from mixwell import Draws, _core
from mixwell._diagnostics.statistics import Statistic
from mixwell._verdict.causes import case
from support.chains import ar1
from support.criteria import criteria
from support.reference import core_cases


def started_far(seed=0, variables=3, decay=40, height=30):
    x = ar1(np.random.default_rng(seed), 0.3, (4, 1000, variables))
    x[:, :, 1] += height * np.exp(-np.arange(1000) / decay)
    return x


def advice(x, **options):
    report = mixwell.diagnose(x, **options)
    return report.findings[0] if report.next_step == "drop_start" else None


def burnin_of(finding):
    return int(re.search(r"--burnin (\d+)", finding.advice)[1])


def test_only_a_variable_that_its_start_fails_is_spared_its_costly_times():
    x = ar1(np.random.default_rng(0), 0.3, (4, 1000, 3))
    x[:, :, 0] += 8 * np.exp(-np.arange(1000) / 30)
    x[:, 0, 1] = 8
    x[:, 400:450, 2] += 8
    requests = [Statistic(name) for name in ("time_folded", "peak_time")]
    times = _core.statistics(x, requests, 1, criteria(start_ess_floor=267))
    assert (mixwell.ess_tail(x) < 267).tolist() == [True, False, True]
    assert np.isnan(times).tolist() == [[True, False, False]] * 2


@pytest.fixture
def sizes_judged(monkeypatch):
    sizes, gather = [], case.gather

    def recording(draws, *rest, **options):
        sizes.append(draws.n_variables)
        return gather(draws, *rest, **options)

    monkeypatch.setattr(case, "gather", recording)
    return sizes


@pytest.mark.parametrize("seed", range(5))
def test_the_advice_comes_first_names_the_variable_and_works(seed):
    x = started_far(seed)
    finding = mixwell.diagnose(x).findings[0]
    assert (finding.code, finding.variables) == ("initial_transient", ("x[1]",))
    # The start is within half an sd of the bulk from draw 40 log(60) = 164.
    assert 164 <= burnin_of(finding) <= 500
    assert mixwell.diagnose(x, burnin=burnin_of(finding)).ok


def test_the_advice_counts_what_was_dropped_already():
    x = started_far(height=300, decay=50)
    finding = advice(x, burnin=50)
    assert f"Drop {burnin_of(finding) - 50} more draws" in finding.advice
    assert mixwell.diagnose(x, burnin=burnin_of(finding)).ok


def test_the_advice_is_held_to_the_users_limits():
    assert advice(started_far(), min_ess=3000) is None
    assert advice(started_far()[:3], min_ess=300)
    assert advice(started_far()[:3], min_ess=300, strict=True) is None


@pytest.mark.parametrize("case", ["shifted_chain", "scaled_chain", "trend", "random_walk"])
def test_other_faults_get_no_such_advice(case):
    assert not mixwell.diagnose(core_cases()[case]).ok
    assert advice(core_cases()[case]) is None


def test_a_second_fault_beyond_the_probed_variables_withholds_it():
    x = started_far(variables=40)
    x[:, :, 2:20] += 30 * np.exp(-np.arange(1000) / 40)[:, None]
    assert advice(x)
    x[0, :, 30] += 0.4
    assert advice(x) is None


def test_divergences_are_dropped_only_with_a_start_that_holds_them():
    divergent = np.zeros((4, 1000), bool)
    divergent[0, :9] = True
    assert advice(Draws(started_far(), stats={"divergent": divergent}))
    assert advice(Draws(started_far(height=0), stats={"divergent": divergent})) is None
    assert advice(Draws(started_far(), stats={"divergent": divergent[:, ::-1]})) is None


def test_a_start_that_leaves_too_little_gets_both_sizes():
    report = mixwell.diagnose(started_far(), min_ess=3000)
    assert (report.findings[0].code, report.next_step) == ("initial_transient", "run_longer")
    x = ar1(np.random.default_rng(9), 0.3, (4, report.suggested_draws, 3))
    x[:, :, 1] += 30 * np.exp(-np.arange(report.suggested_draws) / 40)
    assert mixwell.diagnose(x, burnin=report.suggested_burnin, min_ess=3000).ok


def test_stationary_fits_on_the_borderline_are_not_told_to_cut_for_luck():
    fits = [ar1(np.random.default_rng(seed), 0.82, (4, 1000)) for seed in range(100)]
    assert sum(not mixwell.diagnose(x).ok for x in fits) > 30
    assert not any(map(advice, fits))


def test_an_early_draw_from_a_heavy_tail_is_seldom_taken_for_a_transient():
    fits = np.random.default_rng(1).standard_cauchy((250, 4, 500, 8))
    assert sum(advice(x, alpha=0.03) is not None for x in fits) <= 1


def test_it_judges_the_whole_fit_again_only_to_confirm_its_advice(sizes_judged):
    x = ar1(np.random.default_rng(1), 0, (4, 1000, 40))
    assert mixwell.diagnose(x).ok
    assert not mixwell.diagnose(x.cumsum(axis=1)).ok
    assert sizes_judged.count(40) == 0
    assert advice(started_far(variables=40))
    assert sizes_judged.count(40) == 1


def test_a_start_too_brief_for_ranks_fails_for_what_it_does_to_the_sd():
    x = started_far(height=1000, decay=1)
    assert mixwell.rhat(x).max() < 1.01
    finding = advice(x)
    assert (finding.severity, finding.variables) == ("fail", ("x[1]",))
    report = mixwell.diagnose(x, burnin=burnin_of(finding))
    assert report.ok
    assert report.summary.row("x[1]")["sd"] == pytest.approx(1, abs=0.05)


def test_heavy_tails_are_not_taken_for_a_wild_start():
    fits = np.random.default_rng(0).standard_cauchy(size=(200, 4, 500))
    assert not any(map(advice, fits))


@pytest.mark.slow
def test_it_loads_no_scipy():
    program = (
        "import sys, mixwell, numpy as np\n"
        "x = np.random.default_rng(0).normal(size=(4, 1000)) + 30 * 0.97 ** np.arange(1000)\n"
        "print(mixwell.diagnose(x).findings[0].code, 'scipy' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.split() == ["initial_transient", "False"]


def test_a_wild_start_in_one_chain_alone_fails():
    x = np.random.default_rng(0).normal(size=(4, 1000))
    x[3, :5] = [1e6, 1e5, 1e4, 1e3, 1e2]
    assert mixwell.diagnose(x).findings[0].code == "initial_transient"


@pytest.mark.parametrize("draws", [300, 3000, 100_000])
def test_a_start_of_one_hundredth_fails_at_any_length_of_run(draws):
    x = np.random.default_rng(0).normal(size=(4, draws))
    start = 8 * np.exp(-100 * np.arange(draws) / draws)
    report = mixwell.diagnose(x + start)
    assert report.next_step == "drop_start"
    assert start[report.suggested_burnin] < 0.1
    assert not mixwell.diagnose(x + 5 * start[::-1]).ok


def test_a_start_too_brief_to_matter_passes():
    x = np.random.default_rng(0).normal(size=(4, 100_000)) + 8 * 0.9 ** np.arange(100_000)
    assert mixwell.diagnose(x).ok
