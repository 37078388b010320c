"""Small runs of PyMC, nutpie and NumPyro. The counts are those that their own libraries give."""

import numpy as np
import pytest
import xarray as xr

import mixwell
from support.reading import DATA

FOLDER = DATA / "samplers"


def divergences(draws):
    counts = draws.stats["divergent"].sum(axis=1)
    for chain, rows in draws.surplus.items():
        counts[chain] += rows.stats["divergent"].sum()
    return counts.tolist()


@pytest.mark.parametrize(
    ("name", "sampler", "lengths", "expected"),
    [
        ("pymc.nc", "pymc", (100, 100), [28, 3]),
        ("pymc.zarr.zip", "pymc", (100, 100), [28, 3]),
        ("pymc_killed.zarr.zip", "pymc", (100, 50), [28, 3]),
        ("nutpie.zarr.zip", "nutpie", (100, 100), [0, 4]),
        ("nutpie_aborted.nc", "nutpie", (65, 118), [0, 2]),
        ("hmc_gibbs.npz", None, (100, 100), [1, 0]),
    ],
)
def test_every_divergence_is_found(name, sampler, lengths, expected):
    draws = mixwell.read(FOLDER / name)
    assert (draws.provenance.sampler, draws.provenance.chain_lengths) == (sampler, lengths)
    assert divergences(draws) == expected
    assert {"energy", "step_size", "n_steps"} <= draws.stats.keys()
    assert "divergences" in {finding.code for finding in mixwell.diagnose(draws).findings}


def test_a_killed_pymc_store_holds_the_start_of_the_whole_run():
    whole, killed = (mixwell.read(FOLDER / f"{name}.zarr.zip") for name in ("pymc", "pymc_killed"))
    np.testing.assert_array_equal(killed.to_numpy(), whole.to_numpy()[:, :50])
    assert killed.provenance.warmup_dropped == 150
    assert killed.provenance.incomplete
    assert not whole.provenance.incomplete


def test_settings_come_from_a_store_a_file_or_a_tree():
    aborted = FOLDER / "nutpie_aborted.nc"
    with xr.open_datatree(aborted) as stored:
        tree = stored.load()
    for x, warmup in [(FOLDER / "nutpie.zarr.zip", 200), (aborted, 60), (tree, 60)]:
        provenance = mixwell.read(x).provenance
        assert (provenance.target_accept, provenance.warmup_length) == (0.8, warmup)
