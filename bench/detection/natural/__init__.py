"""Failures that arise by themselves, in programs that were not written for the verdict."""
