"""How to call each public function and command, or why it is not timed."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mixwell
from mixwell import _cli, cv, sbc

KINDS = ("array", "dict", "frame", "DataTree", "Stan CSV", "NetCDF")
ARRAY, STAN, FILES = ("array",), ("Stan CSV",), ("Stan CSV", "NetCDF")
SCHOOLS = Path(__file__).parents[1] / "predict" / "held_out"
PROGRAM, DATA = SCHOOLS / "schools_centred.stan", SCHOOLS / "schools.json"
SUPERCHAINS = [0, 0, 1, 1]


class Recipe(NamedTuple):
    call: Callable = lambda f, x: f(x)
    """Takes the function and the draws. It runs in an empty folder."""
    kinds: tuple[str, ...] = KINDS
    """Empty if it takes no draws."""
    variables: int | None = None
    """The most to give to a method that is meant for few."""
    prepare: Callable = np.asarray
    """Turns standard normal draws into those that it needs."""


def given(*arguments, **options):
    return lambda f, x: f(x, *arguments, **options)


def without_draws(*arguments, **options):
    return Recipe(lambda f, _: f(*arguments, **options), kinds=())


def command(*words):
    def call(main, path):
        if main([*map(str, words), str(path)]) not in (0, 1):
            raise RuntimeError(f"mixwell {words[0]} could not run")

    return call


def regression(**options):
    design = np.random.default_rng(1).normal(size=(100, 3))
    y = 1.0 * (design.sum(axis=1) > np.linspace(-3, 3, 100))
    return without_draws(design, y, draws=200, warmup=100, seed=1, **options)


def as_fits(x):
    """Make each variable a fit of its own."""
    return np.moveaxis(x, 2, 0)


def calibrated(x):
    return sbc.check(as_fits(x), x[0, 0], seed=1)


def log_density(point):
    return -point @ point / 2


def shares(x):
    return (x.argsort(axis=1) + 0.5) / x.shape[1]


def states(x):
    return 1.0 * (x > 0)


JOINT = Recipe(variables=3)
FOREST = Recipe(given(trees=5), variables=3)

# Any other function whose one required argument takes draws is called on them alone.
RECIPES = {
    "diagnose_many": Recipe(kinds=ARRAY, prepare=as_fits),
    "ebfmi": Recipe(kinds=ARRAY, prepare=lambda x: x[:, :, 0]),
    "ess_interval": Recipe(given(0.1, 0.2)),
    "ess_quantile": Recipe(given(0.1)),
    "hmc_checks": Recipe(kinds=STAN),
    "local_rhat": Recipe(variables=10),
    "mcse_quantile": Recipe(given(0.1)),
    "read": Recipe(kinds=FILES),
    "rhat_inf_limit": without_draws(4),
    "rhat_inf_p_value": without_draws(1.02, 4),
    "rhat_nested": Recipe(given(SUPERCHAINS)),
    "rhat_nested_test": Recipe(given(SUPERCHAINS)),
    "batch.check_fits": Recipe(given(out="out.csv"), STAN),
    "batch.list_fits": Recipe(kinds=STAN),
    "classic.kl_divergence": Recipe(given(thin=5), variables=1),
    "classic.missed_mass": Recipe(given(log_density, log_normalizer=1.84), variables=2),
    "classic.raftery_lewis": Recipe(given(accuracy=0.02)),
    "columns.extra_columns": Recipe(given(["mad", "geweke"])),
    "cv.Accumulator": Recipe(lambda f, x: f().update(x).score()),
    "cv.compare": Recipe(lambda f, x: f(cv.score(x), cv.score(-x)), ARRAY),
    "cv.starting_points": Recipe(given(folds=10, chains=4)),
    "discrete.clustering_test": Recipe(
        lambda f, x: f(x, np.zeros(x.shape[:2])), ARRAY, 5, prepare=states
    ),
    "discrete.lanfear": Recipe(given("hamming"), variables=8, prepare=states),
    "discrete.nearest_neighbour": Recipe(given("hamming"), variables=8, prepare=states),
    "ecdf.bands": without_draws(1000),
    "ecdf.compare_chains": Recipe(variables=10),
    "ecdf.uniformity": Recipe(kinds=KINDS[:4], variables=10, prepare=shares),
    "html.write_report": Recipe(given("report.html"), STAN),
    "importance.compare": Recipe(lambda f, x: f([x, x / 2]), ARRAY),
    "importance.loo": Recipe(given(variables="*")),
    "interop.run_until": Recipe(lambda f, x: f(lambda _: x, max_draws=x.shape[1]), ARRAY),
    "io.find_fits": Recipe(lambda f, x: list(f(x)), STAN),
    "monitor.Monitor": Recipe(lambda f, x: f().update(x)),
    "multivariate.ess_precision": without_draws(10_000, 5),
    "multivariate.min_ess": without_draws(5),
    "multivariate.rhat_inf": JOINT,
    "multivariate.rstar": FOREST,
    "multivariate.stein_discrepancy": Recipe(given(np.negative), ARRAY, variables=50),
    "multivariate.two_step": JOINT,
    "plot.bias": Recipe(given(gradients=np.negative), ARRAY),
    "plot.calibration": Recipe(lambda f, x: f(calibrated(x)), ARRAY),
    "plot.discrete_trace": Recipe(given(distance="hamming"), variables=8, prepare=states),
    "plot.energy": Recipe(kinds=STAN),
    "plot.pareto_k": Recipe(given(variables="*")),
    "plot.rstar": FOREST,
    "plot.tree_depth": Recipe(kinds=STAN),
    "predict.predict": without_draws(PROGRAM, data=DATA),
    "samplers.iwls": regression(family="logit", prior_precision=1.0),
    "samplers.lasso": regression(penalty=1.0),
    "samplers.logit": regression(prior_precision=1.0),
    "samplers.probit": regression(prior_precision=1.0),
    "samplers.random_walk": without_draws(log_density, np.eye(4), draws=200, warmup=100, seed=1),
    "samplers.ridge": regression(penalty=1.0),
    "sbc.check": Recipe(lambda _, x: calibrated(x), ARRAY),
    "sbc.ranks": Recipe(lambda f, x: f(x, x[0, 0]), ARRAY),
    "stopping.fixed_width": Recipe(given(epsilon=0.1)),
    "watch.Watcher": Recipe(lambda f, x: f(x, existing=True).poll(0), STAN),
    "mixwell batch": Recipe(command("batch", "--out", "out.csv"), STAN),
    "mixwell check": Recipe(command("check"), FILES),
    "mixwell loo": Recipe(command("loo", "--log-lik", "*"), FILES),
    "mixwell predict": Recipe(lambda f, _: command("predict", "--data", DATA)(f, PROGRAM), ()),
    "mixwell report": Recipe(command("report", "-o", "report.html"), STAN),
    "mixwell summary": Recipe(command("summary"), FILES),
    "mixwell watch": Recipe(command("watch", "--existing"), STAN),
}

LEFT_OUT = {
    "example": "it gives a path",
    "get_include": "it gives a path",
    "io.read": "it is `read`",
    "batch.read_results": "it reads a batch's output, not draws",
    "batch.read_variables": "it reads a batch's output, not draws",
    "html.write_index": "it reads a batch's output, not draws",
    "interop.accelerate_arviz": "bench.interop times ArviZ with it",
    "samplers.sample": "every other sampler runs through it",
} | {
    f"interop.run_{sampler}": "the time is the sampler's, and the rest is `run_until`"
    for sampler in ("blackjax", "emcee", "numpyro", "nutpie", "pymc")
}


def public_calls():
    """Give the functions of every `__all__`, the classes that have a recipe, and the commands."""
    found = {}
    modules = [each.name for each in pkgutil.iter_modules(mixwell.__path__) if each.name[0] != "_"]
    for prefix in ("", *(f"{name}." for name in modules)):
        module = importlib.import_module(f"mixwell.{prefix}".rstrip("."))
        for name in module.__all__:
            member = getattr(module, name)
            if inspect.isroutine(member) or prefix + name in RECIPES:
                found[prefix + name] = member
    return found | {f"mixwell {name}": _cli.main for name in _cli._COMMANDS}


def recipe_for(name, function):
    """Give None if there is no telling how to call it."""
    if name in RECIPES:
        return RECIPES[name]
    required = [
        each.name
        for each in inspect.signature(function).parameters.values()
        if each.default is each.empty and each.kind is not each.VAR_KEYWORD
    ]
    if required not in (["x"], ["log_ratios"]):
        return None
    # A panel for each variable would time Matplotlib alone.
    return Recipe(variables=2) if name.startswith("plot.") else Recipe()
