"""Compare the results of other platforms with those of this one.

Each Python that is given, such as FOLDER/arm/python after `MIXWELL_WORK=FOLDER .ci/arm build`,
makes the calls of `bench.survey` on the same inputs. Parsed values, summaries, R-hat and ESS must
have the same bits everywhere. Any other figure must agree to 1e-12 of the largest in its array. On
one platform, no bit may depend on the number of threads or on the instruction set.
"""

import argparse
import dataclasses
import functools
import inspect
import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np

import mixwell
from bench.survey.recipes import LEFT_OUT, public_calls, recipe_for
from bench.timing import print_table
from mixwell import _core
from tests.support.chains import ar1

TOLERANCE = 1e-12
CORE = ("summary", "rhat", "rhat_basic", "ess_bulk", "ess_tail", "ess_mean", "ess_sd")
# These give files, pictures or text.
NO_FIGURES = ("mixwell ", "plot.", "html.", "batch.", "watch.", "io.", "read")
NOT_QUICK = ("multivariate.rstar", "predict.", "samplers.")


def write_inputs(folder):
    """Random numbers pass through the C library, so one platform makes them for all."""
    rng = np.random.default_rng(1)
    usual = ar1(rng, 0.5, (4, 500, 40))
    odd = [np.exp(3 * usual[..., :9]), usual[..., :9].round(), ar1(rng, 0.99, (4, 500, 9))]
    np.savez(
        folder / "draws.npz",
        usual=usual,
        odd=np.concatenate(odd, axis=2)[:3, :333],
        single=usual[..., :9].astype(np.float32),
        short=rng.normal(size=(256, 10, 9)),
        long=ar1(rng, 0.9, (2, 140_000, 1)),
    )
    values = rng.normal(size=(3000, 20)) * 10.0 ** rng.choice([0, 0, 0, 3, -7, 290, -310], 20)
    header = ",".join(f"v{index}" for index in range(20))
    for form in ("%.6g", "%.8g", "%.17g", "%.18e", "%.30g"):
        np.savetxt(folder / f"{form[2:]}.csv", values, form, ",", header=header, comments="")


def figures_in(result, name):
    """Yield every array of numbers within a result, with its place."""
    if isinstance(result, mixwell.Draws):
        parts = {label: result[label] for label in result.names}
    elif isinstance(result, mixwell.Summary):
        parts = {column: result[column] for column in result.columns}
    elif dataclasses.is_dataclass(result):
        parts = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    elif isinstance(result, Mapping | tuple | list):
        parts = result if isinstance(result, Mapping) else dict(enumerate(result))
    else:
        parts = {}
        is_numeric = isinstance(result, float | int | np.generic | np.ndarray)
        if is_numeric and np.asarray(result).dtype.kind in "fiub":
            yield name, np.asarray(result, np.float64)
    for key, part in parts.items():
        yield from figures_in(part, f"{name}.{key}")


def calls(is_quick):
    """Yield each call's name, whether its bits are promised, and a function of the threads."""
    inputs = dict(np.load("draws.npz"))
    for path in sorted(Path().glob("*.csv")):
        yield f"read {path}", True, functools.partial(mixwell.read, path)
    for kind, x in inputs.items():
        for name in CORE[:1] if kind == "long" else CORE:
            yield f"{name} of {kind}", True, functools.partial(getattr(mixwell, name), x)
    for name, function in public_calls().items():
        if name in (*LEFT_OUT, *CORE) or name.startswith(NO_FIGURES + NOT_QUICK * is_quick):
            continue
        recipe = recipe_for(name, function)
        if not recipe.kinds or "array" in recipe.kinds:
            x = recipe.prepare(inputs["usual"][..., : recipe.variables])
            yield name, False, functools.partial(follow, recipe, function, x)


def follow(recipe, function, x, threads):
    accepted = inspect.signature(function).parameters
    options = {
        name: value for name, value in {"threads": threads, "seed": 1}.items() if name in accepted
    }
    return recipe.call(functools.partial(function, **options), x)


def compute(is_quick):
    """Save the figures of the working folder's inputs, with the calls whose bits vary."""
    warnings.simplefilter("ignore")
    settings = [(name, 1) for name in _core.instruction_sets()] + [(_core.instruction_set(), 3)]
    figures, varying = {}, set()
    for name, is_exact, call in calls(is_quick):
        for instruction_set, threads in settings:
            _core.use_instruction_set(instruction_set)
            for place, values in figures_in(call(threads=threads), name):
                if gap(figures.setdefault(place, (is_exact, values))[1], values) is not None:
                    varying.add(place)
    Path("figures.pickle").write_bytes(pickle.dumps((_core.instruction_sets(), figures, varying)))


def gap(ours, theirs):
    """Give the largest difference over the largest value, or None for the same bits."""
    if ours.shape != theirs.shape:
        return np.inf
    # The sign of a NaN differs between processors, and means nothing.
    differ = (ours.view(np.int64) != theirs.view(np.int64)) & ~(np.isnan(ours) & np.isnan(theirs))
    if not differ.any():
        return None
    scale = np.abs(ours[np.isfinite(ours)]).max(initial=np.finfo(float).tiny)
    return np.nan_to_num(np.abs(ours[differ] - theirs[differ]).max() / scale, nan=np.inf)


def figures_from(python, folder, is_quick):
    command = [
        Path(python).absolute(),
        "-m",
        "bench.platforms",
        "--compute",
        *["--quick"] * is_quick,
    ]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parents[1])}
    # Wine needs pipes for its standard streams.
    done = subprocess.run(command, cwd=folder, env=environment, input=b"", capture_output=True)
    if done.returncode:
        sys.exit(f"{python} failed:\n{done.stderr.decode(errors='replace')}")
    return pickle.loads((folder / "figures.pickle").read_bytes())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*")
    parser.add_argument("--quick", action="store_true", help="leave out the slowest calls")
    parser.add_argument("--compute", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.compute:
        return compute(args.quick)
    with tempfile.TemporaryDirectory() as name:
        write_inputs(folder := Path(name))
        pythons = [sys.executable, *args.pythons]
        results = {python: figures_from(python, folder, args.quick) for python in pythons}
    ours, rows, faults = results[sys.executable][1], [], []
    for python, (builds, theirs, varying) in results.items():
        faults += [f"{python}: {place} varies on this platform" for place in sorted(varying)]
        faults += [f"{python}: only one has {place}" for place in ours.keys() ^ theirs.keys()]
        gaps = {place: gap(ours[place][1], theirs[place][1]) for place in ours if place in theirs}
        gaps = {place: size for place, size in gaps.items() if size is not None}
        faults += [
            f"{python}: {place} differs by {size:.1e}"
            for place, size in gaps.items()
            if ours[place][0] or size > TOLERANCE
        ]
        worst = max(gaps, key=gaps.get, default="")
        counts = len(theirs), len(gaps), f"{gaps.get(worst, 0):.1e}"
        rows.append([python, " ".join(builds), *map(str, counts), worst])
    print_table("Results", ["Python", "builds", "arrays", "differing", "by at most", "in"], rows)
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main())
