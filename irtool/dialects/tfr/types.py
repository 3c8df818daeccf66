"""The types of a composition's values: tensors of any type and shape, lists of them, and attributes."""

import re
from typing import ClassVar

from irtool.errors import did_you_mean
from irtool.ir import Constraint, FloatType, IndexType, IntegerType, OpaqueType, Type
from irtool.syntax import reads

_KEYS = re.compile(r"\s*(\[)?\s*([A-Za-z_][\w$.]*(?:\s*,\s*[A-Za-z_][\w$.]*)*)\s*(?(1)\])\s*")


class Keyed(Type):
    keys: tuple[str, ...] = ()
    """The attributes of the op that tell more: `T` for a tensor; `N, T` or an array of types for a list."""

    name: ClassVar[str]

    def spell(self) -> str:
        return f"{self.name}<{', '.join(self.keys)}>" if self.keys else self.name

    def is_compatible(self, other: Type) -> bool:
        return type(other) is type(self)


class AnyTensorType(Keyed):
    name = "!tfr.tensor"


class ListType(Keyed):
    name = "!tfr.tensor_list"


class AttrType(Type):
    """An attribute that is no number: a string, a type, an array and so on."""

    def spell(self) -> str:
        return "!tfr.attr"


tensor, tensor_list, attr = AnyTensorType(), ListType(), AttrType()


def is_number(type: Type) -> bool:
    return isinstance(type, IntegerType | IndexType | FloatType)


def is_vector(type: Type) -> bool:
    return isinstance(type, OpaqueType) and type.text.startswith("vector")


a_tensor = Constraint(str(tensor), tensor.is_compatible)
a_list = Constraint(str(tensor_list), tensor_list.is_compatible)
an_attribute = Constraint(f"a number, a vector or {attr}", lambda t: t is attr or is_number(t) or is_vector(t))


@reads("!tfr.*")
def _read(name: str, body: str | None) -> Type:
    known = {str(each): each for each in (tensor, tensor_list, attr)}
    if name not in known:
        raise ValueError(f"{name} is no type{did_you_mean(name, known)}")
    if body is None:
        return known[name]
    if known[name] is attr or not (found := _KEYS.fullmatch(body)):
        wanted = "nothing" if known[name] is attr else "the names of attributes"
        raise ValueError(f"{name} takes {wanted} in <...>, not '{body}'")
    return (ListType if known[name] is tensor_list else AnyTensorType)(tuple(re.split(r"\s*,\s*", found[2])))
