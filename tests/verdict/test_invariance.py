"""The verdict depends on the draws alone, and many fits at once get the verdict of each."""

import json
import pickle
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import mixwell
from mixwell import Draws
from mixwell._verdict import many
from support.chains import ar1

FAULTS = 12


def borderline(seed, fault, shape=(4, 400, 6)):
    """A fit with one fault, at a strength that the verdict finds about half the time."""
    rng = np.random.default_rng([seed, fault])
    x, strength = ar1(rng, 0.2, shape), rng.random()
    first = x[..., 0]
    if fault == 3:
        x[..., 1] = first + 0.05 * ar1(rng, 1 - 0.2 * strength**2, shape[:2])
    elif fault:
        place, values = {
            1: (np.s_[0, :, 0], first[0] + 0.7 * strength),
            2: (np.s_[0], x[0] + 0.4 * strength),
            4: (np.s_[0, :, 1], strength * first[0] + np.sqrt(1 - strength**2) * x[0, :, 1]),
            5: (np.s_[..., 0], first + 6 * strength * 0.9 ** np.arange(shape[1])),
            6: (np.s_[0, rng.choice([0, 50, -1]), 0], 40 * strength),
            7: (np.s_[:], x + 0.8 * strength * rng.normal(size=shape[1:])),
            8: (np.s_[..., 0], ar1(rng, 0.8 * strength, shape[:2])),
            9: (np.s_[..., 0], rng.choice([0, np.inf, np.nan])),
            10: (np.s_[..., 0], rng.standard_cauchy(shape[:2])),
            11: (np.s_[-1], x[0]),
        }[fault]
        x[place] = values
    return x


def outcome(x, **limits):
    report = mixwell.diagnose(x, **limits)
    explanations = {"label_switching", "runaway"}
    return report.ok, sorted({finding.code for finding in report.findings} - explanations)


fits = given(st.integers(0, 999), st.integers(0, FAULTS - 1))


@pytest.mark.slow
@fits
@settings(max_examples=60, deadline=None)
def test_order_names_units_and_containers_do_not_matter(seed, fault):
    x, rng = borderline(seed, fault), np.random.default_rng(seed)
    expected = outcome(x)
    assert outcome(x[rng.permutation(4)][:, :, rng.permutation(6)]) == expected
    assert outcome(x * 10.0 ** rng.integers(-100, 100, 6)) == expected
    assert outcome(x + 1000 * rng.normal(size=6)) == expected
    assert (
        outcome({"b": x[..., 4], "a": x[..., :4].reshape(4, -1, 2, 2), "c": x[..., 5]}) == expected
    )


@pytest.mark.slow
@fits
@settings(max_examples=30, deadline=None)
def test_order_and_names_do_not_matter_where_variables_are_sampled(seed, fault):
    x = borderline(seed, fault, (2, 400, 260))
    names = [f"v{i}" for i in range(260)]
    assert outcome(Draws(x[:, :, ::-1], names)) == outcome(x)


@fits
@settings(max_examples=40, deadline=None)
def test_a_limit_that_only_warns_decides_nothing(seed, fault):
    x = borderline(seed, fault)
    lax = mixwell.diagnose(x, rhat_warn=2, max_pareto_k=5, min_ebfmi=0)
    tight = mixwell.diagnose(x, rhat_warn=1, max_pareto_k=0, min_ebfmi=2)
    assert lax.ok == tight.ok == mixwell.diagnose(x).ok


@pytest.mark.slow
@given(
    st.sampled_from([1, 2, 3, 4, 17]),
    st.sampled_from([1, 3, 4, 12, 20, 49, 176, 201]),
    st.lists(st.integers(0, 11), min_size=1, max_size=4),
    st.booleans(),
)
@example(1, 176, [7, 1], False)
@example(4, 176, [6, 1], False)
@settings(max_examples=150, deadline=None)
@pytest.mark.filterwarnings("error")
def test_any_draws_get_a_verdict_without_a_warning(chains, draws, kinds, strict):
    rng, shape = np.random.default_rng(draws), (chains, draws)
    z, apart = rng.normal(size=shape), np.arange(chains)[:, None] + np.zeros(shape)
    columns = [
        *(z, z.cumsum(axis=1), z + 9 * apart, apart, 0 * z, 1.0 * (z > 2), 1e-320 * z),
        *(1.7e308 * np.tanh(z + apart), np.where(z > 2, np.inf, z), np.nan * z),
        *(np.exp(np.minimum(9 * z.cumsum(axis=1), 700)), z + 1e300 * (np.arange(draws) == 0)),
    ]
    fit = {f"v{place}": columns[kind] for place, kind in enumerate(kinds)} | {"diverging": z > 2}
    report = mixwell.diagnose(fit, strict=strict)
    assert (report.next_step == "none") == report.ok == str(report).startswith("PASS")
    assert json.loads(report.to_json(), parse_constant=pytest.fail)["verdict"] == report.verdict
    stacked = {name: np.stack([values, values]) for name, values in fit.items()}
    assert many.diagnose_many(stacked, strict=strict).ok.tolist() == [report.ok] * 2


@pytest.mark.parametrize("variables", [6, 130])
@pytest.mark.parametrize("fault", [0, 3, 5])
def test_the_report_does_not_depend_on_the_memory_budget(fault, variables, tmp_path):
    np.save(path := tmp_path / "fit.npy", borderline(4, fault, (4, 400, variables)))
    small, large = (mixwell.diagnose(mixwell.read(path, memory=size)) for size in ("50kB", "1GB"))
    assert small.to_json() == large.to_json()


def stack(shape=(4, 400, 6), seeds=3):
    return np.array(
        [borderline(seed, fault, shape) for seed in range(seeds) for fault in range(FAULTS)]
    )


def assert_equal_verdicts(verdicts, reports):
    assert verdicts.ok.tolist() == [report.ok for report in reports]
    assert [report.to_json() for report in verdicts] == [report.to_json() for report in reports]
    one_by_one = many._of_reports(reports)
    pd.testing.assert_frame_equal(verdicts.to_pandas(), one_by_one.to_pandas())
    assert verdicts.to_arrow().equals(one_by_one.to_arrow())


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((4, 400, 6), {}),
        ((4, 400, 6), {"strict": True, "burnin": "10%", "exclude": "x[5]"}),
        ((1, 1001, 2), {}),
        ((16, 60, 2), {}),
        ((8, 60, 2), {"superchains": 2, "min_ess": 50}),
        pytest.param((2, 400, 260), {"min_ess": 300}, marks=pytest.mark.slow),
    ],
)
def test_each_of_many_fits_gets_its_own_verdict(shape, options, monkeypatch):
    monkeypatch.setattr(many, "_GROUP_BYTES", 8 * 7 * int(np.prod(shape)))
    x = stack(shape, seeds=2)
    reports = [mixwell.diagnose(fit, **options) for fit in x]
    assert 0 < sum(report.ok for report in reports) < len(x)
    assert_equal_verdicts(many.diagnose_many(x, **options), reports)


def test_trees_bring_their_sampler_statistics_and_padding():
    rng = np.random.default_rng(0)
    tree = {
        "mu": rng.normal(size=(6, 500, 4)).astype(np.float32),
        "beta": rng.normal(size=(6, 500, 4, 2, 2)),
        "diverging": rng.random((6, 500, 4)) < np.linspace(0, 0.004, 6)[:, None, None],
        "energy": rng.normal(size=(6, 500, 4)),
    }
    for name in ("mu", "beta", "energy"):
        tree[name][0, 490:, 1] = np.nan
    axes = {"chain_axis": 1, "draw_axis": 0}
    each = [{name: values[fit] for name, values in tree.items()} for fit in range(6)]
    reports = [mixwell.diagnose(fit, **axes) for fit in each]
    assert {report.ok for report in reports} == {True, False}
    for x in (tree, namedtuple("Fits", tree)(**tree), each, iter(each)):
        assert_equal_verdicts(many.diagnose_many(x, **axes), reports)


def test_many_verdicts_are_a_sequence_that_is_true_only_if_all_pass():
    x = np.random.default_rng(1).normal(size=(3, 4, 500))
    assert many.diagnose_many(x)
    x[2, 0] += 2
    verdicts = pickle.loads(pickle.dumps(many.diagnose_many(x)))
    assert (bool(verdicts), len(verdicts), repr(verdicts)) == (
        False,
        3,
        "<Verdicts: 2 of 3 fits pass>",
    )
    assert [verdicts[-1].ok, *(report.ok for report in verdicts[:2])] == [False, True, True]


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.zeros((4, 100)), r"shape \(4, 100\); give one or more fits"),
        (np.zeros((0, 4, 100)), "give one or more fits"),
        ([], "no fits"),
        ("fits/", "use mixwell.batch"),
        ({"a": np.zeros((2, 4, 9)), "b": np.zeros((3, 4, 9))}, "give all the same"),
    ],
)
def test_what_is_not_many_fits_is_refused(x, message):
    with pytest.raises(mixwell.InputError, match=message):
        many.diagnose_many(x)
