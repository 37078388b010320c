"""MCMC convergence diagnostics on compiled kernels."""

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
from mixwell.diagnostics.mcse import mcse_mean, mcse_median, mcse_quantile, mcse_sd
from mixwell.diagnostics.pareto import pareto_khat
from mixwell.diagnostics.rhat import rhat, rhat_basic, rhat_inf
from mixwell.diagnostics.series import autocorrelation, autocovariance, rank_normalize
from mixwell.diagnostics.summary import Summary, summary
from mixwell.draws import Draws, Provenance
from mixwell.errors import AxisOrderWarning, InputError, MixwellError, ReadError

__all__ = [
    "AxisOrderWarning",
    "Draws",
    "HmcChecks",
    "InitialSequence",
    "InputError",
    "MixwellError",
    "Provenance",
    "ReadError",
    "Summary",
    "autocorrelation",
    "autocovariance",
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
    "mcse_mean",
    "mcse_median",
    "mcse_quantile",
    "mcse_sd",
    "pareto_khat",
    "rank_normalize",
    "rhat",
    "rhat_basic",
    "rhat_inf",
    "summary",
]
