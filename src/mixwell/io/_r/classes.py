"""The one table of R's classes, and of where each keeps its draws and its sampler's settings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.text import shorten, some_of
from mixwell._draws.provenance import Provenance
from mixwell.io._header.stan import dimensions
from mixwell.io._r.chains import (
    Chain,
    from_array,
    from_matrix,
    from_mcarray,
    from_rvar,
    from_vectors,
    side_by_side,
    split,
)
from mixwell.io._r.limits import check_chains
from mixwell.io._r.objects import RObject

SAVE_THE_FIT = 'save the fit itself, with saveRDS(fit, "fit.rds")'
_NO_SETTINGS = Provenance(warmup_unmarked=True)


class Fit(NamedTuple):
    chains: Sequence[Chain] = ()
    provenance: Provenance = _NO_SETTINGS
    table: RObject | None = None
    """A data frame or matrix whose rows are yet to be sorted into chains."""


Reader: TypeAlias = Callable[[RObject], Fit]


def reader_of(candidate: RObject) -> Reader | None:
    """Find the reader for an object that declares itself to be draws."""
    for name in candidate.classes:
        if name in _READERS:
            return _READERS[name]
    # Some packages give no class, but name an array's axes, or a list's items.
    axes = [name.removesuffix("s") for name in candidate.attribute("dimnames").names]
    if axes[:2] == ["iteration", "chain"]:
        return _draws_array
    if candidate.attribute("nchains") and axes == ["draw", "variable"]:
        return _draws_matrix
    if candidate.classes or not candidate.is_list:
        return None
    if "mcarray" in candidate.item(0).classes:
        return _jags_samples
    return _nimble if _is_nimble(candidate) else None


def list_of_chains(chains: RObject, read_chain: Reader) -> Fit:
    check_chains(chains.item_count)
    if not (fits := list(map(read_chain, chains.items()))):
        raise InputError("it holds no chains")
    return Fit([chain for fit in fits for chain in fit.chains], fits[0].provenance)


def _part(name: str, read: Reader, package: str) -> Reader:
    """Make the reader of a class that wraps another."""

    def read_part(whole: RObject) -> Fit:
        if not (part := whole[name]):
            raise InputError(f"its {package} fit holds no draws: fit${name} is missing")
        fit = read(part)
        return fit._replace(provenance=replace(fit.provenance, interface=package.lower()))

    return read_part


def _with_note(fit: Fit, note: str) -> Fit:
    return fit._replace(provenance=replace(fit.provenance, notes=(*fit.provenance.notes, note)))


# posterior and coda


def _draws_array(array: RObject) -> Fit:
    return Fit(from_array(array))


def _draws_matrix(matrix: RObject) -> Fit:
    return Fit(split(from_matrix(matrix), matrix.attribute("nchains").count or 1))


def _draws_list(chains: RObject) -> Fit:
    return list_of_chains(chains, lambda vectors: Fit([from_vectors(vectors)]))


def _draws_rvars(rvars: RObject) -> Fit:
    return Fit(side_by_side([from_rvar(name, rvar) for name, rvar in rvars.fields.items()]))


def table(rows: RObject) -> Fit:
    return Fit(table=rows)


def mcmc(matrix: RObject) -> Fit:
    return Fit([from_matrix(matrix)], replace(_NO_SETTINGS, thin=_thin(matrix.attribute("mcpar"))))


def _thin(iterations: RObject) -> int:
    """Take the last of a chain's first iteration, last iteration and thinning."""
    thin = iterations.numbers()[2] if iterations.length == 3 else 1
    return int(thin) if 1 <= thin < 2**53 else 1


def _mcmc_list(chains: RObject) -> Fit:
    return list_of_chains(chains, mcmc)


# Stan


def _not_sampled(method: str) -> InputError:
    return InputError(f"it is the output of Stan's {shorten(method, 30)} method, not MCMC draws")


def _stanfit(fit: RObject) -> Fit:
    sim, arguments = fit["sim"], fit["stan_args"].item(0)
    if (method := arguments["method"].word) not in ("", "sample", "sampling"):
        raise _not_sampled(method)
    if not sim["samples"].item_count:
        raise InputError("its Stan fit holds no draws: sampling failed, or was never run")
    check_chains(sim["samples"].item_count)
    samples, names = list(sim["samples"].items()), sim["fnames_oi"].text()
    if not method and not samples[0].attribute("sampler_params"):
        raise _not_sampled("generated quantities")
    # The vectors keep Stan's own names. Packages put theirs in fnames_oi.
    chains = [_stan_chain(vectors, names) for vectors in samples]
    warmup_rows = sim["warmup2"].numbers() if sim["warmup2"].length == len(chains) else [np.nan]
    if not all(0 <= rows < chain.length for rows, chain in zip(warmup_rows, chains, strict=False)):
        raise InputError("its Stan fit holds no draws after warm-up")
    kept = [chain.rows(int(n), chain.length) for n, chain in zip(warmup_rows, chains, strict=True)]
    return Fit(kept, replace(_stan_settings(fit, samples), warmup_dropped=int(max(warmup_rows))))


def _rstan(fit: RObject) -> Fit:
    """Only here do the parameters come first. Packages, and the argument `pars`, reorder them."""
    found, sim = _stanfit(fit), fit["sim"]
    if not sim["pars_oi"] or sim["pars_oi"].text() != fit["model_pars"].text():
        return found
    count = dimensions(sim["samples"].item(0).attribute("adaptation_info").word.encode()) or 0
    parameters = tuple(found.chains[0].names[:count])
    return found._replace(provenance=replace(found.provenance, parameters=parameters))


def _stan_chain(vectors: RObject, names: Sequence[str]) -> Chain:
    variables, statistics = from_vectors(vectors, names), vectors.attribute("sampler_params")
    if not statistics.item_count:
        return variables
    return side_by_side([[variables], [from_vectors(statistics)]])[0]


def _stan_settings(fit: RObject, samples: Sequence[RObject]) -> Provenance:
    arguments = [fit["stan_args"].item(chain) for chain in range(len(samples))]

    def settings(name: str, cmdstan_name: str) -> list[float]:
        """Give each chain's setting. Only the first place holds the defaults too."""
        found = (
            vectors.attribute("args")["control"][name].number
            or given["control"][name].number
            or given[name].number
            or given[cmdstan_name].number
            for vectors, given in zip(samples, arguments, strict=True)
        )
        return [value for value in found if value]

    statistics = samples[0].attribute("sampler_params").names
    is_hamiltonian, control = "stepsize__" in statistics, samples[0].attribute("args")["control"]
    depths = settings("max_treedepth", "max_depth") if "treedepth__" in statistics else []
    targets = settings("adapt_delta", "delta") if is_hamiltonian else []
    times = [vectors.attribute("elapsed_time") for vectors in samples]
    ids = {each["chain_id"].count or 0 for each in arguments}
    span = max(ids) - min(ids) + 1
    return Provenance(
        sampler="stan",
        interface="rstan",
        is_hamiltonian=is_hamiltonian,
        max_tree_depth=int(min(depths)) if depths else None,
        target_accept=min(targets, default=None),
        warmup_length=fit["sim"]["warmup"].count if is_hamiltonian else None,
        thin=fit["sim"]["thin"].count or 1,
        is_adaptation_off=is_hamiltonian and control["adapt_engaged"].number == 0,
        # RStan leaves out the chains that failed.
        planned_chains=span if len(ids) == len(samples) < span else None,
        chain_seconds=_seconds(
            [each.numbers().sum() for each in times if each.length == 2], samples
        ),
    )


def _seconds(times: Sequence[float], chains: Sequence[object]) -> tuple[float, ...]:
    is_whole = len(times) == len(chains) and all(0 <= time < np.inf for time in times)
    return tuple(map(float, times)) if is_whole else ()


def _stanreg(fit: RObject) -> Fit:
    if (algorithm := fit["algorithm"].word) not in ("", "sampling"):
        raise _not_sampled(algorithm)
    return _part("stanfit", _stanfit, "rstanarm")(fit)


def _brms_multiple(fit: RObject) -> Fit:
    return _with_note(
        _READERS["brmsfit"](fit),
        "brm_multiple fitted these chains to different data sets, so they need not agree. "
        "To judge each, save its own fit.",
    )


def _cmdstanr(fit: RObject) -> Fit:
    private = fit[".__enclos_env__"]["private"]
    settings = private["metadata_"]
    if (method := settings["method"].word) not in ("", "sample"):
        raise _not_sampled(method)
    # It reads its CSV files only as far as it is asked to.
    parts = [private[name] for name in ("draws_", "sampler_diagnostics_")]
    chains = side_by_side([_cmdstanr_chains(part) for part in parts if part]) if parts[0] else []
    wanted = {*settings["variables"].text(), *settings["sampler_diagnostics"].text()}
    needed = {name for name in wanted if name == "divergent__" or not name.endswith("__")}
    if not chains or not needed.issubset(chains[0].names):
        raise InputError(
            "its CmdStanR fit does not hold all its draws; check its CSV files, "
            'or save it in R with fit$save_object("fit.rds")'
        )
    is_hamiltonian = settings["algorithm"].word == "hmc"
    times, metric = settings["time"]["total"], private["inv_metric_"].item(0)
    return Fit(
        chains,
        Provenance(
            sampler="stan",
            interface="cmdstanr",
            is_hamiltonian=is_hamiltonian,
            max_tree_depth=settings["max_treedepth"].count,
            target_accept=settings["adapt_delta"].number if is_hamiltonian else None,
            warmup_length=settings["iter_warmup"].count if is_hamiltonian else None,
            thin=settings["thin"].count or 1,
            is_adaptation_off=is_hamiltonian and settings["adapt_engaged"].number == 0,
            parameters=tuple(settings["variables"].text()[1 : 1 + metric.shape[0]]),
            planned_chains=fit["runset"]["args"]["proc_ids"].length or None,
            chain_seconds=_seconds(times.numbers().tolist() if times.length else [], chains),
        ),
    )


def _cmdstanr_chains(draws: RObject) -> Sequence[Chain]:
    """Read the draws in whichever of posterior's forms the user last asked for."""
    if "draws_df" in draws.classes:
        whole = from_vectors(draws)
        kept = [at for at, name in enumerate(whole.names) if not name.startswith(".")]
        whole = Chain([whole.names[at] for at in kept], whole.starts[kept], whole.length)
        return split(whole, len(np.unique(draws[".chain"].numbers())) or 1)
    form = next((name for name in draws.classes if name.startswith("draws_")), "")
    return _READERS.get(form, _draws_array)(draws).chains


# JAGS, BUGS, NIMBLE and MCMCglmm


def _from_jags(chains: Sequence[Chain], package: str, burn_in: RObject, thin: RObject) -> Fit:
    settings = Provenance(
        sampler="jags",
        interface=package,
        warmup_length=burn_in.count,
        warmup_unmarked=not burn_in.count,
        thin=thin.count or 1,
    )
    return Fit(chains, settings)


def _bugs(fit: RObject) -> Fit:
    # Its sims.matrix and sims.list are shuffled.
    return _from_jags(from_array(fit["sims.array"]), "r2jags", fit["n.burnin"], fit["n.thin"])


def _jagsui(fit: RObject) -> Fit:
    chains, settings = _mcmc_list(fit["samples"]).chains, fit["mcmc.info"]
    return _from_jags(chains, "jagsui", settings["n.burnin"], settings["n.thin"])


def _runjags(fit: RObject) -> Fit:
    return _from_jags(_mcmc_list(fit["mcmc"]).chains, "runjags", fit["burnin"], fit["thin"])


def _jags_samples(monitors: RObject) -> Fit:
    def is_trace(array: RObject) -> bool:
        """Other monitors hold running means, or one series for all the chains."""
        axes = array.attribute("dim").names
        return len(array.shape) > 2 and axes[-2:] in ([], ["iteration", "chain"])

    arrays = monitors.fields
    if not (traces := {name: array for name, array in arrays.items() if is_trace(array)}):
        raise InputError('it holds JAGS\'s summaries, not draws; monitor with type = "trace"')
    chains = side_by_side([from_mcarray(name, array) for name, array in traces.items()])
    thin = _thin(next(iter(traces.values())).attribute("iterations"))
    fit = Fit(chains, replace(_NO_SETTINGS, sampler="jags", thin=thin))
    if others := [name for name in arrays if name not in traces]:
        return _with_note(fit, f"Monitors that are not traces were left out: {some_of(others)}.")
    return fit


def _is_nimble(result: RObject) -> bool:
    """Recognise a list of chain1, chain2 and so on, or one of `samples` and their summaries."""
    names = result.names
    if names[:1] == ["samples"] and set(names) <= {"samples", "samples2", "summary", "WAIC"}:
        samples = result["samples"]
        return bool((samples.item(0) or samples).attribute("dimnames"))
    is_numbered = names == [f"chain{number}" for number in range(1, len(names) + 1)]
    return is_numbered and bool(names) and result.item(0).is_numbers


def _nimble(result: RObject) -> Fit:
    def chains(samples: RObject) -> Sequence[Chain]:
        return (_mcmc_list if samples.is_list else mcmc)(samples).chains

    fit = Fit(chains(result["samples"] or result), replace(_NO_SETTINGS, sampler="nimble"))
    if not result["samples2"]:
        return fit
    first, second = fit.chains[0], (more := chains(result["samples2"]))[0]
    if first.length != second.length:
        return _with_note(
            fit, f"samples2 is thinned differently, and was not judged: {some_of(second.names)}."
        )
    known = set(first.names)
    new = [at for at, name in enumerate(second.names) if name not in known]
    names = [second.names[at] for at in new]
    more = [
        Chain(names, each.starts[new], each.length) for each in more if each.names == second.names
    ]
    return fit._replace(chains=side_by_side([fit.chains, more]))


def _mcmcglmm(fit: RObject) -> Fit:
    parts: list[list[Chain]] = []
    taken: set[str] = set()
    for name, part in fit.fields.items():
        if "mcmc" in part.classes and part.length:
            chain = from_matrix(part, name)
            # A fixed effect and a variance may have one name.
            names = [f"{name}:{each}" if each in taken else each for each in chain.names]
            taken.update(names)
            parts.append([chain._replace(names=names)])
    first_iteration = fit["Sol"].attribute("mcpar").count or 1
    settings = Provenance(
        sampler="mcmcglmm",
        warmup_length=first_iteration - 1,
        thin=_thin(fit["Sol"].attribute("mcpar")),
        warmup_unmarked=first_iteration == 1,
    )
    return Fit(side_by_side(parts), settings)


_READERS: dict[str, Reader] = {
    "draws_array": _draws_array,
    "draws_matrix": _draws_matrix,
    "draws_df": table,
    "draws_list": _draws_list,
    "draws_rvars": _draws_rvars,
    "mcmc": mcmc,
    "mcmc.list": _mcmc_list,
    "stanfit": _rstan,
    "brmsfit": _part("fit", _stanfit, "brms"),
    "brmsfit_multiple": _brms_multiple,
    "stanreg": _stanreg,
    "CmdStanFit": _cmdstanr,
    "rjags": _part("BUGSoutput", _bugs, "R2jags"),
    "bugs": _bugs,
    "jagsUI": _jagsui,
    "jagsUIbasic": _jagsui,
    "runjags": _runjags,
    "MCMCglmm": _mcmcglmm,
}
