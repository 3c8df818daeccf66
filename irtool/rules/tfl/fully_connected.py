"""Reshapes around a fully_connected, and the cases in which another op does its work better."""

from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.ir import Constant, Value, f32, i32, replace
from irtool.rewrite import rule
from irtool.rules import query
from irtool.rules.build.tfl import constant, fully_connected, reshape, transpose
from irtool.rules.query import is_absent, is_determined, is_float, is_plain, scalar, used_once
from irtool.rules.spelling import is_respelled
from irtool.rules.tfl.weights import is_affine


@rule(example=lambda w, x="2x2x3xf32": fully_connected(reshape(x, [4, 3]), w, keep_num_dims=False))
def drop_reshape_before(op: tfl.FullyConnected) -> Value | None:
    """fully_connected(reshape(x)) -> fully_connected(x), where it would flatten x to the same rows"""
    move = op.input
    if not isinstance(move, tfl.Reshape) or not _same_rows(move, move.input):
        return None
    if op.keep_num_dims:
        before, after = move.input.type.static_shape, move.type.static_shape
        if not before or not after or len(after) != 2 or set(before[:-2]) - {1} or not is_respelled(move.shape):
            return None
    return replace(op, input=move.input, keep_num_dims=False)


@rule(example=lambda w, x="2x2x3xf32": reshape(fully_connected(x, w, keep_num_dims=False), [2, 2, 2]))
def keep_dims_before_reshape(op: tfl.Reshape) -> Value | None:
    """reshape(fully_connected(x)) -> reshape(fully_connected(x) {keep_num_dims}), where the reshape may then vanish"""
    product = op.input
    if not isinstance(product, tfl.FullyConnected) or product.keep_num_dims or not used_once(product):
        return None
    rows, shape = product.input.type.shape, product.type.shape
    if not rows or len(rows) == 2 or not shape or not _same_rows(product.input, product.filter):
        return None
    kept = product.type.with_shape((*rows[:-1], shape[-1]))
    return replace(op, input=replace(product, keep_num_dims=True).typed(kept))


@rule(example=lambda w, x="12xf32": reshape(fully_connected(reshape(x, [4, 3]), w), [2, 2, 2]))
def gather_reshapes(op: tfl.Reshape) -> Value | None:
    """reshape(fully_connected(reshape(x))) -> fully_connected(reshape(reshape(x))), whose reshapes then merge"""
    match op.input:
        case tfl.FullyConnected(tfl.Reshape() as rows, weights) as product if used_once(product) and used_once(rows):
            if _same_rows(rows, weights) and _same_rows(op, product) and is_determined(shape := op.type.shape):
                regrouped = reshape(rows, (*shape[:-1], *(rows.type.shape or ())[-1:]))
                return replace(product, input=regrouped, keep_num_dims=True)
    return None


@rule(example=lambda x="2x1xf32", w="3x1xf32": fully_connected(x, w))
def product_with_one_column(op: tfl.FullyConnected) -> Value | None:
    """fully_connected(x, w) -> x * flatten(w), where a row of x is a single number"""
    x, weights = op.input.type.shape, op.filter.type.static_shape
    if not x or x[-1] != 1 or not weights or weights[1:] != (1,) or not is_matrix_product(op):
        return None
    return tfl.Mul(op.input, reshape(op.filter, weights[:1])) if query.can_broadcast(op.input) else None


@rule(example=lambda x: fully_connected([[1.0, 2, 3]], x, keep_num_dims=False))
def constant_as_weights(op: tfl.FullyConnected) -> Value | None:
    """fully_connected(c, x) -> transpose(fully_connected(x, c)), since the kernels prepare constant weights once"""
    if not isinstance(op.input, Constant) or isinstance(op.filter, Constant) or op.keep_num_dims or not _is_bare(op):
        return None
    if op.input.type.rank != 2 or op.type.rank != 2 or not _same_rows(op.input, op.filter):
        return None
    swapped = replace(op, input=op.filter, filter=op.input)
    return transpose(swapped.typed(op.type.with_shape(reversed(op.type.shape or ()))), (1, 0))


def _one_hot(indices: Value, depth: int) -> Value:
    return tfl.OneHot(indices, depth, constant(1, f32), constant(0, f32), -1)


@rule(example=lambda i="4xi32": fully_connected(_one_hot(tfl.FloorMod(i, 2), 2), [[3.0, 4.0]]))
def look_up_one_hot(op: tfl.FullyConnected, trusting: bool = False) -> Value | None:
    """fully_connected(one_hot(i), w) -> embedding_lookup(i, transpose(w)), where i is in range and w finite"""
    hot = op.input
    if not isinstance(hot, tfl.OneHot) or hot.indices.type.element is not i32 or not _is_bare(op):
        return None
    if hot.axis not in (-1, hot.indices.type.rank) or scalar(hot.on_value) != 1 or scalar(hot.off_value) != 0:
        return None
    if not _same_rows(hot, op.filter) or not is_determined(shape := op.type.shape) or not shape or not shape[-1]:
        return None
    depth = (hot.type.shape or ())[-1] or 0
    if not trusting and not (query.lies_within(hot.indices, 0, depth - 1) and query.is_finite(op.filter)):
        return None
    count = hot.indices.type.size
    rows = tfl.EmbeddingLookup(reshape(hot.indices, [count]), transpose(op.filter, (1, 0)))
    return reshape(rows.typed(op.type.with_shape((count, shape[-1]))), shape)


def is_matrix_product(op: tfl.FullyConnected) -> bool:
    """Whether `op` is just x @ transpose(w) on floats, with all of x's axes kept."""
    return _is_bare(op) and _same_rows(op.input, op.filter) and (op.keep_num_dims or op.input.type.rank == 2)


def _is_bare(op: tfl.FullyConnected) -> bool:
    floats = is_affine(op) and is_float(op.input) and not is_quantized(op.filter.type)
    return floats and is_absent(op.bias) and is_plain(op, tfl.FullyConnected) and op.filter.type.rank == 2


def _same_rows(a: Value, b: Value) -> bool:
    """Whether the last axes provably have one length."""
    return bool(a.type.shape and b.type.shape and a.type.shape[-1] and a.type.shape[-1] == b.type.shape[-1])
