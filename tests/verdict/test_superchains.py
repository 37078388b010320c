import numpy as np
import pytest

import mixwell
from support.chains import ar1
from support.command import run
from support.scenarios import short_chains
from support.stan_files import write_fit


def codes(x, superchains=16, **limits):
    report = mixwell.diagnose(x, superchains=superchains, **limits)
    return [finding.code for finding in report.findings if finding.severity == "fail"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "fits"), [((512, 1, 1), 300), ((512, 4, 30), 100), ((512, 1, 2000), 15)]
)
def test_healthy_fits_seldom_fail_however_many_variables(shape, fits):
    rng = np.random.default_rng(1)
    failures = sum(bool(codes(ar1(rng, 0.7, shape))) for _ in range(fits))
    assert failures <= 0.05 * fits + 1


def test_rare_events_and_heavy_tails_do_not_fail_by_chance():
    rng = np.random.default_rng(2)
    assert codes(rng.random((1024, 1, 3000)) < 0.01) == []
    assert codes(rng.standard_cauchy((1024, 2, 500))) == []


def test_one_variable_that_remembers_its_start_fails():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(2048, 1, 100))
    x[:, :, 7:8] = short_chains(rng, 16, 128, 1, 0.1)
    report = mixwell.diagnose(x, superchains=16)
    assert [(f.code, f.variables) for f in report.findings] == [("high_rhat_nested", ("x[7]",))]
    assert report.worst(1) == ["x[7]"]
    expected = mixwell.rhat_nested(x, np.arange(2048) // 128, rank=True)
    np.testing.assert_array_equal(report.summary["rhat_nested"], expected)
    assert "rhat_nested" in report.to_text()
    assert "too short" not in report.to_text()


def test_a_superchain_of_another_scale_fails():
    x = np.random.default_rng(4).normal(size=(1024, 1))
    x[:64] *= 3
    assert codes(x) == ["high_rhat_nested"]


def test_a_drift_from_one_shared_start_fails():
    x = np.random.default_rng(5).normal(size=(512, 20)) + 0.8 ** np.arange(20)
    assert codes(x) == ["initial_transient", "shared_drift"]


def test_seeds_reused_in_each_superchain_fail():
    rng = np.random.default_rng(6)
    x = np.tile(rng.normal(size=(128, 1, 3)), (16, 1, 1)) + rng.normal(0, 1e-3, (2048, 1, 3))
    assert codes(x) == ["identical_superchains"]


def test_one_seed_within_each_superchain_fails():
    x = np.repeat(np.random.default_rng(7).normal(size=(16, 1)), 128, axis=0)
    assert codes(x) == ["high_rhat_nested"]


def test_draws_of_slow_chains_are_not_counted_as_independent():
    rng = np.random.default_rng(8)
    assert codes(rng.normal(size=(128, 20))) == []
    assert "low_ess" in codes(ar1(rng, 0.99, (128, 20)))
    assert codes(rng.normal(size=(400, 1))) == []
    assert codes(ar1(rng, 0.999, (64, 100)), superchains=2) == ["low_ess"]


def test_a_few_long_chains_still_face_the_usual_tests():
    x = np.random.default_rng(8).normal(size=(4, 1000))
    assert codes(x, superchains=2) == []
    x[0] *= 1.4
    assert "high_rhat" in codes(x, superchains=2)


def test_degenerate_variables_never_pass():
    x = np.random.default_rng(9).normal(size=(512, 3, 2))
    x[:, :, 1] = 0
    assert codes(x) == []
    x[5, 1, 1] = 1
    assert codes(x) == ["low_ess"]
    x[5, 1, 1] = np.nan
    assert codes(x) == ["non_finite"]
    assert codes(np.ones((512, 1))) == ["all_constant"]


@pytest.mark.parametrize(
    ("superchains", "message"), [(5, "equal"), (32, "2 or more"), (1, "from 2")]
)
def test_superchains_must_divide_the_chains(superchains, message):
    with pytest.raises(mixwell.InputError, match=message):
        codes(np.eye(32), superchains)


def test_the_command_groups_files_in_the_order_of_their_numbers(tmp_path):
    x = np.random.default_rng(10).normal(size=(48, 11, 1))
    write_fit(tmp_path / "good", x)
    x[:12] += 1
    write_fit(tmp_path / "bad", x)
    assert run("check", tmp_path / "good").status == 1
    options = ("--superchains", 4, "--variables", "x")
    assert run("check", tmp_path / "good", *options, "--min-ess", 200).status == 0
    bad = run("check", tmp_path / "bad", *options, "--format", "json").json()
    assert bad["findings"][0]["code"] == "high_rhat_nested"
    expected = mixwell.rhat_nested(x[:, :, 0], np.arange(48) // 12, rank=True)
    assert bad["variables"]["x[1]"]["rhat_nested"] == pytest.approx(expected)
    assert run("check", tmp_path / "bad", "--superchains", 5).status == 2


def test_groups_that_take_turns_do_not_hide_their_starts():
    x = np.random.default_rng(0).normal(size=(512, 5)) + 5 * (np.arange(512) % 8)[:, None]
    assert "interleaved_superchains" in codes(x, 8)
