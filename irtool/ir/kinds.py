"""How an op's attribute fields hold plain Python values: each kind unwraps an attribute and wraps it again."""

from collections.abc import Callable
from enum import Enum
from typing import Annotated, Any

from irtool.ir.attributes import UNIT, DenseArray, FloatAttr, IntegerAttr
from irtool.ir.floats import rounded
from irtool.ir.types import FloatType, Type, f32, i32, i64
from irtool.records import record


def _same(value: Any) -> Any:
    return value


@record
class Kind:
    description: str
    accepts: Callable[[Any], bool]
    unwrap: Callable[[Any], Any] = _same
    wrap: Callable[[Any], Any] = _same

    def where(self, description: str, holds: Callable[[Any], bool]) -> "Kind":
        """This kind, for only the plain values of which `holds` is true."""
        return Kind(
            f"{self.description} {description}",
            lambda attribute: self.accepts(attribute) and holds(self.unwrap(attribute)),
            self.unwrap,
            self.wrap,
        )


def integer(type: Type) -> Kind:
    return Kind(
        f"an {type} integer",
        lambda attribute: isinstance(attribute, IntegerAttr) and attribute.type is type,
        lambda attribute: attribute.value,
        lambda value: IntegerAttr(int(value), type),
    )


def floating(type: FloatType) -> Kind:
    return Kind(
        f"an {type} float",
        lambda attribute: isinstance(attribute, FloatAttr) and attribute.type is type,
        lambda attribute: attribute.value,
        lambda value: FloatAttr(rounded(float(value), type), type),
    )


def array_of(member: Kind) -> Kind:
    return Kind(
        f"an array in which each is {member.description}",
        lambda attribute: isinstance(attribute, tuple) and all(map(member.accepts, attribute)),
        lambda attribute: tuple(map(member.unwrap, attribute)),
        lambda values: tuple(map(member.wrap, values)),
    )


def dense_array(element: Type) -> Kind:
    return Kind(
        f"an array<{element}: ...>",
        lambda attribute: isinstance(attribute, DenseArray) and attribute.element is element,
        lambda attribute: attribute.values,
        lambda values: DenseArray(element, tuple(values)),
    )


def enumeration(cases: type[Enum]) -> Kind:
    """A string attribute that is the value of one of `cases`."""
    by_value = {case.value: case for case in cases}
    return Kind(
        "one of " + ", ".join(f'"{value}"' for value in by_value),
        lambda attribute: isinstance(attribute, str) and attribute in by_value,
        by_value.__getitem__,
        lambda case: cases(case).value,
    )


_DESCRIPTIONS: dict[type, str] = {str: "a string", bool: "true or false", tuple: "an array", dict: "a dictionary"}


def instance_of(cls: type) -> Kind:
    """An attribute that is its own plain value."""
    description = _DESCRIPTIONS.get(cls, f"a {cls.__name__} attribute")
    return Kind(description, lambda attribute: isinstance(attribute, cls), wrap=bool if cls is bool else _same)


ANY = Kind("an attribute", lambda attribute: True)
FLAG = Kind("a unit attribute", lambda attribute: attribute is UNIT, lambda _: True, lambda on: UNIT if on else None)

I32 = Annotated[int, integer(i32)]
I64 = Annotated[int, integer(i64)]
F32 = Annotated[float, floating(f32)]
I32s = Annotated[tuple[int, ...], array_of(integer(i32))]
I64s = Annotated[tuple[int, ...], array_of(integer(i64))]
F32s = Annotated[tuple[float, ...], array_of(floating(f32))]
Strings = Annotated[tuple[str, ...], array_of(instance_of(str))]
Types = Annotated[tuple[Type, ...], array_of(instance_of(Type))]
Flag = Annotated[bool, FLAG]
AnyAttribute = Annotated[Any, ANY]
