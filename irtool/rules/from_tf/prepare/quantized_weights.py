"""Keeps a quantize and dequantize pair next to its user, where the quantization passes look for it."""

import dataclasses
import math
from collections.abc import Sequence

from irtool.dialects import tf, tfl
from irtool.dialects.quant import UniformType
from irtool.ir import Op, Value, clone, f32, replace
from irtool.rewrite import contents, rule
from irtool.rules.from_tf.prepare.cleanup import permutation


def _on_a_grid(x: Value) -> Value:
    stored = x.type.with_element(UniformType(8, True, (-128, 127), f32, (0.5, 0.25), (0, 0), 0))
    return tfl.Dequantize(tfl.Quantize(x, stored).typed(stored))


@rule(example=lambda x: tf.Transpose(_on_a_grid(x), [1, 0]))
def rearrange_before_quantizing(op: tf.Transpose | tf.Reshape) -> Value | None:
    """op(dequantize(quantize(x))) -> dequantize(quantize(op(x)))"""
    match op.operands[0]:
        case tfl.Dequantize(tfl.Quantize(x) as quantize) as dequantize if x.type.element is op.type.element:
            element = quantize.type.element
        case _:
            return None
    if not isinstance(element, UniformType) or not (dequantize.has_one_use or contents(x) is not None):
        return None
    if element.axis is not None:
        if (axis := _axis_after(op, element.axis)) is None:
            return None
        element = dataclasses.replace(element, axis=axis)
    moved, stored = replace(op).typed(op.type), op.type.with_element(element)
    moved.set_operand(0, x)
    return tfl.Dequantize(tfl.Quantize(moved, stored).typed(stored))


def _axis_after(op: Op, axis: int) -> int | None:
    """The axis of the result that `axis` of the input becomes, if it stays whole."""
    if isinstance(op, tf.Transpose):
        order = permutation(op) or ()
        return order.index(axis) if axis in order else None
    before, after = op.operands[0].type.static_shape or (), op.type.static_shape or ()
    place = before[axis : axis + 1], math.prod(before[axis + 1 :])
    return next(
        (i for i in reversed(range(len(after))) if (after[i : i + 1], math.prod(after[i + 1 :])) == place), None
    )


@rule(
    example="""
    func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
      %y = "tfl.custom_tf"(%x) ({
      ^bb0(%a: tensor<3xf32>):
        %b = "tf.FakeQuantWithMinMaxArgs"(%a) : (tensor<3xf32>) -> tensor<3xf32>
        "tfl.yield"(%b) : (tensor<3xf32>) -> ()
      }) : (tensor<3xf32>) -> tensor<3xf32>
      return %y : tensor<3xf32>
    }"""
)
def unwrap_fake_quantization(op: tfl.CustomTF) -> Sequence[Value] | None:
    """Upstream's importer wraps fake quantization in a custom op, to hide it from constant folding."""
    block = op.body.entry
    inner, *rest = block.ops
    is_whole = (
        len(rest) == 1 and inner.results == block.terminator.operands and len(block.arguments) == len(op.operands)
    )
    if not is_whole or not inner.op_name.startswith("tf.FakeQuantWithMinMax"):
        return None
    return clone(inner, dict(zip(block.arguments, op.operands, strict=True))).typed(*op.result_types).results
