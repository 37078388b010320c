"""The objects in an R file. Their values are decoded only when they are asked for."""

import math
import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.cached import cached_property
from mixwell._base.errors import InputError
from mixwell._base.types import Columns, FloatArray
from mixwell.io._formats import OTHER_PACKINGS
from mixwell.io._r.content import DOUBLE, PIECE_BYTES, Content
from mixwell.io._r.limits import MAX_DEPTH, MAX_OBJECTS, MAX_SEARCHED


class Type(IntEnum):
    """R's codes for the types that matter here."""

    SYMBOL, ENVIRONMENT, LOGICAL, INTEGER, DOUBLE, STRINGS, LIST, S4 = 1, 4, 10, 13, 14, 16, 19, 25
    COMPACT_FORM, NULL, REFERENCE = 238, 254, 255


_NUMBERS: dict[int, np.dtype[Any]] = {
    Type.LOGICAL: np.dtype(">i4"),
    Type.INTEGER: np.dtype(">i4"),
    Type.DOUBLE: DOUBLE,
}
_SEQUENCES = ("compact_intseq", "compact_realseq")
_STRING_HEAD, _LATIN1_FLAG = struct.Struct(">Ii"), 1 << 14
_MAX_AXES, _SHORT_SEQUENCE = 30, 1 << 16
_DAMAGED = "it is damaged or cut short"
_FAULTS = {
    "unknown type": f"{_DAMAGED}: an object before byte {{:,}} of its content has no known type",
    "malformed": f"{_DAMAGED}: an object before byte {{:,}} of its content makes no sense",
    "too deep": f"its objects are nested more than {MAX_DEPTH:,} deep; save the fit alone",
    "too many": f"it holds more than {MAX_OBJECTS:,} objects; save the fit alone",
}


def saved_objects(content: Content) -> dict[str, "RObject"]:
    """Return a workspace's objects by name, or the one object of an .rds file under ""."""
    head = content.read(0, 32).ljust(32, b"\0")
    start = len(b"RDX3\n") if head.startswith(b"RD") else 0
    format, version, _, _, encoding_size = struct.unpack_from(">2s4I", head, start)
    if format == b"A\n":
        raise InputError("R saved it as text; save it again without ascii = TRUE")
    if head.startswith(OTHER_PACKINGS):
        raise InputError("it is compressed with Zstandard, or twice; save it with compress = TRUE")
    if format != b"X\n" or version not in (2, 3) or (version == 3 and encoding_size > 63):
        raise InputError("it is damaged, or was not written by R's saveRDS or save")
    index = _Index(content, start + (14 if version == 2 else 18 + encoding_size))
    root = RObject(index, 0).item(0)
    if start and root.field_count > MAX_SEARCHED:
        raise InputError(
            f"its workspace has more than {MAX_SEARCHED:,} objects; save the fit alone"
        )
    return root.fields if start else {"": root}


class _Index:
    """Where each object lies, and what it holds."""

    def __init__(self, content: Content, start: int) -> None:
        scanner, state = _core.RScanner(start, MAX_DEPTH, MAX_OBJECTS), "needs more"
        # Closing a vector of strings is a step without bytes, which may come at the very end.
        while state == "needs more" and scanner.position <= content.size:
            window = content.read(scanner.position, PIECE_BYTES)
            is_last = len(window) < PIECE_BYTES
            state = scanner.scan(window + bytes(_core.R_STEP_BYTES) if is_last else window)
        if state == "needs more" or scanner.position > content.size:
            raise InputError(f"{_DAMAGED}: it ends inside an object")
        if state != "done":
            raise InputError(_FAULTS[state].format(scanner.position))
        self.content, self.objects = content, scanner.objects()
        del scanner
        # Each object has a group of elements, and then a group of attributes.
        groups = 2 * self.objects["parent"] + self.objects["is_attribute"]
        self._order = np.argsort(groups, kind="stable")
        self._groups = groups[self._order]
        self._symbols: dict[int, str] = {}

    def children(self, parent: int, is_attribute: bool) -> Columns:
        group = 2 * parent + is_attribute
        first, stop = self._groups.searchsorted(np.array([group, group + 1], np.int32))
        return self._order[first:stop]

    def have_attributes(self, positions: Columns) -> NDArray[np.bool_]:
        groups = (2 * positions + 1).astype(np.int32)
        return np.asarray(self._groups.searchsorted(groups) < self._groups.searchsorted(groups + 1))

    def symbol(self, position: int) -> str:
        if position not in self._symbols:
            type, _, _, _, start, size = self.objects[position].item()
            name = self.content.read(start, size if type == Type.SYMBOL else 0)
            self._symbols[position] = name.decode(errors="backslashreplace")
        return self._symbols[position]


class RObject:
    """As in R, a part that is missing is NULL, which is false and has no values or parts."""

    def __init__(self, index: _Index, position: int | None) -> None:
        self._index, self.content = index, index.content
        if position is not None and index.objects[position]["type"] == Type.REFERENCE:
            position = int(index.objects[position]["start"])
        self.position = position
        self.type, self._start, self._size = int(Type.NULL), 0, 0
        if position is not None:
            self.type, _, _, _, self._start, self._size = index.objects[position].item()

    def __bool__(self) -> bool:
        return self.type != Type.NULL

    def _children(self, is_attribute: bool = False) -> Columns:
        if self.position is None:
            return np.empty(0, np.intp)
        return self._index.children(self.position, is_attribute)

    def _tagged(self, is_attribute: bool) -> dict[str, int]:
        children = self._children(is_attribute)
        tags = self._index.objects["tag"][children].tolist()
        return dict(zip(map(self._index.symbol, tags), children.tolist(), strict=True))

    @cached_property
    def _attributes(self) -> dict[str, int]:
        return self._tagged(is_attribute=True)

    def attribute(self, name: str) -> "RObject":
        return RObject(self._index, self._attributes.get(name))

    @cached_property
    def classes(self) -> list[str]:
        return self.attribute("class").text()

    @cached_property
    def names(self) -> list[str]:
        return self.attribute("names").text()

    @cached_property
    def _values(self) -> "RObject":
        """The vector that holds the values, which R may wrap to give it other attributes."""
        inner = self
        while inner._compact_form.startswith("wrap_"):
            inner = inner._child(1)._child(0)
        return inner

    @cached_property
    def _compact_form(self) -> str:
        """The name of R's ALTREP class, whose state is the second child."""
        if self.type != Type.COMPACT_FORM:
            return ""
        symbol = self._child(0)._child(0).position
        return "" if symbol is None else self._index.symbol(symbol)

    def _child(self, place: int) -> "RObject":
        children = self._children()
        return RObject(self._index, int(children[place]) if place < len(children) else None)

    # Lists

    @property
    def is_list(self) -> bool:
        return self._values.type == Type.LIST

    @cached_property
    def _items(self) -> Columns:
        return self._values._children() if self.is_list else np.empty(0, np.intp)

    @property
    def item_count(self) -> int:
        return len(self._items)

    def item(self, place: int) -> "RObject":
        return RObject(self._index, int(self._items[place]) if place < self.item_count else None)

    def items(self) -> Iterator["RObject"]:
        return (RObject(self._index, position) for position in self._items.tolist())

    @cached_property
    def _fields(self) -> dict[str, int]:
        if self.is_list:
            return dict(zip(self.names, self._items.tolist(), strict=False))
        return self._attributes if self.type == Type.S4 else self._tagged(is_attribute=False)

    @property
    def field_count(self) -> int:
        return len(self._fields)

    @property
    def fields(self) -> dict[str, "RObject"]:
        """The named items of a list, the slots of an S4 object, or an environment's variables."""
        return {name: RObject(self._index, position) for name, position in self._fields.items()}

    def __getitem__(self, name: str) -> "RObject":
        return RObject(self._index, self._fields.get(name))

    # Text

    @property
    def is_text(self) -> bool:
        return self._values.type == Type.STRINGS or self._values._compact_form == "deferred_string"

    def text(self) -> list[str]:
        """Return a vector of strings, with "" for NA."""
        values = self._values
        if values._compact_form == "deferred_string":
            numbers = values._child(1)._child(0)
            return [f"{each:.15g}" for each in numbers.numbers()] if numbers.is_numbers else []
        if values.type != Type.STRINGS:
            return []
        stored, at, strings = self.content.read(values._start, values._size), 0, []
        while at < len(stored):
            flags, size = _STRING_HEAD.unpack_from(stored, at)
            start = at + _STRING_HEAD.size
            at = start + max(size, 0)
            encoding = "cp1252" if flags & _LATIN1_FLAG else "utf-8"
            strings.append(stored[start:at].decode(encoding, "backslashreplace"))
        return strings

    @property
    def word(self) -> str:
        return next(iter(self.text()), "")

    # Numbers

    @property
    def is_numbers(self) -> bool:
        return self._values.type in _NUMBERS or self._values._compact_form in _SEQUENCES

    @cached_property
    def length(self) -> int:
        """The count of a vector's numbers."""
        values = self._values
        if values._compact_form in _SEQUENCES:
            return int(values._sequence()[0])
        return values._size // _NUMBERS[values.type].itemsize if self.is_numbers else 0

    def _sequence(self) -> FloatArray:
        """Return the length, first value and step of a vector such as 1:n."""
        state = self._child(1)
        numbers = state.numbers() if state.type == Type.DOUBLE and state.length == 3 else None
        if numbers is None or not np.isfinite(numbers).all() or numbers[0] < 0:
            raise InputError(f"{_DAMAGED}: a sequence makes no sense")
        return numbers

    def check_is_not_huge(self) -> None:
        """Refuse a sequence such as 1:1e9, which is longer than any vector that the file stores."""
        if self.length > max(self.content.size, _SHORT_SEQUENCE):
            raise InputError(f"it holds a sequence of {self.length:,} numbers, rather than draws")

    def numbers(self) -> FloatArray:
        """Return a vector's numbers, with NaN for NA."""
        values = self._values
        if values._compact_form in _SEQUENCES:
            self.check_is_not_huge()
            count, first, step = values._sequence()
            return np.asarray(first + np.sign(step) * np.arange(int(count)))
        if values.type not in _NUMBERS:
            raise InputError("its draws are not numbers")
        stored = np.dtype(">i8") if self._is_integer64 else _NUMBERS[values.type]
        array = np.frombuffer(self.content.read(values._start, values._size), stored)
        if stored == DOUBLE:
            return array.astype(float)
        return np.where(array == np.iinfo(stored).min, np.nan, array)

    @property
    def _is_integer64(self) -> bool:
        """bit64 keeps its integers in a vector that R takes for doubles."""
        return self._values.type == Type.DOUBLE and "integer64" in self.classes

    @property
    def number(self) -> float | None:
        """A setting: the first number or spelled number, if it is finite and not negative."""
        if self.is_numbers:
            value = float(self.numbers()[0]) if self.length else None
        else:
            value = _core.parse_number(self.word.encode())
        return value if value is not None and 0 <= value < 2**53 else None

    @property
    def count(self) -> int | None:
        return None if (number := self.number) is None else int(number)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The dimensions of an array of numbers, or the length of a vector."""
        if not (dimensions := self.attribute("dim")):
            return (self.length,)
        sizes = dimensions.numbers() if 0 < dimensions.length <= _MAX_AXES else np.array([-1])
        shape = tuple(map(int, sizes)) if ((sizes >= 0) & (sizes < 2**31)).all() else None
        if shape is None or math.prod(shape) != self.length:
            raise InputError("an array does not hold the numbers that its dimensions call for")
        return shape

    def labels(self, axis: int) -> list[str]:
        """Return the names along one dimension of an array, if it has any."""
        labels = self.attribute("dimnames").item(axis).text()
        return labels if len(labels) == self.shape[axis] else []

    def start_of_doubles(self) -> int:
        """Say where in `content` the numbers lie as doubles. Other types are added to it."""
        if self._values.type == Type.DOUBLE and not self._is_integer64:
            return self._values._start
        return self.content.append_numbers(self.numbers())

    def starts_of_items(self) -> tuple[Columns, int]:
        """Give `start_of_doubles` for a list's vectors, and the length that they must share."""
        found, length = self._index.objects[self._items], self.item(0).length
        # A wide fit has too many vectors to visit each. Those with attributes may be integer64.
        is_plain = (found["type"] == Type.DOUBLE) & (found["size"] == DOUBLE.itemsize * length)
        is_plain &= ~self._index.have_attributes(self._items)
        starts = found["start"].astype(np.intp)
        for place in np.flatnonzero(~is_plain).tolist():
            if (vector := self.item(place)).is_numbers and vector.length != length:
                raise InputError("its variables differ in length")
            starts[place] = vector.start_of_doubles()
        return starts, length
