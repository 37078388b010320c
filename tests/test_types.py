"""What a type checker makes of a user's program."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.manual import PAGES, python_blocks

ROOT = Path(__file__).parents[1]

# Under --strict, an ignore that silences nothing is an error itself.
PROGRAM = """
from pathlib import Path
from typing import Any, Literal, TypeAlias, assert_type

import numpy as np
from numpy.typing import NDArray

import mixwell
from mixwell import classic, interop, multivariate, stopping

Array: TypeAlias = NDArray[np.float64]
x: Array = np.zeros((4, 100))

assert_type(mixwell.rhat(x), np.float64 | Array)
assert_type(mixwell.ess_quantile(x, [0.1, 0.9], threads=2), np.float64 | Array)
assert_type(mixwell.ess_bulk({"mu": x}), dict[str, np.float64 | Array])
assert_type(mixwell.mcse_mean(Path("fit")), Array)
assert_type(mixwell.rhat(mixwell.read("fit")), Array)
assert_type(mixwell.autocorrelation(x), Array)
assert_type(classic.effective_size({"mu": x}), dict[str, np.float64 | Array])
assert_type(mixwell.diagnose(x, min_ess=4), mixwell.Report)
assert_type(multivariate.two_step(x).outcome, Literal["pass", "fail", "inconclusive"])
assert_type(stopping.ess_target(x).met, bool)
assert_type(classic.geweke(x).z, NDArray[Any])
assert_type(classic.geweke({"mu": x}).z, Any)
assert_type(stopping.ess_target("fit", burnin="10%").half_width, NDArray[Any])
assert_type(interop.run_until(lambda length: x, ess=100).fit, Array)

classic.geweke(x).z.maximum()  # type: ignore[attr-defined]
mixwell.rhatt(x)  # type: ignore[attr-defined]
mixwell.diagnose(x, min_esss=4)  # type: ignore[call-arg]
mixwell.rhat(x, thread=2)  # type: ignore[call-overload]
mixwell.pareto_khat(x, tail="upper")  # type: ignore[call-overload]
mixwell.ess_quantile(x)  # type: ignore[call-overload]
interop.run_until(lambda length: x, esss=100)  # type: ignore[call-arg]
"""


def assert_accepted(*arguments):
    pytest.importorskip("mypy")
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", *arguments]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.slow
def test_mypy_infers_results_and_rejects_misspellings(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    assert_accepted(program)


@pytest.mark.slow
def test_mypy_accepts_the_examples_of_the_manual(tmp_path):
    for number, page in enumerate(PAGES):
        code = "\n".join(python_blocks(page))
        (tmp_path / f"{page.stem.replace('-', '_')}_{number}.py").write_text(code, "utf-8")
    # The examples have no annotations, and a page may use a name again for something else.
    lenient = "untyped-defs", "untyped-calls", "redefinition"
    assert_accepted(*(f"--allow-{each}" for each in lenient), "--ignore-missing-imports", tmp_path)
