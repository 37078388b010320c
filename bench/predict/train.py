"""Rebuild the shipped model from the label table, and print its held-out scores. Needs no Stan."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.predict import labels, report
from bench.predict.bases import bases
from bench.predict.evaluate import HeldOut, balanced_accuracy
from bench.predict.learn import example, fit
from mixwell.predict._model import Scores, save

MODEL = Path(__file__).parents[2] / "src" / "mixwell" / "predict" / "model.npz"
# Features and forest settings were chosen without looking at the results of these.
SET_ASIDE = tuple(bases())[2::3]


def _scores(held: HeldOut) -> Scores:
    eligible, hit, _ = held.blame(3)
    return Scores(
        balanced_accuracy=balanced_accuracy(held.failed, held.flagged(held.risk)),
        sizes_only_balanced_accuracy=balanced_accuracy(held.failed, held.flagged(held.sizes_only)),
        beats_sizes_only=bool(held.gain_over_sizes().low > 0),
        top_three_blame=float(hit[eligible].mean()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=MODEL, help="where to write the model")
    out = parser.parse_args().out
    runs = labels.read()
    examples = [example(run) for run in runs if not run.repeat and run.failed is not None]
    held = HeldOut(examples)
    model = replace(fit(examples), novelty_limit=float(np.quantile(held.novelty, 0.9)))
    save(out, model, _scores(held))
    print(
        report.labels(runs),
        report.accuracy(held),
        report.subsets(held, SET_ASIDE),
        report.calibration(held),
        report.blame(held),
        f"wrote {out}: {out.stat().st_size:,} bytes, {len(model.names)} features, "
        f"novelty limit {model.novelty_limit:.0%}",
        sep="\n",
    )


if __name__ == "__main__":
    main()
