import shutil
import sys

import pytest

from support.command import EXAMPLES, run
from support.systems import link

pytest.importorskip("jinja2")
pytest.importorskip("matplotlib")

GOOD, BAD = EXAMPLES / "eight_schools", EXAMPLES / "eight_schools_centered"


@pytest.fixture
def fits(tmp_path):
    for folder in (GOOD, BAD):
        shutil.copytree(folder, tmp_path / "fits" / folder.name)
    return tmp_path / "fits"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "status", "verdict"), [([], 0, "PASS"), (["--chains", "5"], 1, "FAIL")]
)
def test_the_command_exits_by_the_verdict(tmp_path, options, status, verdict):
    outcome = run("report", GOOD, "-o", tmp_path / "a.html", "--var", "mu,tau", *options)
    assert (outcome.status, outcome.out[:4], outcome.err) == (status, verdict, "")
    page = (tmp_path / "a.html").read_text()
    assert f"<title>{verdict}: eight_schools</title>" in page
    assert "4 chains of 1,000 draws, 2 variables" in page


def test_a_page_beside_the_chains_is_not_taken_for_one(fits):
    folder = fits / GOOD.name
    assert run("report", folder, "-o", folder / "page.html").status == 0
    assert run("check", folder, "--chains", 4).status == 0


def test_a_forgotten_output_name_does_not_cost_a_chain(fits):
    chains = sorted((fits / GOOD.name).iterdir())
    outcome = run("report", "-o", *chains)
    assert (outcome.status, "ends in .html" in outcome.err) == (2, True)
    assert chains[0].read_bytes() == (GOOD / "chain_1.csv").read_bytes()


@pytest.mark.parametrize("way", ["symlink_to", "hardlink_to", "rename"])
def test_an_input_under_the_name_of_a_page_is_not_replaced(fits, way):
    chain, page = fits / GOOD.name / "chain_1.csv", fits / "page.html"
    if way == "rename":
        chain = chain.rename(page)
    elif way == "symlink_to":
        link(page, chain)
    else:
        page.hardlink_to(chain)
    assert run("report", chain, "-o", page).status == 2
    assert page.read_bytes() == (GOOD / "chain_1.csv").read_bytes()


def test_an_unreadable_fit_leaves_the_old_page(tmp_path):
    (page := tmp_path / "page.html").write_text("old")
    (tmp_path / "empty").mkdir()
    outcome = run("report", tmp_path / "empty", "-o", page)
    assert (outcome.status, page.read_text()) == (2, "old")
    assert "holds no files of draws" in outcome.err


def test_a_missing_folder_or_library_is_named_before_any_reading(tmp_path, monkeypatch):
    assert "folder does not exist" in run("report", "nothing", "-o", tmp_path / "no/a.html").err
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert "[plot]" in run("report", "nothing", "-o", tmp_path / "a.html").err


@pytest.mark.slow
def test_a_folder_of_fits_gives_an_index_and_obeys_the_limits(fits, tmp_path):
    page, before = tmp_path / "index.html", sorted(fits.rglob("*"))
    assert run("report", fits, "-o", page).status == 1
    assert "1 of 2 fits cannot be trusted yet" in page.read_text()
    assert run("report", fits, "-o", page, "--min-ess", "1e5").status == 1
    assert "2 of 2 fits cannot be trusted yet" in page.read_text()
    assert sorted(fits.rglob("*")) == before


@pytest.mark.slow
def test_the_results_of_a_batch_give_an_index_without_the_fits(fits, tmp_path):
    rows, page = tmp_path / "rows.csv", tmp_path / "index.html"
    (fits / GOOD.name / "chain_2.csv").write_text("")
    status = run("batch", fits, "--out", rows).status
    shutil.rmtree(fits)
    outcome = run("report", rows, "-o", page)
    assert outcome.status == status == 2
    assert outcome.out.endswith(f"The report is in {page}.\n")
    assert "59 divergences" in page.read_text()
    assert "pass the options" in run("report", rows, "-o", page, "--strict").err
