"""The manual's examples and the docstrings' examples run."""

import doctest
import importlib.util
import pkgutil
from pathlib import Path

import numpy as np
import pytest

import mixwell
from support.manual import PAGES, ROOT, python_blocks
from support.systems import show_folder

MODULES = [module.name for module in pkgutil.walk_packages(mixwell.__path__, "mixwell.")]


def has_examples(module):
    origin = importlib.util.find_spec(module).origin
    text = Path(origin).read_text("utf-8") if origin.endswith(".py") else ""
    return any(">>> " in line and "+SKIP" not in line for line in text.splitlines())


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_in_the_manual_run(page, tmp_path, monkeypatch):
    # Examples name files from the repository's root, and may write some.
    for folder in ("examples", "tests", "bench"):
        show_folder(tmp_path / folder, ROOT / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace = {"__name__": "__main__"}
    for block in python_blocks(page):
        exec(compile(block, page, "exec"), namespace)


@pytest.mark.parametrize("module", [name for name in MODULES if has_examples(name)])
def test_examples_in_docstrings_give_their_output(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"mixwell": mixwell, "np": np}
    result = doctest.testmod(importlib.import_module(module), extraglobs=names)
    assert result.attempted > 0
    assert result.failed == 0
