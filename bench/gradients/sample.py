"""Make the runs of the study: `python -m bench.gradients.sample FOLDER`. It needs BlackJAX.

Each file holds draws and their gradients, shaped (2, fit, chain, draw, variable). Files that
exist are kept, so an interrupted run goes on where it stopped.
"""

import argparse
from pathlib import Path

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
from scipy.optimize import minimize

from bench.gradients.targets import SIZE, TARGETS

CHAINS, DRAWS, WARMUP = 4, 1000, 500
NUTS_FITS, OTHER_FITS, APPROXIMATE_FITS, THIN = 160, 8, 48, 5
# Each NUTS run is cut into this many fits, since short ones are the likeliest to fail by chance.
PIECES = 4
MCLMC_STEPS, SGLD_STEPS = (6.0, 9.0, 12.0), (0.2, 0.4, 0.6)


def density_of(target):
    return lambda x: jax.lax.switch(target, list(TARGETS.values()), x)


@jax.jit
def gradients_at(target, x):
    flat = jax.vmap(jax.grad(density_of(target)))(x.reshape(-1, SIZE))
    return flat.reshape(x.shape)


@jax.jit
def tune(target, key):
    warmup = blackjax.window_adaptation(blackjax.nuts, density_of(target))
    return warmup.run(key, jax.random.uniform(key, (SIZE,), minval=-1), WARMUP)[0]


def chain(step, state, key, length):
    def move(state, key):
        state = step(key, state)
        return state, getattr(state, "position", state)

    return jax.lax.scan(move, state, jax.random.split(key, length))[1]


@jax.jit
def nuts(target, state, tuned, key):
    kernel = blackjax.nuts(density_of(target), **tuned)
    return chain(lambda key, state: kernel.step(key, state)[0], state, key, DRAWS + 50)[50:]


@jax.jit
def mclmc(target, start, scales, step, key):
    density = density_of(target)
    kernel = blackjax.mclmc(density, L=4.0, step_size=step, inverse_mass_matrix=scales**2)
    state = blackjax.mcmc.mclmc.init(start, density, key)
    return chain(lambda key, state: kernel.step(key, state)[0], state, key, 2 * DRAWS + 100)[100::2]


@jax.jit
def sgld(target, start, scales, step, key):
    """Normal noise stands in for that of minibatches."""
    gradient = jax.grad(lambda z: density_of(target)(z * scales))
    kernel = blackjax.sgld(lambda z, noise: gradient(z) + noise)

    def move(key, z):
        own, other = jax.random.split(key)
        return kernel.step(own, z, 0.5 * jax.random.normal(other, (SIZE,)), step)

    return scales * chain(move, start / scales, key, THIN * DRAWS + 100)[100::THIN]


@jax.jit
def elbo_loss(parameters, target, noise):
    def loss(parameters):
        mean, log_sd = parameters.reshape(2, SIZE)
        return -jax.vmap(density_of(target))(mean + jnp.exp(log_sd) * noise).mean() - log_sd.sum()

    return jax.value_and_grad(loss)(parameters)


def approximations(target, centre, rng):
    """Yield 1,000 independent draws per fit from the mean-field and Laplace approximations."""

    def best(start, noise, free):
        def objective(parameters):
            value, slope = elbo_loss(parameters, target, noise)
            return float(value), np.asarray(slope, float) * free

        return minimize(objective, start, jac=True, method="L-BFGS-B").x.reshape(2, SIZE)

    noise, start = rng.normal(size=(4000, SIZE)), np.r_[centre, np.full(SIZE, -1.0)]
    shape = APPROXIMATE_FITS, CHAINS, DRAWS // CHAINS, SIZE
    mean, log_sd = best(start, noise, 1)
    yield "mean-field", mean + np.exp(log_sd) * rng.normal(size=shape)
    mode = best(start, 0 * noise, np.arange(2 * SIZE) < SIZE)[0]
    ahead, behind = gradients_at(target, mode + 0.01 * np.array([np.eye(SIZE), -np.eye(SIZE)]))
    precision = np.asarray(behind - ahead, float) / 0.02
    covariance = np.linalg.inv((precision + precision.T) / 2)
    yield "Laplace", rng.multivariate_normal(mode, covariance, shape[:-1])


def markov_chains(target):
    """Yield the runs of each sampler, shaped (..., draw, variable). Those of NUTS come last."""
    keys = list(jax.random.split(jax.random.key(target), NUTS_FITS // PIECES * CHAINS))
    # Eight warm-ups serve a target's chains in turn.
    tuned = [tune(target, key) for key in keys[:8]]
    draws = np.array([nuts(target, *tuned[at % 8], key) for at, key in enumerate(keys)])
    starts, keys = draws[:, -1], keys[: OTHER_FITS * CHAINS]
    scales = 1 / np.std(np.asarray(gradients_at(target, starts)), axis=0)
    for name, sampler, steps in (("MCLMC", mclmc, MCLMC_STEPS), ("SGLD", sgld, SGLD_STEPS)):
        for step in steps:
            runs = [sampler(target, starts[at], scales, step, key) for at, key in enumerate(keys)]
            yield f"{name} {step}", runs
    yield "NUTS", draws.reshape(-1, CHAINS, PIECES, DRAWS // PIECES, SIZE).swapaxes(1, 2)


def main(folder, seed):
    def save(target, runs):
        for name, x in runs:
            x = np.asarray(x, np.float32)
            x = x.reshape(-1, CHAINS, *x.shape[-2:])
            np.save(folder / f"{name}_{target}.npy", [x, gradients_at(target, x)])
            print(name, list(TARGETS)[target], flush=True)

    for target in range(len(TARGETS)):
        if not (reference := folder / f"NUTS_{target}.npy").exists():
            save(target, markov_chains(target))
        if not (folder / f"Laplace_{target}.npy").exists():
            centre = np.load(reference)[0].mean(axis=(0, 1, 2), dtype=float)
            rng = np.random.default_rng(seed * len(TARGETS) + target)
            save(target, approximations(target, centre, rng))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--seed",
        type=int,
        default=1,
        help="of the approximations; design tests on 0, and on no other",
    )
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    main(options.folder, options.seed)
