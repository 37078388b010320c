"""Run Stan's statements, and collect what each line adds to the log density."""

from collections import ChainMap, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from mixwell.predict._algebra import log_diff_exp, only_if
from mixwell.predict._constraints import TYPES
from mixwell.predict._expressions import Expressions
from mixwell.predict._functions import DENSITY, built_in, gives_integers
from mixwell.predict._syntax import Node
from mixwell.predict._tails import LOG_TAILS
from mixwell.predict._tape import (
    NotUnderstoodError,
    Numbers,
    allow_array,
    moved,
    tape_of,
    total,
    where,
)
from mixwell.predict._values import Value, converted, elementwise, operate, pick, put, real


@dataclass
class Line:
    """What a line was seen to do."""

    terms: list[Numbers] = field(default_factory=list)  # of the log density, as written there
    is_prior: bool = False  # it has the density of something that depends on parameters
    is_hierarchy: bool = False  # of a parameter itself, given others
    is_mixture: bool = False
    has_upper_tail: bool = False  # of the normal, which Stan cuts short


class Jump(NamedTuple):
    kind: str  # break, continue or return
    value: Value | None = None


class Statements(Expressions):
    def __init__(self, path: str, functions: Iterable[Node]) -> None:
        super().__init__(path)
        self.target: list[Numbers] = []
        self.lines: dict[int, Line] = defaultdict(Line)
        # While this is set, densities are summed in a variable, as in brms's `lprior`.
        self.defers_terms = False
        self.parameter_steps = 0  # the steps of the tape up to the constrained parameters
        self._condition: Numbers = None  # of the enclosing branches that depend on parameters
        self._unnormalised: list[Hashable] = []  # the densities in the innermost such branch
        self._functions: dict[str, list[Node]] = defaultdict(list)
        for function in functions:
            if function.children[-1].kind != "skip":
                self._functions[function.words[0].replace("_lpmf", "_lpdf")].append(function)

    def add(self, term: Numbers, *, is_own: bool = True) -> None:
        """Add to the log density. A term that `is_own` can be blamed on the present line."""
        term = total(term)
        if self._condition is not None:
            term = where(self._condition, term, 0.0)
        self.target.append(term)
        if is_own and (tape_of(term) or not np.isfinite(term)):
            self.lines[self.line].terms.append(term)

    def run(self, node: Node) -> Jump | None:
        self.line = node.line
        self.count()
        if node.kind in ("break", "continue", "return"):
            if self._condition is not None:
                raise NotUnderstoodError(f"`{node.kind}` depends on a parameter")
            return Jump(node.kind, *self.values(node.children))
        jump: Jump | None = getattr(self, f"_{node.kind}")(node)
        return jump

    def blank(self, declared: Node) -> Value:
        """The value of a variable of this type before anything is assigned to it."""
        outer = [size for array in declared.all("array") for size in self.sizes(array)]
        if not declared.words and not outer:
            return Value([self.blank(member) for member in declared.all("type")], "tuple")
        name = declared.words[0] if declared.words else "an array of tuples"
        if name not in TYPES:
            raise NotUnderstoodError(f"{name} is not supported")
        own = [size for sizes in declared.all("sizes") for size in self.sizes(sizes)]
        if TYPES[name].kind == "matrix" and len(own) == 1:
            own *= 2
        empty = np.int64(-(2**31)) if name == "int" else np.nan
        value = Value(np.full(allow_array(*outer, *own), empty), TYPES[name].kind)
        self.count(value)
        return value

    def sizes(self, node: Node) -> list[int]:
        return [int(size.x) for size in self.values(node.children)]

    def bounds(self, declared: Node) -> dict[str, Numbers]:
        return {b.words[0]: self.evaluate(b.children[0]).x for b in declared.all("bound")}

    def is_function(self, node: Node) -> bool:
        name = node.words[0] if node.kind == "variable" else ""
        return name in self._functions and name not in self.scope

    def _own(self, name: str) -> list[Node] | None:
        density = DENSITY.fullmatch(name)
        return self._functions.get(f"{density[1]}_lpdf" if density else name)

    def gives_integers(self, name: str, of_integers: Sequence[bool]) -> bool:
        own = [f for f in self._own(name) or () if len(f.all("argument")) == len(of_integers)]
        answers = {function.children[0].words == ("int",) for function in own}
        if len(answers) > 1:
            raise NotUnderstoodError(f"the overload of `{name}` is not clear")
        return answers.pop() if own else gives_integers(name, of_integers)

    def call(self, name: str, arguments: Sequence[Value]) -> Value:
        density, own = DENSITY.fullmatch(name), self._own(name)
        value = self._inline(own, arguments) if own else built_in(name)(*arguments)
        if (
            density
            and not own
            and name.endswith(("_lupdf", "_lupmf"))
            and self._condition is not None
        ):
            given = [np.shape(x) if tape_of(x) else np.asarray(x).tobytes() for x, _ in arguments]
            self._unnormalised.append((name, *given))
        if not tape_of(value.x):
            return value
        line = self.lines[self.line]
        line.is_mixture |= name in ("log_mix", "log_sum_exp")
        line.has_upper_tail |= name in ("normal_lccdf", "std_normal_lccdf")
        if density and tape_of(arguments[0].x):
            line.is_prior = True
            if arguments[0].x.steps.max(initial=0) < self.parameter_steps:
                line.is_hierarchy |= any(tape_of(argument.x) for argument in arguments[1:])
        if density and self.defers_terms:
            line.terms.append(value.x)
        return value

    def _inline(self, overloads: list[Node], arguments: Sequence[Value]) -> Value:
        fitting = [each for each in overloads if len(each.all("argument")) == len(arguments)]
        if len(fitting) > 1:
            kinds = [value.kind for value in arguments]
            fitting = [each for each in fitting if [*map(_kind, each.all("argument"))] == kinds]
        if len(fitting) != 1:
            raise NotUnderstoodError(f"the overload of `{overloads[0].words[0]}` is not clear")
        (function,) = fitting
        names = {
            argument.words[0]: _promoted(value, argument.children[0])
            for argument, value in zip(function.all("argument"), arguments, strict=True)
        }
        # The caller's condition does not bear on a pure function's own variables or its return.
        outer = self.line, self.scope, self._condition
        self.scope = ChainMap(names)
        self._condition = self._condition if function.words[0].endswith("_lp") else None
        jump = self.run(function.children[-1])
        self.line, self.scope, self._condition = outer
        if jump and jump.value:
            return _promoted(jump.value, function.children[0])
        return Value(np.float64("nan"))

    @contextmanager
    def _nested(self, names: dict[str, Value]) -> Iterator[None]:
        self.scope = self.scope.new_child(names)
        yield
        self.scope = self.scope.parents

    def _skip(self, node: Node) -> None:
        pass

    def _block(self, node: Node) -> Jump | None:
        with self._nested({}):
            return next(filter(None, map(self.run, node.children)), None)

    def _declaration(self, node: Node) -> None:
        for declared in node.children[1:]:
            value = self.blank(node.children[0])
            if declared.children:
                value = converted(self.evaluate(declared.children[0]), value)
                self.count(value)
            self.scope[declared.words[0]] = value

    def _assignment(self, node: Node) -> None:
        place, value = node.children[0], self.evaluate(node.children[1])
        if place.words == ("jacobian",) and "jacobian" not in self.scope:
            return self.add(value.x)
        if symbol := node.words[0][:-1]:
            value = operate(symbol, self.evaluate(place), value)
        if self._condition is not None:
            value = elementwise(partial(where, self._condition), value, self.evaluate(place))
        return self._store(place, value)

    def _store(self, place: Node, value: Value) -> None:
        if place.kind == "tuple":
            for member, part in zip(place.children, value.x, strict=True):
                self._store(member, part)
        elif place.kind == "variable":
            value = converted(value, self.evaluate(place))
            self.count(value)
            self._rebind(place.words[0], value)
        elif place.kind == "member":
            members = self.evaluate(place.children[0]).x
            members[int(place.words[0][1:]) - 1] = converted(value, self.evaluate(place))
        else:
            base = place.children[0]
            whole = self.evaluate(base)
            whole = put(whole, self.indices(place.children[1:], whole), value)
            if base.kind == "variable":
                self._rebind(base.words[0], whole)
            else:
                self._store(base, whole)

    def _rebind(self, name: str, value: Value) -> None:
        next(names for names in self.scope.maps if name in names)[name] = value

    def _effect(self, node: Node) -> None:
        self.evaluate(node.children[0])

    def _increment(self, node: Node) -> None:
        (term,) = node.children
        is_deferred = term.kind == "variable" and term.words[0] in self.scope.maps[-1]
        self.add(self.evaluate(term).x, is_own=not is_deferred)

    def _tilde(self, node: Node) -> None:
        outcome, distribution, *truncation = node.children
        name, (y, *given) = distribution.words[0], self.values([outcome, *distribution.children])
        term = self.call(f"{name}_lupdf", [y, *given]).x
        # Of a density of data alone, Stan keeps only the checks of its arguments.
        self.add(term if tape_of(term) or np.isnan(term) or self._condition is not None else 0.0)
        if truncation:
            low, high = ([end.x for end in self.values(e.children)] for e in truncation[0].children)
            self._truncate(name, y.x, [value.x for value in given], low, high)

    def _truncate(
        self, name: str, y: Numbers, given: list[Numbers], low: list[Numbers], high: list[Numbers]
    ) -> None:
        for inside in [y >= end for end in low] + [y <= end for end in high]:
            self.add(only_if(inside))
        is_constant = not tape_of(*low, *high, *given, self._condition)
        if is_constant or not (low or high) or not all(map(np.size, given)):
            return
        if name not in LOG_TAILS:
            raise NotUnderstoodError(f"a truncated `{name}` is not supported")
        below, above = LOG_TAILS[name]
        mass = below(*high, *given) if high else above(*low, *given)
        if low and high:
            mass = log_diff_exp(mass, below(*low, *given))
        self.add(np.zeros(np.shape(y)) - mass)

    def _reject(self, node: Node) -> None:
        if self._condition is None:
            raise NotUnderstoodError("with these data the program stops here")
        self.add(np.nan)

    def _if(self, node: Node) -> Jump | None:
        test, branches = self.evaluate(node.children[0]).x, node.children[1:]
        if not tape_of(test):
            taken = branches[:1] if test else branches[1:]
            return self.run(taken[0]) if taken else None
        outer, before = self._condition, self._unnormalised
        densities: tuple[list[Hashable], ...] = ([], [])
        for side, branch in enumerate(branches):
            condition = test == 0 if side else test != 0
            self._condition = condition if outer is None else outer * condition
            self._unnormalised = densities[side]
            self.run(branch)
        if densities[0] != densities[1]:
            self.line = node.line
            raise NotUnderstoodError(
                "`~` leaves out other constants in each branch; use `target +=`"
            )
        self._condition, self._unnormalised = outer, before
        before += densities[0]
        return None

    def _while(self, node: Node) -> Jump | None:
        test, body = node.children
        return self._loop(body, ({} for _ in iter(lambda: bool(self.evaluate(test).x), False)))

    def _for(self, node: Node) -> Jump | None:
        first, *last = node.children[:-1]
        items: Iterable[Value]
        if last:
            # Stan evaluates the upper bound again on each turn.
            numbers = count(int(self.evaluate(first).x))
            within = takewhile(lambda i: i <= int(self.evaluate(last[0]).x), numbers)
            items = (Value(np.int64(i)) for i in within)
        else:
            whole = self.evaluate(first)
            if whole.kind == "matrix" and whole.x.ndim == 2:
                whole = Value(moved(np.ravel, whole.x))  # by rows, as in stanc's C++
            items = (pick(whole, [i]) for i in range(len(whole.x)))
        return self._loop(node.children[-1], ({node.words[0]: item} for item in items))

    def _loop(self, body: Node, turns: Iterable[dict[str, Value]]) -> Jump | None:
        for names in turns:
            with self._nested(names):
                jump = self.run(body)
            if jump and jump.kind != "continue":
                return jump if jump.kind == "return" else None
        return None


def _kind(argument: Node) -> str:
    words = argument.children[0].words
    return TYPES[words[0]].kind if words else "tuple"


def _promoted(value: Value, declared: Node) -> Value:
    return Value(real(value.x)) if declared.words == ("real",) and value.is_integer else value
