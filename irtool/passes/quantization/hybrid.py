"""Splits the ops that mix floats and integers, for back ends without kernels for that."""

from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import Quantizable
from irtool.ir import FloatType, TensorType, Value, f32, replace
from irtool.passes.quantization.examples import stored_matrix
from irtool.passes.quantization.query import dequantize, grid_of, quantize
from irtool.rewrite import apply_rules, register_pass, rule


@register_pass("tfl-decompose-hybrid-quantization", rounds=True)
def decompose_hybrid_quantization(function: Func) -> None:
    """Run in float each op with weights that mixes float and quantized operands or results."""
    apply_rules(function, compute_in_float)


@rule(example=lambda x: tfl.BatchMatMul(x, stored_matrix(), adj_y=True).typed(TensorType((2, 2), f32)))
def compute_in_float(op: Quantizable) -> list[Value] | None:
    """op(x, integer weights) -> op(x, dequantize(weights)), with a quantize for each result that had integers"""
    values = (*op.operands, *op.results)
    is_hybrid = any(map(grid_of, values)) and any(isinstance(value.type.element, FloatType) for value in values)
    if not is_hybrid or not (op.has_hybrid_kernel or isinstance(op, tfl.Affine)):
        return None
    grids = list(map(grid_of, op.results))
    real = replace(op).typed(*(dequantize(x).type if grid_of(x) else x.type for x in op.results))
    real.set_operands(dequantize(x) if grid_of(x) else x for x in op.operands)
    return [
        quantize(result, element) if element else result for result, element in zip(real.results, grids, strict=True)
    ]
