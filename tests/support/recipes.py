"""Running the manual's blocks that need a sampler, as they stand, on the eight-schools model."""

import re

import numpy as np

import mixwell
from support.manual import ROOT

Y = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
SIGMA = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
# Of mu, by quadrature over mu and tau with the schools' effects integrated out.
MU, TAU = np.meshgrid(np.linspace(-20, 30, 501), np.linspace(0.025, 29.975, 600), indexing="ij")
SPREAD = np.hypot(TAU[..., None], SIGMA)
LIKELIHOOD = np.prod(np.exp(-(((Y - MU[..., None]) / SPREAD) ** 2) / 2) / SPREAD, axis=-1)
TRUE_MEAN = np.average(MU, weights=LIKELIHOOD * np.exp(-(MU**2 + TAU**2) / 50))


def blocks(page, heading, language="py"):
    """Give the code under a heading of the manual, up to the next heading."""
    text = (ROOT / "docs" / page).read_text("utf-8").partition(f"# {heading}\n")[2]
    section = re.split(r"^#+ ", text, flags=re.MULTILINE)[0]
    found = re.findall(rf"^```{language}\n(.*?)^```", section, re.DOTALL | re.MULTILINE)
    assert found
    return found


def executed(page, heading, word, **names):
    """Run the one block under a heading that has this `word`, and give its names."""
    [code] = (each for each in blocks(page, heading) if word in each)
    names |= {"mixwell": mixwell, "interop": mixwell.interop, "np": np}
    exec(code, names)
    return names


def assert_stops_as_in_the_manual(helper, **names):
    run = executed("stopping.md", "Stopping a sampler", helper, **names)["run"]
    assert_right(run.draws)
    assert run.report.least_ess[0] >= 2000 or run.report.lasting_failure


def assert_right(x):
    """A sampler without a seed may diverge once in a while, so the verdict is not asked."""
    draws = mixwell.read(x)
    row = mixwell.summary(draws).row("mu")
    assert abs(row["mean"] - TRUE_MEAN) < 5 * row["mcse_mean"] < 1
    assert (draws.n_chains, draws.stats["divergent"].mean() < 0.02) == (4, True)
