"""The tfl ops that give back an operand, besides those of `algebra.identities`."""

from typing import Annotated

from irtool.dialects import tfl
from irtool.ir import Array, BlockArgument, Terminator, Value, replace
from irtool.ir.types import Shape
from irtool.rewrite import equation, ints, rule, splat
from irtool.rewrite.equations import Anything, Captured, Const, Float, Like, Scalar, Sides, filled, where
from irtool.rules.query import bounds, is_plain, is_ranked, keeps_type


@equation(example=lambda x: tfl.Squeeze(x, ()))
def drop_squeeze(x: Anything, axes: Captured) -> Sides:
    return (op := tfl.Squeeze(x, axes)), x, where(keeps_type, op), where(is_ranked, x)


@equation
def drop_cast(x: Anything, type: Captured) -> Sides:
    return tfl.Cast(x).typed(type), x, type == x.type


@equation
def drop_padding(x: Anything) -> Sides:
    return tfl.Pad(x, filled(0)), x


@equation(example=lambda x: tfl.PadV2(x, [[0, 0], [0, 0]], 5.0))
def drop_filled_padding(x: Anything, value: Anything) -> Sides:
    return tfl.PadV2(x, filled(0), value), x


@equation(example=lambda x: tfl.MirrorPad(x, [[0, 0], [0, 0]], tfl.MirrorPadMode.REFLECT))
def drop_mirrored_padding(x: Anything, mode: Captured) -> Sides:
    return tfl.MirrorPad(x, filled(0), mode), x


def _spans(sizes: Array, shape: Shape | None) -> bool:
    return shape is not None and sizes.shape == (len(shape),) and all((sizes == -1) | (sizes == shape))


@equation
def drop_slice(x: Annotated[Anything, Like("2x3xf32", "?x3xi8")], sizes: Annotated[Const, Like([-1, 3])]) -> Sides:
    return tfl.Slice(x, filled(0), sizes), x, where(_spans, sizes, x.type.shape)


@rule(example=lambda x: tfl.StridedSlice(x, [0, 0], [2, 0], [1, 1], 0, 2, 0, 0, 0, False))
def drop_strided_slice(op: tfl.StridedSlice) -> Value | None:
    """x[:, :, ...] -> x"""
    keeps_shape = keeps_type(op) and op.type.static_shape is not None
    return op.input if keeps_shape and splat(op.strides) == 1 and ints(op.begin) is not None else None


@rule(example=lambda x, y="0x3xf32": (tfl.Concatenation([x, y], 0), tfl.Concatenation([x, y, x], 0)))
def drop_empty_parts(op: tfl.Concatenation) -> Value | None:
    """concatenation(x, [], y) -> concatenation(x, y), and concatenation(x) -> x"""
    parts = [part for part in op.values if part.type.size != 0]
    if len(parts) == 1 and is_plain(op, tfl.Concatenation):
        return parts[0]
    return replace(op, values=parts) if 0 < len(parts) < len(op.values) else None


@equation(example=lambda x: tfl.Maximum(tfl.Tanh(x), -1))
def drop_lower_bound(x: Float, bound: Scalar) -> Sides:
    return tfl.Maximum(x, bound), x, bound <= where(bounds, x)[0]


@equation(example=lambda x: tfl.Minimum(tfl.Relu6(x), 7))
def drop_upper_bound(x: Float, bound: Scalar) -> Sides:
    return tfl.Minimum(x, bound), x, bound >= where(bounds, x)[1]


@rule(example=lambda x, y: tfl.DynamicUpdateSlice(tfl.Neg(x), y, [0, 0]))
def drop_whole_update(op: tfl.DynamicUpdateSlice) -> Value | None:
    """dynamic_update_slice(x, y, 0) -> y, if y covers x"""
    if op.update.type is not op.operand.type or op.update.type.static_shape is None:
        return None
    # From an argument straight to a result, the op is what lets the runtime update a buffer in place.
    if isinstance(op.operand, BlockArgument) and any(isinstance(user, Terminator) for user in op.uses):
        return None
    return op.update if ints(op.start_indices) is not None else None
