"""On real runs, the cause that is named is true, and the advice is what an expert would give."""

import gzip
import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import mixwell

RUNS = Path(__file__).parent / "data" / "causes"
NAMES = sorted(folder.name for folder in RUNS.iterdir())


@cache
def draws_of(name):
    return mixwell.read(sorted(path for path in (RUNS / name).iterdir() if path.suffix != ".json"))


@cache
def report_of(name):
    return mixwell.diagnose(draws_of(name))


def check(report, name):
    want, first = json.loads((RUNS / name / "expected.json").read_text()), report.findings[0]
    assert report.next_step in want["steps"], want["about"]
    assert first.code == want.get("first", first.code) != want.get("not_first")
    assert "variables" not in want or first.variables[0] in want["variables"]
    assert list(first.chains) == want.get("chains", list(first.chains))
    assert not {finding.code for finding in report.findings} & set(want.get("absent", ()))
    assert re.search(want.get("advice", ""), first.advice, re.IGNORECASE)
    assert (report.suggested_draws or 0) <= want.get("most_draws", np.inf)


@pytest.mark.parametrize("name", NAMES)
def test_the_cause_and_the_advice(name):
    check(report_of(name), name)


@pytest.mark.parametrize("name", NAMES)
def test_they_are_the_same_where_nothing_declares_the_parameters(name):
    draws = draws_of(name)
    check(
        mixwell.diagnose(draws.replace(provenance=replace(draws.provenance, parameters=()))), name
    )


@pytest.mark.parametrize("name", NAMES)
def test_one_report_gives_one_course_of_action(name):
    report = report_of(name)
    assert report.to_text(height=200).count("Try:") == report._repr_html_().count("Try:") == 1
    for key, value in report.suggested_settings.items():
        said = "draws per chain" if key == "num_samples" else key
        assert said in report.findings[0].advice
        assert f"{value:,}" in report.findings[0].advice
    assert json.loads(report.to_json())["suggested_settings"] == report.suggested_settings


def test_a_short_warmup_is_lengthened():
    report = report_of("short_warmup")
    assert (report.findings[0].code, report.suggested_settings["num_warmup"]) == (
        "short_warmup",
        1000,
    )


@pytest.mark.parametrize("init", ["0.5", "0", "starts.json", "user"])
def test_chains_that_began_near_or_at_given_values_are_not_sent_to_random_ones(tmp_path, init):
    for path in (RUNS / "lost_chain").glob("*.gz"):
        text = gzip.decompress(path.read_bytes()).decode()
        (tmp_path / path.stem).write_text(text.replace("init = 2 (Default)", f"init = {init}"))
    report = mixwell.diagnose(sorted(tmp_path.iterdir()))
    assert report.findings[0].code == "lost_chain"
    assert report.suggested_settings == {"num_warmup": 4000}


def test_a_lost_chain_gets_initial_values_and_the_chains_are_set_side_by_side():
    report = report_of("lost_chain")
    assert report.suggested_settings == {"init": 0.5}
    assert "Step size by chain: 0.74, 0.74, 0.7, 3.6e-05." in report.notes
    assert any(
        re.fullmatch(r"Median log density by chain: (257\.\d, ){3}-259\.\d\.", n)
        for n in report.notes
    )


def test_chains_that_agree_are_not_set_side_by_side():
    assert not any("by chain" in note for note in report_of("undeclared_bound").notes)


def test_a_funnel_names_its_scale_and_the_terms_that_were_sampled():
    first = report_of("funnel_without_divergences").findings[0]
    assert first.variables == ("sigma", *(f"c[{term}]" for term in range(1, 22)))
    assert first.advice.startswith("Non-centre c:")


def test_tables_put_parameters_before_what_is_computed_from_them():
    worst = report_of("funnel_with_derived").worst(26)
    assert worst[0] == "tau"
    assert worst.index("u[20]") < worst.index("lp__") < worst.index("icc") < worst.index("sigma")
    assert report_of("funnel_with_derived").worst_figures.worst_variable == "tau"


def test_nobody_is_told_to_tighten_the_prior_of_a_derived_quantity():
    (heavy,) = (f for f in report_of("one_parameter").findings if f.code == "heavy_tails")
    assert "prior" not in heavy.advice
