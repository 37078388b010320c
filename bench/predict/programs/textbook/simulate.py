"""Data for the textbook programs, each from the function of its name."""

from typing import Any

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from bench.predict.corpus import Data, Study


def _predictors(s: Study, rows: int, columns: int) -> tuple[Data, int, Any]:
    n, k = s.count(rows), s.levels(columns)
    matrix = s.noise(n, k)
    return {"N": n, "K": k, "X": matrix}, n, matrix @ s.noise(k) * s.signal


def _covariate(s: Study, rows: int) -> tuple[Data, int, Any]:
    n = s.count(rows)
    x = s.noise(n)
    return {"N": n, "x": x}, n, x * s.signal


def _series(y: Any) -> Data:
    return {"T": len(y), "y": y}


def line(s: Study) -> Data:
    data, n, x = _covariate(s, 30)
    return data | {"y": 1 + 2 * x + s.noise(n)}


def robust(s: Study) -> Data:
    data, n, effect = _predictors(s, 40, 3)
    return data | {"y": effect + s.rng.standard_t(4, n) - 1}


def logistic(s: Study) -> Data:
    data, _, effect = _predictors(s, 50, 4)
    return data | {"y": s.rng.binomial(1, expit(0.3 + effect))}


def counts(s: Study) -> Data:
    data, n, x = _covariate(s, 35)
    exposure = s.rng.uniform(0.5, 3, n)
    return data | {"exposure": exposure, "y": s.rng.poisson(exposure * np.exp(1 + 0.4 * x))}


def overdispersed(s: Study) -> Data:
    data, n, x = _covariate(s, 25)
    return data | {"y": s.rng.poisson(np.exp(1.5 + 0.5 * x) * s.rng.gamma(3, 1 / 3, n))}


def saturation(s: Study) -> Data:
    n = s.count(30)
    dose = s.rng.uniform(0.05, 6, n)
    return {"N": n, "dose": dose, "y": 3 * s.signal * dose / (1 + dose) + 0.3 * s.noise(n)}


def decay(s: Study) -> Data:
    n = s.count(36)
    time = np.linspace(0, 6, n)
    return {"N": n, "time": time, "y": 0.5 + 3 * s.signal * np.exp(-time) + 0.3 * s.noise(n)}


def heteroscedastic(s: Study) -> Data:
    data, n, x = _covariate(s, 40)
    return data | {"y": 2 - x + np.exp(0.4 * x) * s.noise(n)}


def shrinkage(s: Study) -> Data:
    data, n, effect = _predictors(s, 30, 8)
    return data | {"y": 0.3 * effect + s.noise(n)}


def intercepts(s: Study) -> Data:
    data, n, effect = s.grouped(60, 10, 1.5)
    x = s.noise(n)
    return data | {"x": x, "y": 2 + effect + 0.7 * x + s.noise(n)}


def slopes(s: Study) -> Data:
    data, n, effect = s.grouped(40, 10, 0.3)
    x = s.noise(n)
    return data | {"x": x, "y": (1 + effect) * x + s.noise(n)}


def hospitals(s: Study) -> Data:
    j = s.levels(12)
    cases = 1 + s.rng.poisson(s.count(20), j)
    deaths = s.rng.binomial(cases, expit(-1.5 + 0.4 * s.signal * s.noise(j)))
    return {"J": j, "cases": cases, "deaths": deaths}


def pumps(s: Study) -> Data:
    n = s.count(10)
    hours = s.rng.uniform(2, 20, n)
    shape = 2 / s.signal
    return {
        "N": n,
        "hours": hours,
        "failures": s.rng.poisson(hours * s.rng.gamma(shape, 1 / shape, n)),
    }


def crossed(s: Study) -> Data:
    data, n, effect = s.grouped(40, 9, 0.4)
    raters = s.levels(7)
    rater = s.rng.randint(raters, size=n)
    y = 3 + effect + 0.3 * s.noise(raters)[rater] + s.noise(n)
    return data | {"L": raters, "rater": rater + 1, "y": y}


def polls(s: Study) -> Data:
    data, n, effect = s.grouped(70, 8, 0.5)
    x = s.noise(n)
    return data | {"x": x, "y": s.rng.binomial(1, expit(effect + 0.5 * x))}


def sites(s: Study) -> Data:
    data, _, effect = s.grouped(36, 12, 0.7)
    return data | {"y": s.rng.poisson(np.exp(1.5 + effect))}


def batting(s: Study) -> Data:
    j = s.levels(9)
    tries = 1 + s.rng.poisson(s.count(45), j)
    skill = s.rng.beta(4 / s.signal, 9 / s.signal, j)
    return {"J": j, "tries": tries, "hits": s.rng.binomial(tries, skill)}


def instruments(s: Study) -> Data:
    data, n, effect = s.grouped(36, 6, 0.3)
    return data | {"y": 5 + np.exp(effect) * s.noise(n)}


def ar1(s: Study) -> Data:
    return _series(1 + lfilter([1], [1, -np.tanh(0.7 * s.signal)], s.noise(s.count(50))))


def arma(s: Study) -> Data:
    strength = np.tanh(0.5 * s.signal)
    return _series(lfilter([1, 0.8 * strength], [1, -strength], s.noise(s.count(50))))


def arch(s: Study) -> Data:
    y = s.noise(s.count(60))
    for t in range(1, len(y)):
        y[t] *= np.sqrt(0.5 + np.tanh(0.4 * s.signal) * y[t - 1] ** 2)
    return _series(y)


def local_level(s: Study) -> Data:
    n = s.count(20)
    return _series(np.cumsum(s.signal * s.noise(n)) + s.noise(n))


def drifting_counts(s: Study) -> Data:
    return _series(s.rng.poisson(np.exp(1 + np.cumsum(0.15 * s.signal * s.noise(s.count(16))))))


def volatility(s: Study) -> Data:
    n = s.count(24)
    return _series(np.exp(lfilter([0.2 * s.signal], [1, -0.7], s.noise(n))) * s.noise(n))


def seasonal(s: Study) -> Data:
    n = s.count(36)
    time = np.linspace(-2, 2, n)
    wave = 1.5 * s.signal * np.sin(np.arange(n) * np.pi / 3)
    return _series(8 + 0.5 * time + wave + 0.6 * s.noise(n)) | {"time": time}


def two_normals(s: Study) -> Data:
    n = s.count(30)
    return {"N": n, "y": 5 * s.signal * (s.flags(n, 0.45) - 0.5) + 0.8 * s.noise(n)}


def clusters(s: Study) -> Data:
    n, k = s.count(24), s.levels(2)
    return {"N": n, "K": k, "y": 7 * s.signal * (np.arange(n) % k - (k - 1) / 2) + s.noise(n)}


def two_rates(s: Study) -> Data:
    n = s.count(28)
    return {"N": n, "y": s.rng.poisson(2 + 11 * s.signal * s.flags(n, 0.5))}


def zero_inflated(s: Study) -> Data:
    data, n, x = _covariate(s, 32)
    return data | {"y": s.rng.poisson(np.exp(1.3 + 0.4 * x)) * s.flags(n, 0.7)}


def outliers(s: Study) -> Data:
    n = s.count(26)
    return {"N": n, "y": 2 + (1 + 7 * s.signal * s.flags(n, 0.15)) * s.noise(n)}


def two_lines(s: Study) -> Data:
    n = s.count(30)
    x, side = s.noise(n), s.flags(n, 0.5) - 0.5
    return {"N": n, "x": x, "y": s.signal * side * (5 + x) + 0.5 * s.noise(n)}


def lifetimes(s: Study) -> Data:
    n = s.count(34)
    return {"N": n, "y": s.rng.exponential(1 / (0.3 + 3 * s.signal * s.flags(n, 0.5)))}


def exam(s: Study) -> Data:
    data, n, ability = s.grouped(60, 10, 1)
    questions = s.levels(6)
    question = s.rng.randint(questions, size=n)
    y = s.rng.binomial(1, expit(0.5 + ability - s.noise(questions)[question]))
    return data | {"L": questions, "question": question + 1, "y": y}


def noisy_predictor(s: Study) -> Data:
    n = s.count(16)
    truth = s.noise(n)
    return {"N": n, "x": truth + 0.3 * s.noise(n), "y": 1 + s.signal * truth + s.noise(n)}


def one_factor(s: Study) -> Data:
    n = s.count(14)
    score = s.signal * s.noise(n)
    return {"N": n} | {name: score + 0.7 * s.noise(n) for name in ("first", "second", "third")}


def smooth(s: Study) -> Data:
    n = s.count(9)
    x = np.linspace(-2, 2, n)
    return {"N": n, "x": x, "y": s.signal * np.sin(2 * x) + 0.3 * s.noise(n)}


def grades(s: Study) -> Data:
    data, n, x = _covariate(s, 30)
    return data | {"y": 1 + np.digitize(x + s.rng.logistic(size=n), [-1.2, 0, 1.2])}


def survival(s: Study) -> Data:
    time = s.rng.weibull(1.5 * s.signal, s.count(30))
    end = np.quantile(time, 0.75)
    ended = time[time <= end]
    return {"N": len(ended), "time": ended, "survivors": len(time) - len(ended), "end": end}


def growth(s: Study) -> Data:
    data, n, effect = s.grouped(30, 6, 0.4)
    x = s.noise(n)
    return data | {"x": x, "y": 1 + effect + (0.5 + effect / 2) * x + s.noise(n)}


def league(s: Study) -> Data:
    n, j = s.count(50), s.levels(8)
    strength, host = s.signal * s.noise(j), np.arange(n) % j
    rival = (host + s.rng.randint(1, j, n)) % j
    y = 0.3 + strength[host] - strength[rival] + s.noise(n)
    return {"N": n, "J": j, "group": host + 1, "rival": rival + 1, "y": y}
