"""The models of the study, each with one data set, and running CmdStan or JAGS on them."""

import json
import re
import subprocess
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

import mixwell
from bench.detection.natural import programs
from bench.predict import cmdstan, corpus

Settings = Mapping[str, Any]
STUDIES = ("usual", "weak", "awkward_small")
_JAGS_PROGRAMS = sorted(Path(__file__).with_name("jags").glob("*.bug"))
# The spread of the groups' effects, as a multiple of the error with which the data give each.
_SPREADS = (0.3, 0.8, 1.5, 3)


@dataclass(frozen=True)
class Model(ABC):
    name: str
    program: str
    data: Mapping[str, Any]
    is_held_out: bool

    DEFAULTS: ClassVar[Settings]
    FIRST_RUNS: ClassVar[Mapping[str, Settings]]
    """How users begin. The first is the default."""
    CAREFUL: ClassVar[Settings]

    def run(self, settings: Settings, work: Path, label: str, limit: int) -> mixwell.Draws | None:
        """Give the draws, or None if the sampler gave up or took over `limit` seconds."""
        settings = {**self.DEFAULTS, **settings}
        parts = (self.program, label, *settings.values())
        folder = work / "natural" / self.name / "-".join(map(str, parts))
        record = folder / "run.json"
        if not record.exists():
            folder.mkdir(parents=True, exist_ok=True)
            seed = zlib.crc32(repr((self.name, label)).encode()) >> 1
            status = self._sample({**settings, "seed": seed}, folder, work, limit)
            record.write_text(json.dumps({"status": status}))
        return None if json.loads(record.read_text())["status"] else self._read(folder)

    @abstractmethod
    def non_centred(self) -> "Model | None": ...

    @abstractmethod
    def _sample(self, settings: Settings, folder: Path, work: Path, limit: int) -> int: ...

    @abstractmethod
    def _read(self, folder: Path) -> mixwell.Draws: ...


class StanModel(Model):
    DEFAULTS: ClassVar = {
        "num_warmup": 1000,
        "num_samples": 1000,
        "adapt_delta": 0.8,
        "max_depth": 10,
        "init": 2,
    }
    FIRST_RUNS: ClassVar = {
        "Stan, defaults": {},
        "Stan, short warm-up": {"num_warmup": 150},
        "Stan, short warm-up and run": {"num_warmup": 150, "num_samples": 150},
    }
    CAREFUL: ClassVar = {"num_samples": 3000, "adapt_delta": 0.995, "max_depth": 12}

    def non_centred(self) -> Model | None:
        other = programs.non_centred(self.program)
        return replace(self, program=other) if other else None

    def _sample(self, settings: Settings, folder: Path, work: Path, limit: int) -> int:
        options = (
            "sample num_chains=4 num_warmup={num_warmup} num_samples={num_samples} "
            "adapt delta={adapt_delta} algorithm=hmc engine=nuts max_depth={max_depth} "
            "init={init} random seed={seed} output refresh=0 file=chain.csv"
        ).format(**settings)
        binary = _executable(self.is_held_out, work)
        return cmdstan.run(binary, self.program, self.data, folder, options, limit).status

    def _read(self, folder: Path) -> mixwell.Draws:
        return mixwell.read(sorted(folder.glob("chain_*.csv")), threads=1)


@cache
def _executable(held_out: bool, work: Path) -> Path:
    return cmdstan.build(programs.texts(held_out), work, optimisation=1)


class JagsModel(Model):
    DEFAULTS: ClassVar = {"num_samples": 1000}
    FIRST_RUNS: ClassVar = {"JAGS": {}}
    CAREFUL: ClassVar = {"num_samples": 30_000}

    def non_centred(self) -> Model:
        return replace(self, program=f"{self.program}_non_centred")

    def _sample(self, settings: Settings, folder: Path, work: Path, limit: int) -> int:
        name = self.program.removesuffix("_non_centred")
        text = _JAGS_PROGRAMS[0].with_stem(name).read_text(encoding="utf-8")
        if name != self.program:
            text = text.replace("~ dnorm(0, 1 / tau^2)", "<- tau * z[j]; z[j] ~ dnorm(0, 1)")
        (folder / "model.bug").write_text(text)
        (folder / "data.R").write_text(_as_r(self.data))
        lines = ['model in "model.bug"', 'data in "data.R"', "compile, nchains(4)"]
        for chain, tau in enumerate((0.2, 0.5, 1, 2), 1):
            start = {".RNG.seed": settings["seed"] // 2 + chain, "tau": tau}
            start[".RNG.name"] = '"base::Mersenne-Twister"'
            (folder / f"start{chain}.R").write_text(_as_r(start))
            lines.append(f'parameters in "start{chain}.R", chain({chain})')
        saved = ("mu", "slope", "tau", "sigma", "z", "effect", "derived")
        lines += ["initialize", "update 1000"]
        lines += [f"monitor {node}" for node in saved if re.search(rf"\b{node}\b", text)]
        lines += [f"update {settings['num_samples']}", "coda *"]
        (folder / "script").write_text("\n".join(lines) + "\n")
        return subprocess.run(
            ["jags", "script"], cwd=folder, capture_output=True, check=True
        ).returncode

    def _read(self, folder: Path) -> mixwell.Draws:
        return mixwell.read(sorted(folder.glob("CODA*.txt")), threads=1)


def _as_r(values: Mapping[str, Any]) -> str:
    def written(value: Any) -> str:
        return f"c({', '.join(map(str, value))})" if np.ndim(value) else str(value)

    return "".join(f'"{name}" <- {written(value)}\n' for name, value in values.items())


def _jags_data(program: str, spread: float, rng: np.random.RandomState) -> dict[str, Any]:
    """Simulate data in the design of the classic BUGS example of that name."""
    groups = {"schools": 8, "dyes": 6, "rats": 15, "seeds": 21, "surgical": 12}.get(program, 18)
    effect, x = spread * rng.standard_normal(groups), np.arange(groups) % 3 - 1
    group, time = np.repeat(np.arange(groups), 5), np.tile(np.arange(-2, 3), groups)
    repeated = {"N": len(group), "group": group + 1}
    match program:
        case "schools":
            data = {"y": rng.normal(effect)}
        case "dyes":
            data = repeated | {"y": rng.normal(effect[group] / 5**0.5)}
        case "rats":
            data = repeated | {"x": time, "y": rng.normal((1 + effect[group] / 10**0.5) * time)}
        case "seeds":
            data = {"x": x, "y": rng.binomial(12, expit(0.5 * x + 0.6 * effect))}
        case "surgical":
            data = {"y": rng.binomial(60, expit(0.4 * effect - 2))}
        case _:
            data = {"x": x, "y": rng.poisson(np.exp(3 + 0.3 * x + 0.22 * effect))}
    return data | {"J": groups}


def models(held_out: bool, studies: tuple[str, ...] = STUDIES) -> Iterator[Model]:
    for case in corpus.cases(*programs.FOLDERS):
        if programs.is_held_out(case.program.stem) == held_out and case.study in studies:
            yield StanModel(case.name, case.program.stem, case.data(), held_out)
    for path in _JAGS_PROGRAMS[held_out::2]:
        for spread in _SPREADS:
            name = f"jags_{path.stem}.{spread}"
            rng = np.random.RandomState(zlib.crc32(name.encode()))
            yield JagsModel(name, path.stem, _jags_data(path.stem, spread, rng), held_out)
