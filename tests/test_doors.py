"""A fit gets the same verdict through every function and command that says pass or fail."""

import re
import warnings

import numpy as np
import pytest

import mixwell
from mixwell import batch, html, interop, sbc
from mixwell._cli import _COMMANDS
from mixwell.importance import compare, loo
from mixwell.watch import Watcher
from support import stan_files as stan
from support.chains import ar1
from support.command import run
from support.faults import PLAIN_FAULTS, SHAPE_FAULTS

SHAPE = (4, 1000)
NAMES = ["a", "b", "c", "log_lik.1", "log_lik.2"]
VALUE_FAULTS = {
    **PLAIN_FAULTS,
    **SHAPE_FAULTS,
    "slow": lambda z: ar1(np.random.default_rng(1), 0.97, SHAPE),
    "far start": lambda z: z + 40 * 0.9 ** np.arange(SHAPE[1]),
}
RUN_FAULTS = ("divergences", "copied chain", "killed chain", "broken density")


def written(folder, fault, rng):
    """Write a Stan fit with a sound log likelihood, and the fault in any one of its parameters."""
    values = rng.normal(size=(*SHAPE, len(NAMES))) * [1, 1, 1, 0.1, 0.1]
    column, chain = rng.integers(3), rng.integers(1, SHAPE[0])
    if fault in VALUE_FAULTS:
        values[:, :, column] = rng.permutation(VALUE_FAULTS[fault](values[:, :, column]))
    texts = [stan.chain(rows, NAMES, seed=seed) for seed, rows in enumerate(values)]
    if fault == "divergences":
        rows = stan.rows(values[chain], seed=chain, divergent=set(rng.integers(1000, size=100)))
        texts[chain] = stan.header(NAMES, SHAPE[1]) + stan.ADAPTATION + rows + stan.TIMING
    elif fault == "copied chain":
        texts[chain] = texts[0]
    elif fault == "killed chain":
        texts[chain] = texts[chain][: len(texts[chain]) // 2]
    elif fault == "broken density":
        texts[chain] = re.sub(r"\n-[\d.]+,", "\nnan,", texts[chain], count=1)
    folder.mkdir()
    for number, text in enumerate(texts, 1):
        (folder / f"chain_{number}.csv").write_text(text)
    return folder


def asserted(fit):
    try:
        return interop.assert_converged(fit).ok
    except AssertionError:
        return False


def calibrated(fit):
    """A study counts the fits that pass, whatever its ranks show."""
    return sbc.check([fit], [{"log_lik[1]": 0.0}], fixed=True).converged[0]


def command(name, *options):
    def passes(fit):
        status = run(name, fit, *(str(each).format(fit) for each in options)).status
        assert status in (0, 1)
        return status == 0

    return passes


PYTHON_DOORS = {
    "diagnose": mixwell.diagnose,
    "diagnose of Draws": lambda fit: mixwell.diagnose(mixwell.read(fit)),
    "diagnose_many": lambda fit: mixwell.diagnose_many([fit]).ok[0],
    "assert_converged": asserted,
    "run_until": lambda fit: interop.run_until(lambda length: fit, max_draws=1000),
    "run_until with a rule": lambda fit: interop.run_until(
        lambda length: mixwell.read(fit), ess=1, rule=lambda draws: True, max_draws=1000
    ),
    "Watcher": lambda fit: list(Watcher(fit, stall=0.01).follow(0.01))[-1],
    "check_fits": lambda fit: batch.check_fits(fit, out=f"{fit}.jsonl"),
    "write_report": lambda fit: html.write_report(fit, f"{fit}.html"),
    "loo": loo,
    "compare": lambda fit: compare({"one": fit, "other": fit}),
    "sbc.check": calibrated,
}
COMMAND_DOORS = {
    "check": command("check"),
    "summary": command("summary", "--var", "log_lik", "--format", "latex"),
    "loo": command("loo"),
    "batch": command("batch", "--out", "{}.csv"),
    "watch": command("watch", "--stall", 0.01, "--interval", 0.01),
    "report": command("report", "--out", "{}-2.html"),
}


def passing_doors(fit, left_out=()):
    doors = PYTHON_DOORS | {f"mixwell {name}": door for name, door in COMMAND_DOORS.items()}
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return {name: bool(door(fit)) for name, door in doors.items() if name not in left_out}


def test_every_command_that_judges_draws_is_tried():
    assert set(_COMMANDS) - set(COMMAND_DOORS) == {"predict"}


@pytest.mark.slow
def test_a_healthy_fit_passes_at_every_door(tmp_path):
    results = passing_doors(written(tmp_path / "fit", None, np.random.default_rng(0)))
    assert [name for name, passes in results.items() if not passes] == []


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "fault"), list(enumerate([*VALUE_FAULTS, *RUN_FAULTS])))
def test_a_faulty_fit_passes_at_none(seed, fault, tmp_path):
    # Drawing a page is slow, so its two doors take turns.
    left_out = [("write_report", "mixwell report")[seed % 2]]
    if fault == "killed chain":
        # To a watch, that chain is still running, and the draws so far are sound.
        left_out += ["Watcher", "mixwell watch"]
    results = passing_doors(written(tmp_path / "fit", fault, np.random.default_rng(seed)), left_out)
    assert [name for name, passes in results.items() if passes] == []
