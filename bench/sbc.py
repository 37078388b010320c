"""How often calibration fails right and wrong samplers, in studies of 200 fits.

Run `python -m bench.sbc`. Each fit has one count y ~ Poisson(rate), with rate ~ Gamma(2, 1), so the
posterior is Gamma(2 + y, 2). The fits of a study are ranked side by side, without their verdicts.
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy import signal, special, stats

import mixwell
from mixwell._base.text import table
from mixwell.sbc._calibration import Calibration, calibration_of
from mixwell.sbc._ranks import LEVELS, Ranked, ranked

FITS, CHAINS, DRAWS = 200, 4, 250
GRID = np.linspace(-6, 6, 2401)
QUANTILES = special.gammaincinv(np.arange(1, 41)[:, None], special.ndtr(GRID)) / 2


class Sampler(NamedTuple):
    phi: float = 0
    scale: float = 1
    shift: float = 0
    lacks_jacobian: bool = False


SAMPLERS = {
    "right, independent draws": Sampler(),
    "right, autocorrelation 0.7 (ESS 180)": Sampler(phi=0.7),
    "right, autocorrelation 0.95 (ESS 26)": Sampler(phi=0.95),
    "missing Jacobian": Sampler(phi=0.5, lacks_jacobian=True),
    "40% too narrow": Sampler(phi=0.5, scale=0.6),
    "shifted by half an sd": Sampler(phi=0.5, shift=0.5),
}


def study(sampler: Sampler, rng: np.random.Generator) -> Calibration:
    truth = rng.gamma(2, size=FITS)
    # Sampling log(rate) without its Jacobian divides the density by the rate.
    shape = 2 + rng.poisson(truth) - sampler.lacks_jacobian
    noise = rng.standard_normal((FITS, CHAINS, DRAWS))
    noise[..., 1:] *= np.sqrt(1 - sampler.phi**2)
    scores = signal.lfilter([1], [1, -sampler.phi], noise)
    exact = np.stack(
        [np.interp(z, GRID, QUANTILES[a - 1]) for z, a in zip(scores, shape, strict=True)]
    )
    mean, sd = shape / 2, np.sqrt(shape) / 2
    draws = mixwell.Draws(
        mean + sampler.scale * (exact.transpose(1, 2, 0) - mean) + sampler.shift * sd
    )
    _, *figures = ranked(draws, truth, mixwell.summary(draws, threads=1), LEVELS, rng)
    fits = Ranked(("rate",), *np.array(figures)[..., None])
    return calibration_of(fits, np.ones(FITS, bool), LEVELS, mixwell.Limits().alpha, fixed=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400, help="for each right sampler")
    studies, rows = parser.parse_args().studies, []
    for seed, (name, sampler) in enumerate(SAMPLERS.items()):
        rng, count = np.random.default_rng(seed), studies if "right" in name else studies // 4
        outcomes = [study(sampler, rng).outcome for _ in range(count)]
        failed = outcomes.count("fail")
        low, high = stats.binomtest(failed, count).proportion_ci()
        shares = f"{failed / count:.1%} ({low:.1%} to {high:.1%})"
        rows.append([name, str(count), shares, f"{outcomes.count('inconclusive') / count:.0%}"])
    print(table(["sampler", "studies", "fail (95% interval)", "inconclusive"], rows))


if __name__ == "__main__":
    main()
