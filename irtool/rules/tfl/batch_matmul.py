"""Batched products that a sum or a fully_connected does better."""

import math

from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.ir import Value
from irtool.ir.types import broadcasts_into
from irtool.rewrite import rule
from irtool.rules.build.tfl import fully_connected, pseudo_constant, reshape, transpose
from irtool.rules.query import last_two_swapped, permutation, scalar, used_once
from irtool.rules.tfl import matmul
from irtool.rules.tfl.fully_connected import is_matrix_product


@rule(example=lambda x: (tfl.BatchMatMul([[1.0, 1.0]], x), tfl.BatchMatMul(x, [[1.0]] * 3)))
def product_with_ones(op: tfl.BatchMatMul) -> Value | None:
    """[[1, 1, ...]] @ y -> sum(y, rows), and x @ [[1], [1], ...] -> sum(x, columns)"""
    for ones, other, axis in ((op.x, op.y, -2), (op.y, op.x, -1)) if not op.adj_x and not op.adj_y else ():
        shape, full = ones.type.shape, other.type.shape
        if scalar(ones) != 1 or not shape or not full or not 2 <= len(shape) <= len(full):
            continue
        if shape[axis] == 1 and broadcasts_into(shape[:-2], full[:-2]) and other.type.element is op.type.element:
            return tfl.Sum(other, pseudo_constant([len(full) + axis]), keep_dims=True)
    return None


@rule(example=lambda x: tfl.BatchMatMul(x, [[1.0, 2], [3, 4], [5, 6]]))
def product_with_weights(op: tfl.BatchMatMul) -> Value | None:
    """x @ w -> fully_connected(x, transpose(w))"""
    x, y, shape = op.x, op.y, op.y.type.static_shape
    if not (matmul.are_weights(y) or is_quantized(y.type)) or not matmul.has_fully_connected_types(op):
        return None
    if shape is None or len(shape) < 2 or (op.adj_x and (x.type.rank or 0) < 2):
        return None
    if len(shape) > 2 and (math.prod(shape[:-2]) != 1 or len(shape) > (x.type.rank or 0) or is_quantized(y.type)):
        return None
    rows = transpose(x, last_two_swapped(x.type.rank or 0)) if op.adj_x else x
    weights = transpose(reshape(y, shape[-2:]), (0, 1) if op.adj_y else (1, 0))
    return fully_connected(rows, weights, asymmetric_quantize_inputs=op.asymmetric_quantize_inputs or None)


@rule(example=lambda x, y="4x2xf32": fully_connected(transpose(x, [1, 0]), y))
def transposed_input_to_matmul(op: tfl.FullyConnected) -> Value | None:
    """fully_connected(transpose(x), y) -> transpose(y @ x), whose transpose the next product may absorb"""
    turned, shape = op.input, op.results[0].type.shape
    if not isinstance(turned, tfl.Transpose) or permutation(turned) != (1, 0) or not used_once(turned):
        return None
    if not shape or len(shape) != 2 or not is_matrix_product(op) or matmul.are_weights(op.filter):
        return None
    product = tfl.BatchMatMul(op.filter, turned.input, asymmetric_quantize_inputs=op.asymmetric_quantize_inputs)
    return transpose(product.typed(op.type.with_shape(shape[::-1])), (1, 0))
