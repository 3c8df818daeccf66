"""The terms of the quantization passes: questions about ops and values, and pending conversions."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import islice

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import Quantizable, Scaling, UniformType
from irtool.dialects.quant.types import StoredType
from irtool.errors import UsageError
from irtool.ir import (
    UNIT,
    Array,
    BlockArgument,
    DenseElements,
    IntegerType,
    Op,
    TensorType,
    Value,
    f32,
    insert_after,
    insert_before,
)
from irtool.ir.elements import compact, wrap_to_width
from irtool.rewrite import contents

_VOLATILE = "volatile"
"""Marks a quantize that a pass chose. Unlike one that the model was trained with, it may go if no op absorbs it."""
STAYS_FLOAT = "irtool.stays_float"
"""Marks an op that the passes leave in floats, with its constants."""


class QDQMode(StrEnum):
    """Other than None, it says that the model came with all the quantize and dequantize ops that it should have."""

    NONE = "None"
    STATIC = "Static"
    DYNAMIC = "Dynamic"
    STRICT = "Strict"


def scaling(op: Op | None) -> Scaling:
    if op and STAYS_FLOAT in op.attributes:
        return Scaling.NONE
    if op and op.attributes.get("_tfl_quant_trait") == "fully_quantizable":
        return Scaling.OWN
    return op.scaling if isinstance(op, Quantizable) else Scaling.NONE


def is_real(value: Value) -> bool:
    return isinstance(value.type, TensorType) and value.type.element is f32


def sole_real_operand(op: Op) -> Value | None:
    reals = list(islice(filter(is_real, op.operands), 2))
    return reals[0] if len(reals) == 1 else None


def grid_of(value: Value) -> UniformType | None:
    element = value.type.element
    return element if isinstance(element, UniformType) else None


def stored_form(value: Value) -> Value | None:
    """The quantized value that `value` was dequantized from."""
    return value.input if isinstance(value, tfl.Dequantize) and grid_of(value.input) else None


def sole_quantize(value: Value) -> tfl.Quantize | None:
    user = value.users[0] if value.has_one_use else None
    return user if isinstance(user, tfl.Quantize) and grid_of(user) else None


def is_volatile(op: Op) -> bool:
    return _VOLATILE in op.attributes


def finite_contents(value: Value) -> Array | None:
    """The elements of a float constant that some grid can hold."""
    array = contents(value) if is_real(value) else None
    return array if array is not None and array.size and np.isfinite(compact(array)).all() else None


def quantize(x: Value, element: UniformType, *, volatile: bool = False) -> tfl.Quantize:
    type = x.type.with_element(element)
    return tfl.Quantize(x, type).typed(type).with_attributes({_VOLATILE: UNIT} if volatile else {})


def dequantize(x: Value) -> tfl.Dequantize:
    return tfl.Dequantize(x).typed(x.type.with_element(getattr(x.type.element, "expressed", f32)))


def stored_constant(stored: Array, element: StoredType) -> tfl.QConst:
    """Its attribute is signless, whatever the sign of `element`."""
    storage = IntegerType(element.width)
    integers = wrap_to_width(compact(stored).astype(storage.dtype, copy=False), storage)
    value = DenseElements.of(np.broadcast_to(integers, stored.shape), storage)
    type = value.type.with_element(element)
    return tfl.QConst(type, value).typed(type)


def define_after(value: Value, op: Op) -> None:
    """Place `op`, and the pending ops that it needs, right after the definition of `value`."""
    if isinstance(value, BlockArgument):
        assert value.block.first_op
        insert_before(value.block.first_op, op)
    else:
        assert value.defining_op
        insert_after(value.defining_op, op)


def interpose(value: Value, op: Op) -> None:
    """Give the users of `value` the pending `op` instead, which may be computed from it."""
    users = set(value.uses)
    define_after(value, op)
    value.replace_uses(op, where=users.__contains__)


def custom_settings(entries: Sequence[str]) -> dict[str, str]:
    """An option of the form CODE=SETTING,... for the ops `tfl.custom` with those codes."""
    if malformed := [entry for entry in entries if entry.count("=") != 1]:
        raise UsageError(f"a custom op's setting is written CODE=SETTING, not '{malformed[0]}'")
    return {code: setting for code, _, setting in (entry.partition("=") for entry in entries)}


def custom_codes(entries: Sequence[str], *, set_to: bool) -> set[str]:
    """The codes that an option of the form CODE=true|false,... sets so."""
    settings = custom_settings(entries)
    if others := set(settings.values()) - {"true", "false"}:
        raise UsageError(f"a custom op's setting must be true or false here, not '{others.pop()}'")
    return {code for code, setting in settings.items() if (setting == "true") is set_to}
