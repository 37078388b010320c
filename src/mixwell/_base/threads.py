"""How many threads a call may use."""

import os
from numbers import Integral

from mixwell._base.errors import InputError

_MAX_THREADS = 4096


def resolve_threads(threads: int | None) -> int:
    """Return `threads`, or for None the CPUs that affinity, SLURM and OpenMP settings all allow."""
    if threads is None:
        return min([_usable_cpus(), *_environment_limits()])
    if not isinstance(threads, Integral) or threads < 1:
        raise InputError(f"threads is {threads!r}; give a whole number from 1, or None for all")
    return min(int(threads), _MAX_THREADS)


def _usable_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _environment_limits() -> list[int]:
    # OMP_NUM_THREADS may be a list, one count for each level of nesting.
    names = ("SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS")
    settings = [os.environ.get(name, "").split(",")[0].strip() for name in names]
    return [int(setting) for setting in settings if setting.isdecimal() and int(setting) > 0]
