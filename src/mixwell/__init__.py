"""MCMC convergence diagnostics on compiled kernels."""

import importlib
from typing import Any

from mixwell._base.errors import AxisOrderWarning, InputError, MixwellError, ReadError
from mixwell._base.version import version as _version
from mixwell._diagnostics.ess import (
    ess_bulk,
    ess_interval,
    ess_mean,
    ess_median,
    ess_quantile,
    ess_sd,
    ess_tail,
)
from mixwell._diagnostics.hmc import HmcChecks, ebfmi, hmc_checks
from mixwell._diagnostics.initial_sequence import InitialSequence, initial_sequence
from mixwell._diagnostics.local_rhat import LocalRhat, local_rhat
from mixwell._diagnostics.local_rhat_null import rhat_inf_limit, rhat_inf_p_value
from mixwell._diagnostics.local_rhat_peak import RhatInfTest, rhat_inf_test
from mixwell._diagnostics.mcse import mcse_mean, mcse_median, mcse_quantile, mcse_sd
from mixwell._diagnostics.nested_rhat import NestedRhatTest, rhat_nested, rhat_nested_test
from mixwell._diagnostics.pareto import pareto_khat
from mixwell._diagnostics.rhat import rhat, rhat_basic, rhat_inf
from mixwell._diagnostics.series import autocorrelation, autocovariance, rank_normalize
from mixwell._diagnostics.summary import Summary, summary
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell._verdict.diagnose import diagnose
from mixwell._verdict.finding import Finding
from mixwell._verdict.limits import Limits
from mixwell._verdict.report import Report
from mixwell.io import read

__all__ = [
    "AxisOrderWarning",
    "Draws",
    "Finding",
    "HmcChecks",
    "InitialSequence",
    "InputError",
    "Limits",
    "LocalRhat",
    "MixwellError",
    "NestedRhatTest",
    "Provenance",
    "ReadError",
    "Report",
    "RhatInfTest",
    "Summary",
    "autocorrelation",
    "autocovariance",
    "diagnose",
    "ebfmi",
    "ess_bulk",
    "ess_interval",
    "ess_mean",
    "ess_median",
    "ess_quantile",
    "ess_sd",
    "ess_tail",
    "hmc_checks",
    "initial_sequence",
    "local_rhat",
    "mcse_mean",
    "mcse_median",
    "mcse_quantile",
    "mcse_sd",
    "pareto_khat",
    "rank_normalize",
    "read",
    "rhat",
    "rhat_basic",
    "rhat_inf",
    "rhat_inf_limit",
    "rhat_inf_p_value",
    "rhat_inf_test",
    "rhat_nested",
    "rhat_nested_test",
    "summary",
]

_FAMILIES = (
    *("batch", "bnn", "classic", "columns", "cv", "discrete", "ecdf", "html", "interop", "monitor"),
    *("multivariate", "plot", "samplers", "stopping", "warmup", "watch"),
)

__version__: str


def __getattr__(name: str) -> Any:
    """Load the method families and the version on first use, which keeps the import quick."""
    if name in _FAMILIES:
        return importlib.import_module(f"mixwell.{name}")
    if name == "__version__":
        return _version()
    raise AttributeError(f"module 'mixwell' has no attribute {name!r}")
