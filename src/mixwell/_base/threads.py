"""How many threads a call may use."""

import os
from functools import cache
from numbers import Integral

from mixwell._base import cgroups
from mixwell._base.errors import InputError

_MAX_THREADS = 4096
# The per-variable kernels finish fewer values than this before a second thread would pay.
_SERIAL_SIZE = 16_384


def resolve_threads(threads: int | None, size: int = _SERIAL_SIZE) -> int:
    """Return `threads`, or for None the CPUs that affinity, quota, SLURM and OpenMP all allow.

    Given the `size` of a small array, it spares the look-ups, which would cost more than the work.
    """
    if threads is None:
        return min(_usable_cpus(), _quota(), *_environment_limits()) if size >= _SERIAL_SIZE else 1
    if not isinstance(threads, Integral) or threads < 1:
        raise InputError(f"threads is {threads!r}; give a whole number from 1, or None for all")
    return min(int(threads), _MAX_THREADS)


def _usable_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _quota() -> int:
    return min(cgroups.cpu_limits(), default=_MAX_THREADS)


def _environment_limits() -> list[int]:
    # OMP_NUM_THREADS may be a list, one count for each level of nesting.
    names = ("SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS")
    settings = [os.environ.get(name, "").split(",")[0].strip() for name in names]
    return [int(setting) for setting in settings if setting.isdecimal() and int(setting) > 0]
