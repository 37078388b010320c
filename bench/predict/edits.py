"""Every single change that can be made to a base program or to its data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from bench.predict.bases import (
    DATA,
    MODEL,
    PARAMETERS,
    TRANSFORMED,
    Base,
    Lines,
    Place,
    unconstrained,
)
from bench.predict.simulate import SIMULATORS, Study

TILDE = re.compile(
    r"(?P<left>(?:to_vector\()?(?P<name>\w+).*) ~ (?P<family>\w+)\((?P<arguments>.*)\);"
)
CONSTANT = re.compile(r"(?:(?<=\()|(?<=, ))-?\d[\d.]*(?:e[-+]?\d+)?(?=[,)])")
_LOCATION_SCALE = ("normal", "student_t", "cauchy", "double_exponential", "logistic")
_POSITIVE_PRIORS = (
    "exponential(0.1)",
    "gamma(2, 1)",
    "gamma(0.01, 0.01)",
    "inv_gamma(3, 2)",
    "inv_gamma(0.01, 0.01)",
    "lognormal(0, 3)",
    "cauchy(0, 5)",
    "uniform(0, 3)",
)
_DESIGNS = {"rows": (0.15, 0.4, 2.5), "groups": (0.3, 2), "signal": (0.05, 0.3, 3)}


@dataclass(frozen=True, eq=False)
class Edit:
    """New text for some places (empty to delete one), or a `(target, amount)` for the data."""

    kind: str
    detail: str
    lines: Lines = field(default_factory=dict)
    data: tuple[str, float] | None = None

    @property
    def name(self) -> str:
        return f"{self.kind}:{self.detail}"

    @property
    def touches(self) -> set[object]:
        return {*self.lines, *(self.data or ())[:1]}


@cache
def edits(base: Base) -> dict[str, Edit]:
    makers = (_swaps, _constants, _deletions, _centrings, _uncentrings, _redundancies, _designs)
    return {edit.name: edit for make in (*makers, _units, _ridges) for edit in make(base)}


def _tildes(base: Base) -> Iterator[tuple[Place, re.Match[str]]]:
    for place, text in base.lines.items():
        if match := TILDE.fullmatch(text):
            yield place, match


def _parameters(base: Base) -> dict[str, tuple[Place, str]]:
    return {match["name"]: (place, match["type"]) for place, match in base.declarations(PARAMETERS)}


def _swaps(base: Base) -> Iterator[Edit]:
    positive = {name for name, (_, kind) in _parameters(base).items() if "<lower=0>" in kind}
    for place, match in _tildes(base):
        family, arguments = match["family"], match["arguments"]
        choices: list[str] = []
        if match["name"] in positive and not re.search("[a-z]", arguments):
            choices += _POSITIVE_PRIORS
        elif family in _LOCATION_SCALE:
            pair = arguments.split(", ", 1)[1] if family == "student_t" else arguments
            others = (other for other in _LOCATION_SCALE if other != family)
            choices += [f"{to}({'3, ' if to == 'student_t' else ''}{pair})" for to in others]
        for index, choice in enumerate(choices):
            if (text := f"{match['left']} ~ {choice};") != match[0]:
                yield Edit("swap", f"{place.line}.{index}", {place: text})


def _constants(base: Base) -> Iterator[Edit]:
    for place, match in _tildes(base):
        text = match[0]
        for index, constant in enumerate(CONSTANT.finditer(text, match.start("family"))):
            for factor in (0.01, 0.1, 10, 100) if float(constant[0]) else ():
                value = f"{float(constant[0]) * factor:g}"
                changed = text[: constant.start()] + value + text[constant.end() :]
                yield Edit("constant", f"{place.line}.{index}x{factor}", {place: changed})


def _deletions(base: Base) -> Iterator[Edit]:
    parameters = _parameters(base)
    for place, match in _tildes(base):
        if match["name"] in parameters:
            yield Edit("no_prior", match["left"].replace(" ", ""), {place: ""})
    for name, (place, kind) in parameters.items():
        if unconstrained(kind) != kind:
            yield Edit("no_constraint", name, {place: f"{unconstrained(kind)} {name};"})


def _centrings(base: Base) -> Iterator[Edit]:
    parameters = _parameters(base)
    priors = {match["left"]: place for place, match in _tildes(base)}
    for place, match in base.declarations(TRANSFORMED):
        if form := re.fullmatch(r"(?:(.+) \+ )?(\w+) \* (z\w*)", match["value"]):
            location, scale, raw = form.groups("0")
            lines = {
                place: "",
                parameters[raw][0]: f"{match['type']} {match['name']};",
                priors[raw]: f"{match['name']} ~ normal({location}, {scale});",
            }
            yield Edit("centring", match["name"], lines)


def _uncentrings(base: Base) -> Iterator[Edit]:
    parameters = _parameters(base)
    for place, match in _tildes(base):
        location, _, scale = match["arguments"].rpartition(", ")
        name = match["left"]
        if match["family"] == "normal" and name in parameters and scale in parameters:
            declared, kind = parameters[name]
            lines = {
                declared: f"{kind} z;",
                Place(TRANSFORMED, 0): f"{kind} {name} = {location} + {scale} * z;",
                place: "z ~ std_normal();",
            }
            yield Edit("centring", name, lines)


def _redundancies(base: Base) -> Iterator[Edit]:
    """Let a second parameter do the job of an existing one, by a sum or a product."""
    for name, (_, kind) in _parameters(base).items():
        word = re.compile(rf"\b{name}\b(?![( ]~|\()")
        uses = [p for p, text in base.lines.items() if p.block > PARAMETERS and word.search(text)]
        if kind != "real" or len(uses) != 1:
            continue
        for operator, centre in (("+", 0), ("*", 1)):
            for width in (0.1, 1, 10, 100, None):
                lines = {
                    Place(PARAMETERS, 1000): "real extra;",
                    Place(MODEL, 1000): f"extra ~ normal({centre}, {width});" if width else "",
                    uses[0]: word.sub(f"({name} {operator} extra)", base.lines[uses[0]]),
                }
                yield Edit("redundant", f"{name}{operator}{width}", lines)


def _ridges(base: Base) -> Iterator[Edit]:
    """A redundant sum in which neither parameter has a prior that holds it."""
    priors = {match["left"]: place for place, match in _tildes(base)}
    for edit in _redundancies(base):
        name, plus, width = edit.detail.partition("+")
        if plus and width in ("100", "None"):
            prior = f"{name} ~ normal(0, 100);" if width == "100" else ""
            yield Edit("ridge", edit.detail, {**edit.lines, priors[name]: prior})


def _designs(base: Base) -> Iterator[Edit]:
    def simulated(**factors: float) -> str:
        return repr(SIMULATORS[base.name](Study(np.random.RandomState(0), **factors)))

    for target, factors in _DESIGNS.items():
        for factor in factors:
            if simulated(**{target: factor}) != simulated():
                yield Edit("design", f"{target}x{factor}", data=(target, factor))


def _units(base: Base) -> Iterator[Edit]:
    for _, match in base.declarations(DATA):
        if "int" not in match["type"]:
            name = match["name"]
            for factor in (0.001, 0.1, 10, 100, 1000):
                yield Edit("rescale", f"{name}x{factor}", data=(name, factor))
            for amount in (10, 100):
                yield Edit("shift", f"{name}+{amount}", data=(name, amount))
