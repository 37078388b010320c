import json
import pickle

import numpy as np
import pytest

import mixwell
from mixwell import Draws, Provenance


@pytest.fixture(scope="module")
def report():
    """A large fit with nearly every fault at once, and hostile names."""
    rng = np.random.default_rng(0)
    x = rng.standard_cauchy((3, 120, 3000))
    x[0, :, :1000] += 5
    x[:, :, 0] = [[1], [2], [3]]
    x[0, 0, 1], x[:, :, 2] = np.nan, 7
    names = [f"<i>\x1b[31m\n{'long' * 30}[{column}]" for column in range(3000)]
    stats = {"divergent": x[:, :, 5] > 9, "energy": rng.normal(size=(3, 120)).cumsum(axis=1)}
    provenance = Provenance(incomplete=("a.csv",) * 3, chain_lengths=(120, 130, 140))
    return mixwell.diagnose(Draws(x, names, stats=stats, provenance=provenance))


def test_json_is_strict_and_tells_infinite_from_missing(report):
    content = json.loads(report.to_json(), parse_constant=pytest.fail)
    stuck, non_finite, *_ = content["variables"].values()
    assert (stuck["rhat"], non_finite["rhat"], non_finite["note"]) == (
        "Infinity",
        None,
        "non-finite",
    )
    assert [content[key] for key in ("schema", "verdict", "chains", "draws")] == [1, "fail", 3, 120]
    assert set(content["findings"][0]) == {
        "code",
        "severity",
        "message",
        "advice",
        "variables",
        "value",
        "limit",
        "chains",
        "cause",
        "next_step",
    }


@pytest.mark.parametrize(("width", "height"), [(80, 23), (100, 40), (60, 20)])
def test_text_fits_the_screen_and_mentions_every_finding(report, width, height):
    text = report.to_text(width, height)
    assert len(text.splitlines()) <= height
    assert max(map(len, text.splitlines())) <= width
    assert "\x1b" not in text
    flowed = " ".join(text.split())
    for finding in report.findings:
        assert finding.code in flowed or finding.message[:20] in flowed


def test_failures_come_first(report):
    severities = [finding.severity for finding in report.findings]
    assert severities == sorted(severities)
    assert not report


def test_names_stay_text_in_a_notebook(report):
    assert "&lt;i&gt;\\x1b" in report._repr_html_()
    assert "<i>\\x1b" not in report._repr_html_()


def test_a_report_travels_without_its_draws(report):
    stored = pickle.dumps(report)
    assert len(stored) < 3 * 120 * 3000 * 8 / 4
    assert pickle.loads(stored).to_json() == report.to_json()


def test_one_container_does_not_bury_the_other_variables():
    rng = np.random.default_rng(0)
    fit = {"y_rep": rng.normal(size=(4, 500, 300)), "mu": rng.normal(size=(4, 500))}
    fit["y_rep"][0] += 0.5
    *_, first, second = str(mixwell.diagnose(fit)).splitlines()
    assert (first[:6], "(of 300)" in first, second[:3]) == ("y_rep[", True, "mu ")


def test_efficiency_and_worst_figures_follow_from_what_was_recorded():
    x = np.random.default_rng(0).normal(size=(4, 500, 3))
    stats = {"n_steps": np.full((4, 500), 7), "step_size": np.full((4, 500), 0.25)}
    report = mixwell.diagnose(
        Draws(x, stats=stats, provenance=Provenance(chain_seconds=(1, 2, 3, 4)))
    )
    ess = min(mixwell.ess_bulk(x).min(), mixwell.ess_tail(x).min())
    assert tuple(vars(report.efficiency).values()) == (10, 14_000, 0.25, ess / 10, ess / 14_000)
    assert "cost  10 s, 14,000 gradients, step size 0.25" in str(report)
    assert report.worst_figures.max_rhat == mixwell.rhat(x).max()
    assert report.draws_needed(3 * ess) in (1000, 1001)
    assert set(vars(mixwell.diagnose(x).efficiency).values()) == {None}


def test_the_typed_options_are_the_limits():
    assert mixwell.LimitOptions.__annotations__ == mixwell.Limits.__annotations__


@pytest.mark.parametrize(
    ("count", "options", "lasts"),
    [(5, {}, False), (6, {}, True), (1, {"max_divergences": 0}, True), (1, {"strict": True}, True)],
)
def test_an_early_stray_divergence_is_no_lasting_failure(count, options, lasts):
    stats = {"divergent": np.arange(400).reshape(4, 100) < count}
    draws = Draws(np.random.default_rng(0).normal(size=(4, 100)), stats=stats)
    report = mixwell.diagnose(draws, **options)
    assert report.findings[0].code == "divergences"
    assert (report.ok, report.lasting_failure is not None) == (False, lasts)
