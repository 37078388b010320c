"""How much memory a call may use."""

import os
import re
from functools import cache
from numbers import Integral

from mixwell._base import cgroups
from mixwell._base.errors import InputError

DEFAULT_MEMORY = 400_000_000
_MIN_MEMORY = 1000
_SIZE = re.compile(r"(\d{1,18}(?:\.\d*)?) *(?:([kmgt])(i?))?b?", re.IGNORECASE)


def resolve_memory(memory: int | str | None, shared_by: int = 1) -> int:
    """Return the budget in bytes for each of `shared_by` processes that read at once.

    The default is 400 MB each, or their share of a third of the job's limit if that is less.
    """
    if memory is None:
        size = min([DEFAULT_MEMORY, *(limit // 3 // shared_by for limit in _job_limits())])
    else:
        size = _in_bytes(memory) // shared_by
    return max(size, _MIN_MEMORY)


def _in_bytes(memory: int | str) -> int:
    size = 0
    if isinstance(memory, Integral):
        size = int(memory)
    elif isinstance(memory, str) and (match := _SIZE.fullmatch(memory.strip())):
        number, prefix, binary = match.groups("")
        power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
        size = int(float(number) * (1024 if binary else 1000) ** power)
    if size < _MIN_MEMORY:
        raise InputError(f"memory is {memory!r}; give a size such as 500MB or 2GB")
    return size


@cache
def _job_limits() -> tuple[int, ...]:
    # SLURM does not enforce its limit through cgroups everywhere.
    megabytes = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE")
    slurm = [megabytes << 20] if megabytes else []
    return (*slurm, *cgroups.memory_limits())


def _slurm(setting: str) -> int:
    value = os.environ.get(f"SLURM_{setting}", "")
    return int(value) if value.isdecimal() else 0
