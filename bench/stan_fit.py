"""What the file benchmarks share: writing a Stan fit, and measuring a whole process."""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

CHAINS, DRAWS = 4, 1000
_EXAMPLE = Path(__file__).parents[1] / "examples" / "eight_schools" / "chain_1.csv"
_SAMPLER_COLUMNS = "lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__"


def write_chain(path: Path, parameters: int, rows: Iterable[bytes], seed: int) -> None:
    """Put `DRAWS` rows of values among the comments and sampler columns of a real CmdStan file."""
    example = _EXAMPLE.read_text()
    settings = example[: example.index("lp__")]
    timing = example[example.index("# \n#  Elapsed Time") :]
    names = ",".join(f"x.{index + 1}" for index in range(parameters))
    adaptation = (
        "# Adaptation terminated\n# Step size = 0.5\n"
        f"# Diagonal elements of inverse mass matrix:\n# {', '.join('1' * parameters)}\n"
    )
    rng = np.random.default_rng([seed, 1])
    with path.open("wb") as file:
        file.write(f"{settings}{_SAMPLER_COLUMNS},{names}\n{adaptation}".encode())
        for row in rows:
            file.write(b"%.8g,0.9,0.5,3,7,0,%.8g,%b\n" % (rng.normal(), rng.normal(), row))
        file.write(timing.encode())


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    cpu_seconds: float


def measure(
    command: Sequence[str | Path], statuses: Sequence[int] = (0,), output: str | Path = os.devnull
) -> Cost:
    """Run a command, and return its wall time, peak resident memory and CPU time."""
    # On Linux a child's peak starts from its parent's, so the parent must be a small process.
    script = [sys.executable, "-S", "-I", "-c", _LAUNCHER, output, *command]
    status, seconds, peak, cpu = subprocess.check_output(script).split()
    if int(status) not in statuses:
        sys.exit(f"{command[0]} failed with status {int(status)}")
    megabytes = int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Cost(float(seconds), megabytes, float(cpu))


_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
output = [(os.POSIX_SPAWN_OPEN, 1, sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)]
child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ, file_actions=output)
_, status, usage = os.wait4(child, 0)
seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
print(os.waitstatus_to_exitcode(status), seconds, usage.ru_maxrss, cpu)
"""
