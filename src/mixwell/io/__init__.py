"""Reading samplers' output files."""

from mixwell.io.discovery import find_fits
from mixwell.io.reading import read

__all__ = ["find_fits", "read"]
