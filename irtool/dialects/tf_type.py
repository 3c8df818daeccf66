"""TensorFlow's own element types and attributes."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import irtool.lazy_numpy as np
from irtool import ir
from irtool.errors import did_you_mean
from irtool.ir import Attr, Op, Shape, Speller, SymbolRef, TensorType, Type, hash_key
from irtool.ir.types import spell_types
from irtool.records import record
from irtool.syntax import Token, reads
from irtool.syntax.reader import read_shape


class StringType(Type):
    def spell(self) -> str:
        return "!tf_type.string"


class QuantizedInteger(Type):
    """`qint8` and its kin: integers whose scale is kept elsewhere."""

    storage: ir.IntegerType

    def spell(self) -> str:
        return f"!tf_type.q{self.storage.signedness}int{self.storage.width}"

    @property
    def dtype(self) -> np.DType:
        return self.storage.dtype


class HandleType(Type):
    """A handle, with the types of the tensors behind it where they are known."""

    subtypes: tuple[Type, ...] = ()

    def spell_subtypes(self) -> str:
        return f"<{spell_types(self.subtypes)}>" if self.subtypes else ""

    def is_compatible(self, other: Type) -> bool:
        if not isinstance(other, type(self)) or not self.subtypes or not other.subtypes:
            return isinstance(other, type(self))
        return len(self.subtypes) == len(other.subtypes) and all(map(compatible, self.subtypes, other.subtypes))


class ResourceType(HandleType):
    def spell(self) -> str:
        return f"!tf_type.resource{self.spell_subtypes()}"


class VariantType(HandleType):
    def spell(self) -> str:
        return f"!tf_type.variant{self.spell_subtypes()}"


class RefType(Type):
    """An element of a TensorFlow 1 variable. It may stand wherever `referent` may."""

    name: str
    referent: Type

    def spell(self) -> str:
        return f"!tf_type.{self.name}ref"

    def is_compatible(self, other: Type) -> bool:
        return self.referent.is_compatible(without_ref(other))


string, resource, variant = StringType(), ResourceType(), VariantType()
qint8, qint16, qint32, quint8, quint16 = map(QuantizedInteger, (ir.i8, ir.i16, ir.i32, ir.ui8, ir.ui16))

_OWN = {
    str(each).partition(".")[2]: each for each in (string, resource, variant, qint8, qint16, qint32, quint8, quint16)
}
_REFERENTS: dict[str, Type] = {
    **_OWN,
    **{f"{sign}int{width}": ir.IntegerType(width, sign) for sign in ("", "u") for width in (2, 4, 8, 16, 32, 64)},
    "bool": ir.i1,
    "half": ir.f16,
    "bfloat16": ir.bf16,
    "f32": ir.f32,
    "f64": ir.f64,
    "complex64": ir.complex64,
    "complex128": ir.complex128,
}
_NAMED = _OWN | {f"{name}ref": RefType(name, referent) for name, referent in _REFERENTS.items()}


def without_ref(type: Type) -> Type:
    return type.with_element(type.element.referent) if isinstance(type.element, RefType) else type


def held_type(handle: Type) -> Type | None:
    """The type of the one tensor behind a handle, or of each element of a list, if the handle's type tells it."""
    element = without_ref(handle).element
    return element.subtypes[0] if isinstance(element, HandleType) and len(element.subtypes) == 1 else None


def compatible(a: Type, b: Type) -> bool:
    """Whether a cast between the two types could succeed without changing the value.

    What a variant holds does not count, since a list's elements may change their shape.
    """
    if isinstance(a.element, VariantType):
        a = a.with_element(variant)
    return without_ref(a).is_compatible(without_ref(b))


def verify_compatible(op: Op, **lists: Sequence[Type]) -> None:
    """Every two of `lists` must be of one length, and compatible at each position. The keywords name their members."""
    named = [(name.replace("_", " "), types) for name, types in lists.items()]
    for (first, these), (second, those) in combinations(named, 2):
        if len(these) != len(those):
            raise op.error(f"needs one {second} for each {first}, but has {len(those)} for {len(these)}")
        for position, (a, b) in enumerate(zip(these, those, strict=True)):
            if a is not b and not compatible(a, b):
                raise op.error(f"needs {first} {position} to fit {second} {position}, but they are {a} and {b}")


def verify_no_new_ref(op: Op, given: Type, result: Type) -> None:
    if isinstance(result.element, RefType) and not isinstance(given.element, RefType):
        raise op.error(f"can give the reference {result} only for a reference, but is given {given}")


@record
class ShapeAttr(Attr):
    shape: Shape | None

    def spell(self, speller: Speller) -> str:
        dims = "*" if self.shape is None else "x".join("?" if dim is None else str(dim) for dim in self.shape)
        return f"#tf_type.shape<{dims}>"


@record
class FuncAttr(Attr):
    """A function with attributes to instantiate it by."""

    name: SymbolRef
    attributes: dict[str, Any]

    def spell(self, speller: Speller) -> str:
        name = self.name if self.name.name else '""'
        return f"#tf_type.func<{name}, {speller.dictionary(self.attributes)}>"

    def __hash__(self) -> int:
        return hash((self.name, hash_key(self.attributes)))


@reads("!tf_type.resource", "!tf_type.variant")
def _read_handle(name: str, subtypes: list[Type] | None) -> Type:
    for subtype in subtypes or ():
        if not isinstance(subtype, TensorType):
            raise ValueError(f"{name} holds tensors, not {subtype}")
    return (ResourceType if name.endswith("resource") else VariantType)(tuple(subtypes or ()))


@reads("!tf_type.*")
def _read_named(name: str, body: str | None) -> Type | None:
    short = name.partition(".")[2]
    if body is None and short not in _NAMED and not short.startswith(("float8", "float4")):
        raise ValueError(f"{name} is no type{did_you_mean(name, (f'!tf_type.{each}' for each in _NAMED))}")
    return _NAMED.get(short)


@reads("#tf_type.shape")
def _read_shape(name: str, dims: Token | None) -> Attr:
    return ShapeAttr(read_shape(dims.text) if dims else ())


@reads("#tf_type.func")
def _read_func(name: str, function: SymbolRef | str, attributes: dict[str, Any]) -> Attr:
    return FuncAttr(SymbolRef(function) if isinstance(function, str) else function, attributes)
