"""Self-contained HTML pages about a fit or a batch. They need the `plot` extra."""

from mixwell.html._batch import write_index
from mixwell.html._fit import write_report

__all__ = ["write_index", "write_report"]
