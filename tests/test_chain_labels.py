"""Messages and plots call a chain what the input calls it."""

import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mixwell
from mixwell import classic, ecdf, multivariate
from support.command import EXAMPLES

LABELS = [10, 11, 12, 13]
HEALTHY = np.random.default_rng(0).normal(size=(4, 1000))
SHIFTED = HEALTHY + np.array([[0], [1], [0], [0]])


def dataset(values, labels=LABELS):
    return xr.Dataset({"mu": (("chain", "draw"), values)}, {"chain": labels})


def frame(values, labels=LABELS):
    return pd.DataFrame({"chain": np.repeat(labels, values.shape[1]), "mu": values.ravel()})


def said(x):
    return " ".join(finding.message for finding in mixwell.diagnose(x).findings)


@pytest.mark.parametrize("container", [dataset, frame])
@pytest.mark.parametrize("labels", [LABELS, [0, 1, 2, 3], ["a", "b", "c", "d"]])
def test_a_finding_gives_the_label_and_keeps_the_place(container, labels):
    report = mixwell.diagnose(container(SHIFTED, labels))
    assert f"Chain {labels[1]} stands apart" in report.findings[0].message
    assert report.findings[0].chains == (2,)
    assert report.to_dict()["chain_labels"] == list(map(str, labels))


def test_the_label_follows_its_chain_when_a_table_is_sorted():
    assert "Chain 7 stands apart" in said(frame(SHIFTED, [9, 7, 3, 20]))


def test_chains_without_labels_that_tell_them_apart_count_from_one():
    assert "Chain 2 stands apart" in said(SHIFTED)
    assert "Chain 2 stands apart" in said(dataset(SHIFTED, [5, 5, 5, 5]))


def test_other_findings_and_methods_use_them_too():
    stuck, twins = HEALTHY.copy(), HEALTHY[[0, 1, 2, 0]]
    stuck[2] = 3
    assert "Chain 12 never moves" in said(dataset(stuck))
    assert "(10=13)" in said(dataset(twins))
    assert "chain 10, 11" in repr(ecdf.compare_chains(dataset(SHIFTED), points=20)["mu"])
    rows = [line.split()[:2] for line in repr(classic.geweke(dataset(HEALTHY))).splitlines()]
    assert [chain for name, chain in rows if name == "mu"] == ["10", "11", "12", "13"]


def test_errors_about_weights_and_gradients_use_them_too():
    broken = np.where(np.arange(4000).reshape(4, 1000) == 1002, np.nan, -HEALTHY)
    for method in (mixwell.diagnose, multivariate.stein_discrepancy):
        with pytest.raises(mixwell.InputError, match="chain 11, draw 3"):
            method(dataset(HEALTHY), gradients=dataset(broken))
    weighted = frame(HEALTHY).assign(**{".log_weight": broken.ravel()})
    with pytest.raises(mixwell.InputError, match="draw 3 in chain 11"):
        mixwell.summary(weighted)


def test_a_stan_chain_keeps_its_id_when_another_is_lost(tmp_path):
    for chain in (1, 3, 4):
        shutil.copy(EXAMPLES / "eight_schools_centered" / f"chain_{chain}.csv", tmp_path)
    assert mixwell.read(tmp_path).provenance.chain_labels == ("1", "3", "4")
    assert " 4 (0.2" in said(tmp_path)


def test_a_label_cannot_steer_the_terminal():
    assert "\x1b" not in said(dataset(SHIFTED, ["a", "\x1b[2J", "c", "d"]))


@pytest.mark.parametrize("name", ["trace", "density", "autocorrelation", "rank_ecdf"])
def test_a_plot_has_them_in_its_key(name):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    ax = getattr(mixwell.plot, name)(dataset(HEALTHY, ["$a", "b", "c", "d"]), ax=figure.gca())
    texts = ax.get_legend().get_texts()[:4]
    assert [text.get_text() for text in texts] == ["chain $a", "b", "c", "d"]
    assert not texts[0].get_parse_math()
