"""False alarms and power of the newer diagnostics, at the sizes that the docs quote.

Run `python -m bench.modern_calibration [STUDY ...]`. Nothing here is a timing, and every study is
seeded.
"""

import argparse
from collections import Counter
from functools import partial

import numpy as np

import mixwell
from bench.timing import print_table
from mixwell import cv, discrete, ecdf, multivariate
from mixwell.multivariate._steps import dependence_test
from tests.support import scenarios
from tests.support.chains import ar1
from tests.support.faults import SHAPE_FAULTS
from tests.support.scenarios import one_correlated_chain, short_chains, sticky

PHIS = (0, 0.5, 0.9)
SHAPE = (4, 1000)


def share(flags):
    flags = list(flags)
    return f"{np.mean(flags):.1%} of {len(flags):,}"


def failed(results):
    return share(result.outcome == "fail" for result in results)


def local(rng):
    cases = {f"healthy, phi {phi}": ar1(rng, phi, (*SHAPE, 2000)) for phi in (-0.5, *PHIS)}
    cases["healthy, 75% repeats"] = np.dstack([sticky(rng, 0.75, SHAPE) for _ in range(2000)])
    for (name, fault), chains in zip(SHAPE_FAULTS.items(), (2, 2, 4), strict=True):
        cases[f"{name}, {chains} x 500"] = fault(rng.normal(size=(chains, 500, 500)))
    yield ["chains", "rhat_inf_test fails", "rhat above 1.01"]
    for name, x in cases.items():
        yield [name, share(mixwell.rhat_inf_test(x).p_value <= 0.05), share(mixwell.rhat(x) > 1.01)]


def superchains(rng):
    def one_remembers(remainder):
        x = rng.normal(size=(2048, 1, 100))
        x[:, :, :1] = short_chains(rng, 16, 128, 1, remainder)
        return x

    cases = {
        "healthy, 1 draw, 1 variable": (1000, lambda: rng.normal(size=(2048, 1))),
        "healthy, 1 draw, 100 variables": (500, lambda: rng.normal(size=(2048, 1, 100))),
        "healthy, 1 draw, 10,000 variables": (60, lambda: rng.normal(size=(2048, 1, 10_000))),
        "healthy, 10 draws, phi 0.9, 20 variables": (400, lambda: ar1(rng, 0.9, (2048, 10, 20))),
        "healthy, 20 draws, 75% repeats": (400, lambda: sticky(rng, 0.75, (2048, 20, 2))),
        "healthy, 1 draw, 100 rare events": (400, lambda: rng.random((2048, 1, 100)) < 0.005),
        "1 of 100 keeps 5% of its start": (200, partial(one_remembers, 0.05)),
        "1 of 100 keeps 10% of its start": (200, partial(one_remembers, 0.1)),
    }
    yield ["16 superchains of 128", "verdict fails"]
    for name, (runs, make) in cases.items():
        yield [name, share(not mixwell.diagnose(make(), superchains=16).ok for _ in range(runs))]


def joint(rng):
    cases = {
        "healthy, 2 variables": (100, partial(ar1, rng, 0, (*SHAPE, 2))),
        "healthy, phi 0.5, 20 variables": (60, partial(ar1, rng, 0.5, (*SHAPE, 20))),
    }
    for correlation, variables, runs in ((0.9, 2, 20), (0.5, 2, 20), (0.9, 100, 10)):
        make = partial(one_correlated_chain, rng, correlation, (*SHAPE, variables))
        cases[f"one chain's correlation {correlation}, {variables} variables"] = (runs, make)
    yield ["4 x 1000", "fails without joint", "with", "by R*", "by step 2"]
    for name, (runs, make) in cases.items():
        plain, found = [], []
        for x in (make() for _ in range(runs)):
            plain.append(not mixwell.diagnose(x).ok)
            findings = mixwell.diagnose(x, joint=True, threads=1).findings
            found.append({finding.code for finding in findings if finding.severity == "fail"})
        by_rule = [
            sum(code in codes for codes in found) for code in ("high_rstar", "high_joint_rhat_inf")
        ]
        yield [name, share(plain), share(map(bool, found)), *map(str, by_rule)]


def joint_levels(rng):
    """Each joint test alone, in smaller runs, so that its level can be measured closely."""
    cases = {f"phi {phi}": partial(ar1, rng, phi) for phi in PHIS}
    cases["75% repeats"] = partial(sticky, rng, 0.75)
    yield ["healthy 4 x 1000 x 2, alpha 0.05", "R* of 3 trees fails", "rhat_inf at 200 corners"]
    for name, make in cases.items():
        fits = [make((*SHAPE, 2)) for _ in range(400)]
        trees = failed(multivariate.rstar(x, trees=3, seed=rng, threads=1) for x in fits)
        yield [name, trees, failed(multivariate.rhat_inf(x, corners=200, seed=rng) for x in fits)]


def pair_level(rng):
    """The second step of the two-step check, which picks its pairs from the draws."""
    yield ["healthy 4 x 1000 x 20, phi 0.5", "fails"]
    fits = (mixwell.Draws(ar1(rng, 0.5, (*SHAPE, 20))) for _ in range(1000))
    least = np.array([dependence_test(x, 0.015, rng, 1).p_value for x in fits])
    for alpha in (0.015, 0.005):
        yield [f"alpha {alpha}", share(least <= alpha / 3)]


def rstar(rng):
    cases = {
        "healthy, phi 0, 5 variables": partial(ar1, rng, 0, (*SHAPE, 5)),
        "healthy, phi 0.9, 20 variables": partial(ar1, rng, 0.9, (*SHAPE, 20)),
        "healthy, 75% repeats, 5 variables": partial(sticky, rng, 0.75, (*SHAPE, 5)),
        "one chain's correlation 0.9": partial(one_correlated_chain, rng, 0.9, (*SHAPE, 2)),
        "one chain's noise a third, phi 0.3": lambda: ar1(rng, 0.3, SHAPE) / np.c_[[1, 1, 1, 3]],
    }
    yield ["mean of 8 runs, 4 x 1000", "blocked", "random"]
    for name, make in cases.items():
        values = [
            [multivariate.rstar(x, holdout=each, threads=1).value for each in ("blocked", "random")]
            for x in (make() for _ in range(8))
        ]
        yield [name, *(f"{mean:.2f}" for mean in np.mean(values, axis=0))]


def bands(rng):
    cases = {f"healthy, phi {phi}": ar1(rng, phi, (*SHAPE, 1000)) for phi in PHIS}
    for shift in (0.5, 3):
        moved = ar1(rng, 0.5, (*SHAPE, 200))
        moved[0] += shift
        cases[f"phi 0.5, one chain shifted by {shift}"] = moved
    yield ["4 x 1000, 100 points", "thin=1", "ess", "auto"]
    for name, x in cases.items():
        tests = (ecdf.compare_chains(x, thin=thin, points=100) for thin in (1, "ess", "auto"))
        yield [name, *(failed(results.values()) for results in tests)]


def folds(rng):
    def shifted():
        x = ar1(rng, 0.5, (*SHAPE, 50))
        x[0, :, 0] += 0.5
        return x

    cases = {f"healthy, phi {phi}": partial(ar1, rng, phi, (*SHAPE, 50)) for phi in PHIS}
    yield ["4 x 1000, 50 folds", "permuted blocks fail", "with replacement"]
    for name, make in (cases | {"one of 200 chains shifted by 0.5": shifted}).items():
        pairs = [
            [cv.rhat_max(x, replace=replace, seed=rng) for replace in (False, True)]
            for x in (make() for _ in range(400))
        ]
        yield [name, *map(failed, zip(*pairs, strict=True))]


def maps(rng):
    methods = {
        "lanfear": discrete.lanfear,
        "tour": discrete.nearest_neighbour,
        "tour, unthinned, first ties": partial(discrete.nearest_neighbour, thin=1, ties="first"),
    }
    cases = {
        "20 normals, phi 0.9": ("euclidean", partial(ar1, rng, 0.9, (*SHAPE, 20))),
        "12 independent bits": ("hamming", lambda: rng.random((*SHAPE, 12)) < 0.5),
    }
    yield ["median R-hat of 15 healthy runs", *methods]
    for name, (distance, make) in cases.items():
        fits = [make() for _ in range(15)]
        medians = (np.median([f(x, distance).rhat for x in fits]) for f in methods.values())
        yield [name, *(f"{median:.3f}" for median in medians)]


def clustering(rng):
    weights, partitions = scenarios.RING_WEIGHTS, scenarios.partitions_of(6)
    halved = weights * np.where(np.isin(np.arange(12), range(5, 11)), 0.5, 1)
    right, wrong = (scenarios.mixture_log_weights(partitions, each) for each in (1, 0.5))
    ring = partial(scenarios.ring_walk, rng, chains=500)
    gibbs = partial(scenarios.gibbs_partitions, rng, partitions, chains=500, draws=10_000)
    cases = {
        "ring, 2,000 draws": (ring(weights, draws=2000), np.log(weights)),
        "ring, 10,000 draws": (ring(weights, draws=10_000), np.log(weights)),
        "ring, one mode at half weight": (ring(halved, draws=10_000), np.log(weights)),
        "partitions": (gibbs(right), right),
        "partitions, wrong concentration": (gibbs(wrong), right),
    }
    outcomes = ("pass", "fail", "inconclusive")
    yield ["500 runs", *outcomes]
    for name, (chains, known) in cases.items():
        found = Counter(discrete.clustering_test(x, known[x]).outcome for x in chains)
        yield [name, *(f"{found[outcome] / 500:.1%}" for outcome in outcomes)]


STUDIES = {
    study.__name__: study
    for study in (
        local,
        superchains,
        joint,
        joint_levels,
        pair_level,
        rstar,
        bands,
        folds,
        maps,
        clustering,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    names = parser.parse_args().studies or STUDIES
    if unknown := set(names) - set(STUDIES):
        parser.error(f"no study {', '.join(sorted(unknown))}; there are {', '.join(STUDIES)}")
    for name in names:
        header, *rows = STUDIES[name](np.random.default_rng(1))
        print_table(name, header, rows)


if __name__ == "__main__":
    main()
