"""The efficiency example runs, and shows what it says it does."""

import runpy
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "samplers" / "efficiency.py"


@pytest.mark.slow
def test_blocks_and_tuning_win(tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib").use("agg")
    plot = tmp_path / "plot.png"
    monkeypatch.setattr(sys, "argv", ["efficiency.py", "--draws", "2000", "--plot", str(plot)])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    rows = capsys.readouterr().out.splitlines()[1:-1]
    per_draw = {row[:26].strip(): float(row[26:35]) for row in rows}
    assert per_draw.pop("block Gibbs") > 20 * per_draw.pop("single-site Gibbs")
    assert per_draw.pop("block walk, tuned") > 3 * max(per_draw.values())
    assert plot.read_bytes().startswith(b"\x89PNG")
