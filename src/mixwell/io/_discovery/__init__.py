"""Finding fits in folders, grouping their chain files, and accounting for every other file."""

from mixwell.io._discovery.entries import Gap, Group, Skipped
from mixwell.io._discovery.found import Found, is_our_output
from mixwell.io._discovery.grouping import group_files
from mixwell.io._discovery.listing import list_folder
from mixwell.io._discovery.names import CHAIN_IN_NAME, natural_order
from mixwell.io._discovery.pattern import Pattern
from mixwell.io._discovery.walk import find_fits, survey

__all__ = [
    "CHAIN_IN_NAME",
    "Found",
    "Gap",
    "Group",
    "Pattern",
    "Skipped",
    "find_fits",
    "group_files",
    "is_our_output",
    "list_folder",
    "natural_order",
    "survey",
]
