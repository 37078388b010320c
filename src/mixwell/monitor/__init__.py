"""Diagnostics of a run in progress, in memory that does not grow with it."""

from mixwell.monitor._streaming import Monitor, Snapshot

__all__ = ["Monitor", "Snapshot"]
