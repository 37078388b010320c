"""`mixwell watch`: follow a running sampler until a target is met."""

import argparse
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial

from mixwell import stopping
from mixwell._base.arguments import level, positive
from mixwell._base.errors import InputError
from mixwell._cli import FAIL, PASS, options
from mixwell._verdict.target import Rule
from mixwell.watch import Status, Watcher
from mixwell.watch._display import screen
from mixwell.watch._watcher import DEFAULT_STALL

_RULES: dict[str, Callable[..., stopping.Decision]] = {
    "fixed-width": stopping.fixed_width,
    "relative-magnitude": stopping.relative_magnitude,
    "relative-sd": stopping.relative_sd,
    "multivariate": stopping.multivariate,
}
_SECONDS_IN = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 once the target is met and the verdict passes; 1 if the run ends, stalls "
        "or times out first; 2 for unreadable input. The sampler is never signalled."
    )
    # The watcher expands patterns itself, and again as files appear.
    options.add_fit(parser, expand=False)
    parser.add_argument(
        "--format", choices=("text", "json"), help="default: text on a terminal, else JSON lines"
    )
    target = parser.add_argument_group("the target (by default, the verdict alone)")
    either = target.add_mutually_exclusive_group()
    either.add_argument("--ess", type=float, metavar="N", help="every bulk and tail ESS reaches N")
    either.add_argument("--rule", type=_rule_name, choices=_RULES, help="a stopping rule holds")
    target.add_argument(
        "--epsilon", type=float, metavar="E", help="the rule's precision (relative rules: 0.05)"
    )
    target.add_argument(
        "--confidence", type=float, metavar="P", help="of the rule's intervals (default 0.95)"
    )
    waiting = parser.add_argument_group("waiting (TIME is seconds, or a time such as 30m or 2h)")
    for flag, default, purpose in (
        ("--interval", 1.0, "look at the files this often (default 1s)"),
        ("--stall", DEFAULT_STALL, "give up if the run does not grow for this long (default 1h)"),
        ("--timeout", None, "give up after this long in all"),
    ):
        waiting.add_argument(flag, type=_duration, default=default, metavar="TIME", help=purpose)
    waiting.add_argument(
        "--fail-fast", action="store_true", help="give up at a failure that cannot pass with time"
    )
    waiting.add_argument(
        "--existing", action="store_true", help="also judge files that were idle before it began"
    )


def run(args: argparse.Namespace) -> int:
    watcher = Watcher(
        args.paths,
        ess=args.ess,
        rule=_rule(args),
        stall=args.stall,
        timeout=args.timeout,
        fail_fast=args.fail_fast,
        existing=args.existing,
        memory=args.memory,
        threads=args.threads,
        **options.reading(args),
        **options.selection(args),
        **options.limits(args),
    )
    statuses = watcher.follow(args.interval)
    if args.format != "json" and sys.stdout.isatty():
        return PASS if _show_live(statuses).ok else FAIL
    for status in _news(statuses):
        print(f"{screen(status, 100, 40)}\n" if args.format == "text" else status.to_json())
        sys.stdout.flush()
    return PASS if status.ok else FAIL


def _rule_name(text: str) -> str:
    return text.lower().replace("_", "-")


def _duration(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *(s|min|m|h|d|)", text.strip().lower())
    if not match or float(match[1]) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time above 0, such as 90, 30m or 2h")
    return float(match[1]) * _SECONDS_IN[match[2]]


def _rule(args: argparse.Namespace) -> Rule | None:
    settings = {}
    if args.epsilon is not None:
        settings["epsilon"] = positive(args.epsilon, "--epsilon")
    elif args.rule == "fixed-width":
        raise InputError("--rule fixed-width needs --epsilon, the half-width to reach")
    if args.confidence is not None:
        settings["alpha"] = 1 - level(args.confidence, "--confidence")
    if settings and not args.rule:
        raise InputError("--epsilon and --confidence belong to a stopping rule; give --rule too")
    return partial(_RULES[args.rule], threads=args.threads, **settings) if args.rule else None


def _news(statuses: Iterator[Status]) -> Iterator[Status]:
    """Keep a log short: pass on a status only if it is newly judged, or a phase has changed."""
    last_phases, last_check = None, None
    for status in statuses:
        phases = (status.state, [(chain.phase, chain.restarts) for chain in status.chains])
        if phases != last_phases or status.check is not last_check:
            yield status
        last_phases, last_check = phases, status.check


def _show_live(statuses: Iterator[Status]) -> Status:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console()
    with Live(console=console, auto_refresh=False, redirect_stderr=False) as live:
        for status in statuses:
            page = Text(screen(status, min(max(console.width, 40), 120), console.height - 1))
            page.highlight_regex(r"(?m)^\[[^\]]*\] [A-Z]+", "bold")
            page.highlight_regex(r"(?m)^PASS", "bold green")
            page.highlight_regex(r"(?m)^(FAIL|fail(?=  [A-Z0-9]))", "bold red")
            page.highlight_regex(r"(?m)^warn(?=  [A-Z0-9])", "bold yellow")
            live.update(page, refresh=True)
    return status
