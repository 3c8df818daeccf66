"""Ops that give back an operand, and ops that do nothing."""

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Commutative, Constant, Value
from irtool.rewrite import contents, ints, rule, splat
from irtool.rules.query import broadcasts_into, scalar


@rule
def move_constants_last(op: tf.TFOp) -> Value | None:
    """c + x -> x + c"""
    if not isinstance(op, Commutative):
        return None
    ordered = tuple(sorted(op.operands, key=lambda operand: isinstance(operand, Constant)))
    if ordered == op.operands:
        return None
    op.set_operands(ordered)
    return op


@rule
def drop_repetition(op: tf.TFOp) -> Value | None:
    """abs(abs(x)) -> abs(x), and -(-x) -> x"""
    if not op.traits & {"idempotent", "involution"} or not isinstance(inner := op.operands[0], type(op)):
        return None
    return inner if "idempotent" in op.traits else inner.operands[0]


@rule
def drop_neutral(op: tf.AddV2 | tf.Sub | tf.Mul | tf.Div | tf.RealDiv | tf.Pow) -> Value | None:
    """x + 0 -> x, x - 0 -> x, x * 1 -> x, x / 1 -> x, and x ^ 1 -> x"""
    neutral = 0 if isinstance(op, tf.AddV2 | tf.Sub) else 1
    return op.x if scalar(op.y, beside=op.x) == neutral and op.x.type.element is op.type.element else None


@rule
def drop_zero_terms(op: tf.AddN) -> Value | None:
    """add_n(x, 0, 0) -> x"""
    terms = [each for each in op.inputs if splat(each) != 0] or op.inputs[:1]
    is_whole = len(op.inputs) == 1 or op.type.static_shape is not None
    return terms[0] if len(terms) == 1 and terms[0].type is op.type and is_whole else None


@rule
def and_false(op: tf.LogicalAnd) -> Value | None:
    """x && false -> false"""
    is_false = splat(op.y) is False and broadcasts_into(op.x.type.shape, op.y.type.shape)
    return tf.const(contents(op.y)) if is_false else None


@rule
def drop_leaky_relu(op: tf.LeakyRelu) -> Value | None:
    """leaky_relu(x, alpha = 1) -> x"""
    return op.x if op.alpha == 1 else None


@rule
def drop_cast(op: tf.Cast | tf.Bitcast) -> Value | None:
    """cast(x, x's type) -> x"""
    x = op.operands[0]
    return x if x.type is op.type else None


@rule
def drop_reshape(op: tf.Reshape | tf.BroadcastTo) -> Value | None:
    """reshape(x, shape(x)) -> x, and likewise for broadcast_to"""
    x, shape = op.operands
    is_own_shape = isinstance(shape, tf.Shape) and shape.input is x
    return x if is_own_shape or (x.type is op.type and x.type.static_shape is not None) else None


@rule
def drop_tile(op: tf.Tile) -> Value | None:
    """tile(x, 1) -> x"""
    return op.input if splat(op.multiples) == 1 else None


@rule
def drop_transpose(op: tf.Transpose) -> Value | None:
    """transpose(x, [0, 1, ...]) -> x, and transpose(transpose(x, p), the inverse of p) -> x"""
    if (order := ints(op.perm)) is None:
        return None
    if order == tuple(range(len(order))):
        return op.x
    # Across a region's border the two may be on different devices, each in the layout that suits it.
    if not isinstance(inner := op.x, tf.Transpose) or inner.parent is not op.parent:
        return None
    first = ints(inner.perm) or ()
    is_inverse = sorted(first) == list(range(len(order))) and np.array_equal(np.argsort(first), order)
    return inner.x if is_inverse else None


@rule
def drop_reduction(op: tf.Sum | tf.Prod | tf.Mean | tf.Max | tf.Min | tf.All | tf.ReduceAny) -> Value | None:
    """sum(x, []) -> x: the axes must be none if the rank stays without `keep_dims`"""
    return op.input if not op.keep_dims and op.type is op.input.type and op.type.rank is not None else None


@rule
def drop_ensured_shape(op: tf.EnsureShape) -> Value | None:
    """ensure_shape(x, s) -> x, if x's type tells as much"""
    wanted, known = op.shape.shape, op.input.type.shape
    if wanted is None:
        return op.input
    if known is None or len(known) != len(wanted):
        return None
    return op.input if all(size in (None, dim) for size, dim in zip(wanted, known, strict=True)) else None


@rule
def drop_assertion(op: tf.Assert) -> list[Value] | None:
    """assert(true) -> nothing"""
    return [] if splat(op.condition) is True else None
