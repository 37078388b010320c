"""A few divergences pass only if they are scattered, and a funnel is named with or without them."""

import numpy as np
import pytest

import mixwell
from mixwell import Draws, Provenance, _core
from support.chains import ar1
from support.hierarchies import gibbs_hierarchy

SHAPE = (4, 1000)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def flags_among(places, count, rng, shape=SHAPE):
    flags = np.zeros(shape, bool)
    flags.flat[rng.choice(places, count, replace=False)] = True
    return flags


@pytest.mark.parametrize(("shape", "lowest"), [((3, 4, 501), 21), ((1, 1, 3), 1), ((2, 2, 9), 18)])
def test_every_build_gives_the_acceptance_at_low_energy(instruction_set, rng, shape, lowest):
    energy, accepted = rng.normal(size=shape).round(2), rng.random(shape)
    expected = [
        rates[own <= np.sort(own, axis=None)[lowest - 1]].mean() / rates.mean()
        for own, rates in zip(energy, accepted, strict=True)
    ]
    np.testing.assert_allclose(_core.low_energy_acceptance(energy, accepted, lowest), expected)
    energy[0, 0, 0] = np.nan
    assert np.isnan(_core.low_energy_acceptance(energy, accepted, lowest)[0])


def codes(report):
    return [(finding.code, finding.severity) for finding in report.findings]


@pytest.mark.parametrize(
    ("where", "is_ok"), [(slice(160), False), (slice(-160, None), False), (slice(None), True)]
)
def test_a_few_divergences_pass_only_if_they_are_scattered(where, is_ok, rng):
    tau = rng.lognormal(size=(4, 4000))
    diverging = flags_among(np.argsort(tau, axis=None)[where], 10, rng, tau.shape)
    fit = {"mu": rng.normal(size=tau.shape), "tau": tau, "diverging": diverging}
    report = mixwell.diagnose(fit)
    assert (report.ok, report.findings[0].variables) == (is_ok, () if is_ok else ("tau",))
    stacked = {
        name: np.stack([x[::-1, ::-1] * (name != "diverging"), x]) for name, x in fit.items()
    }
    assert mixwell.diagnose_many(stacked).ok.tolist() == [True, is_ok]
    assert mixwell.diagnose(fit, max_divergences="0.2%").ok


def test_scattered_divergences_seldom_seem_to_gather(rng):
    shape = (400, 4, 1000)
    diverging = np.zeros(shape, bool)
    diverging[:, :3, 500] = True
    fits = {
        "x": rng.normal(size=(*shape, 2)),
        "energy": rng.normal(size=shape),
        "diverging": diverging,
    }
    # Two tests at 3% and the others at 1% give over 44 failures once in 1,000 times at most.
    assert np.count_nonzero(~mixwell.diagnose_many(fits).ok) <= 44


@pytest.mark.parametrize(("phi", "is_ok"), [(0.9, False), (0.5, True)])
def test_a_few_divergences_fail_with_a_low_ebfmi_whatever_limit_warns(phi, is_ok, rng):
    energy = ar1(rng, phi, SHAPE)
    stats = {"energy": energy, "divergent": flags_among(np.flatnonzero(energy > 0), 2, rng)}
    draws = Draws(rng.normal(size=(*SHAPE, 9)), stats=stats)
    assert [mixwell.diagnose(draws, min_ebfmi=limit).ok for limit in (0, 0.3, 2)] == [is_ok] * 3


def independent_funnel(rng, in_neck, scale=lambda tau: tau):
    """Sound draws of a funnel, from a sampler that accepts at the rate `in_neck` there."""
    tau = rng.lognormal(size=SHAPE)
    fit = {
        "mu": rng.normal(size=SHAPE),
        "s": scale(tau),
        "u": 5 + tau[:, :, None] * rng.normal(size=(*SHAPE, 8)),
    }
    stats = {
        "energy": 8 * np.log(tau) + rng.normal(size=SHAPE),
        "acceptance_rate": np.where(tau < np.quantile(tau, 0.03), in_neck, 0.9),
        "diverging": np.zeros(SHAPE, bool),
    }
    return fit | {f"sample_stats/{name}": stat for name, stat in stats.items()}


@pytest.mark.parametrize(
    ("scale", "way"), [(np.sqrt, "falls"), (np.log, "falls"), (lambda tau: tau**-2, "rises")]
)
def test_a_funnel_warns_in_a_fit_that_passes(scale, way, rng):
    fit = independent_funnel(rng, 0.4, scale)
    report = mixwell.diagnose(fit, max_pareto_k=9)
    assert (report.ok, codes(report), report.suggested_settings) == (True, [("funnel", "warn")], {})
    assert f"as s {way}, the spread of u" in report.findings[0].message
    many = mixwell.diagnose_many({name: x[None] for name, x in fit.items()}, max_pareto_k=9)
    assert many.to_pandas()["warnings"][0] == ["funnel"]


def test_terms_that_are_pinned_to_their_data_are_not_told_to_be_non_centred(rng):
    fit = independent_funnel(rng, 0.4)
    assert mixwell.diagnose(fit).findings[0].advice.startswith("Non-centre u:")
    # A sampler's neighbouring draws have much the same scale.
    order = np.argsort(fit["s"] * rng.lognormal(0, 0.3, SHAPE), axis=None).reshape(-1, 40)
    order = rng.permutation(order).ravel()
    fit["u"] += 100 * rng.normal(size=8)
    fit = {name: x.reshape(4000, -1)[order].reshape(x.shape) for name, x in fit.items()}
    assert mixwell.diagnose(fit).findings[0].advice.startswith("Integrate u out")


def test_the_shape_alone_is_no_funnel_since_a_non_centred_model_has_it_too(rng):
    fit = independent_funnel(rng, 0.9)
    assert codes(mixwell.diagnose(fit, max_pareto_k=9)) == []
    fit["sample_stats/diverging"] = rng.random(SHAPE) < 0.005
    assert mixwell.diagnose(fit).next_step == "retune"
    assert "funnel" not in str(mixwell.diagnose(mixwell.example("eight_schools"), strict=True))


@pytest.mark.parametrize("as_array", [False, True])
def test_a_gibbs_sampler_has_funnels_too(as_array, rng):
    fit = gibbs_hierarchy(rng, spread=0.3)
    first = mixwell.diagnose(mixwell.read(fit).to_numpy() if as_array else fit).findings[0]
    assert (first.code, first.variables[0]) == ("funnel", "x[1]" if as_array else "tau")


def test_a_short_run_of_a_well_determined_hierarchy_is_only_short(rng):
    assert mixwell.diagnose(gibbs_hierarchy(rng, spread=6, draws=60)).next_step == "run_longer"


@pytest.mark.parametrize(("warmup", "step"), [(1000, "change_model"), (150, "retune")])
def test_a_low_ebfmi_and_a_slow_scale_are_not_told_only_to_run_longer(warmup, step, rng):
    slow = ar1(rng, 0.92, SHAPE)
    stats = {"energy": slow, "divergent": np.zeros(SHAPE, bool)}
    source = Provenance(sampler="stan", warmup_length=warmup)
    assert mixwell.diagnose(Draws(np.exp(slow), stats=stats, provenance=source)).next_step == step
