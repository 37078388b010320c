"""Features' contributions to the risk, summed by the line that each feature comes from."""

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass

from mixwell.predict._features import Features
from mixwell.predict._measures import SIZES


@dataclass(frozen=True)
class Shares:
    """Together these add up to the program's risk less the base risk."""

    lines: dict[int, float]  # most to blame first
    sizes: float
    absent: float  # from what the program lacks, which has no line
    reasons: dict[int, str]  # the named feature that adds most to each line, if one adds to it


def apportion(
    features: Features, credit: Mapping[str, float], notable: Set[str] = frozenset()
) -> Shares:
    """Share out `credit`. Only a `notable` feature can be a line's reason."""
    lines = dict.fromkeys(features.candidates, 0.0)
    named: dict[int, dict[str, float]] = defaultdict(dict)
    sizes = absent = 0.0
    for name, amount in credit.items():
        places = features.lines(name)
        if name in SIZES:
            sizes += amount
        elif not places:
            absent += amount
        for line in places:
            lines[line] += amount / len(places)
            if amount > 0 and name in notable:
                named[line][name] = amount / len(places)
    ranked = dict(sorted(lines.items(), key=lambda item: -item[1]))
    reasons = {line: max(found, key=found.__getitem__) for line, found in named.items()}
    return Shares(ranked, sizes, absent, reasons)
