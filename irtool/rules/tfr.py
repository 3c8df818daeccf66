"""The quantization helpers that are resolved as compositions are lowered, and no sooner."""

import math
from collections.abc import Sequence

from irtool.dialects import arith, tfr
from irtool.dialects.quant import StorageCast
from irtool.dialects.quant.types import StoredType
from irtool.ir import TensorType, Value, i32
from irtool.rewrite import contents, rule
from irtool.rules.canonical.tfr.attributes import attribute_of
from irtool.rules.canonical.tfr.casts import builtin_tensor

_ACTIVATION_RANGES = {"NONE": (-math.inf, math.inf), "RELU": (0, math.inf), "RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1)}
_RANGE_EXAMPLE = """func.func @main() -> (!tfr.tensor, !tfr.tensor) {
  %name = tfr.constant "RELU6" -> !tfr.attr
  %scale = arith.constant 0.5 : f32
  %zero_point = arith.constant 3 : i64
  %0:2 = tfr.quant_act_range(%name, %scale, %zero_point) : (!tfr.attr, f32, i64) -> (!tfr.tensor, !tfr.tensor)
  return %0#0, %0#1 : !tfr.tensor, !tfr.tensor
}"""
_QUANTIZED = "2x!quant.uniform<i8:f32, 0.5>"


@rule(example=_RANGE_EXAMPLE)
def resolve_activation_range(op: tfr.QuantActivationRange) -> Sequence[Value] | None:
    """act_range(activation, scale, zero_point) -> round(bound / scale) + zero_point for each bound, within int8"""
    name, scale, zero_point = attribute_of(op.activation), contents(op.scale), contents(op.zero_point)
    if not isinstance(name, str) or name not in _ACTIVATION_RANGES or scale is None or zero_point is None:
        return None
    if not 0 < scale < math.inf:
        raise op.error(f"needs a positive scale, not {scale}")

    def stored(bound: float) -> Value:
        steps = bound if math.isinf(bound) else math.copysign(math.floor(abs(bound) / float(scale) + 0.5), bound)
        return arith.scalar_constant(min(max(steps + int(zero_point), -128), 127), i32)

    return [tfr.ConstantTensor(stored(bound)) for bound in _ACTIVATION_RANGES[name]]


@rule(example=lambda x="2xi32", q=_QUANTIZED: tfr.Cast(tfr.Cast(x).typed(tfr.tensor)).typed(q.type))
def pass_through_storage(op: tfr.Cast) -> Value | None:
    """cast(cast(x)) -> scast(cast(cast(scast(x)))), with a scast on each side that is quantized"""
    x, element = builtin_tensor(op.arg), op.type.element
    if x is None or not isinstance(op.type, TensorType):
        return None
    if isinstance(element, StoredType):
        return StorageCast(tfr.Cast(op.arg).typed(op.type.with_element(element.storage)))
    return tfr.Cast(tfr.Cast(stored(x)).typed(tfr.tensor)) if isinstance(x.type.element, StoredType) else None


def stored(x: Value) -> Value:
    """The integers of a quantized tensor; any other as it is."""
    element = x.type.element
    return StorageCast(x).typed(x.type.with_element(element.storage)) if isinstance(element, StoredType) else x
