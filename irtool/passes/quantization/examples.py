"""Pieces of the programs on which the quantization rules are checked."""

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import UniformType
from irtool.ir import UNIT, Value, f32
from irtool.passes.quantization.query import dequantize, quantize, stored_constant

FINE, COARSE = (UniformType(8, True, (-128, 127), f32, (scale,), (0,)) for scale in (0.125, 0.25))
UNSIGNED = UniformType(8, False, (0, 255), f32, (0.125,), (128,))


def rounded(x: Value, element: UniformType = FINE) -> tfl.Dequantize:
    return dequantize(quantize(x, element, volatile=True))


def stored_matrix() -> tfl.QConst:
    return stored_constant(np.array([[2, -4, 6], [8, 0, -2]], np.int8), FINE).with_attributes({"volatile": UNIT})
