"""Compile and run Stan programs with the CmdStan that the variable CMDSTAN points to."""

import hashlib
import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.predict.corpus import Data

_STOCK_CALL = "log_prob_impl<propto__, jacobian__>(params_r, params_i, pstream)"


def home() -> Path:
    if "CMDSTAN" not in os.environ:
        raise SystemExit("set CMDSTAN to CmdStan's folder (conda install -c conda-forge cmdstan)")
    return Path(os.environ["CMDSTAN"])


def _translate(name: str, text: str, folder: Path) -> str:
    source = folder / f"{name}.stan"
    source.write_text(text, encoding="utf-8")
    command = [home() / "bin" / "stanc", source.name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    return source.with_suffix(".hpp").read_text(encoding="utf-8")


def _make(executable: Path, optimisation: int) -> None:
    # With -o, make leaves the C++ as it is.
    command = ["make", "-s", "-o", f"{executable}.hpp", f"O={optimisation}", str(executable)]
    subprocess.run(command, cwd=home(), check=True, stdout=subprocess.DEVNULL)


def build(
    programs: Mapping[str, str], work: Path, *, optimisation: int = 2, samples: bool = True
) -> Path:
    """Compile `programs` into one executable, unless `work` holds it already.

    Unless it `samples`, it serves only for `gradients`, and compiles in half the time.
    """
    wrapper = "sampler_log_prob" if samples else "reference_log_prob"
    digest = hashlib.sha256(json.dumps([programs, optimisation]).encode()).hexdigest()[:12]
    executable = work.resolve() / f"build-{digest}" / ("bundle" if samples else "reference")
    if executable.exists():
        return executable
    executable.parent.mkdir(parents=True, exist_ok=True)
    parts = [Path(__file__).with_name("bundle.hpp").read_text(encoding="utf-8")]
    choices = []
    for name, text in programs.items():
        code = _translate(name, text, executable.parent).partition("using stan_model =")[0]
        parts.append(code.replace(_STOCK_CALL, f"{wrapper}(*this, params_r, pstream)"))
        model = f"{name}_model_namespace::{name}_model"
        choices.append(f'if (name == "{name}") return *new {model}(data, seed, messages);')
    parts += [
        "stan::model::model_base& new_model(stan::io::var_context& data, unsigned int seed,",
        'std::ostream* messages) { const std::string name = std::getenv("PROGRAM");',
        *choices,
        'throw std::invalid_argument("no program " + name); }',
    ]
    executable.with_suffix(".stan").touch()
    executable.with_suffix(".hpp").write_text("\n".join(parts), encoding="utf-8")
    _make(executable, optimisation)
    return executable


@dataclass(frozen=True)
class Exit:
    status: int
    seconds: float
    errors: str


def run(executable: Path, name: str, data: Data, folder: Path, options: str, limit: int) -> Exit:
    """Run program `name` in `folder`, for at most `limit` CPU seconds."""
    # Windows lacks this module, and the tests import the rest of this file.
    import resource

    (folder / "data.json").write_text(json.dumps(data), encoding="utf-8")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(
        [executable, *options.split(), "data", "file=data.json"],
        cwd=folder,
        env=os.environ | {"PROGRAM": name},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=False,
    )
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return Exit(done.returncode, seconds, done.stderr[-1000:].decode(errors="replace"))


def gradients(executable: Path, name: str, data: Data, points: np.ndarray) -> np.ndarray:
    """A row for each point: the log density, then its gradient."""
    with tempfile.TemporaryDirectory() as work:
        Path(work, "at.json").write_text(json.dumps({"params_r": points.tolist()}))
        options = "log_prob unconstrained_params=at.json output sig_figs=17 file=out.csv"
        if (end := run(executable, name, data, Path(work), options, limit=10)).status:
            raise ChildProcessError(f"CmdStan ended with status {end.status}: {end.errors}")
        return np.loadtxt(Path(work, "out.csv"), delimiter=",", comments=("#", "lp__"), ndmin=2)
