"""The example fits that are installed with the package."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, TypeAlias, get_args

from mixwell._base.arguments import one_of

ExampleName: TypeAlias = Literal["eight_schools", "eight_schools_centered"]


def example(name: ExampleName = "eight_schools") -> Path:
    """Find an example fit: CmdStan's output for the eight schools, 4 chains of 1,000 draws.

    Parameters
    ----------
    name : {"eight_schools", "eight_schools_centered"}
        The non-centred form passes. The centred form has a funnel, and fails.

    Returns
    -------
    pathlib.Path
        The folder of its four CSV files.

    Examples
    --------
    >>> mixwell.read(mixwell.example("eight_schools_centered")).shape
    (4, 1000, 11)
    """
    from importlib.resources import files

    one_of(name, "name", get_args(ExampleName))
    # An editable install knows real paths for files only.
    return Path(str(files("mixwell") / "_examples" / name / "chain_1.csv")).parent
