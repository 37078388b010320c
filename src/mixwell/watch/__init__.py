"""Following a running sampler's files until they hold enough good draws."""

from mixwell.watch.status import Chain, Check, Status
from mixwell.watch.watcher import Watcher

__all__ = ["Chain", "Check", "Status", "Watcher"]
