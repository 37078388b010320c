import numpy as np
import pytest

import mixwell
from mixwell.batch import FitRow
from mixwell.batch._tables import write_rows
from mixwell.html import write_index, write_report

SCRIPT = "<script>alert(1)</script>"
NAMES = [SCRIPT, "</template><img src=a.png>", "$a_$ \\( 平均", "{{ 7 * 7 }}", "stuck", "one"]
FIRST_COLUMN = "#table tbody td:first-child"


def column(browser, place):
    return browser.texts(f"#table tbody td:nth-child({place})")


def sort_by(browser, place):
    browser.click(f"#table th:nth-child({place}) button")


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    x = np.random.default_rng(1).normal(size=(4, 1000, 250)) + np.linspace(-50, 200, 250)
    x[0, :, 0] += 3
    x[:, :, 2] = x[:, :, 2].cumsum(axis=1) - x[:, :, 2].mean() * np.arange(1000)
    x[:, :, 4], x[:, :, 5] = np.arange(4)[:, np.newaxis], 1
    names = [*NAMES, *(f"beta[{k}]" for k in range(1, 245))]
    draws = mixwell.Draws(x, names, stats={"divergent": x[:, :, 0] > -45})
    path = tmp_path_factory.mktemp("pages") / "fit.html"
    write_report(draws, path, title=f"</title>{SCRIPT}")
    return path


@pytest.mark.slow
def test_the_page_asks_for_nothing_but_itself(browser, page):
    browser.open(page)
    browser.click("#more")
    assert browser.requests() == [page.as_uri()]
    assert browser.complaints() == []


def test_the_browser_would_notice_a_request(browser, tmp_path):
    (tmp_path / "page.html").write_text("<img src='missing.png'>")
    browser.open(tmp_path / "page.html")
    assert (tmp_path / "missing.png").as_uri() in browser.requests()


def test_names_stay_text_in_the_table_the_findings_and_the_plots(browser, page):
    browser.open(page)
    browser.click("#more")
    assert set(NAMES) <= set(browser.texts(FIRST_COLUMN))
    assert SCRIPT in browser.texts("svg text")
    assert any(SCRIPT in text for text in browser.texts(".finding p"))
    assert browser.run("document.title") == f"FAIL: </title>{SCRIPT}"
    assert browser.run("document.querySelectorAll('script, img').length") == 1


def test_the_table_sorts_by_number_and_a_third_click_undoes_it(browser, page):
    browser.open(page)
    browser.click("#more")
    worst_first = browser.texts(FIRST_COLUMN)
    assert (len(worst_first), worst_first[0], worst_first[-1]) == (250, "stuck", "one")
    for is_descending in (False, True):
        sort_by(browser, 6)
        means = list(map(float, column(browser, 6)))
        assert means == sorted(means, reverse=is_descending)
    sort_by(browser, 6)
    assert browser.texts(FIRST_COLUMN) == worst_first


def test_infinity_is_largest_and_an_undefined_figure_goes_last(browser, page):
    browser.open(page)
    browser.click("#more")
    sort_by(browser, 2)
    assert column(browser, 2)[-2:] == ["inf", "-"]
    sort_by(browser, 2)
    assert column(browser, 2)[::249] == ["inf", "-"]


@pytest.mark.slow
def test_the_filters_reach_rows_beyond_the_first_page(browser, page):
    browser.open(page)
    assert browser.texts("#count") == ["Showing 100 of 250"]
    sort_by(browser, 1)
    browser.enter("#filter", " BETA[2")
    expected = [f"beta[{k}]" for k in range(1, 245) if str(k).startswith("2")]
    assert browser.texts(FIRST_COLUMN) == expected
    browser.enter("#filter", "stuck_chain")
    assert browser.texts(FIRST_COLUMN) == ["stuck"]
    browser.enter("#filter", "")
    browser.enter("#status", "fail")
    assert set(browser.texts(FIRST_COLUMN)) == {SCRIPT, NAMES[2], "stuck"}


@pytest.mark.slow
def test_plots_follow_the_colour_scheme(browser, page):
    inks = []
    for scheme in ("light", "dark"):
        browser.open(page, scheme=scheme)
        fills = "[...document.querySelectorAll('svg text')].map(t => getComputedStyle(t).fill)"
        inks.append(browser.run("getComputedStyle(document.body).color"))
        assert set(browser.run(fills)) == {inks[-1]}
    assert inks[0] != inks[1]


def test_a_phone_needs_no_sideways_scrolling(browser, page):
    browser.open(page, width=360)
    assert browser.run("document.documentElement.scrollWidth") <= 360


def test_the_index_lists_the_worst_first_and_filters_by_verdict(browser, tmp_path):
    failure = {"failures": ("high_rhat",), "messages": (f"See {SCRIPT}",)}
    fits = [
        FitRow("good", "pass", max_rhat=1.001),
        FitRow("-it's bad", "fail", max_rhat=1.2, **failure),
        FitRow(SCRIPT, "fail", max_rhat=np.inf, **failure),
        FitRow("broken", "unreadable", reason="it is empty"),
    ]
    write_rows(tmp_path / "rows.jsonl", FitRow, fits)
    write_index(tmp_path / "rows.jsonl", tmp_path / "index.html")
    browser.open(tmp_path / "index.html")
    assert browser.texts("h1") == ["FAIL: 3 of 4 fits cannot be trusted yet"]
    assert browser.texts("summary") == ["broken", SCRIPT, "-it's bad", "good"]
    browser.enter("#status", "fail")
    assert browser.texts("dd")[-2:] == [
        f"See {SCRIPT}",
        """mixwell report -o fit.html './-it'"'"'s bad'""",
    ]
    assert browser.complaints() == []
