"""Making a fork wait for calls into NumPy's linear algebra.

OpenBLAS stops its own threads before a fork. If another thread is using them at that moment, the
forking process waits forever. So the verdict makes such calls inside `with no_fork:`.
"""

import os
import threading

no_fork = threading.RLock()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=no_fork.release
    )
