"""The search for causes copes with any values, statistics and size."""

import numpy as np
import pytest

import mixwell
from mixwell import Draws, Provenance


def odd_fit(rng):
    shape = (rng.choice([1, 2, 4, 20]), rng.choice([1, 2, 5, 13, 60, 200]))
    x = rng.normal(size=(*shape, rng.choice([1, 2, 5, 9])))
    x = x.cumsum(axis=1) if rng.random() < 0.5 else x
    x[:, :, 2:] *= np.exp(x[:, :, 1:2] / 3) if x.shape[2] > 2 else 1
    for column in rng.permutation(x.shape[2])[: rng.integers(3)]:
        own = x[:, :, column]
        spoilt = [np.nan, np.inf, 1, own.round(), own * 1e280, own * 1e-300, own[:, :1]]
        x[:, :, column] = spoilt[rng.integers(len(spoilt))]
    stats = {
        name: rng.random(shape) * rng.choice([1, 1, 1, 0, np.nan, 1e300])
        for name in ("energy", "accept_stat", "step_size", "accepted", "lp")
        if rng.random() < 0.5
    }
    if rng.random() < 0.7:
        stats["divergent"] = rng.random(shape) < rng.choice([0, 0.001, 0.02, 0.5, 1])
    names = ["lp__", "s", *(f"u[{term}]" for term in range(7))][: x.shape[2]]
    source = Provenance(
        sampler=rng.choice(["stan", "pymc", "other"]),
        warmup_length=int(rng.choice([0, 100, 1000])),
        target_accept=float(rng.choice([0.5, 0.8, 0.99])),
        parameters=tuple(names[1 : rng.integers(1, 5)]),
        is_adaptation_off=rng.random() < 0.1,
    )
    return Draws(x, names, stats=stats, provenance=source)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(6))
def test_every_failure_leads_with_a_failure_and_one_piece_of_advice(seed):
    rng = np.random.default_rng(seed)
    for _ in range(50):
        report = mixwell.diagnose(odd_fit(rng), strict=rng.random() < 0.2)
        assert all(finding.advice[0].isupper() for finding in report.findings)
        if not report.ok:
            assert report.findings[0].severity == "fail"
            assert report.to_text(height=500).count("Try:") == 1
