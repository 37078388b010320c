"""The same draws, flags and weights get the same report in every container and format."""

import numpy as np
import pytest

import mixwell
from support.containers import CONTAINERS, FIELDS
from support.reading import assert_holds, normal

pytestmark = pytest.mark.filterwarnings("ignore:::zarr")

# The names that each sampler gives to divergences, energy and step size.
SPELLINGS = [
    ("divergent__", "energy__", "stepsize__"),
    ("diverging", "energy", "step_size"),
    ("sampler_0__diverging", "sampler_0__energy", "sampler_0__step_size"),
    ("is_divergent", "energy", "step_size"),
    ("numerical_error", "hamiltonian_energy", "step_size"),
]


@pytest.fixture(params=CONTAINERS)
def contain(request, tmp_path):
    return lambda variables, stats: CONTAINERS[request.param](variables, stats, tmp_path)


def verdict(x):
    report = mixwell.diagnose(x)
    figures = [report.summary[column].tolist() for column in ("mean", "rhat", "ess_bulk")]
    checks = [report.hmc.divergences.tolist(), report.hmc.ebfmi.tolist()]
    return report.ok, [(each.code, each.severity) for each in report.findings], figures, checks


@pytest.mark.parametrize("seed", range(len(SPELLINGS)))
def test_one_fit_has_one_verdict(contain, seed):
    rng = np.random.default_rng(seed)
    size = (rng.integers(2, 6), rng.integers(200, 400))
    shift = seed % 2 * np.arange(size[0])[:, np.newaxis]
    variables = {"a": rng.normal(size=size) + shift, "weight": rng.gamma(9, size=size)}
    flags = rng.random(size) < 0.02 * (seed != 2)
    recorded = (flags, rng.normal(size=size), np.tile(rng.random((size[0], 1)), size[1]))
    standard = dict(zip(("divergent", "energy", "step_size"), recorded, strict=True))
    x = contain(variables, dict(zip(SPELLINGS[seed], recorded, strict=True)))

    draws, values = mixwell.read(x), np.dstack([*variables.values()])
    assert_holds(draws, values, variables)
    np.testing.assert_equal(draws.stats, standard)
    found = verdict(x)
    assert found == verdict(mixwell.Draws(values, [*variables], stats=standard))
    assert (("divergences", "fail") in found[1]) == flags.any()


@pytest.mark.parametrize("name", [".log_weight", "weights"])
@pytest.mark.parametrize("container", [name for name in CONTAINERS if name not in FIELDS])
def test_weights_are_never_ignored(container, name, tmp_path):
    weights = np.exp(normal(2, 30, seed=1))
    weights /= weights.sum()
    stats = {name: np.log(weights) if "log" in name else weights}
    x = CONTAINERS[container]({"a": normal(2, 30)}, stats, tmp_path)
    np.testing.assert_allclose(mixwell.read(x).log_weights, np.log(weights), rtol=1e-14)
    with pytest.raises(mixwell.InputError, match="importance weights"):
        mixwell.rhat(x)


@pytest.mark.parametrize("container", [name for name in CONTAINERS if "Draws" not in name])
def test_padding_ends_a_chain_and_its_last_rows_stay_in_sight(container, tmp_path):
    values, energy, flags = normal(3, 40), normal(3, 40, seed=1), np.zeros((3, 40))
    flags[2, 35] = 1
    for array in (values, energy, flags):
        array[0, 30:] = array[2, 37:] = np.nan
    x = CONTAINERS[container]({"a": values}, {"diverging": flags, "energy": energy}, tmp_path)
    draws = mixwell.read(x)
    assert_holds(draws, values[:, :30])
    assert draws.provenance.chain_lengths == (30, 40, 37)
    assert_holds(draws.surplus[2], values[2:, 30:37])
    divergences = {chain: rows.stats["divergent"].sum() for chain, rows in draws.surplus.items()}
    assert divergences == {1: 0, 2: 1}
