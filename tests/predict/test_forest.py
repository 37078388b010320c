import numpy as np
import pytest

from mixwell.predict._blame import apportion
from mixwell.predict._features import Features
from mixwell.predict._forest import Forest
from mixwell.predict._measures import Reading


def test_contributions_match_two_trees_followed_by_hand():
    # Tree 1: x0 <= 0 ? 0.1 : (x1 <= 5 ? 0.6 : 1.0). Tree 2 is a single leaf.
    forest = Forest(
        roots=np.array([0, 5]),
        feature=np.array([0, -1, 1, -1, -1, -1]),
        threshold=np.array([0, 0, 5, 0, 0, 0]),
        right=np.array([2, 0, 4, 0, 0, 0]),
        risk=np.array([0.5, 0.1, 0.8, 0.6, 1.0, 0.3]),
    )
    assert forest.base_risk == pytest.approx(0.4)
    assert forest.contributions(np.array([1, 5, 9])) == pytest.approx([0.3 / 2, -0.2 / 2, 0])
    assert forest.contributions(np.array([0, 9, 9])) == pytest.approx([-0.4 / 2, 0, 0])


def test_blame_is_shared_among_occurrences_and_absences_stand_apart():
    readings = [Reading("no prior", 0, 2), Reading("parameters", 1)]
    features = Features({"motif": [4, 7, 7]}, {r.name: [r] for r in readings}, [2, 4, 7, 9])
    credit = {"motif": 0.3, "no prior": 0.15, "parameters": -0.05, "missing motif": 0.02}
    shares = apportion(features, credit, {"no prior"})
    assert list(shares.lines) == [7, 2, 4, 9]
    assert list(shares.lines.values()) == pytest.approx([0.2, 0.15, 0.1, 0])
    assert (shares.sizes, shares.absent, shares.reasons) == (-0.05, 0.02, {2: "no prior"})
