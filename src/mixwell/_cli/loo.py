"""`mixwell loo`: leave-one-out cross-validation of one fit, or a comparison of several."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.strict_json import dumps, json_numbers
from mixwell._base.system import with_slashes
from mixwell._base.text import printable
from mixwell._cli import FAIL, PASS, options
from mixwell._diagnostics.entry import checked_draws, chosen_draws
from mixwell._verdict.diagnose import judge
from mixwell._verdict.limits import Limits
from mixwell._verdict.report import SCHEMA
from mixwell.importance import Comparison, Loo, compare
from mixwell.importance._likelihood import log_likelihood_of
from mixwell.importance._loo import leave_one_out
from mixwell.io._discovery.grouping import group_files
from mixwell.io._discovery.walk import find_fits


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        action=options.Expanded,
        metavar="PATH",
        help="each fit's files, or its folder",
    )
    parser.add_argument(
        "--log-lik",
        type=options.comma_list,
        metavar="NAMES",
        help="the variables that hold the log likelihood (default: log_lik, or the whole "
        "log_likelihood group)",
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    options.add_selection(parser)
    options.add_limits(parser)
    options.add_resources(parser)


def run(args: argparse.Namespace) -> int:
    limits, fits = Limits(**options.limits(args)), dict(_fits(args.paths))
    results = {name: _judged(name, paths, args, limits) for name, paths in fits.items()}
    comparison = compare(results) if len(results) > 1 else None
    if args.format == "json":
        rows = [
            {"name": name, "paths": fits[name], **figures}
            for name, figures in _figures(results, comparison)
        ]
        reliable, notes = all(results.values()), () if comparison is None else comparison.notes
        print(dumps({"schema": SCHEMA, "reliable": reliable, "fits": rows, "notes": notes}))
    elif comparison is None:
        print(*results.values())
    else:
        doubted = [f"{printable(name)}\n{each}" for name, each in results.items() if not each]
        print(comparison, *doubted, sep="\n\n")
    return PASS if all(results.values()) else FAIL


def _fits(paths: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Name each fit among the paths, and give its files or its folder."""
    by_folder = defaultdict(list)
    for path in dict.fromkeys(map(with_slashes, paths)):
        if not Path(path).is_dir():
            by_folder[Path(path).parent].append(path)
        elif len(inside := list(find_fits(path))) > 1:
            yield from ((_name_of(files), list(files)) for files in inside)
        else:
            yield path, [path]
    for files in by_folder.values():
        groups = [list(group.files) for group in group_files(files)[0]]
        if len(groups) < 2:
            groups = [files]
        # A file that belongs to no fit is read alone, and so refused aloud.
        groups += [[file] for file in files if not any(file in group for group in groups)]
        yield from ((_name_of(group), group) for group in groups)


def _name_of(files: Sequence[str]) -> str:
    return files[0] + (f" (+{len(files) - 1})" if len(files) > 1 else "")


def _judged(name: str, paths: list[str], args: argparse.Namespace, limits: Limits) -> Loo:
    """Do as `loo` does, but judge only the chosen variables."""
    fit = options.read_whole(paths, args)
    try:
        draws = log_likelihood_of(paths, checked_draws(fit), args.log_lik)
        report = judge(chosen_draws(fit, **options.selection(args)), limits, args.threads)
        return leave_one_out(chosen_draws(draws, burnin=args.burnin), report, args.threads)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _figures(
    results: dict[str, Loo], comparison: Comparison | None
) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, name in enumerate(results if comparison is None else comparison.names):
        result = results[name]
        totals = {key: getattr(result, key) for key in ("elpd", "se", "p", "mcse", "k_limit")}
        if comparison is not None:
            totals |= {
                key: getattr(comparison, key)[place]
                for key in ("difference", "difference_se", "weight")
            }
        pointwise = {key: json_numbers(values) for key, values in result.figures.items()}
        yield (
            name,
            {
                "verdict": None if result.report is None else result.report.verdict,
                "outcome": result.outcome,
                "doubts": result.doubts,
                **dict(zip(totals, json_numbers(np.array([*totals.values()])), strict=True)),
                "variables": result.variables,
                "high_k": result.high_k,
                "non_finite": result.non_finite,
                "pointwise": {"observation": result.names, **pointwise},
            },
        )
