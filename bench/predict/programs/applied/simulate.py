"""Data for the applied programs, each from the function of its name."""

import numpy as np
from scipy.special import expit

from bench.predict.corpus import Data, Study


def wages(s: Study) -> Data:
    n = s.count(40)
    age, school = s.rng.randint(25, 60, n), s.rng.randint(9, 19, n)
    experience = age - school - 6 - s.either(s.rng.poisson(4, n), 0)
    y = 2 + s.signal * (0.05 * school + 0.01 * experience) + 0.4 * s.noise(n)
    design = np.c_[np.ones(n), age, school, experience]
    return {"N": n, "K": 4, "X": design, "Y": y, "prior_only": 0}


def relapse(s: Study) -> Data:
    n = s.count(60)
    x, marker = s.noise(n), np.arange(n) % s.either(2, 8) == 0
    y = s.flags(n, expit(0.7 * s.signal * x + s.either(0.5, 6) * marker))
    return {"N": n, "K": 2, "X": np.c_[x, marker], "Y": y}


def classrooms(s: Study) -> Data:
    data, n, effect = s.grouped(50, s.either(12, 3), 0.6)
    ids = {"N_1": data["J"], "J_1": data["group"], "Z_1_1": np.ones(n)}
    return ids | {"N": n, "Y": effect + s.noise(n), "prior_only": 0}


def herds(s: Study) -> Data:
    data, n, effect = s.grouped(24, 12, 0.7)
    size = 1 + s.rng.poisson(12, n)
    ill = s.rng.binomial(size, expit(effect - 1))
    return data | {"size": size, "ill": ill, "centred": s.awkward or s.signal > 1}


def chess(s: Study) -> Data:
    n, j = s.count(50), s.levels(6)
    rating, white = 0.7 * s.signal * s.noise(j), np.arange(n) % j
    black = (white + s.rng.randint(1, j, n)) % j
    games = {"white": white + 1, "black": black + 1}
    won = s.flags(n, expit(rating[white] - rating[black]))
    return games | {"N": n, "J": j, "won": won, "prior_sd": s.either(2, 0)}


def football(s: Study) -> Data:
    n, j = s.count(s.either(70, 25)), s.levels(9)
    attack, defence = 0.45 * s.signal**0.7 * s.noise(2, j)
    home = np.arange(n) % j
    away = (home + s.rng.randint(1, j, n)) % j
    goals = s.rng.poisson(
        np.exp(0.4 + np.c_[attack[home] - defence[away], attack[away] - defence[home]])
    )
    return {"N": n, "J": j, "home": home + 1, "away": away + 1, "goals": goals}


def emax(s: Study) -> Data:
    n = s.count(20)
    dose = np.geomspace(0.2, s.either(60, 1.5), n)
    return {"N": n, "dose": dose, "y": 1 + 8 * s.signal * dose / (4 + dose) + 0.4 * s.noise(n)}


def fish_growth(s: Study) -> Data:
    n = s.count(30)
    age = s.rng.uniform(0.3, s.either(14, 1), n)
    length = 60 * (1 - np.exp(-0.25 * age)) * np.exp(0.1 / s.signal * s.noise(n))
    return {"N": n, "age": age, "len": length}


def oral_dose(s: Study) -> Data:
    n = s.count(14)
    t = np.geomspace(0.2, 20, n)
    conc = 4 * (np.exp(-0.2 * t) - np.exp(-1.3 * t)) + 0.15 / s.signal * s.noise(n)
    return {"N": n, "t": t, "conc": conc, "dose": 10, "prior_sd": s.either(0.3, 2)}


def epidemic_curve(s: Study) -> Data:
    n = s.count(20)
    day = np.linspace(0, s.either(35, 11), n)
    cases = s.rng.poisson(0.5 + 150 * s.signal * expit(0.3 * (day - 18)))
    return {"N": n, "day": day, "cases": cases}


def satisfaction(s: Study) -> Data:
    n = s.count(30)
    x = s.noise(n)
    cuts = [-1.2, 0, s.either(1.2, 9)]
    y = 1 + np.digitize(s.signal * x + s.rng.logistic(size=n), cuts)
    return {"N": n, "C": 4, "x": x, "y": y, "prior_sd": 5 * (s.rows < 1)}


def transport(s: Study) -> Data:
    n = s.count(16)
    x = s.noise(n)
    choice = 1 + np.argmax(np.outer(s.signal * x, [-1, 0, 1]) + s.rng.gumbel(size=(n, 3)), axis=1)
    return {"N": n, "C": 3, "x": x, "choice": choice, "prior_sd": s.either(2, 30)}


def geyser(s: Study) -> Data:
    n = s.count(24)
    y = 4 * s.signal * (s.flags(n, 0.5) - 0.5) + 0.5 * s.noise(n)
    guess = s.either([-2 * s.signal, 2 * s.signal], [0, 0])
    return {"N": n, "y": y, "guess": guess, "prior_sd": s.either(0.5, 5)}


def latent_classes(s: Study) -> Data:
    n, items = s.count(20), 4
    chance = expit(4 * s.signal * (s.flags(n, 0.5) - 0.5))
    y = s.rng.uniform(size=(n, items)) < chance[:, None]
    return {"N": n, "I": items, "y": y, "lean": s.either([1, 4], [1, 1])}


def cell_sizes(s: Study) -> Data:
    n = s.count(24)
    y = 7 * s.signal * (np.arange(n) % 2 - 0.5) + s.noise(n)
    return {"N": n, "K": s.either(2, 3), "y": y}


def trend(s: Study) -> Data:
    n = s.count(24)
    y = 10 + s.signal * np.linspace(-1, 1, n) + s.noise(n)
    return {"N": n, "year": 1990 + np.arange(n), "y": y, "standardise": not s.awkward}


def field_trial(s: Study) -> Data:
    n, a, b = s.count(24), 3, s.levels(4)
    variety, plot = np.arange(n) % a, np.arange(n) // a % b
    y = s.signal * (s.noise(a)[variety] + s.noise(b)[plot]) + 0.5 * s.noise(n)
    ids = {"A": a, "B": b, "variety": variety + 1, "plot": plot + 1}
    return ids | {"N": n, "yield": y, "prior_sd": s.either(5, 1000 * s.rows**3)}


def claims(s: Study) -> Data:
    data, n, effect = s.grouped(20, 5, 0.5)
    exposure = s.rng.uniform(0.5, 2, n) * s.either(3, 0.3)
    return data | {"exposure": exposure, "count": s.rng.poisson(exposure * np.exp(effect))}


def genes(s: Study) -> Data:
    n, k = s.count(24), s.levels(7)
    x = s.noise(n, k)
    return {"N": n, "K": k, "X": x, "y": s.signal * x[:, 0] + s.noise(n), "tail": s.either(8, 1)}


def two_pl(s: Study) -> Data:
    people, items = s.count(14), 5
    y = s.rng.logistic(size=(people, items)) < 1.5 * s.signal * s.noise(people, 1) - s.noise(items)
    return {"P": people, "I": items, "y": y, "prior_sd": s.either(0.4, 5)}


def personality(s: Study) -> Data:
    n = s.count(16)
    y = s.signal * s.noise(n, 1) + 0.6 * s.noise(n, 4)
    return {"N": n, "I": 4, "Y": y, "sign_hint": s.either(1.5, 0)}


def occupancy(s: Study) -> Data:
    n, visits = s.count(24), s.either(5, 2)
    x = s.noise(n)
    seen = s.rng.binomial(visits, 0.4, n) * s.flags(n, expit(0.3 + s.signal * x))
    return {"N": n, "visits": visits, "seen": seen, "x": x, "prior_sd": s.either(1.5, 30)}


def prevalence(s: Study) -> Data:
    tested, checks = s.count(s.either(400, 20_000)), s.count(s.either(150, 1))
    positive = s.rng.binomial(tested, 0.03 + 0.1 * s.signal)
    negative, caught = s.rng.binomial(checks, [0.97, 0.85])
    checked = {"controls": checks, "negative": negative, "patients": checks, "caught": caught}
    return checked | {"tested": tested, "positive": positive}


def remission(s: Study) -> Data:
    n = s.count(30)
    treated, end = np.arange(n) % 2, s.either(2, 0.35)
    t = s.rng.weibull(1.4, n) * np.exp(s.either(0.3, 2) * s.signal * treated) + 0.01
    return {"N": n, "t": np.minimum(t, end), "event": t < end, "treated": treated}


def visits(s: Study) -> Data:
    n = s.count(24)
    x = s.noise(n)
    extra = s.either(s.rng.gamma(2, 0.5, n), 1)
    return {"N": n, "x": x, "y": s.rng.poisson(np.exp(1.5 + 0.3 * s.signal * x) * extra)}


def bugs_rats(s: Study) -> Data:
    data, n, effect = s.grouped(50, 10, s.either(2, 0.3))
    return data | {"y": 20 + effect + s.noise(n)}


def river(s: Study) -> Data:
    n = s.count(24)
    return {"T": n, "y": np.cumsum(s.either(0.7, 0.1) * s.signal * s.noise(n)) + s.noise(n)}


def garch(s: Study) -> Data:
    y, variance = s.noise(s.count(40)), 1.0
    for t in range(1, len(y)):
        variance = 0.3 + np.tanh(0.3 * s.signal) * y[t - 1] ** 2 + 0.3 * variance
        y[t] *= np.sqrt(variance)
    return {"T": len(y), "y": y * s.either(1, 0.01)}


def tides(s: Study) -> Data:
    n = s.count(24)
    t = np.linspace(0, s.either(5, 40), n)
    y = 1.5 * s.signal * np.sin(t + 1) + 0.4 * s.noise(n)
    return {"N": n, "t": t, "y": y, "prior_sd": s.either(0.15, 1)}


def spline(s: Study) -> Data:
    n, k = s.count(30), s.levels(7)
    x = np.linspace(0, k - 1, n)
    tents = np.maximum(0, 1 - abs(x[:, None] - np.arange(k)))
    y = s.signal * np.sin(x) + s.either(0.5, 0.03) * s.noise(n)
    return {"N": n, "K": k, "B": tents, "y": y}


def disease_map(s: Study) -> Data:
    n = s.count(12)
    expected, first = s.rng.uniform(2, 9, n), np.arange(n)
    y = s.rng.poisson(expected * np.exp(0.5 * s.signal * np.sin(2 * np.pi * first / n)))
    edges = {"E": n, "from": first + 1, "to": (first + 1) % n + 1}
    return edges | {"N": n, "expected": expected, "y": y, "anchored": not s.awkward}


def ab_test(s: Study) -> Data:
    j = s.levels(12)
    shown = 1 + s.rng.poisson(s.count(60), j)
    chance = expit(s.either(0.9, 0.1) * s.signal**0.5 * s.noise(j) - 1)
    return {"J": j, "shown": shown, "clicked": s.rng.binomial(shown, chance)}


def ceiling(s: Study) -> Data:
    n = s.count(24)
    x = s.noise(n)
    y = 2 + s.signal * x + s.noise(n)
    top = np.quantile(y, s.either(0.8, 0.15))
    return {"N": n, "x": x, "y": np.minimum(y, top), "top": top}


def tank_serials(s: Study) -> Data:
    n = s.count(12)
    return {"N": n, "y": s.rng.uniform(0, 2 * s.signal**0.5, n), "bounded": not s.awkward}


def unbounded_scale(s: Study) -> Data:
    n = s.count(s.either(40, 8))
    x = s.noise(n)
    return {"N": n, "x": x, "y": s.signal * x + s.either(1, 0.3) * s.noise(n)}


def mediation(s: Study) -> Data:
    n = s.count(30)
    x = s.noise(n)
    m = s.signal * x + s.noise(n)
    return {"N": n, "x": x, "m": m, "y": 1.5 * m + s.noise(n), "see_mediator": not s.awkward}


def broken_stick(s: Study) -> Data:
    n = s.count(24)
    x = np.linspace(0, 6, n)
    y = 0.3 * x + s.either(1.5, 0) * s.signal * np.maximum(x - 3, 0) + 0.4 * s.noise(n)
    return {"N": n, "x": x, "y": y}


def ticks(s: Study) -> Data:
    n = s.count(18)
    x = s.noise(n)
    y = s.rng.poisson(np.exp(s.either(1, 7) + 0.3 * x + 0.6 * s.signal**0.5 * s.noise(n)))
    return {"N": n, "x": x, "y": y}


def reaction_times(s: Study) -> Data:
    data, n, effect = s.grouped(60, 8, 1.2)
    x, slope = s.noise(n), s.either(1, 0.1) * s.signal * s.noise(data["J"])
    return data | {"x": x, "y": 2 + effect + slope[data["group"] - 1] * x + 0.7 * s.noise(n)}


def house_prices(s: Study) -> Data:
    n = s.count(30)
    size, rooms = s.noise(2, n)
    price = 4 + s.signal * size + 0.3 * rooms + s.noise(n)
    raw = {"area": 1500 + 300 * size, "rooms": np.round(5 + rooms), "price": 1e5 * price}
    return {"N": n} | s.either({"area": size, "rooms": rooms, "price": price}, raw)
