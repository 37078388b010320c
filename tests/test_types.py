"""What a type checker makes of a user's program."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# Under --strict, an ignore that silences nothing is an error itself.
PROGRAM = """
from pathlib import Path
from typing import Literal, TypeAlias, assert_type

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
assert_type(interop.run_until(lambda length: x, ess=100).fit, Array)

mixwell.rhatt(x)  # type: ignore[attr-defined]
mixwell.diagnose(x, min_esss=4)  # type: ignore[call-arg]
mixwell.rhat(x, thread=2)  # type: ignore[call-overload]
mixwell.pareto_khat(x, tail="upper")  # type: ignore[call-overload]
mixwell.ess_quantile(x)  # type: ignore[call-overload]
interop.run_until(lambda length: x, esss=100)  # type: ignore[call-arg]
"""


@pytest.mark.slow
def test_mypy_infers_results_and_rejects_misspellings(tmp_path):
    pytest.importorskip("mypy")
    (program := tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", program]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
