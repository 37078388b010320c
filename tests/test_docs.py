"""The manual's examples and the docstrings' examples run."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import pytest

import mixwell

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(mixwell.__path__, "mixwell.")]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_examples_in_the_manual_run(page, tmp_path, monkeypatch):
    # Examples name files from the repository's root, and may write some.
    for folder in ("examples", "tests", "bench"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        blank_lines = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(blank_lines + block[1], page, "exec"), namespace)


def test_examples_in_docstrings_give_their_output():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


def test_every_finding_is_in_the_manual():
    sources = "".join(path.read_text("utf-8") for path in ROOT.glob("src/mixwell/_verdict/*.py"))
    codes = set(re.findall(r'Finding\(\s*"(\w+)"', sources))
    manual = (ROOT / "docs" / "check.md").read_text("utf-8")
    assert "divergences" in codes
    assert [code for code in codes if f"`{code}`" not in manual] == []
