"""The advice to drop a fit's first draws is given when, and only when, it works."""

import re
import subprocess
import sys

import numpy as np
import pytest

import mixwell
from mixwell import Draws
from mixwell._verdict.evidence import Evidence
from support.chains import ar1
from support.reference import core_cases


def started_far(seed=0, variables=3, decay=40, height=30):
    x = ar1(np.random.default_rng(seed), 0.3, (4, 1000, variables))
    x[:, :, 1] += height * np.exp(-np.arange(1000) / decay)
    return x


def advice(x, **options):
    findings = mixwell.diagnose(x, **options).findings
    return next((finding for finding in findings if finding.code == "initial_transient"), None)


def burnin_of(finding):
    return int(re.search(r"--burnin (\d+)", finding.advice)[1])


@pytest.fixture
def sizes_judged(monkeypatch):
    sizes, gather = [], Evidence.gather

    def recording(draws, *rest):
        sizes.append(draws.n_variables)
        return gather(draws, *rest)

    monkeypatch.setattr(Evidence, "gather", recording)
    return sizes


@pytest.mark.parametrize("seed", range(5))
def test_the_advice_comes_first_names_the_variable_and_works(seed):
    x = started_far(seed)
    finding = mixwell.diagnose(x).findings[0]
    assert (finding.code, finding.variables) == ("initial_transient", ("x[1]",))
    # The start is within half an sd of the bulk from draw 40 log(60) = 164.
    assert 164 <= burnin_of(finding) <= 400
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


def test_an_early_divergence_is_not_to_be_dropped():
    divergent = np.zeros((4, 1000), bool)
    divergent[0, 3] = True
    assert advice(Draws(started_far(), stats={"divergent": divergent})) is None


def test_stationary_fits_on_the_borderline_are_not_told_to_cut_for_luck():
    fits = [ar1(np.random.default_rng(seed), 0.82, (4, 1000)) for seed in range(100)]
    assert sum(not mixwell.diagnose(x).ok for x in fits) > 30
    assert not any(map(advice, fits))


def test_an_early_draw_from_a_heavy_tail_is_seldom_taken_for_a_transient():
    fits = np.random.default_rng(1).standard_cauchy((250, 4, 500, 8))
    failing = [x for x in fits if not mixwell.diagnose(x).ok]
    assert len(failing) >= 3
    assert sum(advice(x) is not None for x in failing) <= 1


def test_it_judges_the_whole_fit_again_only_to_confirm_its_advice(sizes_judged):
    x = ar1(np.random.default_rng(1), 0, (4, 1000, 30))
    assert mixwell.diagnose(x).ok
    assert not mixwell.diagnose(x.cumsum(axis=1)).ok
    assert sizes_judged.count(30) == 2
    assert advice(started_far(variables=30))
    assert sizes_judged.count(30) == 4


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
