"""Attributes. Where Python has the value already, that is the attribute:

`str` (bytes that are not UTF-8 as surrogate escapes), `bool`, `tuple` for an array, `dict` for a dictionary
and `Type`. The rest are subclasses of `Attr`. None of them is changed once made.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any, TypeAlias

from irtool.ir.floats import spell_float
from irtool.ir.types import FloatType, Type, f32, f64, i64
from irtool.records import record

Attribute: TypeAlias = "Attr | Type | str | bool | tuple[Any, ...] | dict[str, Any]"


class Attr:
    """An attribute that no plain Python value stands for. `str` spells it as MLIR does."""

    __slots__ = ()

    def spell(self, speller: Speller) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.spell(Speller())


@record
class UnitAttr(Attr):
    def spell(self, speller: Speller) -> str:
        return "unit"


UNIT = UnitAttr()


@record
class IntegerAttr(Attr):
    value: int
    type: Type = i64

    def spell(self, speller: Speller) -> str:
        return f"{self.value} : {self.type}"


@record
class FloatAttr(Attr):
    value: float
    type: FloatType = f32

    def spell(self, speller: Speller) -> str:
        return f"{spell_float(self.value, self.type)} : {self.type}"

    def __eq__(self, other: object) -> bool:
        # By spelling, which tells 0.0 from -0.0 and lets a NaN equal itself.
        return isinstance(other, FloatAttr) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))


@record
class TypedString(Attr):
    value: str
    type: Type

    def spell(self, speller: Speller) -> str:
        return f"{quote(self.value)} : {self.type}"


@record
class SymbolRef(Attr):
    name: str
    nested: tuple[str, ...] = ()

    def spell(self, speller: Speller) -> str:
        return "::".join(f"@{quote_unless_bare(name)}" for name in (self.name, *self.nested))


@record
class DenseArray(Attr):
    """`array<i64: 1, 2>`"""

    element: Type
    values: tuple[Any, ...]

    def spell(self, speller: Speller) -> str:
        element = self.element
        texts = [spell_float(v, element) if isinstance(element, FloatType) else str(v).lower() for v in self.values]
        return f"array<{element}: {', '.join(texts)}>" if texts else f"array<{element}>"


@record
class OpaqueAttr(Attr):
    """An attribute that irtool passes through as written."""

    text: str
    type: Type | None = None

    def spell(self, speller: Speller) -> str:
        text = speller.alias_of(self.text)
        return text if self.type is None else f"{text} : {self.type}"


class Speller:
    """Turns attributes into text. The printer extends it with what needs the whole file in view."""

    elide_larger_than: int | None = None

    def attribute(self, attribute: Attribute) -> str:
        match attribute:
            case Attr():
                return attribute.spell(self)
            case str():
                return quote(attribute)
            case bool():
                return "true" if attribute else "false"
            case tuple():
                return f"[{', '.join(map(self._array_member, attribute))}]"
            case dict():
                return self.dictionary(attribute)
            case Type():
                return str(attribute)
        raise TypeError(f"{attribute!r} is no attribute; wrap numbers in IntegerAttr or FloatAttr")

    def dictionary(self, entries: Mapping[str, Attribute]) -> str:
        return "{" + ", ".join([self.entry(name, entries[name]) for name in sorted(entries)]) + "}"

    def entry(self, name: str, value: Attribute) -> str:
        name = quote_unless_bare(name)
        return name if value is UNIT else f"{name} = {self.attribute(value)}"

    def _array_member(self, member: Attribute) -> str:
        text = self.attribute(member)
        if isinstance(member, IntegerAttr | FloatAttr) and member.type in (i64, f64) and not text.startswith("0x"):
            return text.partition(" ")[0]
        return text

    def alias_of(self, text: str) -> str:
        return text

    def bulk(self, pieces: Callable[[], Iterable[str]]) -> str:
        """Text so long that the printer would rather not copy it."""
        return "".join(pieces())

    def resource_name(self, name: str, blob: Any) -> str:
        return name


_BARE = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(r"[^ !#-\[\]-~]")
_ESCAPES = {code: f"\\{code:02X}" for code in (*range(32), ord('"'), *range(127, 256))} | {ord("\\"): "\\\\"}


def quote(text: str | bytes) -> str:
    if isinstance(text, str) and not _NEEDS_ESCAPE.search(text):
        return '"' + text + '"'
    return f'"{(text if isinstance(text, bytes) else to_bytes(text)).decode("latin-1").translate(_ESCAPES)}"'


@lru_cache(maxsize=1 << 10)
def quote_unless_bare(name: str) -> str:
    return name if _BARE.fullmatch(name) else quote(name)


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def from_bytes(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def hash_key(value: object) -> Hashable:
    """A key that is equal for two attributes, or two fields' values, just when they are the same."""
    if isinstance(value, dict):
        return frozenset([(name, hash_key(member)) for name, member in value.items()])
    if isinstance(value, tuple):
        return tuple(map(hash_key, value))
    return value.hex() if isinstance(value, float) else value
