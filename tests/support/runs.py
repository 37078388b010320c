"""What must hold of every run that a helper stopped."""

import numpy as np

import mixwell


def least_ess(x):
    table = mixwell.summary(x)
    return min(table["ess_bulk"].min(), table["ess_tail"].min())


def assert_stopped_in_time(run, ess):
    """The target holds, and did not at a third of the length: no step more than doubles it."""
    assert run
    assert run.report.ok
    assert least_ess(run.draws) >= ess
    assert least_ess(run.draws.to_numpy()[:, : run.draws.n_draws // 3]) < ess


def assert_judged_alike(run, x, **options):
    """`x` holds the very draws and statistics of the run, and `diagnose` says the same of it."""
    draws, report = mixwell.read(x), mixwell.diagnose(x, **options)
    np.testing.assert_array_equal(draws.to_numpy(), run.draws.to_numpy())
    np.testing.assert_equal(draws.stats, run.draws.stats)
    assert report.findings == run.report.findings
    assert report.suggested_settings == run.report.suggested_settings
