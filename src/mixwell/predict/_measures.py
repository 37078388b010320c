"""Numeric features. Each is the largest of its readings, and blame goes to that reading's line."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from mixwell.predict import _evidence
from mixwell.predict._distributions import (
    FLAT,
    POSITIVE_ROLES,
    POSITIVE_SUPPORT,
    log_spread,
    tail_weight,
)
from mixwell.predict._outline import Outline
from mixwell.predict._terms import Term

SIZES = ("observations", "parameters", "parameters per observation")


class Reading(NamedTuple):
    name: str  # reads as a reason for blame
    value: float
    line: int | None = None


def _log(value: float) -> float:
    return math.log10(min(max(value, 1e-8), 1e12))


class Measures:
    """Takes readings from a program's outlines: at its `start`, and as `wide` as its priors."""

    def __init__(self, start: Outline, wide: Outline) -> None:
        self.start, self.wide = start, wide
        self.parameters = wide.parameters
        self.priors, self.likelihoods = wide.terms("prior"), wide.terms("likelihood")

    def __iter__(self) -> Iterator[Reading]:
        yield from self._sizes()
        yield from self._data()
        yield from self._evidence()
        yield from self._missing_priors()
        yield from self._missing_bounds()
        yield from self._redundancy()
        yield from self._links()
        yield from self._nonlinearity()
        yield from self._mixtures()
        for line, prior in self.priors:
            yield from self._prior(line, prior)
        for line, likelihood in self.likelihoods:
            yield from self._likelihood(line, likelihood)
        for line, effects, scale, form in self._hierarchies:
            yield from self._hierarchy(line, effects, scale, form)

    @cached_property
    def _observed(self) -> frozenset[str]:
        return frozenset(name for _, term in self.likelihoods for name in term.parts[0].data)

    @cached_property
    def _observations(self) -> float:
        return max(sum(self.wide.data[name].profile.size for name in self._observed), 1)

    @cached_property
    def _hierarchies(self) -> list[tuple[int, str, Term, str]]:
        """Vectors whose spread is a parameter: the line, the vector, that spread and the form."""
        found = []
        for line, prior in self.priors:
            name = prior.parts[0].name
            if name and not self.parameters[name].scalar:
                form = "non-centred" if self.parameters[name].multiplier else "centred"
                for role, argument in prior.by_role():
                    if role != "location" and argument.parameters:
                        found.append((line, name, argument, form))
        for line, term in self.wide.terms("*"):
            scales = [part for part in term.parts if part.label.endswith("scalar")]
            effects = [part.name for part in term.parts if part.label == "free vector"]
            if scales and effects:
                found.append((line, effects[0], scales[0], "non-centred"))
        return found

    @cached_property
    def _jobs(self) -> dict[str, str]:
        """What each parameter is for, which decides how much its prior and bounds matter."""
        jobs = {
            name: "coefficient" if parameter.constraint == "free" else "bounded parameter"
            for name, parameter in self.parameters.items()
        }
        for _, likelihood in self.wide.terms("likelihood", "log_mix"):
            for role, argument in likelihood.by_role():
                if role in ("scale", "shape", "probability") and argument.name:
                    jobs[argument.name] = role
        for _, effects, scale, _ in self._hierarchies:
            jobs |= dict.fromkeys(scale.parameters, "group scale") | {effects: "group effect"}
        return jobs

    @cached_property
    def _direct(self) -> set[str]:
        """Parameters that the data pin down alone: scales and linear terms, outside any mixture."""
        found = set()
        pending = [
            argument
            for _, root in self.wide.statements
            for role, argument in root.by_role()
            if root.label == "likelihood" and role in ("location", "link", "scale")
        ]
        while pending:
            found.add((term := pending.pop()).name)
            linear = term.label == "*" and sum(bool(part.parameters) for part in term.parts) == 1
            pending += term.parts if linear or term.label == "+" else ()
        return found

    def _support(self, name: str) -> float:
        """How many values inform a parameter: the groups for a group scale, else observations."""
        return self._groups.get(name) or self._observations / self.parameters[name].size

    @cached_property
    def _groups(self) -> dict[str, float]:
        return {
            name: self.parameters[effects].size
            for _, effects, scale, _ in self._hierarchies
            for name in scale.parameters
        }

    def _sizes(self) -> Iterator[Reading]:
        count = sum(parameter.size for parameter in self.parameters.values())
        values = (self._observations, count, count / self._observations)
        return (Reading(name, _log(value)) for name, value in zip(SIZES, values, strict=True))

    def _data(self) -> Iterator[Reading]:
        used = {name for _, root in self.wide.statements for name in root.data}
        for name, datum in self.wide.data.items():
            found = datum.profile
            if name in used and found.spreads and (name in self._observed or not datum.integer):
                kind = "outcome" if name in self._observed else "predictor"
                yield Reading(f"{kind} on a large scale", _log(max(found.spreads)), datum.line)
                yield Reading(f"{kind} on a small scale", -_log(min(found.spreads)), datum.line)
                yield Reading(f"{kind} far from zero", _log(1 + found.offset), datum.line)

    def _evidence(self) -> Iterator[Reading]:
        for name in sorted(self._observed):
            line, y = self.wide.data[name].line, self.wide.data[name].profile.values
            if y is None or y.ndim != 1 or len(y) < 4:
                continue
            trends = [_evidence.along(y[1:], y[:-1])]
            for other, datum in self.wide.data.items():
                x = datum.profile.values
                if other == name or x is None or len(x) != len(y):
                    continue
                if not datum.integer:
                    trends.append(_evidence.along(y, x))
                elif x.ndim == 1 and x.min() == 1 and (f := _evidence.between_groups(y, x)):
                    yield Reading("groups that barely differ", -_log(f), datum.line)
                    for at, _, _, form in self._hierarchies:
                        if form == "centred":
                            yield Reading("centred hierarchy of like groups", -_log(f), at)
                        else:
                            yield Reading("non-centred hierarchy of distinct groups", _log(f), at)
            yield Reading("no clear trend in the outcome", -_log(1 + max(trends)), line)

    def _nonlinearity(self) -> Iterator[Reading]:
        """Parameters that multiply each other, which bends the posterior."""
        for line, term in self.wide.terms("*", "/"):
            if sum(bool(part.parameters) for part in term.parts) > 1:
                loosest = max(part.magnitude for part in term.parts if part.parameters)
                yield Reading("product of loosely held parameters", _log(loosest), line)

    def _missing_priors(self) -> Iterator[Reading]:
        covered = {name for _, prior in self.priors for name in prior.parts[0].parameters}
        # A function whose name ends in _lp may hold the priors of its arguments.
        for _, term in self.wide.terms():
            covered |= term.parameters if term.label.endswith("_lp") else set()
        for name, parameter in self.parameters.items():
            if name not in covered and parameter.constraint not in ("interval", "simplex"):
                scarcity = -_log(self._support(name))
                yield Reading("no prior", scarcity, parameter.line)
                yield Reading(f"no prior on a {self._jobs[name]}", scarcity, parameter.line)
                if name not in self._direct:
                    yield Reading(
                        "no prior, and only an indirect tie to the data", scarcity, parameter.line
                    )

    def _missing_bounds(self) -> Iterator[Reading]:
        for _, term in self.wide.terms():
            needy = [part for role, part in term.by_role() if role in POSITIVE_ROLES]
            if term.family in POSITIVE_SUPPORT or term.label in ("log", "sqrt"):
                needy += term.parts[:1]
            for name in {name for part in needy for name in part.signed}:
                line, scarcity = self.parameters[name].line, -_log(self._support(name))
                yield Reading("no bound, yet must be positive", scarcity, line)
                yield Reading(f"no bound on a {self._jobs[name]}", scarcity, line)
                if self._jobs[name] != "scale":  # the data alone keep that away from zero
                    yield Reading("can run into a missing bound", scarcity, line)
        for _, _, scale, _ in self._hierarchies:
            if scale.label == "free scalar":
                yield Reading("group scale of either sign", 1, self.parameters[scale.name].line)

    def _redundancy(self) -> Iterator[Reading]:
        for line, term in self.wide.terms("+", "*"):
            free = {part.name: part.magnitude for part in term.parts if part.label == "free scalar"}
            if len(free) > 1:
                how = "sum" if term.label == "+" else "product"
                ridge = _log(sorted(free.values())[-2])
                yield Reading(f"only the {how} of two parameters is identified", ridge, line)

    def _links(self) -> Iterator[Reading]:
        for outline, name in ((self.start, "at the start"), (self.wide, "under the priors")):
            for line, term in outline.terms():
                inner = [part for role, part in term.by_role() if role == "link"]
                for part in term.parts if term.label in ("exp", "inv_logit") else inner:
                    if part.parameters:
                        yield Reading(f"large exponent {name}", _log(part.magnitude), line)

    def _mixtures(self) -> Iterator[Reading]:
        if not self.wide.terms("log_mix", "log_sum_exp"):
            return
        mixed = {name for _, term in self.likelihoods for name in term.parameters}
        ordered = any("ordered" in parameter.constraint for parameter in self.parameters.values())
        for name, parameter in self.parameters.items():
            if name in mixed and not parameter.scalar and not ordered:
                yield Reading("mixture components can swap labels", 1, parameter.line)
        for line, term in self.wide.terms("log_mix", "log_sum_exp"):
            yield Reading("mixture of few observations", -_log(self._observations), line)
            for name in term.data & self._observed:
                kurtosis = self.wide.data[name].profile.kurtosis
                yield Reading("mixture without clear clusters", _log(kurtosis), line)

    def _prior(self, line: int, prior: Term) -> Iterator[Reading]:
        outcome, *rest = prior.parts
        if not outcome.name:
            return
        parameter, job = self.parameters[outcome.name], self._jobs[outcome.name]
        arguments = [part.magnitude for part in rest]
        if prior.family == "uniform" and parameter.constraint != "interval":
            yield Reading(
                "uniform prior without matching bounds", -_log(self._support(outcome.name)), line
            )
        if not any(part.parameters for part in rest):
            yield Reading(f"wide prior on a {job}", _log(min(outcome.magnitude, FLAT)), line)
            yield Reading(f"narrow prior on a {job}", -_log(outcome.magnitude), line)
        if tails := tail_weight(prior.family, arguments):
            yield Reading("heavy-tailed prior", _log(tails / self._support(outcome.name)), line)
        if outcome.name not in self._direct and parameter.constraint != "interval":
            looseness = min(outcome.magnitude * (1 + 10 * tails), FLAT)
            yield Reading(
                "loose prior, and only an indirect tie to the data", _log(looseness), line
            )
        if parameter.constraint != "free":
            reach = log_spread(prior.family, arguments) / self._support(outcome.name)
            yield Reading("prior piled up at a bound", _log(reach), line)

    def _likelihood(self, line: int, likelihood: Term) -> Iterator[Reading]:
        outcome, *rest = likelihood.parts
        if tails := tail_weight(likelihood.family, [part.magnitude for part in rest]):
            yield Reading("heavy-tailed likelihood", _log(tails), line)
        profiles = [self.wide.data[name].profile for name in outcome.data]
        sizes = {
            "location": max(found.magnitude for found in profiles),
            "scale": max(max(found.spreads, default=found.magnitude) for found in profiles),
        }
        for role, argument in likelihood.by_role():
            if role in sizes and argument.parameters:
                excess = _log(sizes[role]) - _log(argument.magnitude)
                yield Reading(f"data beyond the prior for their {role}", excess, line)
                if not argument.parameters <= self._direct:
                    yield Reading("data beyond the priors of a nonlinear model", excess, line)

    def _hierarchy(self, line: int, effects: str, scale: Term, form: str) -> Iterator[Reading]:
        groups = self.parameters[effects].size
        yield Reading(
            f"{form} hierarchy with little data per group", _log(groups / self._observations), line
        )
        yield Reading(f"{form} hierarchy with few groups", -_log(groups), line)
        yield Reading(f"{form} hierarchy with a loose scale", _log(scale.magnitude), line)
