"""Transposes and reshapes that a batch_matmul can do without."""

import math

from irtool.dialects import tfl
from irtool.dialects.quant import UniformType, is_quantized
from irtool.ir import Constant, Op, Value, replace
from irtool.rewrite import rule
from irtool.rules.build.tfl import fully_connected, reshape, transpose
from irtool.rules.query import is_float, last_two_swapped, permutation, used_once, without_leading_ones
from irtool.rules.spelling import is_respelled
from irtool.rules.tfl.fully_connected import is_matrix_product

_MAX_RANK = 5


@rule(example=lambda x, w: tfl.BatchMatMul(x, transpose(w, [1, 0])))
def transposed_weights_to_fully_connected(op: tfl.BatchMatMul) -> Value | None:
    """x @ transpose(w) -> fully_connected(x, w)"""
    match op:
        case tfl.BatchMatMul(x, tfl.Transpose(w, order), adj_x=False, adj_y=False) if is_respelled(order):
            if permutation(op.y) == (1, 0) and has_fully_connected_types(op):
                return fully_connected(x, w, asymmetric_quantize_inputs=op.asymmetric_quantize_inputs)
    return None


@rule(example=lambda x, y="3x4xf32": fully_connected(x, transpose(y, [1, 0])))
def transposed_weights_to_matmul(op: tfl.FullyConnected) -> Value | None:
    """fully_connected(x, transpose(y)) -> x @ y, unless y is weights"""
    turned = op.filter
    if not isinstance(turned, tfl.Transpose) or permutation(turned) != (1, 0) or are_weights(turned):
        return None
    if not is_matrix_product(op) or not 2 <= (op.input.type.rank or 0) <= _MAX_RANK:
        return None
    return tfl.BatchMatMul(op.input, turned.input, asymmetric_quantize_inputs=op.asymmetric_quantize_inputs)


@rule(example=lambda x, y: tfl.BatchMatMul(transpose(x, [1, 0]), y))
def absorb_operand_transpose(op: tfl.BatchMatMul) -> Value | None:
    """transpose(x) @ y -> x @ y {adj_x}, and likewise for y"""
    for side, flag in (("x", "adj_x"), ("y", "adj_y")):
        if (source := _untransposed(getattr(op, side))) is not None:
            return replace(op, **{side: source, flag: not getattr(op, flag)})
    return None


@rule(example=lambda x, y="3x4xf32": transpose(tfl.BatchMatMul(x, y), [1, 0]))
def absorb_result_transpose(op: tfl.Transpose) -> Value | None:
    """transpose(x @ y) -> transpose(y) @ transpose(x), also where a reshape splits the product's columns first"""
    move, order = op.input, permutation(op)
    product = move.input if isinstance(move, tfl.Reshape) and used_once(move) else move
    if not isinstance(product, tfl.BatchMatMul) or not used_once(product) or not order:
        return None
    if product.x.type.element is not product.y.type.element or are_weights(product.y):
        return None
    swapped = replace(product, x=product.y, y=product.x, adj_x=not product.adj_y, adj_y=not product.adj_x)
    if product is move:
        return swapped if order == last_two_swapped(len(order)) else None
    matrix, split, result = product.type.static_shape, move.type.static_shape, op.type.static_shape
    if not matrix or not split or not result or len(matrix) != 2 or split[0] != matrix[0]:
        return None
    if order != (*range(1, len(order)), 0):
        return None
    return reshape(swapped.typed(product.type.with_shape(matrix[::-1])), result)


@rule(example=lambda y, x="2x4x2xf32": reshape(tfl.BatchMatMul(reshape(x, [8, 2]), y), [2, 4, 3]))
def keep_batch_axes(op: tfl.Reshape) -> Value | None:
    """reshape(reshape(x) @ y) -> x @ y, where the reshapes only flatten x's leading axes and restore them"""
    match op.input:
        case tfl.BatchMatMul(tfl.Reshape(x) as rows, y, adj_x=False) as product if used_once(product):
            shapes = [each.type.static_shape for each in (x, rows, y, product, op)]
        case _:
            return None
    source, flat, weights, computed, result = shapes
    if not (source and flat and weights and computed and result) or math.prod(weights[:-2]) != 1:
        return None
    rank = range(len(weights), _MAX_RANK + 1)
    if result[-1] == computed[-1] and result[:-1] == source[: len(result) - 1] and len(result) in rank:
        return replace(product, x=reshape(x, (*result[:-1], flat[-1])))
    if len(flat) < len(source) and len(source) in rank and without_leading_ones(source) == without_leading_ones(flat):
        return replace(op, input=replace(product, x=x).typed(op.type.with_shape((*source[:-1], computed[-1]))))
    return None


def has_fully_connected_types(op: tfl.BatchMatMul) -> bool:
    """Whether the kernel of fully_connected takes `op`'s types. Its signed weights have no zero point."""
    weights = op.y.type.element
    if isinstance(weights, UniformType) and weights.signed and any(weights.zero_points):
        return False
    return all(is_float(each) or is_quantized(each.type) for each in (op.x, op.y, op))


def are_weights(value: Value) -> bool:
    """Whether `value` is a constant or is stored quantized, though it may have been cut and rearranged since."""
    for _ in range(4):
        match source := value.defining_op:
            case tfl.Split() | tfl.SplitV():
                value = source.value
            case tfl.Reshape() | tfl.Transpose():
                value = source.input
    return isinstance(value, Constant | tfl.Dequantize | tfl.ExternalConst)


def _untransposed(value: Value) -> Value | None:
    """The matrices whose transposes `value` holds, if no data need move to get them."""
    if not isinstance(value, Op) or is_quantized(value.type):
        return None
    if isinstance(value, tfl.Transpose):
        order = permutation(value) if is_respelled(value.perm) else None
        return value.input if order and order == last_two_swapped(len(order)) else None
    if not isinstance(value, tfl.Reshape) or not isinstance(turned := value.input, tfl.Transpose):
        return None
    order, before, after = permutation(turned), turned.type.static_shape, value.type.static_shape
    if not order or not before or not after or len(after) < 2 or not used_once(turned) or not used_once(value):
        return None
    # The transpose must exchange two runs of axes behind the batch, and the reshape flatten each run.
    batch = len(after) - 2
    if before[:batch] != after[:batch] or len(order) <= batch or (cut := order[batch]) <= batch:
        return None
    if order != (*range(batch), *range(cut, len(order)), *range(batch, cut)):
        return None
    if math.prod(before[batch : batch + len(order) - cut]) != after[-2]:
        return None
    return reshape(turned.input, (*after[:batch], after[-1], after[-2]))
