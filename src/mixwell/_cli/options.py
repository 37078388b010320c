"""Options that several commands share, and what they stand for."""

import argparse
import os
import re
from dataclasses import fields
from typing import Any

from mixwell._base.progress import progress_bar
from mixwell._diagnostics.entry import chosen_draws
from mixwell._draws.choices import Choices
from mixwell._draws.draws import Draws
from mixwell._verdict.limits import Limits
from mixwell.io import read
from mixwell.io._file_names import matching

_LIMIT_OPTIONS: dict[str, tuple[type, str, str]] = {
    "min_ess": (float, "N", "fail if a bulk or tail ESS is below N"),
    "max_divergences": (str, "N|P%", "fail on more divergences than this, and warn of fewer"),
    "rhat_fail": (float, "R", "fail if an R-hat is above R, even by chance"),
    "rhat_warn": (float, "R", "note each R-hat above R, and warn if they are too many"),
    "alpha": (float, "P", "share of healthy fits that may fail for disagreeing chains"),
    "min_ebfmi": (float, "E", "warn if a chain's E-BFMI is below E"),
    "max_pareto_k": (float, "K", "warn of heavy tails from Pareto k = K"),
    "chains": (int, "N", "fail unless there are exactly N chains"),
    "max_tree_depth": (int, "N", "the NUTS depth limit, if the files do not state it"),
    "superchains": (int, "K", "judge short chains as K groups, each from one starting point"),
}


class Expanded(argparse.Action):
    """Collects paths, and expands the patterns that the shell left, as those of Windows do."""

    def __call__(self, _: object, args: argparse.Namespace, values: Any, *__: object) -> None:
        paths = list(getattr(args, self.dest) or ())
        for path in values:
            paths += [path] if os.path.lexists(path) else matching(path) or [path]
        setattr(args, self.dest, paths)


def add_fit(parser: argparse.ArgumentParser, *, expand: bool = True) -> None:
    """Add everything that names one fit and says how to judge it."""
    parser.add_argument(
        "paths",
        nargs="+",
        action=Expanded if expand else "store",
        metavar="PATH",
        help="the fit's files, or their folder",
    )
    add_selection(parser)
    add_limits(parser)
    add_resources(parser)


def add_selection(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what the files leave open")
    group.add_argument("--axes", metavar="NAMES", help="an array's axes, such as draw,variable")
    group.add_argument("--split", type=int, metavar="N", help="N chains are laid end to end")
    group.add_argument("--counts", metavar="COLUMN", help="how often each row counts, or none")
    group.add_argument(
        "--log-weights", metavar="COLUMN", help="the logs of importance weights, or none"
    )
    group = parser.add_argument_group("what to judge")
    patterns: dict[str, Any] = {"action": "extend", "type": comma_list, "metavar": "NAMES"}
    group.add_argument(
        "--variables", "--var", **patterns, help="only these: names such as mu,theta[1] or 'beta*'"
    )
    group.add_argument("--exclude", **patterns, default=[], help="all but these")
    group.add_argument(
        "--burnin", default=0, metavar="N|P%", help="drop the first draws of each chain"
    )


def add_limits(parser: argparse.ArgumentParser) -> None:
    group, defaults = parser.add_argument_group("the verdict"), Limits()
    for name, (kind, metavar, purpose) in _LIMIT_OPTIONS.items():
        default = getattr(defaults, name)
        shown = purpose if default is None else f"{purpose} (default {default})"
        flag = "--" + name.replace("_", "-")
        group.add_argument(
            flag, type=kind, default=default, metavar=metavar, help=shown.replace("%", "%%")
        )
    group.add_argument(
        "--joint", action="store_true", help="also test the joint distribution (needs scikit-learn)"
    )
    group.add_argument(
        "--allow-unfinished", action="store_true", help="only warn of a run that was stopped early"
    )
    group.add_argument("--strict", action="store_true", help="fail on warnings too")


def add_resources(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("resources")
    group.add_argument(
        "--threads", type=int, metavar="N", help="most threads (default: the job's CPUs)"
    )
    group.add_argument(
        "--memory", metavar="SIZE", help="work through a larger fit in blocks, such as 500MB"
    )


def comma_list(text: str) -> list[str]:
    """Split at the commas that are not within brackets."""
    items = [item.strip() for item in re.split(r",(?![^\[(]*[\])])", text)]
    return [item for item in items if item] or [text]


def selection(args: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments of `diagnose` that `add_selection` stands for."""
    return {"variables": args.variables, "exclude": args.exclude, "burnin": args.burnin}


def reading(args: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments of `read` that `add_selection` stands for."""
    return {name: getattr(args, name) for name in Choices._fields}


def limits(args: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments of `diagnose` that `add_limits` stands for, once checked."""
    return vars(Limits(**{field.name: getattr(args, field.name) for field in fields(Limits)}))


def read_fit(args: argparse.Namespace) -> Draws:
    """Read the chosen part of the fit that `add_fit` names."""
    return chosen_draws(read_whole(args.paths, args), **selection(args))


def read_whole(paths: list[str], args: argparse.Namespace) -> Draws:
    with progress_bar("Reading") as progress:
        resources = {"memory": args.memory, "threads": args.threads, "progress": progress}
        return read(paths, **reading(args), **resources)
