"""Spreading a table that has a row for each value."""

from collections.abc import Mapping, Sequence

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.text import counted, shorten
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell._draws.unequal import cut_to_shortest
from mixwell.io._row_order import order_by


def spread(
    keys: Mapping[str, FloatArray],
    labels: Sequence[str],
    beside: Mapping[str, FloatArray],
    provenance: Provenance,
) -> Draws:
    """Make a variable of each label. `keys["variable"]` holds positions in `labels`.

    The columns `beside` the values, each (1, row), repeat a sampler's statistic for each label.
    """
    chains, chain = np.unique(keys["chain"], return_inverse=True)
    group, count = chain * len(labels) + keys["variable"], len(chains) * len(labels)
    if len(present := np.unique(group)) < count:
        gap = int(np.argmax(np.append(present != np.arange(len(present)), True)))
        raise InputError(f"a chain has no draws of {shorten(labels[gap % len(labels)], 40)}")
    order = order_by(group, keys.get("draw"))
    lengths = order.lengths.reshape(len(chains), len(labels))
    if len(uneven := np.argwhere(lengths != lengths[:, :1])):
        place, variable = uneven[0].tolist()
        raise InputError(
            f"a chain has {counted(int(lengths[place, 0]), 'draw')} of {shorten(labels[0], 40)}, "
            f"but {lengths[place, variable]:,} of {shorten(labels[variable], 40)}"
        )
    rows = order.padded().reshape(len(chains), len(labels), -1).transpose(0, 2, 1)
    values = keys["value"][rows]
    if beside:
        values = np.dstack([values, *(column[0, rows[:, :, 0]] for column in beside.values())])
    padded = Draws(values, [*labels, *beside], provenance=provenance)
    return cut_to_shortest(padded, lengths[:, 0].tolist())
