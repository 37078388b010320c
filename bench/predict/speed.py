"""Time predictions of large programs, and of programs that would run without end."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.special import expit

from bench.predict.corpus import Data
from mixwell.predict import predict
from mixwell.predict._budget import DEFAULT_SECONDS

_HIERARCHY = """
data {{ int N, J, K; matrix[N, K] X; array[N] int group, flag, count; vector[N] y; }}
parameters {{ real mu; real<lower=0> tau, sigma; vector[K] b; vector{form}[J] a; }}
model {{
  mu ~ normal(0, 5); tau ~ normal(0, 2); sigma ~ normal(0, 2); b ~ normal(0, 2);
  a ~ normal(mu, tau);
  {likelihood};
}}"""
_NORMAL, _NON_CENTRED = "y ~ normal(a[group] + X * b, sigma)", "<offset=mu, multiplier=tau>"
LARGE = {
    "normal": ("", _NORMAL),
    "normal, non-centred": (_NON_CENTRED, _NORMAL),
    "normal, in a loop": ("", "for (i in 1:N) y[i] ~ normal(a[group[i]] + X[i] * b, sigma)"),
    "logistic": ("", "flag ~ bernoulli_logit(a[group] + X * b)"),
    "Poisson": ("", "count ~ poisson_log(a[group] + X * b)"),
}
_LOOP = "transformed data {{ {} while (1) {{ {} }} }} parameters {{ real a; }}"
_MODEL = "parameters {{ vector[{}] a; }} model {{ a ~ std_normal(); {} }}"
_VECTOR = "vector[1000000] v = linspaced_vector(1000000, 1, 2); real s;"
_MATRIX = "matrix[500, 500] m = add_diag(rep_matrix(1, 500, 500), 1); real s;"
ENDLESS = {
    "an empty loop": _LOOP.format("", ""),
    "a loop of scalars": _LOOP.format("real s = 0; vector[2] v;", "s += exp(-s); v[1] = s;"),
    "a loop over sum()": _LOOP.format(_VECTOR, "s = sum(v);"),
    "a loop over lgamma()": _LOOP.format(_VECTOR, "v = 1 + lgamma(v);"),
    "a loop over a density": _LOOP.format(_VECTOR, "s = student_t_lpdf(v | v, 0, v);"),
    "a loop over a tail": _LOOP.format(_VECTOR, "s = student_t_lcdf(v | v, 0, v);"),
    "a loop over a sort": _LOOP.format(_VECTOR + "v = sin(1e9 * v);", "s = sort_asc(v)[1];"),
    "a loop over a product": _LOOP.format(_MATRIX, "s = (m * m)[1, 1];"),
    "a loop over a determinant": _LOOP.format(_MATRIX, "s = log_determinant(m);"),
    "a loop over an inverse": _LOOP.format(_MATRIX, "s = inverse_spd(m)[1, 1];"),
    "a loop of densities": _MODEL.format(2, "while (1) 1 ~ normal(a[1], exp(a[2]));"),
    "a long recurrence": _MODEL.format(
        2, "real s = 0; for (i in 1:20000) s = tanh(a[1] + s * a[2]); s ~ std_normal();"
    ),
    "a Gaussian process": _MODEL.format(
        2,
        "linspaced_vector(120, 0, 1) ~ multi_normal(rep_vector(0, 120), add_diag("
        "gp_exp_quad_cov(linspaced_array(120, 0, 9), exp(a[1]), exp(a[2])), 0.1));",
    ),
    "2,000 parameters": _MODEL.format(2000, "a[2:] ~ normal(a[:1999], 0.001);"),
}


def hierarchy(rows: int, groups: int, columns: int = 3) -> Data:
    rng = np.random.RandomState(0)
    x, group = rng.standard_normal((rows, columns)), rng.randint(groups, size=rows)
    eta = 0.5 + 0.7 * rng.standard_normal(groups)[group] + x @ rng.normal(0, 0.3, columns)
    sizes = {"N": rows, "J": groups, "K": columns, "X": x, "group": group + 1}
    flag, count = rng.binomial(1, expit(eta)), rng.poisson(np.exp(eta))
    return sizes | {"y": rng.normal(eta), "flag": flag, "count": count}


def row(name: str, text: str, data: Data, budget: float) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.stan")
        path.write_text(text, encoding="utf-8")
        start = time.process_time()
        guess = predict(path, data=data, budget=budget)
        seconds = time.process_time() - start
    answer = f"{guess.probability_converged:.0%}" if guess.understood else guess.unlike_corpus[0]
    return f"| {name} | {seconds:.1f} | {answer.partition(';')[0]} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("large", "endless"))
    parser.add_argument("--budget", type=float, default=DEFAULT_SECONDS)
    args = parser.parse_args()
    print("| Program | CPU seconds | Answer |\n|---|---|---|")
    if args.part == "large":
        for name, (form, likelihood) in LARGE.items():
            text = _HIERARCHY.format(form=form, likelihood=likelihood)
            print(row(name, text, hierarchy(12_000, 400), args.budget), flush=True)
    else:
        for name, text in ENDLESS.items():
            print(row(name, text, {}, args.budget), flush=True)


if __name__ == "__main__":
    main()
