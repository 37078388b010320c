"""A walk through a program with its data, which lists its variables and what each line computes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from mixwell._base.errors import ReadError
from mixwell.predict import _terms
from mixwell.predict._data import Profile, profile
from mixwell.predict._distributions import FLAT, width
from mixwell.predict._syntax import Node
from mixwell.predict._terms import Term

_SQUARE = frozenset({"corr_matrix", "cov_matrix", "cholesky_factor_corr", "cholesky_factor_cov"})
_PLAIN = frozenset({"real", "vector", "row_vector", "matrix"})


@dataclass(frozen=True)
class Parameter:
    line: int
    constraint: str  # free, lower, upper, interval, or a type such as simplex
    scalar: bool
    size: float
    multiplier: Term | None

    @property
    def label(self) -> str:
        return f"{self.constraint} {'scalar' if self.scalar else 'vector'}"


@dataclass(frozen=True)
class Datum:
    line: int
    integer: bool
    profile: Profile


@dataclass
class Outline:
    """The parts of a program that shape its density. `statements` pairs a line with a term."""

    parameters: dict[str, Parameter] = field(default_factory=dict)
    data: dict[str, Datum] = field(default_factory=dict)
    statements: list[tuple[int, Term]] = field(default_factory=list)

    def terms(self, *labels: str) -> list[tuple[int, Term]]:
        everything = ((line, term) for line, root in self.statements for term in root.walk())
        return [(line, term) for line, term in everything if not labels or term.label in labels]


@dataclass(frozen=True)
class Source:
    """A parsed program and its data, with the names that errors call them by."""

    tree: Node
    data: Mapping[str, Any]
    path: str = "program"
    data_path: str | None = "data"


def outlines(source: Source) -> tuple[Outline, Outline]:
    """Outline a program with parameters near 1, where Stan starts, and as wide as their priors."""
    profiles: dict[str, Profile] = {}
    start = latest = _Walk(source, profiles, {}).outline
    # Each round carries the widths one level down a hierarchy.
    for _ in range(3):
        latest = _Walk(source, profiles, _widths(latest)).outline
    return start, latest


def _widths(outline: Outline) -> dict[str, float]:
    widths = dict.fromkeys(outline.parameters, FLAT)
    for _, prior in outline.terms("prior"):
        outcome, *arguments = prior.parts
        for name in outcome.parameters:
            # A random walk is its own prior's location, which says nothing of its width.
            own = [0.0 if name == part.name else part.magnitude for part in arguments]
            widths[name] = min(widths[name], width(prior.family, own))
    return widths


class _Walk:
    def __init__(
        self, source: Source, profiles: dict[str, Profile], widths: Mapping[str, float]
    ) -> None:
        self.source, self.profiles, self.widths = source, profiles, widths
        self.outline = Outline()
        self.scope: dict[str, Term] = {}
        self.line = 1
        for block in source.tree.children:
            # Neither has lines that the sampler runs by themselves.
            if block.kind not in ("functions", "generated_quantities"):
                self.block = block.kind
                for item in block.children:
                    self._statement(item)

    def _lookup(self, name: str) -> Term:
        if name in self.scope:
            return self.scope[name]
        functions = (f for block in self.source.tree.all("functions") for f in block.children)
        if any(name == function.words[0] for function in functions):
            return Term("constant")
        raise ReadError(self.source.path, f"`{name}` is not declared", self.line)

    def _evaluate(self, node: Node) -> Term:
        self.line = node.line
        return _terms.evaluate(node, self._lookup)

    def _statement(self, node: Node) -> None:
        match node.kind:
            case "declaration":
                for declared in node.all("declared"):
                    self._declare(declared, node.children[0], node.line)
            case "assignment":
                self._assignment(node)
            case "tilde":
                outcome, distribution, *_ = node.children
                parts = [self._evaluate(part) for part in (outcome, *distribution.children)]
                self._record(node.line, _terms.density(distribution.words[0], parts))
            case "increment" | "effect":
                self._record(node.line, self._evaluate(node.children[0]))
            case "for":
                self.scope[node.words[0]] = _stored(self._evaluate(node.children[0]), exact=None)
                self._statement(node.children[-1])
            case "if" | "while" | "block":
                for child in node.children[node.kind != "block" :]:
                    self._statement(child)

    def _record(self, line: int, term: Term) -> None:
        if term.label == "+" and any(part.family for part in term.parts):
            self.outline.statements += [(line, part) for part in term.parts if part.family]
        elif term.parts:
            self.outline.statements.append((line, term))

    def _assignment(self, node: Node) -> None:
        left, value = node.children[0], self._evaluate(node.children[1])
        self._record(node.line, value)
        for name, whole in _assigned(left):
            if name == "jacobian" and name not in self.scope:
                continue
            if whole and node.words[0] == "=":
                self.scope[name] = _stored(value, exact=None)
            else:
                self.scope[name] = _stored(_terms.combine("", [self._lookup(name), value]), None)

    def _declare(self, declared: Node, kind: Node, line: int) -> None:
        name = declared.words[0]
        if self.block == "data":
            self._declare_data(name, kind, line)
        elif self.block == "parameters":
            self._declare_parameter(name, kind, line)
        elif declared.children:
            value = self._evaluate(declared.children[0])
            self._record(line, value)
            self.scope[name] = _stored(value, value.exact)
        else:
            self.scope[name] = Term("constant", magnitude=0)

    def _shape(self, kind: Node) -> list[Term]:
        sizes = [self._evaluate(size) for sizes in kind.all("sizes") for size in sizes.children]
        if _SQUARE.intersection(kind.words) and len(kind.all("sizes")[-1].children) == 1:
            sizes.append(sizes[-1])
        return sizes

    def _declare_parameter(self, name: str, kind: Node, line: int) -> None:
        bounds = {bound.words[0]: self._evaluate(bound.children[0]) for bound in kind.all("bound")}
        limits = [word for word in ("lower", "upper") if word in bounds]
        constraint = kind.words[0] if kind.words else "tuple"
        if constraint in _PLAIN:
            constraint = "interval" if len(limits) == 2 else "".join(limits) or "free"
        magnitude = self.widths.get(name, 1.0)
        if constraint == "interval":
            magnitude = min(magnitude, max(bounds[word].magnitude for word in limits))
        elif constraint == "simplex":
            magnitude = 1.0
        shape = self._shape(kind)
        size = min(math.prod(extent.magnitude for extent in shape), 1e30)
        parameter = Parameter(line, constraint, not shape, size, bounds.get("multiplier"))
        own = frozenset([name])
        if size:
            self.outline.parameters[name] = parameter
            signed = own if constraint == "free" else frozenset()
            self.scope[name] = Term(
                parameter.label, (), own, frozenset(), signed, magnitude, None, name
            )
        else:
            self.scope[name] = _terms.constant(0)

    def _declare_data(self, name: str, kind: Node, line: int) -> None:
        if name not in self.profiles:
            self.profiles[name] = self._profile(name, kind, line)
        found = self.profiles[name]
        self.outline.data[name] = Datum(line, kind.words == ("int",), found)
        if found.exact is not None:
            # A prior's constant is the same constant whether typed in or passed as data.
            self.scope[name] = replace(_terms.constant(found.exact), data=frozenset([name]))
        else:
            self.scope[name] = Term("data", data=frozenset([name]), magnitude=found.magnitude)

    def _profile(self, name: str, kind: Node, line: int) -> Profile:
        source = self.source
        declared = [extent.exact for extent in self._shape(kind)]
        if name not in source.data and 0 in declared:
            return Profile((0,))
        if source.data_path is None:
            raise ReadError(source.path, f"`{name}` is data, but no data was given (--data)", line)
        where = f"line {line} of {source.path}"
        if name not in source.data:
            raise ReadError(source.data_path, f"`{name}` is missing; {where} declares it")
        if not kind.words:  # a tuple, whose members are not looked into
            return Profile(())
        try:
            found = profile(source.data[name], integer=kind.words == ("int",))
        except ValueError as error:
            raise ReadError(source.data_path, f"`{name}` {error}") from None
        if "complex" not in kind.words[0] and not _fits(found.shape, declared):
            wanted = ", ".join("?" if size is None else f"{size:.0f}" for size in declared)
            cause = f"`{name}` has sizes {list(found.shape)}, but {where} declares [{wanted}]"
            raise ReadError(source.data_path, cause)
        return found


def _fits(shape: tuple[int, ...], declared: list[float | None]) -> bool:
    if 0 in shape:
        return 0 in declared or None in declared
    # Within 1, since a declared size may come from integer division.
    pairs = zip(shape, declared, strict=False)
    return len(shape) == len(declared) and all(d is None or 0 <= d - s < 1 for s, d in pairs)


def _stored(value: Term, exact: float | None) -> Term:
    """What a later line sees of a variable that holds `value`."""
    if value.name:
        return value
    return replace(
        value,
        label="derived" if value.parameters else value.label,
        parts=(),
        family="",
        exact=exact,
    )


def _assigned(left: Node, whole: bool = True) -> list[tuple[str, bool]]:
    """The variables on the left of an assignment, and whether all of each is replaced."""
    if left.kind == "variable":
        return [(left.words[0], whole)]
    if left.kind == "container":
        return [pair for child in left.children for pair in _assigned(child, whole)]
    return [pair for child in left.children[:1] for pair in _assigned(child, False)]
