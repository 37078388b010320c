"""Following a running sampler's files until they hold enough good draws."""

from mixwell._verdict.target import Check
from mixwell.watch._status import Chain, Status
from mixwell.watch._watcher import Watcher

__all__ = ["Chain", "Check", "Status", "Watcher"]
