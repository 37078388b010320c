"""Evaluate Stan's expressions. The tree is walked: nothing in it is ever run as Python."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Sequence

import numpy as np

from mixwell._base.errors import ReadError
from mixwell.predict._algebra import stacked
from mixwell.predict._budget import spend
from mixwell.predict._memory import LARGE, Holdings
from mixwell.predict._syntax import Node
from mixwell.predict._tape import NotUnderstoodError, tape_of, where
from mixwell.predict._values import Index, Value, elementwise, operate, pick, real, transposed

_NODE, _NUMBER = 5000, 2  # what the budget is charged for a node of the tree, and each number made
_LOGIC = {"or": "||", "and": "&&"}
_TESTS = {*_LOGIC, "equality", "comparison"}
_CHAINS = {*_TESTS, "sum", "product", "quotient"}


class Expressions(ABC):
    def __init__(self, path: str) -> None:
        self.path = path
        self.line = 1
        self.scope: ChainMap[str, Value] = ChainMap()
        self._holdings = Holdings()

    @abstractmethod
    def call(self, name: str, arguments: Sequence[Value]) -> Value: ...

    @abstractmethod
    def gives_integers(self, name: str, of_integers: Sequence[bool]) -> bool: ...

    def count(self, made: Value | None = None) -> None:
        """Charge for a node of the tree, and for the time and the memory of what it `made`."""
        size = getattr(made and made.x, "size", 0)
        spend(_NODE + _NUMBER * size)
        if made and size >= LARGE:
            self._holdings.add(made.x.steps if tape_of(made.x) else made.x)

    def evaluate(self, node: Node) -> Value:
        value: Value = getattr(self, "_chain" if node.kind in _CHAINS else f"_{node.kind}")(node)
        self.count(None if node.kind == "variable" else value)
        return value

    def values(self, nodes: Sequence[Node]) -> list[Value]:
        return [self.evaluate(node) for node in nodes]

    def indices(self, nodes: Sequence[Node], whole: Value) -> list[Index]:
        """Count from 0, having checked the range as Stan does."""
        found: list[Index] = []
        for node, size in zip(nodes, whole.x.shape[: len(nodes)], strict=True):
            if node.kind == "slice":
                ends = [self.values(end.children) for end in node.children] or [[], []]
                low = int(ends[0][0].x) if ends[0] else 1
                high = int(ends[1][0].x) if ends[1] else size
                found.append(slice(low - 1, high) if low <= high else slice(0))
            elif np.ndim(index := self.evaluate(node).x):
                low, high = index.min(initial=1), index.max(initial=0)
                found.append(index - 1)
            else:
                low = high = int(index)
                found.append(low - 1)
            if low <= high and (low < 1 or high > size):
                cause = f"index {low if low < 1 else high} is outside 1 to {size}"
                raise ReadError(self.path, cause, node.line)
        return found

    def _number(self, node: Node) -> Value:
        text = node.words[0].replace("_", "")
        if text.endswith("i"):
            raise NotUnderstoodError("complex numbers are not supported")
        return Value(np.int64(text) if text.isdigit() else np.float64(text))

    def _variable(self, node: Node) -> Value:
        try:
            return self.scope[node.words[0]]
        except KeyError:
            raise ReadError(self.path, f"`{node.words[0]}` is not declared", node.line) from None

    def _chain(self, node: Node) -> Value:
        value = self.evaluate(node.children[0])
        for place, operand in enumerate(node.children[1:]):
            is_logic = not node.words
            if is_logic and not tape_of(value.x) and bool(value.x) == (node.kind == "or"):
                return Value(np.int64(node.kind == "or"))
            symbol = _LOGIC[node.kind] if is_logic else node.words[place]
            value = operate(symbol, value, self.evaluate(operand))
            self.count(value)
        return value

    def _unary(self, node: Node) -> Value:
        rule = {"-": lambda x: -x, "+": lambda x: x, "!": lambda x: x == 0}[node.words[0]]
        operand = self.evaluate(node.children[0])
        return elementwise(rule, operand).typed(is_integer=operand.is_integer)

    def _power(self, node: Node) -> Value:
        return operate("^", *self.values(node.children))

    def _conditional(self, node: Node) -> Value:
        condition = self.evaluate(node.children[0])
        if tape_of(condition.x):
            yes, no = self.values(node.children[1:])
            chosen = elementwise(where, condition, yes, no)
            return chosen.typed(is_integer=yes.is_integer and no.is_integer)
        value = self.evaluate(node.children[1 if condition.x else 2])
        other = node.children[2 if condition.x else 1]
        # Stan promotes `flag ? 1 : 0.5` to a real, which matters to a division.
        if value.kind == "scalar" and value.is_integer and not self._holds_integers(other):
            return Value(real(value.x))
        return value

    def _holds_integers(self, node: Node) -> bool:
        """Find the type of an expression that may not be evaluated, such as a recursive call."""
        self.count()
        if node.kind in ("number", "variable", "member"):
            value = self.evaluate(node)
            return value.kind == "scalar" and value.is_integer
        if node.kind in _TESTS or node.words == ("!",):
            return True
        if node.kind == "call":
            given = [not self.is_function(c) and self._holds_integers(c) for c in node.children]
            return self.gives_integers(node.words[0], given)
        if node.kind in ("power", "row_of", "target"):
            return False
        deciding = {"indexed": slice(1), "conditional": slice(1, 3)}.get(node.kind, slice(None))
        return all(map(self._holds_integers, node.children[deciding]))

    def _indexed(self, node: Node) -> Value:
        whole = self.evaluate(node.children[0])
        return pick(whole, self.indices(node.children[1:], whole))

    def _transposed(self, node: Node) -> Value:
        return transposed(self.evaluate(node.children[0]))

    def _member(self, node: Node) -> Value:
        member: Value = self.evaluate(node.children[0]).x[int(node.words[0][1:]) - 1]
        return member

    def _tuple(self, node: Node) -> Value:
        return Value(self.values(node.children), "tuple")

    def _array_of(self, node: Node) -> Value:
        items = self.values(node.children)
        return Value(stacked([item.x for item in items]), items[0].kind)

    def _row_of(self, node: Node) -> Value:
        array = self._array_of(node) if node.children else Value(np.zeros(0))
        return Value(real(array.x), "row" if array.kind == "scalar" else "matrix")

    def _call(self, node: Node) -> Value:
        name = node.words[0]
        if name in ("reduce_sum", "reduce_sum_static"):
            whole, _, *shared = self.values(node.children[1:])
            ends = [Value(np.int64(end)) for end in (1, len(whole.x))]
            return self.call(node.children[0].words[0], [whole, *ends, *shared])
        if node.children and self.is_function(node.children[0]):
            raise NotUnderstoodError(f"`{name}` is not supported")
        return self.call(name, self.values(node.children))

    def _target(self, node: Node) -> Value:
        raise NotUnderstoodError("`target()` is not supported")

    @abstractmethod
    def is_function(self, node: Node) -> bool: ...
