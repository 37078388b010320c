"""Graphical tests whose band holds a whole empirical distribution function (ECDF)."""

from mixwell.ecdf._band import Bands, bands
from mixwell.ecdf._comparison import EcdfTest, compare_chains, uniformity

__all__ = ["Bands", "EcdfTest", "bands", "compare_chains", "uniformity"]
