"""Where draws came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from mixwell._base.types import FloatArray


class Naming(IntEnum):
    """How much a source leaves to the names of its columns. Each level leaves more."""

    SETTLED = 0  # Every column has its role.
    DECLARED = 1  # All are variables, but for reserved spellings such as `divergent__`.
    PLAIN = 2  # Statistics and weights may lie among the variables.
    TABLE = 3  # So may counters, clocks and row names.


@dataclass(frozen=True)
class Provenance:
    """What a reader learned about a run that its values do not show.

    Attributes
    ----------
    format : str
        The file format or kind of object, for people to read.
    paths : tuple of str
        The files that were read.
    chain_lengths : tuple of int
        Whole draws found in each chain, before all were cut to the shortest.
    chain_labels : tuple of str
        What the source calls each chain, such as xarray's `chain` coordinate or Stan's ids.
        Without them, messages and plots number the chains from 1.
    incomplete : tuple of str
        For each chain that stopped early, its file and where it ends.
    warmup_dropped : int
        Draws per chain that the source marked as warm-up.
    burnin_dropped : int
        Draws per chain dropped on request.
    warmup_unmarked : bool
        The source may hold warm-up and does not say where it ends.
    max_tree_depth : int or None
        The NUTS depth limit, if the source states it.
    dependent_walkers : bool
        The chains are the walkers of one ensemble.
    sampler : str or None
        Which sampler made the draws, if the source shows it: "stan", "pymc", "nutpie", "numpyro",
        "blackjax", "turing", "emcee", "jags", "nimble" or "mcmcglmm".
    is_hamiltonian : bool
        The source is, or may be, HMC output, so that its divergences need checking.
    target_accept : float or None
        The acceptance rate that warm-up aimed at (Stan's `adapt_delta`), if the source states it.
    warmup_length : int or None
        Warm-up iterations per chain, if the source states them.
    interface : str or None
        The library through which the sampler was called, if it has its own names for the
        sampler's settings, such as "cmdstanpy", "pymc" or "brms".
    thin : int
        Iterations for each saved draw, if the source states them.
    is_adaptation_off : bool
        The source states that warm-up did not tune the sampler.
    init_radius : float or None
        How far from 0 the random starts could lie on the unconstrained scale, if the source states
        it. It is 0 if the initial values were given.
    parameters : tuple of str
        The first variables, as many as the sampler has dimensions, if the source states that.
    data_file : str
        The path of the data, as Stan's header gives it.
    observed : dict of str to ndarray
        InferenceData's `observed_data`, flattened. It is read only with the log likelihood.
    planned_chains : int or None
        The chains that the sampler was asked for, if the source states them.
    stopped_short : tuple of str
        Signs of a small loss that is no sign of a kill, such as one lost row.
    chain_seconds : tuple of float
        Each chain's run time with its warm-up, if the source states it.
    has_free_lengths : bool
        The chains end at different lengths by design, as those with repeat counts do.
    has_bare_axes : bool
        Nothing in the source says which axis holds the chains.
    notes : tuple of str
        Anything else that the user should know, such as a column left out.
    set_aside : tuple of (str, str)
        Each column that lay among the variables and is none, with what it was taken for.
    still_judged : tuple of str
        Statistics that only a plain name sets apart, and that must pass as a variable would.
    guessed_dims : int
        The most dimensions of an array that was taken for (chain, draw, ...) unasked, or 0.
    naming : int
        0 in all that `read` returns. Otherwise, the columns have yet to be given their roles.
    """

    format: str = "array"
    paths: tuple[str, ...] = ()
    chain_lengths: tuple[int, ...] = ()
    incomplete: tuple[str, ...] = ()
    warmup_dropped: int = 0
    burnin_dropped: int = 0
    warmup_unmarked: bool = False
    max_tree_depth: int | None = None
    dependent_walkers: bool = False
    notes: tuple[str, ...] = ()
    sampler: str | None = None
    is_hamiltonian: bool = False
    target_accept: float | None = None
    warmup_length: int | None = None
    planned_chains: int | None = None
    stopped_short: tuple[str, ...] = ()
    chain_seconds: tuple[float, ...] = ()
    has_bare_axes: bool = False
    has_free_lengths: bool = False
    interface: str | None = None
    thin: int = 1
    is_adaptation_off: bool = False
    init_radius: float | None = None
    parameters: tuple[str, ...] = ()
    data_file: str = ""
    observed: Mapping[str, FloatArray] = field(default_factory=dict, compare=False, repr=False)
    set_aside: tuple[tuple[str, str], ...] = ()
    still_judged: tuple[str, ...] = ()
    guessed_dims: int = 0
    chain_labels: tuple[str, ...] = ()
    naming: Naming = Naming.SETTLED
