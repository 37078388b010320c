"""Checking many fits at once, on one machine or a cluster."""

from mixwell.batch.rows import FitRow, VariableRow
from mixwell.batch.tables import read_results, read_variables

__all__ = ["FitRow", "VariableRow", "read_results", "read_variables"]
