"""Draw the pictures of the docs and the README: python docs/gallery.py [FOLDER]"""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from scipy.signal import lfilter

import mixwell
from mixwell import plot
from mixwell.html import write_report

DOCS = Path(__file__).parent
EXAMPLES = DOCS.parent / "examples"
CHAINS, DRAWS = 4, 1000


def ar1(seed, *variables, phi=0.3, chains=CHAINS, draws=DRAWS):
    """Well-mixed chains with a standard normal target."""
    noise = np.random.default_rng(seed).normal(size=(chains, draws, *variables))
    noise[:, 1:] *= np.sqrt(1 - phi**2)
    return lfilter([1], [1, -phi], noise, axis=1)


def with_chain(x, chain, change):
    changed = x.copy()
    changed[chain] = change(x[chain])
    return changed


def mu(x):
    return {"mu": x}


def skewed(chain):
    """Give a chain the same mean and variance, and another shape."""
    return (np.exp(0.6 * chain) - 1.197) / 0.788


def study(scale):
    """Calibrate 200 fits of a normal mean, whose posterior sd is multiplied by `scale`."""
    rng = np.random.default_rng(2)
    truth = rng.normal(size=200)
    draws = rng.normal(truth)[:, None, None] / 2 + scale * rng.normal(size=(200, 4, 250)) / 2**0.5
    return mixwell.sbc.check(mu(draws), mu(truth))


def many_variables(slow):
    x = ar1(1, 3000)
    x[:, :, :1000] = ar1(2, 1000, phi=0.6)
    for column in range(slow):
        x[:, :, column] = ar1(column, phi=1 - 0.15 * 0.9**column)
    return {"beta": x}


def depths(mean):
    depth = np.rint(mean + 0.7 * ar1(1)).clip(1, 10)
    provenance = mixwell.Provenance(max_tree_depth=10)
    return mixwell.Draws(ar1(2), stats={"tree_depth": depth}, provenance=provenance)


def network(drift):
    """Each chain has its own mode. The middle layer may drift as well."""
    layers = {}
    for layer, apart in enumerate((0.6, 1.0, 0.3)):
        for part, size in (("kernel", 60), ("bias", 12)):
            modes = apart * ar1(layer + size, size, draws=1)
            trend = (layer == 1) * drift * np.linspace(0, 1, DRAWS)[:, np.newaxis]
            layers[f"dense_{layer}/{part}"] = ar1(layer, size) + modes + trend
    return layers


def correlated(last_chain):
    x = ar1(3, 2)
    x[-1, :, 1] = last_chain * x[-1, :, 0] + np.sqrt(1 - last_chain**2) * x[-1, :, 1]
    return x


def inclusions(odd_chain):
    """Which of 40 predictors a model includes. One chain may favour another set."""
    leaning = np.tile(np.where(np.arange(40) < 10, 1.2, -1.2), (CHAINS, 1, 1))
    leaning[-1] = np.roll(leaning[-1], odd_chain)
    return (ar1(4, 40, phi=0.6) + leaning > 0).astype(int)


def regression(outlier):
    """The log likelihood of 60 points about a line through 0, under the slope's exact posterior."""
    across, noise = np.random.default_rng(6).normal(size=(2, 60))
    across[41], up = (6, across + noise) if outlier else (1, across + noise)
    up[41] += outlier
    slope = (across @ up + np.linalg.norm(across) * ar1(7, 1)) / (across @ across)
    return {"log_lik": -0.5 * (up - slope * across) ** 2}


def cases():
    """Yield each picture's name, its plot's options, healthy draws, faulty draws and the fault."""
    good, funnel = (mixwell.read(EXAMPLES / f"eight_schools{end}") for end in ("", "_centered"))
    schools = good, funnel, "the centred eight schools"
    x, crowd, folds = ar1(5), ar1(1, chains=64), ar1(2, 50, phi=0.1)
    transient = x + 6 * np.exp(-np.arange(DRAWS) / 90) * [[1], [-1], [0], [0.5]]
    tau = {"variables": "tau"}

    yield "trace", {}, mu(x), mu(with_chain(x, 3, lambda c: c + 2.5)), "chain 4 is in another mode"
    yield "rank_histogram", {}, mu(x), mu(with_chain(x, 1, lambda c: c / 2)), "chain 2 is narrow"
    odd_crowd = with_chain(with_chain(crowd, 11, lambda c: c + 0.8), 40, lambda c: c / 2)
    yield "rank_histogram-64", {}, mu(crowd), mu(odd_crowd), "chains 12 and 41 differ"
    yield "density", tau, *schools
    count, beta = np.rint(np.exp(1 + 0.4 * x)), ar1(8, 4) * [1, 0.5, 0.7, 0.3] + [2, 0, -1, 1]
    counts = {"count": count}, {"count": with_chain(count, 1, lambda c: c + 2)}
    yield "density-discrete", {}, *counts, "chain 2 is shifted"
    swapped = {"beta": with_chain(beta, 2, lambda c: c[:, [2, 1, 0, 3]])}
    yield "forest", {"by_chain": True}, {"beta": beta}, swapped, "chain 3 swaps two effects"
    yield "pareto_k", {}, regression(0), regression(-12), "one point sways the fit"
    yield "rank_ecdf", {}, mu(x), mu(with_chain(x, 2, lambda c: c + 0.5)), "chain 3 is shifted"
    yield "local_rhat", {}, mu(x), mu(with_chain(x, 0, skewed)), "one chain is skewed"
    right = ar1(3, 6, phi=0.1)
    right /= right.std()
    wrong = right * [1, 1, 1.3, 1, 1, 1] + [0, 0, 0.3, 0, 0, 0]
    yield "bias", {"gradients": np.negative}, right, wrong, "every chain errs alike"
    yield "autocorrelation", tau, *schools
    yield "ess_quantile", tau, *schools
    yield "ess_interval", tau, *schools
    yield "ess_evolution", {}, mu(x), mu(with_chain(x, 3, lambda c: c + 0.5)), "a chain is shifted"
    yield "overview", {}, many_variables(0), many_variables(40), "40 variables mix slowly"
    yield "pairs", {"variables": ["theta[1]", "tau"]}, *schools
    yield "energy", {}, *schools
    yield "tree_depth", {}, depths(4), depths(9.6), "trajectories are cut short"
    yield "gelman_rubin", {}, mu(x), mu(ar1(1, phi=0.995)), "the chains move slowly"
    yield "geweke", {}, mu(x), mu(transient), "warm-up was too short"
    yield "rstar", {}, correlated(0), correlated(0.95), "one chain has another correlation"
    yield "layer_rhat", {}, network(0), network(3), "the middle layer drifts"
    one_fold = with_chain(folds, 0, lambda c: c + 0.3 * (np.arange(50) == 7))
    yield "rhat_max", {}, folds, one_fold, "one chain of one fold is shifted"
    hamming = {"distance": "hamming"}
    yield "discrete_trace", hamming, inclusions(0), inclusions(6), "chain 4 favours other models"
    yield "calibration", {}, study(1), study(0.6), "the posterior is too narrow"


def side_by_side(name, options, healthy, faulty, fault):
    figure = Figure(figsize=(10, 3.3), layout="constrained")
    halves = figure.subfigures(1, 2, wspace=0.04)
    for half, draws, heading in zip(halves, (healthy, faulty), ("Healthy", fault), strict=True):
        half.suptitle(heading if draws is healthy else f"Faulty: {heading}", size=11)
        getattr(plot, name.partition("-")[0])(draws, ax=half.add_subplot(), **options)
    return figure


def readme_picture():
    fit = mixwell.read(EXAMPLES / "eight_schools_centered")
    figure = Figure(figsize=(10, 3.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    plot.pairs(fit, ax=left)
    plot.ess_quantile(fit, ax=right)
    figure.suptitle(
        "The centred eight schools: the sampler diverges where tau is small, "
        "and low quantiles of tau cannot be trusted",
        size=11,
    )
    return figure


def as_image(figure, dpi):
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=dpi)
    return Image.open(png)


def report_screenshot(chromium):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        page, png = Path(scratch, "report.html"), Path(scratch, "report.png")
        write_report(EXAMPLES / "eight_schools_centered", page)
        flags = [
            *("--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1300,1100"),
            *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
            *("--no-proxy-server", f"--user-data-dir={scratch}", f"--screenshot={png}"),
        ]
        subprocess.run([chromium, *flags, page.as_uri()], check=True, capture_output=True)
        return Image.open(png).crop((0, 0, 1300, 884))


def save(image, path):
    """Write a PNG with a palette, which is a third of the size."""
    image.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def main(folder):
    for name, *case in cases():
        save(as_image(side_by_side(name, *case), dpi=110), folder / f"{name}.png")
    save(as_image(readme_picture(), dpi=150), folder / "readme.png")
    if chromium := shutil.which("chromium"):
        save(report_screenshot(chromium), folder / "report.png")
    else:
        print("report.png is skipped: chromium is not on PATH.")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DOCS / "images")
