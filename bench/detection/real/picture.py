"""The study of real runs in one picture."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from bench.detection.real.study import Outcome
from bench.detection.real.tables import PEERS, grouped, of_kind

_TITLES = {"healthy": "Healthy models: less is better", "faulty": "Faulty models: more is better"}
_MARKS = {"mixwell": ("o", "#0072B2"), PEERS[0]: ("x", "#D55E00"), PEERS[1]: ("+", "#555555")}


def draw(outcomes: Sequence[Outcome]) -> Figure:
    figure = Figure(figsize=(10, 5), layout="constrained")
    for panel, (kind, title) in zip(figure.subplots(1, 2), _TITLES.items(), strict=True):
        models = grouped(of_kind(outcomes, kind), lambda outcome: outcome.case)
        for judge, (marker, colour) in _MARKS.items():
            rates = [_percent_failed(part, judge) for part in models.values()]
            panel.plot(rates, list(models), marker, color=colour, label=judge, markersize=7)
        panel.set(title=title, xlabel="Fits that fail (%)", xlim=(-4, 104))
        panel.invert_yaxis()
        panel.grid(axis="y", color="0.9")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _percent_failed(outcomes: Sequence[Outcome], judge: str) -> float:
    alarms = [o.peers.get(judge) if judge in PEERS else bool(o.failures) for o in outcomes]
    known = [alarm for alarm in alarms if alarm is not None]
    return 100 * float(np.mean(known)) if known else np.nan
