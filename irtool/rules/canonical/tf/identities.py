"""The tf ops that give back an operand or do nothing, besides those of `algebra.identities`."""

from typing import Annotated, Any

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.dialects.tf_type import ShapeAttr
from irtool.ir import Array, Op, Value
from irtool.rewrite import equation, rule, splat
from irtool.rewrite.equations import Anything, Captured, Const, Like, Sides, where
from irtool.rules.canonical import examples
from irtool.rules.query import is_ranked, is_static, keeps_type

_REDUCTIONS = tf.Sum, tf.Prod, tf.Mean, tf.Max, tf.Min, tf.All, tf.ReduceAny
Order = Annotated[Const, Like([1, 0], [1, 2, 0], [2, 0, 1])]


@rule(example=lambda x: tf.AddN([np.zeros((2, 3)), x]))
def drop_zero_terms(op: tf.AddN) -> Value | None:
    """add_n(x, 0, 0) -> x"""
    terms = [each for each in op.inputs if splat(each) != 0] or op.inputs[:1]
    is_whole = len(op.inputs) == 1 or is_static(op)
    return terms[0] if len(terms) == 1 and terms[0].type is op.type and is_whole else None


@equation
def drop_leaky_relu(x: Anything) -> Sides:
    return tf.LeakyRelu(x, alpha=1.0), x


@equation
def drop_cast(x: Anything, truncates: Captured, type: Captured) -> Sides:
    return tf.Cast(x, Truncate=truncates).typed(type), x, type == x.type


@equation
def drop_bitcast(x: Anything, type: Captured) -> Sides:
    return tf.Bitcast(x).typed(type), x, type == x.type


@equation(each=[tf.Reshape, tf.BroadcastTo])
def give_own_shape(reshape: Any, x: Anything) -> Sides:
    return reshape(x, tf.Shape(x)), x


@equation(example=lambda x: tf.BroadcastTo(x, [2, 3]))
def drop_broadcast(x: Anything, shape: Anything) -> Sides:
    return (op := tf.BroadcastTo(x, shape)), x, where(keeps_type, op), where(is_static, x)


def _are_inverse(first: Array, second: Array) -> bool:
    return first.ndim == 1 and np.array_equal(np.argsort(first), second) and np.array_equal(np.argsort(second), first)


def _share_a_block(inner: Op, outer: Op) -> bool:
    """Across a region's border the two may be on different devices, each in the layout that suits it."""
    return inner.parent is outer.parent


@equation
def cancel_transposes(x: Anything, p: Order, q: Order) -> Sides:
    outer = tf.Transpose(inner := tf.Transpose(x, p), q)
    return outer, x, where(_are_inverse, p, q), where(_share_a_block, inner, outer)


@equation(each=_REDUCTIONS, example=lambda x: tf.Sum(x, np.int32([])))
def reduce_no_axes(reduce: Any, x: Anything, axes: Anything) -> Sides:
    return (op := reduce(x, axes)), x, where(keeps_type, op), where(is_ranked, x)


def _is_known_to_fit(x: Value, wanted: ShapeAttr) -> bool:
    if wanted.shape is None or x.type.shape is None or len(x.type.shape) != len(wanted.shape):
        return wanted.shape is None
    return all(size in (None, dim) for size, dim in zip(wanted.shape, x.type.shape, strict=True))


@equation
def drop_ensured_shape(x: Anything, shape: Annotated[Captured, Like(ShapeAttr((None, 3)))]) -> Sides:
    return tf.EnsureShape(x, shape), x, where(_is_known_to_fit, x, shape)


@rule(example=examples.ASSERTION)
def drop_assertion(op: tf.Assert) -> list[Value] | None:
    """assert(true) -> nothing"""
    return [] if splat(op.condition) is True else None
