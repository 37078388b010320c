"""Guess from a Stan program and its data whether it will converge, and if not, why."""

import argparse

from mixwell.predict import predict
from mixwell.predict._budget import DEFAULT_SECONDS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("program", metavar="MODEL.stan", help="the Stan program")
    parser.add_argument("--data", metavar="DATA.json", help="its data, in CmdStan's JSON format")
    parser.add_argument(
        "--budget",
        type=float,
        default=DEFAULT_SECONDS,
        metavar="SECONDS",
        help="give up after about this much work (default: %(default)g)",
    )
    parser.add_argument(
        "--format", choices=("text", "json"), default="text", help="what to print (default: text)"
    )


def run(args: argparse.Namespace) -> int:
    """Print the prediction. It is advice, so the status is 0 however risky the program looks."""
    prediction = predict(args.program, data=args.data, budget=args.budget)
    print(prediction.to_json() if args.format == "json" else prediction)
    return 0
