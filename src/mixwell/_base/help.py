"""Paragraphs that many functions' help shares, written once."""

import re
import textwrap
from collections.abc import Callable
from typing import TypeVar

from mixwell._base.references import REFERENCES

Documented = TypeVar("Documented")

_PLACEHOLDER = re.compile(r"^( *)\$(\w+)$", re.MULTILINE)

PARAGRAPHS = {
    "x": """
x : array_like, shape (chain, draw, ...), or any other form of draws
    Warm-up removed. A dict of arrays, `Draws`, a path or another library's fit also works.""",
    "selection": """
variables, exclude : str or iterable of str, optional
    Use only these variables, or all but these. A name (`theta[1]`), a container (`theta`), or
    either with `*` for any text.""",
    "figure_selection": """
variables, exclude : str or iterable of str, optional
    Use only these variables, or all but these: names, containers or patterns with `*`. A dict or
    a dataset then gives a dict of the chosen arrays. Anything else gives one axis of variables,
    in the order of `variables`.""",
    "burnin": """
burnin : int or str
    Draws to drop from the start of each chain: a count, or a percentage such as "25%".""",
    "axes": """
chain_axis, draw_axis : int
    Where chains and draws lie in an array. Every other axis indexes variables.""",
    "alpha": """
alpha : float
    The share of healthy fits that the test may fail.""",
    "alpha_each": """
alpha : float
    The share of healthy variables that the test may fail. They share it in the one `outcome`.""",
    "seed": """
seed : int or numpy.random.Generator, optional
    The same seed gives the same result.""",
    "threads": """
threads : int, optional
    Most threads to use. The result does not depend on it.""",
    "probabilities": """
prob : float or array_like of float
    From 0 to 1. Several cost one sort, and give the result a first axis that runs over them.""",
    "memory": """
memory : int or str, optional
    The most memory for draws, in bytes or as text such as `"2GB"`. A larger fit is read a
    block of variables at a time, with the same results. By default 400 MB, or a third of
    the job's memory limit if that is less.""",
}


def shared_help(**own: str) -> Callable[[Documented], Documented]:
    """Expand each docstring line `$name` to that text of `own`, `PARAGRAPHS` or `REFERENCES`."""
    paragraphs = PARAGRAPHS | REFERENCES | own

    def expand(documented: Documented) -> Documented:
        # There are no docstrings under `python -OO`.
        if documented.__doc__:
            documented.__doc__ = _PLACEHOLDER.sub(
                lambda line: textwrap.indent(paragraphs[line[2]].strip("\n"), line[1]),
                documented.__doc__,
            )
        return documented

    return expand
