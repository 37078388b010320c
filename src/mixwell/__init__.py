"""MCMC convergence diagnostics on compiled kernels."""

import importlib
from typing import Any

from mixwell.diagnostics.ess import (
    ess_bulk,
    ess_interval,
    ess_mean,
    ess_median,
    ess_quantile,
    ess_sd,
    ess_tail,
)
from mixwell.diagnostics.hmc import HmcChecks, ebfmi, hmc_checks
from mixwell.diagnostics.initial_sequence import InitialSequence, initial_sequence
from mixwell.diagnostics.local_rhat import LocalRhat, local_rhat
from mixwell.diagnostics.local_rhat_null import rhat_inf_limit, rhat_inf_p_value
from mixwell.diagnostics.local_rhat_peak import RhatInfTest, rhat_inf_test
from mixwell.diagnostics.mcse import mcse_mean, mcse_median, mcse_quantile, mcse_sd
from mixwell.diagnostics.nested_rhat import NestedRhatTest, rhat_nested, rhat_nested_test
from mixwell.diagnostics.pareto import pareto_khat
from mixwell.diagnostics.rhat import rhat, rhat_basic, rhat_inf
from mixwell.diagnostics.series import autocorrelation, autocovariance, rank_normalize
from mixwell.diagnostics.summary import Summary, summary
from mixwell.draws import Draws, Provenance
from mixwell.errors import AxisOrderWarning, InputError, MixwellError, ReadError
from mixwell.io import read
from mixwell.verdict.diagnose import diagnose
from mixwell.verdict.finding import Finding
from mixwell.verdict.limits import Limits
from mixwell.verdict.report import Report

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
        return importlib.import_module("importlib.metadata").version("mixwell")
    raise AttributeError(f"module 'mixwell' has no attribute {name!r}")
