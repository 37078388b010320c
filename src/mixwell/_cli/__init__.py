"""The `mixwell` command: argument parsing and printing only.

Each command is a module here with `configure(parser)` and `run(args)`, imported only when used.
"""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

from mixwell._base import system
from mixwell._base.errors import MixwellError
from mixwell._base.text import printable

PASS, FAIL, UNUSABLE = 0, 1, 2
STATUS_OF_VERDICT = {"pass": PASS, "fail": FAIL, "unreadable": UNUSABLE}
# As a shell reports death by SIGINT and by SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141

_COMMANDS = {
    "check": "give the verdict on one fit: what is wrong, where, and what to try",
    "summary": "print the table of every variable",
    "loo": "estimate how well fits predict, by leave-one-out cross-validation",
    "batch": "check every fit under some folders, and write one row for each",
    "watch": "follow a running sampler until a target is met",
    "report": "write one self-contained HTML page about a fit or a batch",
    "predict": "guess from a Stan program whether it will converge",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    system.write_plain_text(sys.stdout)
    system.write_plain_text(sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A stream is None if the caller closed it.
    errors = cast("TextIO", _Unfailing(sys.stderr or io.StringIO()))
    with redirect_stdout(sys.stdout or io.StringIO()), redirect_stderr(errors):
        return _run(arguments)


def _run(arguments: Sequence[str]) -> int:
    try:
        args = _parser(arguments[:1]).parse_args(arguments)
        status: int = args.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        if system.is_closed_pipe(error):
            return _PIPE_CLOSED
        # An escaping exception would exit with 1, which a script reads as a verdict.
        if sys.flags.dev_mode and not isinstance(error, MixwellError):
            raise
        print(f"mixwell: {printable(_explain(error))}", file=sys.stderr)
        return UNUSABLE
    finally:
        _Unfailing(sys.stdout).flush()
    return status


def _explain(error: Exception) -> str:
    if isinstance(error, MixwellError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; lower --memory or --threads"
    return f"internal error, {error!r}; 'python -X dev -m mixwell ...' shows where"


class _Unfailing:
    """A stream that drops what it cannot write, so that a full disk cannot change the status."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with suppress(OSError):
            self._stream.write(text)
        self.flush()
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError:
            # Python would fail again when it flushes at exit, and make the status 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


class _PrintVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from mixwell import _core
        from mixwell._base.version import version

        print(f"mixwell {version()} ({_core.instruction_set()} kernels)")
        parser.exit()


def _parser(chosen: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mixwell",
        description="Can these MCMC draws be trusted?",
        epilog="Exit status: 0 pass, 1 fail, 2 unreadable input or bad usage.",
    )
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, purpose in _COMMANDS.items():
        subparser = commands.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
        )
        if name in chosen:
            command = importlib.import_module(f"mixwell._cli.{name}")
            command.configure(subparser)
            subparser.set_defaults(run=command.run)
    return parser
