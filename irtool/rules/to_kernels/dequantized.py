"""A quantized op that LiteRT refuses or gets wrong runs on floats instead."""

from collections.abc import Sequence

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import UniformType, is_quantized
from irtool.ir import Value, f32
from irtool.rewrite import contents, rule
from irtool.rules.build.tfl import constant
from irtool.rules.to_kernels.building import with_operands
from irtool.targets import litert
from irtool.targets.litert import Limit

_EXAMPLE = """
!coarse = tensor<4x!quant.uniform<i8:f32, 2.0>>
func.func @main(%x: !coarse, %y: !coarse) -> tensor<4xi1> {
  %0 = "tfl.less"(%x, %y) : (!coarse, !coarse) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}
"""


@rule(example=_EXAMPLE)
def compute_in_floats(op: tfl.TFLOp) -> Sequence[Value] | None:
    """op(x) -> quantize(op(dequantize(x)))"""
    if not any(map(is_quantized, op.operand_types)) or isinstance(op, tfl.Quantize | tfl.Dequantize | tfl.Cast):
        return None
    if isinstance(op, tfl.Recurrent) and is_quantized(op.operands[0].type):  # its state would have to be converted
        return None
    if not litert.exceeds(op, Limit.ELEMENT, Limit.ACTIVATION, Limit.SHARED_SCALE, Limit.QUANTIZATION):
        return None
    types = [type.with_element(f32) if is_quantized(type) else type for type in op.result_types]
    real = with_operands(op, {at: _real(x) for at, x in enumerate(op.operands) if is_quantized(x.type)}, types)
    if litert.exceeds(real, Limit.ELEMENT, Limit.QUANTIZATION):
        return None
    pairs = zip(real.results, op.result_types, strict=True)
    return [tfl.Quantize(new, type).typed(type) if is_quantized(type) else new for new, type in pairs]


def _real(x: Value) -> Value:
    element, stored = x.type.element, contents(x)
    if stored is not None and isinstance(element, UniformType) and not litert.takes(tfl.Dequantize, element):
        return constant(element.real(stored).astype(np.float32), f32)
    return tfl.Dequantize(x).typed(x.type.with_element(f32))
