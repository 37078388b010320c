"""The rule for a table of interleaved chains that was read as one chain."""

from collections.abc import Iterator

import numpy as np

from mixwell._base.text import shorten
from mixwell._base.types import FloatArray
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.finding import Finding

_PROBED_VARIABLES = 8
_LEAST_TURNS = 20


def interleaved_chains(evidence: Evidence) -> Iterator[Finding]:
    """Chains that take turns look well mixed as one, but their label counts round and round."""
    if evidence.draws.n_chains > 1:
        return
    # The median of whole numbers is a whole or a half.
    could_be_label = evidence["median"] * 2 == np.round(evidence["median"] * 2)
    columns = np.flatnonzero(evidence.varying & could_be_label)
    if len(columns) == 0:
        return
    # A label is written first or last.
    probed = evidence.draws.take([*columns[:_PROBED_VARIABLES], *columns[-_PROBED_VARIABLES:]])
    for name, values in zip(probed.names, probed.to_numpy()[0].T, strict=True):
        if period := _period_of_labels(values):
            yield Finding(
                "interleaved_chains",
                "fail",
                f"{shorten(name, 40)} cycles through {period} values, as the label of "
                "interleaved chains would, but the draws were taken as one chain.",
                "Name that column chain, or exclude it if it is no label.",
                (name,),
            )
            return


def _period_of_labels(values: FloatArray) -> int:
    period = len(np.unique(values))
    repeats = len(values) >= _LEAST_TURNS * period and (values[period:] == values[:-period]).all()
    return period if repeats else 0
