"""Checking the arguments of a batch, so that a mistake is one error and not one for each fit."""

import os
from numbers import Real
from pathlib import Path
from typing import Any

from mixwell._base.arguments import name_list, number_from
from mixwell._base.errors import InputError
from mixwell._base.files import PathLike, as_path
from mixwell._base.memory import resolve_memory
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Names
from mixwell._draws.choices import Choices
from mixwell._draws.draws import burnin_count
from mixwell._verdict.limits import LimitOptions, Limits
from mixwell.batch._cluster import Cluster, DaskClient
from mixwell.batch._formats import FORMATS, parquet_module
from mixwell.batch._local import Machine


def output_paths(out: PathLike, per_variable: PathLike | None) -> list[Path]:
    named = {"out": out} | ({} if per_variable is None else {"per_variable": per_variable})
    paths = [Path(as_path(path, name)) for name, path in named.items()]
    for name, path in zip(named, paths, strict=True):
        if path.suffix.lower() not in FORMATS:
            raise InputError(f"{name} is '{path}'; end its name in .jsonl, .csv or .parquet")
        if path.suffix.lower() == ".parquet":
            parquet_module()
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise InputError(f"out and per_variable are both '{paths[0]}'; give each its own file")
    return paths


def diagnose_options(
    variables: Names | None, exclude: Names, burnin: int | str, limits: LimitOptions
) -> dict[str, Any]:
    """Return arguments for `diagnose`, spelled one way, since fingerprints depend on them."""
    burnin_count(burnin, 0)
    settings = vars(Limits.from_keywords(limits))
    burnin = str(burnin).strip()
    return {
        "variables": None if variables is None else sorted(set(name_list(variables, "variables"))),
        "exclude": sorted(set(name_list(exclude, "exclude"))),
        "burnin": int(burnin) if burnin.isdecimal() else burnin,
        **{name: _plain(value) for name, value in settings.items()},
    }


def reading_options(**given: Any) -> dict[str, Any]:
    """Check arguments for `read`, and keep those that were given."""
    Choices.checked(**given)
    return {name: _plain(value) for name, value in given.items() if value is not None}


def chosen_options(options: dict[str, Any], truth: str | None, fixed_truth: bool) -> dict[str, Any]:
    """Leave out the defaults, so that a row says in few words how it was judged."""
    usual = diagnose_options(None, (), 0, {}) | {"fixed_truth": False}
    given = options | {"truth": truth, "fixed_truth": fixed_truth}
    return {name: value for name, value in given.items() if value != usual.get(name)}


def _plain(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    return int(float(value)) if float(value).is_integer() else float(value)


def choose_engine(
    scheduler: str | DaskClient | None,
    scheduler_file: PathLike | None,
    wait: float,
    threads: int | None,
    memory: int | str | None,
) -> Machine | Cluster:
    resolve_memory(memory)
    machine = Machine(resolve_threads(threads), memory)
    wait = number_from(wait, "wait", 0.1)
    if scheduler_file is not None:
        if scheduler is not None:
            raise InputError("both scheduler and scheduler_file are given; give one")
        return Cluster(Path(as_path(scheduler_file, "scheduler_file")), wait, memory)
    if scheduler is None:
        return machine
    if isinstance(scheduler, str | os.PathLike) and str(scheduler).endswith(".json"):
        return Cluster(Path(as_path(scheduler, "scheduler")), wait, memory)
    if not (hasattr(scheduler, "submit") or (isinstance(scheduler, str) and scheduler.strip())):
        raise InputError(f"scheduler is {scheduler!r}; give tls://HOST:PORT or a Dask client")
    return Cluster(scheduler, wait, memory)
