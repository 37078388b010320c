"""The manual's examples and the docstrings' examples run."""

import doctest
import importlib.util
import pkgutil
import re
from pathlib import Path

import numpy as np
import pytest

import mixwell

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(mixwell.__path__, "mixwell.")]


def has_examples(module):
    origin = importlib.util.find_spec(module).origin
    return origin.endswith(".py") and ">>> " in Path(origin).read_text("utf-8")


@pytest.mark.slow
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


@pytest.mark.parametrize("module", [name for name in MODULES if has_examples(name)])
def test_examples_in_docstrings_give_their_output(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"mixwell": mixwell, "np": np}
    result = doctest.testmod(importlib.import_module(module), extraglobs=names)
    assert result.attempted > 0
    assert result.failed == 0
