"""Checking many fits at once, on one machine or a cluster."""

from mixwell.batch._cluster import ClusterError
from mixwell.batch._listing import ListedFit, Listing, list_fits
from mixwell.batch._rows import FitRow, VariableRow
from mixwell.batch._run import check_fits
from mixwell.batch._study import Study
from mixwell.batch._tables import read_results, read_variables
from mixwell.batch._totals import Totals

__all__ = [
    "ClusterError",
    "FitRow",
    "ListedFit",
    "Listing",
    "Study",
    "Totals",
    "VariableRow",
    "check_fits",
    "list_fits",
    "read_results",
    "read_variables",
]
