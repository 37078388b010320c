"""Expressions with what can be known of them before sampling: their inputs and rough size.

Spelling is evened out here. Indexing and transposing vanish, `.*` is `*`, and `y ~ normal(m, s)` is
`normal_lpdf(y | m, s)`, so that one model gives one set of terms however it is written.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from mixwell.predict._distributions import GLMS, ROLES
from mixwell.predict._syntax import Node

_DENSITY = re.compile(r"(\w+)_lu?p[dm]f")
_NEVER_NEGATIVE = frozenset({"exp", "square", "sqrt", "abs", "inv_logit", "softmax", "Phi"})
_MAGNITUDES: dict[str, Callable[[float], float]] = {
    "exp": lambda value: math.exp(min(value, 20)),
    "log": lambda value: max(abs(math.log(max(value, 1e-12))), 1),
    "sqrt": math.sqrt,
    "square": lambda value: value * value,
    **dict.fromkeys(("inv_logit", "softmax", "Phi", "sin", "cos", "tanh"), lambda _: 1.0),
}


@dataclass(frozen=True, slots=True)
class Term:
    label: str
    parts: tuple["Term", ...] = ()
    parameters: frozenset[str] = frozenset()
    data: frozenset[str] = frozenset()
    signed: frozenset[str] = frozenset()  # unbounded parameters that can make it negative
    magnitude: float = 1.0
    exact: float | None = None
    name: str = ""  # of the parameter or data variable, if it is nothing more than that
    family: str = ""  # of a density, whose parts are the outcome and the arguments

    def walk(self) -> Iterator["Term"]:
        pending = [self]
        while pending:
            yield (term := pending.pop())
            pending += term.parts

    def by_role(self) -> Iterator[tuple[str, "Term"]]:
        """A density's arguments, or those of `log_mix`, each with its meaning."""
        if self.label == "log_mix":
            return zip(["probability"], self.parts, strict=False)
        return zip(ROLES.get(self.family, ()), self.parts[1:], strict=False)


Lookup = Callable[[str], Term]


def constant(value: float) -> Term:
    value = min(max(value, -1e30), 1e30)
    return Term("constant", magnitude=abs(value), exact=value)


def combine(label: str, parts: Sequence[Term], magnitude: float | None = None) -> Term:
    if magnitude is None:
        magnitude = max((part.magnitude for part in parts), default=1.0)
    parameters = _union(part.parameters for part in parts)
    data = _union(part.data for part in parts)
    magnitude = min(magnitude, 1e30)
    if not parameters:
        return Term("data" if data else "constant", data=data, magnitude=magnitude)
    signed = _union(part.signed for part in parts if label not in _NEVER_NEGATIVE)
    return Term(label, tuple(parts), parameters, data, signed, magnitude)


def _union(sets: Iterable[frozenset[str]]) -> frozenset[str]:
    return frozenset[str]().union(*sets)


def total(parts: Sequence[Term], signs: Sequence[str]) -> Term:
    """Add `parts`; `signs` holds the operator before each but the first."""
    values = [part.exact for part in parts if part.exact is not None]
    if len(values) == len(parts):
        signed = zip(["+", *signs], values, strict=True)
        return constant(sum(-value if sign == "-" else value for sign, value in signed))
    return combine("+", _flattened("+", parts), sum(part.magnitude for part in parts))


def product(parts: Sequence[Term], operators: Sequence[str]) -> Term:
    """Multiply and divide `parts`; `operators` holds the one before each but the first."""
    known = all(part.exact is not None for part in parts) and "%" not in operators
    result = 1.0
    for operator, part in zip(["*", *operators], parts, strict=True):
        factor = (part.exact or 0.0) if known else part.magnitude
        result = result / (factor or 1) if "/" in operator else result * factor
        result = min(max(result, -1e30), 1e30)
    label = "/" if any("/" in operator for operator in operators) else "*"
    return constant(result) if known else combine(label, _flattened(label, parts), result)


def _flattened(label: str, parts: Sequence[Term]) -> list[Term]:
    return [inner for part in parts for inner in (part.parts if part.label == label else [part])]


def density(family: str, parts: Sequence[Term]) -> Term:
    """The log density of `parts[0]`: a likelihood if that involves data, otherwise a prior."""
    if family == "std_normal":
        family, parts = "normal", [*parts, constant(0), constant(1)]
    elif family in GLMS and len(parts) >= 4:
        outcome, x, alpha, beta, *rest = parts
        family, parts = GLMS[family], [outcome, total([alpha, product([x, beta], "*")], "+"), *rest]
    term = combine("likelihood" if parts[0].data else "prior", parts, 1.0)
    return replace(term, family=family, signed=frozenset()) if term.parts else term


def evaluate(node: Node, lookup: Lookup) -> Term:
    if node.kind == "number":
        return constant(float(node.words[0].rstrip("i")))
    if node.kind == "variable":
        return lookup(node.words[0])
    if node.kind in ("indexed", "transposed", "member"):
        return evaluate(node.children[0], lookup)
    parts = [evaluate(child, lookup) for child in node.children]
    match node.kind:
        case "sum":
            return total(parts, node.words)
        case "product":
            return product(parts, node.words)
        case "unary" if node.words[0] != "!":
            negated = node.words[0] == "-" and parts[0].exact
            return constant(-negated) if negated else parts[0]
        case "call":
            return _call(node.words[0], parts)
        case "power" if parts[1].exact == 2:
            return _call("square", parts[:1])
    return combine(node.kind, parts)


def _call(name: str, parts: Sequence[Term]) -> Term:
    if parts and (match := _DENSITY.fullmatch(name)):
        return density(match[1], parts)
    if parts and name.startswith(("rep_", "to_")):
        return parts[0]
    if name in _MAGNITUDES and len(parts) == 1:
        return combine(name, parts, _MAGNITUDES[name](parts[0].magnitude))
    return combine(name, parts)
