"""The diagnostics of R's coda, batch means, and comparisons of kernel density estimates."""

from mixwell._diagnostics.batch_means import BatchMeans, batch_means
from mixwell.classic._distance import Hellinger, HellingerBatches, hellinger, hellinger_batches
from mixwell.classic._divergence import KlDivergence, kl_divergence
from mixwell.classic._equal_means import Geweke, GewekeScan, geweke, geweke_scan
from mixwell.classic._mass import MissedMass, missed_mass
from mixwell.classic._run_length import RafteryLewis, raftery_lewis
from mixwell.classic._shrink_factor import (
    GelmanRubin,
    GelmanRubinEvolution,
    gelman_rubin,
    gelman_rubin_evolution,
)
from mixwell.classic._spectrum import Spectrum, effective_size, spectrum_at_zero
from mixwell.classic._stationarity import HeidelbergerWelch, heidelberger_welch

__all__ = [
    "BatchMeans",
    "GelmanRubin",
    "GelmanRubinEvolution",
    "Geweke",
    "GewekeScan",
    "HeidelbergerWelch",
    "Hellinger",
    "HellingerBatches",
    "KlDivergence",
    "MissedMass",
    "RafteryLewis",
    "Spectrum",
    "batch_means",
    "effective_size",
    "gelman_rubin",
    "gelman_rubin_evolution",
    "geweke",
    "geweke_scan",
    "heidelberger_welch",
    "hellinger",
    "hellinger_batches",
    "kl_divergence",
    "missed_mass",
    "raftery_lewis",
    "spectrum_at_zero",
]
