"""MCMC convergence diagnostics on compiled kernels."""

import importlib.util
from typing import TYPE_CHECKING

from mixwell._base.errors import (
    AxisOrderWarning,
    InputError,
    MissingExtraError,
    MixwellError,
    ReadError,
    UnequalChainsWarning,
    WriteError,
)
from mixwell._base.examples import example
from mixwell._base.include import get_include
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
from mixwell._diagnostics.hdi import hdi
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
from mixwell._diagnostics.summary import Summary
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell._summary import summary
from mixwell._verdict.diagnose import diagnose
from mixwell._verdict.figures import Efficiency, WorstFigures
from mixwell._verdict.finding import Finding
from mixwell._verdict.limits import LimitOptions, Limits
from mixwell._verdict.many import Verdicts, diagnose_many
from mixwell._verdict.report import Report
from mixwell.io import read

__all__ = [
    "AxisOrderWarning",
    "Draws",
    "Efficiency",
    "Finding",
    "HmcChecks",
    "InitialSequence",
    "InputError",
    "LimitOptions",
    "Limits",
    "LocalRhat",
    "MissingExtraError",
    "MixwellError",
    "NestedRhatTest",
    "Provenance",
    "ReadError",
    "Report",
    "RhatInfTest",
    "Summary",
    "UnequalChainsWarning",
    "Verdicts",
    "WorstFigures",
    "WriteError",
    "autocorrelation",
    "autocovariance",
    "diagnose",
    "diagnose_many",
    "ebfmi",
    "ess_bulk",
    "ess_interval",
    "ess_mean",
    "ess_median",
    "ess_quantile",
    "ess_sd",
    "ess_tail",
    "example",
    "get_include",
    "hdi",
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

__version__: str

if TYPE_CHECKING:
    from mixwell import batch as batch
    from mixwell import bnn as bnn
    from mixwell import classic as classic
    from mixwell import columns as columns
    from mixwell import cv as cv
    from mixwell import discrete as discrete
    from mixwell import ecdf as ecdf
    from mixwell import html as html
    from mixwell import importance as importance
    from mixwell import interop as interop
    from mixwell import monitor as monitor
    from mixwell import multivariate as multivariate
    from mixwell import plot as plot
    from mixwell import predict as predict
    from mixwell import samplers as samplers
    from mixwell import sbc as sbc
    from mixwell import stopping as stopping
    from mixwell import warmup as warmup
    from mixwell import watch as watch
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    def __getattr__(name: str) -> object:
        """Load the method families and the version on first use, which keeps the import quick."""
        if name == "__version__":
            return _version()
        if name.isalpha() and importlib.util.find_spec(f"mixwell.{name}"):
            return importlib.import_module(f"mixwell.{name}")
        raise AttributeError(f"module 'mixwell' has no attribute {name!r}")
