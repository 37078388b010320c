"""Making a fork wait for what it must not interrupt in other threads.

OpenBLAS stops its own threads before a fork. If another thread is using them at that moment, the
forking process waits forever. So the verdict makes such calls inside `with no_fork:`.

A thread that imports a module holds a lock, which nobody in the child would release. Readers load
on first use, and NumPy and Python's codecs import more unseen, so no list of places could be
complete. The fork looks at what the other threads are doing instead.
"""

import os
import sys
import threading
import time
from types import FrameType

no_fork = threading.RLock()

# An import in a user's callback may itself be waiting for the fork.
_LONGEST_WAIT_SECONDS = 30.0


def _is_importing(frame: FrameType | None) -> bool:
    """Whether the thread that is at `frame` is inside an import that mixwell led to."""
    is_in_import = False
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if is_in_import and module.startswith("mixwell."):
            return True
        is_in_import |= module == "importlib._bootstrap"
        frame = frame.f_back
    return False


def _wait_for_imports() -> None:
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while threading.active_count() > 1 and time.monotonic() < deadline:
        frames = sys._current_frames()
        del frames[threading.get_ident()]
        if not any(map(_is_importing, frames.values())):
            return
        time.sleep(0.01)


if hasattr(os, "register_at_fork"):
    # Without the GIL, it is unsafe to look at another thread's frames.
    if "t" not in sys.abiflags:
        os.register_at_fork(before=_wait_for_imports)
    # Hooks run in reverse order, so no wait for this lock comes between the look and the fork.
    os.register_at_fork(
        before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=no_fork.release
    )
