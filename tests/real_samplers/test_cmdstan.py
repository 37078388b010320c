"""The manual's recipes for CmdStan and CmdStanPy."""

import json
import shutil
import subprocess
from pathlib import Path

import cmdstanpy
import numpy as np

import mixwell
from support.command import EXAMPLES
from support.recipes import SIGMA, Y, assert_right, blocks, executed


def test_cmdstan_and_cmdstanpy():
    shutil.copy(EXAMPLES / "calibration" / "schools.stan", "model.stan")
    cmdstanpy.CmdStanModel(stan_file="model.stan", cpp_options={"O": 0})
    data = {"J": 8, "y": Y.tolist(), "sigma": SIGMA.tolist(), "centered": 0}
    Path("data.json").write_text(json.dumps(data))
    [commands] = blocks("recipes.md", "CmdStan", "sh")
    shell = subprocess.run(["sh", "-e"], input=commands, text=True, capture_output=True)
    assert mixwell.diagnose("fit").headline() in shell.stdout
    assert_right("fit")
    fit = executed("recipes.md", "CmdStan", "sample", cmdstanpy=cmdstanpy)["fit"]
    assert_right(fit)
    np.testing.assert_array_equal(mixwell.read(fit)["theta"].reshape(-1, 8), fit.theta)
    assert mixwell.diagnose(fit).hmc.divergences.tolist() == list(fit.divergences)
