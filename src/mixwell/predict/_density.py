"""From a Stan program and its data to its log density, as NUTS sees it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mixwell import _core
from mixwell._base.errors import ReadError
from mixwell._base.types import FloatArray
from mixwell.predict._algebra import stacked
from mixwell.predict._budget import spend
from mixwell.predict._constraints import TYPES, bounded
from mixwell.predict._data import numbers_of
from mixwell.predict._statements import Line, Statements
from mixwell.predict._syntax import Node
from mixwell.predict._tape import NotUnderstoodError, Numbers, Tape, Traced, required, total
from mixwell.predict._values import OWN_AXES, Value

MAX_PARAMETERS = 2000
_LEAP, _COORDINATE = 45_000, 15  # the budget's charges for what is done with each gradient
# What NumPy and the tables raise on a program whose types or sizes are wrong.
_MISFITS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError)


@dataclass(frozen=True)
class Parameter:
    name: str
    line: int
    coordinates: np.ndarray  # its places among the unconstrained numbers, in its own shape
    is_positive: bool
    is_elementwise: bool  # each coordinate stands for one element

    def element(self, coordinate: int) -> str:
        if not (self.coordinates.ndim and self.is_elementwise):
            return self.name
        index = np.argwhere(self.coordinates == coordinate)[0]
        return f"{self.name}[{','.join(str(i + 1) for i in index)}]"


@dataclass(frozen=True)
class Density:
    """The log density of the unconstrained parameters, up to a constant."""

    parameters: tuple[Parameter, ...]
    lines: Mapping[int, Line]
    tape: Tape
    formula: _core.Formula
    line_outputs: Mapping[int, int]

    def __call__(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The values and gradients at `points` (point, coordinate)."""
        spend(self.cost(len(points)))
        return self.formula(points)

    def cost(self, points: int) -> float:
        return self.formula.cost(points) + _LEAP + _COORDINATE * points * self.tape.inputs

    def of_step(self, step: int, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Those of one step of the tape."""
        return replace(self, formula=self.tape.formula(step))(points)

    def gradients_of(self, line: int, points: FloatArray) -> FloatArray:
        """Those of one line's terms, with 0 where they are undefined."""
        return np.nan_to_num(self.of_step(self.line_outputs[line], points)[1])

    def owner(self, coordinate: int) -> Parameter:
        return next(each for each in self.parameters if coordinate in each.coordinates)


def read_density(
    program: Node, path: str, data: Mapping[str, Any], data_name: str | None
) -> Density:
    """Run every block but `generated quantities`. `data_name` is None if no data was given."""
    blocks = {block.kind: block.children for block in program.children}
    reader = _Reader(path, blocks.get("functions", ()))
    try:
        with np.errstate(all="ignore"):
            return reader.read(blocks, data, data_name)
    except ReadError:
        raise
    except NotUnderstoodError as error:
        raise NotUnderstoodError(error.cause, reader.line) from None
    except _MISFITS:
        cause = "it could not be evaluated; does stanc accept it, and do its sizes match?"
        raise NotUnderstoodError(cause, reader.line) from None


class _Reader(Statements):
    def read(
        self, blocks: Mapping[str, tuple[Node, ...]], data: Mapping[str, Any], source: str | None
    ) -> Density:
        for name, declared in self._declared(blocks.get("data", ())):
            if source is None:
                cause = f"`{name}` is data, but no data was given (--data)"
                raise ReadError(self.path, cause, self.line)
            self.scope[name] = self._datum(name, self.blank(declared), data.get(name, ...), source)
        for statement in blocks.get("transformed_data", ()):
            self.run(statement)
        parameters = self._lay_out(blocks.get("parameters", ()))
        tape = Tape(sum(each.coordinates.size for each in parameters))
        for parameter, (name, declared) in zip(
            parameters, self._declared(blocks["parameters"]), strict=True
        ):
            self.scope[name] = self._constrained(Traced(tape, parameter.coordinates), declared)
        self.parameter_steps = tape.length
        self._transform(blocks.get("transformed_parameters", ()))
        self.run(Node("block", (), blocks.get("model", ()), self.line, 1))

        def step_of_sum(terms: list[Numbers]) -> int:
            return int(tape.steps_of(total(stacked(terms or [0.0]))))

        output = step_of_sum(self.target)
        outputs = {n: step_of_sum(line.terms) for n, line in self.lines.items() if line.terms}
        return Density(tuple(parameters), dict(self.lines), tape, tape.formula(output), outputs)

    def _declared(self, block: tuple[Node, ...]) -> Iterator[tuple[str, Node]]:
        for node in block:
            if node.kind == "declaration":
                self.line = node.line
                yield from ((each.words[0], node.children[0]) for each in node.children[1:])

    def _datum(self, name: str, blank: Value, given: Any, source: str) -> Value:
        def refuse(cause: str) -> ReadError:
            return ReadError(source, f"`{name}` {cause}")

        place = f"line {self.line} of {self.path}"
        if blank.kind == "tuple":
            members = given if isinstance(given, Mapping) else {}
            return blank._replace(
                x=[
                    self._datum(f"{name}.{n}", member, members.get(str(n), ...), source)
                    for n, member in enumerate(blank.x, 1)
                ]
            )
        if given is ...:
            if blank.x.size:
                raise refuse(f"is missing; {place} declares it")
            return blank
        try:
            numbers = numbers_of(given, integer=blank.is_integer)
        except ValueError as error:
            raise refuse(str(error)) from None
        if numbers.shape != blank.x.shape and (numbers.size or blank.x.size):
            sizes = list(numbers.shape), list(blank.x.shape)
            raise refuse(f"has sizes {sizes[0]}, but {place} declares {sizes[1]}")
        return Value(numbers.reshape(blank.x.shape), blank.kind)

    def _lay_out(self, block: tuple[Node, ...]) -> list[Parameter]:
        parameters, start = [], 0
        for name, declared in self._declared(block):
            blank = self.blank(declared)
            if blank.kind == "tuple":
                raise NotUnderstoodError("a tuple of parameters is not supported")
            rule, outer = TYPES[declared.words[0]], blank.x.ndim - OWN_AXES[blank.kind]
            shape = (*blank.x.shape[:outer], *rule.free_shape(*blank.x.shape[outer:]))
            is_positive = [bound.words[0] for bound in declared.all("bound")] == ["lower"]
            is_elementwise = shape == blank.x.shape
            places = np.arange(start, start + math.prod(shape)).reshape(shape)
            if len(shape) == outer + 2:  # Stan lays a matrix out by columns
                places = places.reshape(*shape[:-2], *shape[:-3:-1]).swapaxes(-1, -2)
            parameters.append(Parameter(name, self.line, places, is_positive, is_elementwise))
            if (start := start + places.size) > MAX_PARAMETERS:
                raise NotUnderstoodError(f"the parameters are over the limit of {MAX_PARAMETERS:,}")
        if not start:
            raise ReadError(self.path, "the program has no parameters, so nothing has to converge")
        return parameters

    def _constrained(self, free: Traced, declared: Node) -> Value:
        rule = TYPES[declared.words[0]]
        if rule.constrain:
            x, jacobian = rule.constrain(
                free, *self.blank(declared).x.shape[-OWN_AXES[rule.kind] :]
            )
        else:
            x, jacobian = bounded(free, self.bounds(declared))
        self.add(jacobian, is_own=False)
        return Value(x, rule.kind)

    def _transform(self, block: tuple[Node, ...]) -> None:
        self.defers_terms = True
        for statement in block:
            self.run(statement)
        self.defers_terms = False
        # Here a bound does not transform: it rejects.
        for name, declared in self._declared(block):
            for side, bound in self.bounds(declared).items():
                if side in ("lower", "upper"):
                    x = self.scope[name].x
                    self.add(required(x >= bound if side == "lower" else x <= bound))
