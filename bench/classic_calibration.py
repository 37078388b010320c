"""How well the stopping rules, the monitor and the multivariate ESS agree with theory.

Run `python -m bench.classic_calibration [coverage] [monitor] [multi_ess] [density]`. Nothing here
is a timing, and every run is seeded.
"""

import sys
from functools import partial

import numpy as np
from scipy.signal import lfilter

from mixwell import classic, stopping
from mixwell._base import text
from mixwell.monitor import Monitor
from mixwell.multivariate._joint_ess import multi_ess

RUNS = 1000
TRUE_MEAN = 2.0


class Ar1:
    """Stationary AR(1) chains of unit variance, which can be continued."""

    def __init__(self, rng, phi, chains, variables=1):
        self.rng, self.phi = rng, phi
        self.last = rng.standard_normal((chains, 1, variables))

    def take(self, draws):
        noise = self.rng.standard_normal((len(self.last), draws, self.last.shape[2]))
        gain, feedback = [np.sqrt(1 - self.phi**2)], [1, -self.phi]
        values, _ = lfilter(gain, feedback, noise, axis=1, zi=self.phi * self.last)
        self.last = values[:, -1:]
        return values


def time_of(phi):
    return (1 + phi) / (1 - phi)


def run_until(rule, source, streaming):
    """Sample until the rule holds. Return the decision and the draws per chain."""
    monitor, chunks, length, wanted = Monitor(), [], 0, 1000 // len(source.last)
    while True:
        chunk = source.take(wanted - length) + TRUE_MEAN
        (monitor.update if streaming else chunks.append)(chunk)
        length = wanted
        if decision := rule(monitor if streaming else np.concatenate(chunks, axis=1), threads=1):
            return decision, length
        wanted = decision.next_check


def coverage():
    rules = {
        "fixed_width 0.1": partial(stopping.fixed_width, epsilon=0.1),
        "relative_magnitude 0.1": partial(stopping.relative_magnitude, epsilon=0.1),
        "relative_sd 0.2": partial(stopping.relative_sd, epsilon=0.2),
        "multivariate 0.2": partial(stopping.multivariate, epsilon=0.2),
        "fixed_width 1": partial(stopping.fixed_width, epsilon=1),
        "relative_sd 0.2, monitor": partial(stopping.relative_sd, epsilon=0.2),
        "fixed_width 1, monitor": partial(stopping.fixed_width, epsilon=1),
    }
    settings = [(0.5, 1), (0.9, 1), (0.95, 4)]
    rows = []
    for row, (name, rule) in enumerate(rules.items()):
        cells = []
        for column, (phi, chains) in enumerate(settings):
            rng = np.random.default_rng([row, column])
            runs = [run_until(rule, Ar1(rng, phi, chains), "monitor" in name) for _ in range(RUNS)]
            hits = [abs(stop.mean - TRUE_MEAN) <= stop.half_width for stop, _ in runs]
            ess = np.median([length for _, length in runs]) * chains / time_of(phi)
            cells.append(f"{np.mean(hits):.1%} ({ess:.0f})")
        rows.append([name, *cells])
        print(*rows[-1], sep="  ", file=sys.stderr)
    print(f"Coverage of 95% intervals at the stop, {RUNS} runs each (median true ESS); target 93%")
    print(text.table(["rule", *(f"phi {phi} x {chains}" for phi, chains in settings)], rows))


def monitor():
    rows = []
    for phi, chains, draws in [
        *((phi, 4, 100_000) for phi in (-0.5, 0, 0.5, 0.9)),
        *((phi, 1, 1_000_000) for phi in (0.9, 0.99)),
        (0.99, 4, 1_000_000),
        (0.9, 4, 1000),
    ]:
        source, running = Ar1(np.random.default_rng(1), phi, chains, 100), Monitor()
        for _ in range(draws // 1000):
            running.update(source.take(1000), threads=1)
        ratio = running.result().ess * time_of(phi) / (chains * draws)
        spread = [f"{value:.2f}" for value in np.quantile(ratio, [0.05, 0.5, 0.95])]
        within = f"{np.mean(abs(ratio - 1) <= 0.15):.0%}"
        rows.append([f"phi {phi}, {chains} x {draws:,}", *spread, within])
    print("The monitor's ESS over the true ESS, 100 runs each")
    print(text.table(["chains", "5%", "median", "95%", "within 15%"], rows))


def joint_ess():
    rows = []
    for phi, variables in [(0, 3), (0.9, 3), (0, 50), (0.5, 50), (0.9, 20), (0.9, 50)]:
        rng = np.random.default_rng(2)
        fits = [Ar1(rng, phi, 4, variables).take(1000) for _ in range(100)]
        cells = []
        for size in ("auto", "sqrt", "mcmcse"):
            ratio = np.array([multi_ess(x, batch_size=size) for x in fits]) * time_of(phi) / 4000
            cells.append("{:.2f} ({:.2f} to {:.2f})".format(*np.quantile(ratio, [0.5, 0.05, 0.95])))
        rows.append([f"phi {phi}, {variables} variables", *cells])
    print("multi_ess over the truth for 4 x 1,000 draws: median (5% to 95%) of 100 runs")
    print(text.table(["chains", "auto", "sqrt", "mcmcse"], rows))


def density():
    def two_modes(point):
        return np.logaddexp(-(point[0] ** 2) / 2, -((point[0] - 10) ** 2) / 2)

    def missed(share):
        x = rng.standard_normal(2000) + 10 * (rng.random(2000) < share)
        return classic.missed_mass(x, two_modes, log_normalizer=np.log(8 * np.pi) / 2).value

    def divergence(variables, shift):
        x = rng.standard_normal((2, 1000, variables))
        x[0, :, 0] += shift
        return classic.kl_divergence(x, threads=1).value

    def distance(phi, draws):
        result = classic.hellinger(Ar1(rng, phi, 4, 1000).take(draws), threads=1)
        return result.distance / result.threshold

    rng = np.random.default_rng(3)
    figures = {
        "missed mass, both modes": [missed(0.5) for _ in range(200)],
        "missed mass, one mode": [missed(0) for _ in range(200)],
        "KL, 1 variable": [divergence(1, 0) for _ in range(20)],
        "KL, 2 variables": [divergence(2, 0) for _ in range(20)],
        "KL, shift of 1 sd": [divergence(1, 1) for _ in range(20)],
        "Hellinger / threshold, 4 x 100": distance(0, 100),
        "Hellinger / threshold, 4 x 1,000": distance(0, 1000),
        "Hellinger / threshold, phi 0.9": distance(0.9, 1000),
    }
    rows = [
        [name, *(f"{value:.3f}" for value in np.quantile(values, [0.05, 0.5, 0.95, 1]))]
        for name, values in figures.items()
    ]
    print(text.table(["density tool", "5%", "median", "95%", "largest"], rows))


if __name__ == "__main__":
    studies = {"coverage": coverage, "monitor": monitor, "multi_ess": joint_ess, "density": density}
    for study in sys.argv[1:] or studies:
        studies[study]()
        print(flush=True)
