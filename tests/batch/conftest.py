import os
import time
from functools import cache
from pathlib import Path

import numpy as np
import pytest

HOOKS = Path(__file__).parent / "hooks"


@cache
def chain_text(seed, chain, shift):
    draws = np.random.default_rng([seed, chain]).normal(size=(400, 2))
    return "lp__,mu\n" + "".join(f"{lp:.4f},{mu + shift:.4f}\n" for lp, mu in draws)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(HOOKS)
    monkeypatch.setenv("PYTHONPATH", str(HOOKS), prepend=os.pathsep)


@pytest.fixture
def make_fit():
    """Write independent normal chains. A `shift` moves the first chain, so that the fit fails."""

    def make(folder, *, seed=1, shift=0, chains=4, stem="chain"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        for chain in range(1, chains + 1):
            text = chain_text(seed, chain, shift if chain == 1 else 0)
            Path(folder, f"{stem}_{chain}.csv").write_text(text)

    return make


@pytest.fixture
def make_fits(make_fit):
    """Write `runs/fit_0` and so on. Every third one fails."""

    def make(count):
        for index in range(count):
            make_fit(f"runs/fit_{index}", shift=0 if index % 3 else 1 + index % 7)
        return [f"runs/fit_{index}" for index in range(count)]

    return make


@pytest.fixture(scope="session")
def until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return result

    return wait
