"""Starts the `mixwell` command. It lies outside the package so that it runs before NumPy loads."""

import gc
import os

# Imports make tens of thousands of objects that last, and each collection would walk them again.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def main() -> int:
    # OpenBLAS would start a spinning thread on every core, whatever --threads says.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    from mixwell import _cli

    status = _cli.main()
    # Nothing needs collecting at exit.
    gc.freeze()
    return status
