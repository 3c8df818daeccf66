"""Elementwise ops move ahead of reshapes and transposes, toward a producer that may absorb them."""

from irtool.dialects import tfl
from irtool.ir import Constant, Op, Value, replace
from irtool.rewrite import rule
from irtool.rules.build.tfl import constant, fully_connected
from irtool.rules.query import can_broadcast, numbers, permutation, used_once, without_leading_ones
from irtool.rules.tfl.broadcasts import broadcasts
from irtool.rules.tfl.weights import is_affine

_MOVES = (tfl.Reshape, tfl.Transpose, tfl.Squeeze, tfl.ExpandDims, tfl.DepthToSpace)
_MAPS = (
    *(tfl.Relu, tfl.Relu6, tfl.ReluN1To1, tfl.Tanh, tfl.Logistic),
    *(tfl.Ceil, tfl.Floor, tfl.Round, tfl.Exp, tfl.Neg, tfl.Sqrt, tfl.Square),
)


@rule(on=_MAPS, example=lambda x: tfl.Tanh(tfl.Reshape(x, [6])))
def map_before_move(op: Op) -> Value | None:
    """f(reshape(x)) -> reshape(f(x))"""
    move = op.operands[0]
    if not isinstance(move, _MOVES) or not used_once(move) or op.type.element is not move.input.type.element:
        return None
    return replace(move, input=replace(op, x=move.input).typed(move.input.type))


@rule(example=lambda x: tfl.Add(tfl.Reshape(x, [2, 1, 3]), [1.0, 2, 3]))
def constant_before_reshape(op: tfl.Binary) -> Value | None:
    """reshape(x) + c -> reshape(x + c), where c spans axes that the reshape leaves alone"""
    move, tail = op.lhs, op.rhs.type.static_shape
    if not isinstance(move, tfl.Reshape) or not isinstance(op.rhs, Constant) or tail is None or not used_once(move):
        return None
    if not can_broadcast(move.input, move) or not broadcasts(op):
        return None
    if not all(_ends_with(each, tail) for each in (move, move.input)):
        return None
    return _ahead_of(move, op, op.rhs)


@rule(example=lambda x, w="4x3xf32": tfl.Add(tfl.Reshape(fully_connected(x, w), [2, 2, 2]), [[1.0, 2], [3, 4]]))
def bias_before_reshape(op: tfl.Arithmetic) -> Value | None:
    """reshape(conv(x)) + c -> reshape(conv(x) + flatten(c)), where c spans the axes that the channels are split into"""
    move = op.lhs
    if not isinstance(move, tfl.Reshape) or not is_affine(move.input) or (array := numbers(op.rhs)) is None:
        return None
    if not used_once(move) or array.ndim > (move.type.rank or 0) or not _ends_with(move.input, (array.size,)):
        return None
    if not _ends_with(move, without_leading_ones(array.shape)):
        return None
    return _ahead_of(move, op, constant(array.reshape(-1), op.type.element))


@rule(example=lambda x, w: tfl.Add(tfl.Transpose(fully_connected(x, w), [1, 0]), [[1.0], [2]]))
def bias_before_transpose(op: tfl.Arithmetic) -> Value | None:
    """transpose(conv(x)) + c -> transpose(conv(x) + flatten(c)), where c varies along the channels alone"""
    move = op.lhs
    if not isinstance(move, tfl.Transpose) or not is_affine(move.input) or (array := numbers(op.rhs)) is None:
        return None
    if not used_once(move) or not (order := permutation(move)) or array.ndim > len(order):
        return None
    axes_after_channels = len(order) - 1 - order.index(len(order) - 1)
    per_channel = without_leading_ones(array.shape) == (array.size, *[1] * axes_after_channels)
    if array.size != 1 and not (per_channel and _ends_with(move.input, (array.size,))):
        return None
    return _ahead_of(move, op, constant(array.reshape(-1), op.type.element))


@rule(example=lambda x, y: tfl.Sub(tfl.Reshape(x, [6]), tfl.Reshape(y, [6])))
def combine_before_reshapes(op: tfl.Binary) -> Value | None:
    """reshape(x) + reshape(y) -> reshape(x + y)"""
    a, b = op.operands
    if not isinstance(a, tfl.Reshape) or not isinstance(b, tfl.Reshape) or len(a.uses) + len(b.uses) > 2:
        return None
    if a.type is not b.type or a.input.type is not b.input.type or a.parent is not op.parent:
        return None
    if None in (a.type.size, a.input.type.size):
        return None
    return _ahead_of(a, op, b.input)


def _ends_with(value: Value, tail: tuple[int | None, ...]) -> bool:
    shape = value.type.shape
    return shape is not None and len(tail) <= len(shape) and shape[len(shape) - len(tail) :] == tail


def _ahead_of(move: tfl.Reshape | tfl.Transpose, op: tfl.Binary, rhs: Value) -> Value:
    return replace(move, input=replace(op, lhs=move.input, rhs=rhs).typed(op.type.with_shape(move.input.type.shape)))
