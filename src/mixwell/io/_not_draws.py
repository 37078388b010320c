"""Saying what a table is, when it holds numbers that are not MCMC draws."""

import re
from collections.abc import Collection, Sequence

from mixwell._draws.roles import folded

_CENTRES = frozenset({"mean", "median", "estimate"})
# No model gives a parameter one of these names.
_OF_A_SUMMARY = re.compile(
    r"r_?hat|n[._]?eff|(ess_bulk|bulk_ess)|mcse(_mean)?|se_mean|naive_se|(hdi_|eti_)?[\d.]+%"
)
# What stands in for a header where columns have no names: 0, V1, X1, var_0, draw_1.
_SERIAL_NAME = re.compile(r"(?:v|x|var|column|draw|iter|sample)?[._]*\d*")
_FEWEST_DRAWS_IN_A_ROW = 20
_APPROXIMATE = (
    "it holds draws from an approximation, as Stan's variational, Pathfinder and Laplace methods "
    "write them, not MCMC draws"
)
NESTED = "it holds the points of nested sampling, which form no Markov chain"
_BY_COLUMN = {
    **dict.fromkeys(("log_g__", "log_q__", "lp_approx__"), _APPROXIMATE),
    **dict.fromkeys(("logl_birth", "logvol", "nlive"), NESTED),
}


def as_summaries(columns: Sequence[str]) -> str | None:
    """Explain a table that has a row of estimates for each variable."""
    words = set(map(folded, columns[:30]))
    if words & _CENTRES and any(map(_OF_A_SUMMARY.fullmatch, words)):
        return (
            "it is a table of summaries, as stansummary and other tools write them, not draws; "
            "give the draws themselves"
        )
    return None


def as_other_method(names: Collection[str]) -> str | None:
    """Explain the output of a method that no diagnostic of chains can judge."""
    return next((cause for name, cause in _BY_COLUMN.items() if name in names), None)


def may_be_transposed(columns: Sequence[str], labels: Collection[Sequence[object]]) -> bool:
    """Tell whether a table names its rows, and only numbers its many columns.

    `labels` has some cells from each column of text.
    """
    if len(columns) - len(labels) < _FEWEST_DRAWS_IN_A_ROW:
        return False
    if not any(len(set(cells)) == len(cells) > 1 for cells in labels):
        return False
    return sum(not _SERIAL_NAME.fullmatch(folded(name)) for name in columns) <= len(labels)
