"""Attributes and types, each decoded once when it is first named. A dialect's module says how its own are encoded."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, TypeVar

from irtool.formats.bytecode.container import Container, Entry
from irtool.formats.bytecode.cursor import Cursor
from irtool.ir import FloatAttr, FloatType, IndexType, IntegerAttr, IntegerType, IRError, Location, Type, f64, i1
from irtool.ir.attributes import from_bytes
from irtool.ir.floats import from_bits
from irtool.limits import MAX_ALIAS_SIZE, MAX_BRACKETS, MAX_RANK
from irtool.syntax import parse_attribute

T = TypeVar("T")
Decoders = Mapping[int, Callable[["Fields"], Any]]
"""By the number that starts an entry. A dialect's module has one as `ATTRIBUTES` and one as `TYPES`."""

_MODULES = {"builtin": "builtin", "quant": "quant", "stablehlo": "hlo", "chlo": "chlo", "vhlo": "vhlo", "sdy": "sdy"}
_OPEN_SIZE = -1 << 63
_LEVELS_AT_ONCE = 16
_TOO_DEEP = f"an attribute or a type holds itself, or nests deeper than the limit of {MAX_BRACKETS}"
_Measured = tuple[Any, int, int]
"""A value, with its size and depth when written out."""


class _PutOffError(Exception):
    """An entry lies too deep for Python's stack. It is decoded first, and then those around it are begun again."""


class Entries:
    def __init__(self, container: Container) -> None:
        self.container = container
        self._decoded: dict[tuple[Entry, str], _Measured] = {}
        self._nesting = 0

    def decoded(self, entry: Entry, table: str) -> _Measured:
        if found := self._decoded.get((entry, table)):
            return found
        if self._nesting:
            return self._measured(entry, table)
        waiting = [(entry, table)]
        while waiting:
            try:
                self._measured(*waiting[-1])
                waiting.pop()
            except _PutOffError as error:
                waiting.append(error.args)
            if len(waiting) > 1 + MAX_BRACKETS // _LEVELS_AT_ONCE:
                raise ValueError(_TOO_DEEP)
        return self._decoded[entry, table]

    def _measured(self, entry: Entry, table: str) -> _Measured:
        if self._nesting == _LEVELS_AT_ONCE:
            raise _PutOffError(entry, table)
        fields = Fields(self, entry.start, entry.end)
        self._nesting += 1
        try:
            value = _decode(fields, entry, table)
        finally:
            self._nesting -= 1
        if fields.depth > MAX_BRACKETS:
            raise ValueError(_TOO_DEEP)
        if fields.size > MAX_ALIAS_SIZE:
            raise ValueError(f"an attribute or a type has more parts than the limit of {MAX_ALIAS_SIZE}")
        return self._decoded.setdefault((entry, table), (value, fields.size, fields.depth))


def _decode(fields: Fields, entry: Entry, table: str) -> Any:
    if entry.is_text:
        return from_text(from_bytes(bytes(fields.take(entry.end - entry.start)[:-1])))
    code, module = fields.number(), _MODULES.get(entry.dialect)
    decoders: Decoders = getattr(import_module(f"{__package__}.{module}"), table, {}) if module else {}
    if code not in decoders:
        what = f"{table.lower()[:-1]} {code} of the dialect '{entry.dialect}'"
        raise ValueError(f"irtool does not know the encoding of {what}; give it the program as text")
    value = decoders[code](fields)
    if not fields.is_done:
        raise fields.damaged(f"an entry of the dialect '{entry.dialect}' is longer than irtool knows it")
    return value


def from_text(text: str) -> Any:
    """An attribute or a type."""
    try:
        return parse_attribute(text)
    except IRError as error:
        raise ValueError(f"in `{text[:80]}`: {error.diagnostics[0].message}") from None


class Fields(Cursor):
    """A cursor that also follows references to strings, attributes and types."""

    def __init__(self, entries: Entries, start: int, end: int) -> None:
        super().__init__(entries.container.data, start, end)
        self.entries, self.container = entries, entries.container
        self.size = self.depth = 1

    def _entry(self, listed: Sequence[Entry], table: str, wanted: Any, index: int | None) -> Any:
        value, size, depth = self.entries.decoded(self.pick(listed, table.lower()[:-1], index), table)
        if not isinstance(value, wanted):
            raise self.damaged(f"it has a {type(value).__name__} in place of a {wanted.__name__}")
        self.size, self.depth = self.size + size, max(self.depth, depth + 1)
        return value

    def attribute(self, wanted: type[Any] = object, index: int | None = None) -> Any:
        return self._entry(self.container.attributes, "ATTRIBUTES", wanted, index)

    def optional(self) -> Any:
        index, is_present = self.flagged()
        return self.attribute(index=index) if is_present else None

    def type_(self, wanted: type[Any] = Type, index: int | None = None) -> Any:
        return self._entry(self.container.types, "TYPES", wanted, index)

    def types(self) -> tuple[Type, ...]:
        return self.many(self.type_)

    def string(self) -> str:
        return self.pick(self.container.strings, "string")

    def name(self) -> str:
        """A string that is written as an attribute."""
        return self.attribute(str)

    def location(self) -> Location:
        return self.attribute(Location)

    def numbers(self) -> tuple[int, ...]:
        return self.many(self.signed)

    def shape(self) -> tuple[int | None, ...]:
        shape = tuple([None if size == _OPEN_SIZE else size for size in self.numbers()])
        if len(shape) > MAX_RANK:
            raise ValueError(f"the rank {len(shape)} is past the limit of {MAX_RANK}")
        if any(size and size < 0 for size in shape):
            raise self.damaged("a size is negative")
        return shape

    def bits(self, width: int) -> int:
        words = [self.byte()] if width <= 8 else [self.signed()] if width <= 64 else self.numbers()
        return sum(word % (1 << 64) << 64 * place for place, word in enumerate(words[: width // 64 + 1])) % (1 << width)

    def double(self) -> float:
        return from_bits(self.bits(64), f64)

    def float_attribute(self) -> FloatAttr:
        type = self.type_(FloatType)
        return FloatAttr(from_bits(self.bits(type.width), type), type)

    def integer_attribute(self) -> IntegerAttr | bool:
        if not isinstance(type := self.type_(), IntegerType | IndexType):
            raise self.damaged(f"an integer has the type {type}")
        value = self.bits(type.width)
        is_negative = type.signedness != "u" and value.bit_length() == type.width > 0
        return bool(value) if type is i1 else IntegerAttr(value - (is_negative << type.width), type)
