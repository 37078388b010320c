"""Checking many fits at once, on one machine or a cluster."""

from mixwell.batch.cluster import ClusterError
from mixwell.batch.rows import FitRow, VariableRow
from mixwell.batch.run import check_fits
from mixwell.batch.tables import read_results, read_variables
from mixwell.batch.totals import Totals

__all__ = [
    "ClusterError",
    "FitRow",
    "Totals",
    "VariableRow",
    "check_fits",
    "read_results",
    "read_variables",
]
