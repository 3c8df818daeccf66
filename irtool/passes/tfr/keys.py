"""The keys in a signature's types: what tensors tell of them, and what they tell of tensors."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from irtool.dialects import tfr
from irtool.errors import counted
from irtool.ir import IntegerAttr, Op, Type, Value, f32, i1, i32, i64

_FIXED = {f"{type}_": type for type in (i1, i32, i64, f32)}
_LONGEST_LIST = 1 << 16


def fixed_keys(signature: tfr.Func) -> dict[str, Any]:
    return _FIXED | {key: value for key, value in signature.attributes.items() if isinstance(value, Type)}


def derive_keys(types: Iterable[Type], groups: Iterable[Sequence[Value]]) -> dict[str, Any]:
    """The values that tensors give the keys of `types`. The first to tell a key decides."""
    found: dict[str, Any] = {}
    for type, group in zip(types, groups, strict=False):
        elements = tuple(each.type.element for each in group)
        match type:
            case tfr.AnyTensorType(keys=(key,)):
                found = {key: elements[0]} | found
            case tfr.ListType(keys=(key,)):
                found = {key: elements} | found
            case tfr.ListType(keys=(length, key)):
                found = {length: IntegerAttr(len(group))} | dict(zip([key], elements, strict=False)) | found
    return found


def elements_for(type: Type, known: Mapping[str, Any]) -> Sequence[Type] | None:
    """The element type of each tensor that a value of `type` holds, if `known` tells."""
    match type, [known.get(key) for key in getattr(type, "keys", ())]:
        case tfr.AnyTensorType(), [Type() as element]:
            return [element]
        case tfr.ListType(), [IntegerAttr(value=length), Type() as element] if 0 <= length <= _LONGEST_LIST:
            return [element] * length
        case tfr.ListType(), [tuple() as elements] if all(isinstance(each, Type) for each in elements):
            return elements
    return None


def divide(op: Op, noun: str, types: Sequence[Type], known: Mapping[str, Any]) -> list[Sequence[Value]]:
    """The op's operands or results, in a group for each of `types`. Lists of no stated length share what is left."""
    values: Sequence[Value] = getattr(op, f"{noun}s")
    stated = [_length(type, known) for type in types]
    share = max(len(values) - sum(filter(None, stated)), 0) // max(stated.count(None), 1)
    sizes = [share if size is None else size for size in stated]
    if sum(sizes) != len(values):
        wanted = ", ".join(map(str, types))
        raise op.error(f"has {counted(len(values), noun)}, which its composition cannot take as ({wanted})")
    remaining = iter(values)
    return [tuple(islice(remaining, size)) for size in sizes]


def _length(type: Type, known: Mapping[str, Any]) -> int | None:
    if not isinstance(type, tfr.ListType):
        return 1
    stated = known.get(type.keys[0]) if type.keys else None
    return (
        len(stated) if isinstance(stated, tuple) else max(stated.value, 0) if isinstance(stated, IntegerAttr) else None
    )
