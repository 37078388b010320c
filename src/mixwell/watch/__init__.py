"""Following a running sampler's files until they hold enough good draws."""

from mixwell.watch._status import Chain, Check, Status
from mixwell.watch._watcher import Watcher

__all__ = ["Chain", "Check", "Status", "Watcher"]
