import re

import numpy as np
import pytest

import mixwell
from mixwell.batch import FitRow
from mixwell.batch._tables import write_rows
from mixwell.html import _batch, _fit, write_index, write_report
from support.command import EXAMPLES


def plots_by_finding(path):
    sections = re.findall(r'<section class="card finding.*?</section>', path.read_text(), re.DOTALL)
    return {
        re.search(r"</span> (\w+)</h2>", section)[1]: re.findall(r'data-plot="(\w+)"', section)
        for section in sections
    }


def normal(*shape):
    return np.random.default_rng(1).normal(size=shape)


@pytest.mark.slow
def test_the_verdict_comes_first_and_each_finding_has_its_plot_and_advice(tmp_path):
    report = write_report(EXAMPLES / "eight_schools_centered", path := tmp_path / "fit.html")
    page, plots = path.read_text(), plots_by_finding(path)
    assert list(plots) == [finding.code for finding in report.findings if not finding.cause]
    assert "Hence <code>low_ess</code>" in page
    assert plots["funnel"] == ["pairs", "trace"]
    assert page.index("<h1>FAIL") < page.index(report.findings[0].advice) < page.index("<table")
    assert not re.search(r"https?:", page)


@pytest.mark.slow
def test_chains_that_differ_in_shape_get_the_local_rhat(tmp_path):
    rng = np.random.default_rng(1)
    x = rng.exponential(size=(4, 400))
    x[3] = rng.uniform(1 - 2 * np.log(2), 1 + 2 * np.log(2), 400)
    write_report(x, tmp_path / "fit.html")
    assert plots_by_finding(tmp_path / "fit.html")["high_rhat_inf"][0] == "local_rhat"


def test_superchains_are_shown_by_their_nested_figures(tmp_path):
    x = normal(1024, 1, 3)
    x[:64, :, 1] += 2
    report = write_report(x, path := tmp_path / "fit.html", superchains=16)
    assert plots_by_finding(path) == {"high_rhat_nested": ["rank_histogram"]}
    worst = report.summary["rhat_nested"][1]
    assert f'<td>x[1]<td class="beyond">{worst:.3f}<' in path.read_text()


@pytest.mark.slow
def test_a_joint_fault_gets_the_pair_by_chain(tmp_path):
    pytest.importorskip("sklearn")
    x = normal(4, 300, 2)
    x[3, :, 1] = x[3, :, 0]
    write_report(x, tmp_path / "fit.html", joint=True)
    assert plots_by_finding(tmp_path / "fit.html")["high_joint_rhat_inf"] == ["pairs_by_chain"]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "x",
    [
        np.ones((4, 50, 2)),
        np.full((2, 50), np.nan),
        normal(1, 1, 2),
        normal(3, 5, 2),
        np.sign(normal(2, 40, 2)) * 1.7e308,
    ],
    ids=["constant", "nan", "one draw", "short", "huge"],
)
def test_a_degenerate_fit_still_gets_its_page(x, tmp_path):
    first = x.reshape(*x.shape[:2], -1)[:, :, 0]
    draws = mixwell.Draws(x, stats={"divergent": np.ones(first.shape), "energy": first})
    report = write_report(draws, tmp_path / "fit.html")
    causes = [finding.code for finding in report.findings if not finding.cause]
    assert list(plots_by_finding(tmp_path / "fit.html")) == causes != []


@pytest.mark.slow
@pytest.mark.parametrize("code", ["label_switching", "ridge", "slow_combination"])
def test_a_cause_is_plotted_on_the_variables_that_it_names(code, tmp_path):
    x = EXAMPLES.parent / f"tests/verdict/data/{code}.npz"
    if code == "slow_combination":
        fast, slow = normal(4, 400), 0.002 * normal(5, 400)[1:].cumsum(axis=1)
        x = {"a": fast + slow, "b": fast - slow}
    finding = write_report(x, path := tmp_path / "fit.html").findings[0]
    assert "pairs_by_chain" in plots_by_finding(path)[code]
    assert " against ".join(finding.variables[:2]) in path.read_text()


@pytest.mark.slow
def test_5000_variables_take_under_5_mb_and_all_have_a_row(tmp_path):
    x = normal(4, 250, 5000).astype(np.float32)
    write_report(x, path := tmp_path / "fit.html")
    assert path.stat().st_size < 5e6
    assert len(set(re.findall(r"<td>(x\[\d+\])<", path.read_text()))) == 5000


def test_a_table_cut_to_its_limit_keeps_the_worst_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(_fit, "MAX_ROWS", 2)
    x = normal(4, 1000, 6)
    x[0, 0, 5] = np.nan
    write_report(x, path := tmp_path / "fit.html")
    assert re.findall(r"<td>(x\[\d\])<", path.read_text())[::2] == ["x[5]"]
    assert "the worst 2 of 6 variables" in path.read_text()


def test_an_index_cut_to_its_limit_still_counts_every_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(_batch, "MAX_ROWS", 2)
    fits = [FitRow(f"fit{k}", "fail", max_rhat=2 + k * 3 % 7) for k in range(7)]
    write_rows(tmp_path / "rows.csv", FitRow, fits)
    assert write_index(tmp_path / "rows.csv", path := tmp_path / "index.html").failed == 7
    assert re.findall(r"<summary>(\w+)", path.read_text()) == ["fit2", "fit4"]
    assert "the worst 2 of 7 fits" in path.read_text()


def test_an_index_of_superchains_shows_and_sorts_by_the_nested_figures(tmp_path):
    fits = [
        FitRow("a", "fail", max_rhat=3, max_rhat_nested=1.1, min_ess_nested=50),
        FitRow("b", "fail", max_rhat=2, max_rhat_nested=1.2, min_ess_nested=70),
    ]
    write_rows(tmp_path / "rows.jsonl", FitRow, fits)
    write_index(tmp_path / "rows.jsonl", path := tmp_path / "index.html")
    assert re.findall(r">fail<td>(.*?)<td>(.*?)<", path.read_text()) == [
        ("1.200", "70"),
        ("1.100", "50"),
    ]


@pytest.mark.slow
def test_the_page_ignores_and_keeps_the_users_matplotlib_settings(tmp_path):
    import matplotlib

    write_report(normal(4, 1000), tmp_path / "plain.html")
    with matplotlib.rc_context({"text.usetex": True, "text.color": "white"}):
        write_report(normal(4, 1000), tmp_path / "styled.html")
        assert matplotlib.rcParams["text.color"] == "white"
    assert (tmp_path / "styled.html").read_bytes() == (tmp_path / "plain.html").read_bytes()
