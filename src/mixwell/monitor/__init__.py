"""Diagnostics of a run in progress, in memory that does not grow with it."""

from mixwell.monitor.streaming import Monitor, Snapshot

__all__ = ["Monitor", "Snapshot"]
