"""Data for the test programs, which were written after the model was fixed."""

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from bench.predict.corpus import Data, Study


def bike_rentals(s: Study) -> Data:
    n = s.count(24)
    season, temp = np.eye(4)[np.arange(n) % 4], s.noise(n)
    rides = s.rng.poisson(np.exp(2 + 0.3 * s.signal * (temp + season @ [-1, 0, 1, 0])))
    kept = season[:, s.either(1, 0) :]
    return {"N": n, "K": kept.shape[1], "season": kept, "temp": temp, "rides": rides}


def admissions(s: Study) -> Data:
    n = s.count(30)
    score = s.noise(n)
    return {
        "N": n,
        "score": score,
        "admitted": s.flags(n, expit(s.either(1, 25) * s.signal * score)),
    }


def multisite_trial(s: Study) -> Data:
    data, n, effect = s.grouped(60, s.either(10, 3), 0.7)
    arm = s.rng.randint(2, size=n)
    return data | {"arm": arm, "cured": s.flags(n, expit(effect + 0.5 * arm)), "prior_only": 0}


def nested_labs(s: Study) -> Data:
    data, n, effect = s.grouped(60, 16, s.either(1.5, 0.3))
    labs = s.levels(5)
    lab = np.arange(data["J"]) % labs
    y = 2.5 * s.signal * s.noise(labs)[lab[data["group"] - 1]] + effect + 0.6 * s.noise(n)
    return data | {"L": labs, "lab": lab + 1, "y": y}


def lap_times(s: Study) -> Data:
    n, drivers, circuits = s.count(36), s.levels(4), 3
    driver, circuit = np.arange(n) % drivers, np.arange(n) // drivers % circuits
    logs = 0.5 * s.noise(circuits)[circuit] - 0.1 * s.signal * s.noise(drivers)[driver]
    ids = {"D": drivers, "C": circuits, "driver": driver + 1, "circuit": circuit + 1}
    return ids | {"N": n, "time": np.exp(logs + 0.2 * s.noise(n)), "anchor": not s.awkward}


def wine_judges(s: Study) -> Data:
    n, j = s.count(s.either(50, 16)), s.levels(8)
    quality, first = s.signal * s.noise(j), np.arange(n) % j
    second = (first + s.rng.randint(1, j, n)) % j
    margin = quality[first] - quality[second] + s.noise(n)
    return {"N": n, "J": j, "first": first + 1, "second": second + 1, "margin": margin}


def spike_counts(s: Study) -> Data:
    n = s.count(30)
    y = s.rng.poisson(2 + 10 * s.signal * s.flags(n, 0.5))
    return {"N": n, "y": y, "sorted": not s.awkward}


def regimes(s: Study) -> Data:
    n = s.count(24)
    state = np.cumsum(s.flags(n, 0.25)) % 2
    y = 3 * s.signal * (state - 0.5) + 0.6 * s.noise(n)
    return {"T": n, "y": y, "centre": s.either(1.5 * s.signal, 0) * np.array([-1, 1])}


def washout(s: Study) -> Data:
    n = s.count(18)
    t = np.geomspace(0.1, s.either(20, 1.5), n)
    curve = 6 * np.exp(-1.5 * t) + 2 * np.exp(-0.1 * t)
    return {"N": n, "t": t, "y": curve * np.exp(0.1 / s.signal * s.noise(n))}


def tumour(s: Study) -> Data:
    n = s.count(20)
    t = np.linspace(0, s.either(20, 4), n)
    volume = 10 * s.signal * np.exp(-4 * np.exp(-0.3 * t)) + 0.4 * s.noise(n)
    return {"N": n, "t": t, "volume": volume}


def psychometric(s: Study) -> Data:
    n = s.count(9)
    contrast = np.linspace(s.either(-3, 1.5), 3, n)
    correct = s.rng.binomial(30, 0.5 + 0.47 * expit(1.5 * s.signal * contrast))
    return {"N": n, "contrast": contrast, "trials": np.full(n, 30), "correct": correct}


def stock_recruit(s: Study) -> Data:
    n = s.count(25)
    spawners = s.rng.uniform(0.05, s.either(8, 0.3), n)
    recruits = 3 * spawners / (1 + s.signal * spawners) * np.exp(0.3 * s.noise(n))
    return {"N": n, "spawners": spawners, "recruits": recruits}


def side_effects(s: Study) -> Data:
    n = s.count(40)
    drug = np.arange(n) % 2
    utility = np.outer(0.4 * s.signal * drug, [0, 1, -1]) + np.array([0, 0, s.either(0, -3)])
    grade = 1 + np.argmax(utility + s.rng.gumbel(size=(n, 3)), axis=1)
    return {"N": n, "K": 3, "D": 2, "grade": grade, "drug": drug + 1}


def bycatch(s: Study) -> Data:
    n = s.count(30)
    x = s.noise(n)
    y = np.exp(1 + 0.5 * s.signal * x + 0.6 * s.noise(n)) * s.flags(n, s.either(0.6, 0.15))
    return {"N": n, "x": x, "Y": y}


def cover(s: Study) -> Data:
    n = s.count(18)
    height, other = s.noise(2, n)
    mu = expit(0.5 * s.signal * height)
    design = np.c_[height, s.either(other, 3.28 * height + 0.01 * other)]
    return {"N": n, "X": design, "share": s.rng.beta(15 * mu, 15 * (1 - mu)).clip(0.001, 0.999)}


def polling_average(s: Study) -> Data:
    n, weeks = s.count(20), s.levels(10)
    week = np.arange(n) % weeks
    yes = s.rng.binomial(200, expit(np.cumsum(0.08 * s.signal * s.noise(weeks))[week]))
    polls = {"week": week + 1, "asked": np.full(n, 200), "yes": yes}
    return polls | {"T": weeks, "N": n, "centred": s.awkward}


def assay_error(s: Study) -> Data:
    n = s.count(18)
    actual = s.noise(n)
    measured, y = actual + 0.4 * s.noise(n), s.signal * actual + s.noise(n)
    return {"N": n, "measured": measured, "y": y, "known": s.either(0.05, 1)}


def ideal_points(s: Study) -> Data:
    people, votes = s.count(12), 8
    x = np.linspace(-1.5, 1.5, people)
    yea = s.rng.logistic(size=(people, votes)) < 2 * s.signal * x[:, None] + s.noise(votes)
    return {"P": people, "V": votes, "yea": yea, "pinned": not s.awkward}


def tagged_fish(s: Study) -> Data:
    m, occasions = s.count(24), s.either(6, 2)
    captures = s.rng.binomial(occasions, expit(0.7 * s.signal * s.noise(m) - 0.5)) * s.flags(m, 0.7)
    return {"M": m, "occasions": occasions, "captures": captures}


def floods(s: Study) -> Data:
    n, xi = s.count(40), s.either(0.1, -0.35)
    return {"N": n, "peak": 3 + s.signal**0.5 * (s.rng.exponential(size=n) ** -xi - 1) / xi}


def adverts(s: Study) -> Data:
    n = s.count(36)
    spend = s.either(s.rng.exponential(size=n), 1 + 0.05 * s.noise(n))
    sales = 5 + 0.8 * s.signal * lfilter([1], [1, -0.5], spend) + 0.6 * s.noise(n)
    return {"T": n, "spend": spend, "sales": sales}


def bandit(s: Study) -> Data:
    values, picks, rewards = np.zeros(2), [], []
    for _ in range(s.count(50)):
        pick = int(s.rng.uniform() < expit(s.either(3, 15) * s.signal * (values[1] - values[0])))
        rewards.append(float(s.rng.uniform() < (0.3, 0.7)[pick]))
        values[pick] += 0.3 * (rewards[-1] - values[pick])
        picks.append(pick + 1)
    return {"T": len(picks), "pick": picks, "reward": rewards}


def cohorts(s: Study) -> Data:
    n = s.count(30)
    age, period = s.rng.randint(20, 70, n), s.rng.randint(1990, 2020, n)
    y = 0.03 * s.signal * (age - 45) + s.noise(n)
    times = {"age": age, "period": period, "born": period - age}
    return times | {"N": n, "y": y, "prior_sd": s.either(0.05, 10)}


def bearings(s: Study) -> Data:
    data, _, effect = s.grouped(36, 9, 0.6)
    life, end = s.rng.exponential(np.exp(-effect)), s.either(2, 0.15)
    return data | {"hours": np.minimum(life, end), "broke": life < end}


def epicentre(s: Study) -> Data:
    n = s.count(8)
    station = s.rng.uniform(-4, 4, (n, 2)) * [1, s.either(1, 0.02)]
    delay = np.linalg.norm(station - s.signal * np.array([0.5, 1.5]), axis=1) + 0.2 * s.noise(n)
    return {"N": n, "station": station, "delay": delay}


def donations(s: Study) -> Data:
    n = s.count(24)
    x = s.noise(n)
    gift = s.either(abs(4 + s.signal * x + 1.5 * s.noise(n)), s.rng.exponential(2, n))
    return {"N": n, "x": x, "gift": gift}
