"""The ops that move or make elements, which tf has too, with operands in place of attributes."""

import irtool.lazy_numpy as np
from irtool.dialects import hlo, tf
from irtool.ir import DenseElements, TensorType, Value, f32, i16
from irtool.rewrite import rule
from irtool.rules.build.tf import joined, reshape, size_along, transpose
from irtool.rules.from_hlo.building import after_spreading, aligned, indices, padded, shape, spread, with_unit_axes
from irtool.rules.query import is_determined
from irtool.targets import litert


@rule(example=lambda x="f32": hlo.Add(x, 1.0))
def constant(op: hlo.Constant) -> Value:
    """constant -> Const"""
    return tf.Const(op.value)


@rule(example=lambda x: hlo.Iota(1).typed(x.type))
def iota(op: hlo.Iota) -> Value | None:
    """iota -> BroadcastTo([0, 1, ...])"""
    if (sizes := op.type.static_shape) is None:
        return None
    line = op.type.with_shape(size if axis == op.iota_dimension else 1 for axis, size in enumerate(sizes))
    counting = tf.Const(DenseElements(line, np.arange(line.size or 0).reshape(line.static_shape or ())))
    return counting if line is op.type else tf.BroadcastTo(counting, indices(sizes))


@rule(example=lambda x="?x3xf32": hlo.GetDimensionSize(x, 0))
def dimension_size(op: hlo.GetDimensionSize) -> Value:
    """get_dimension_size(x) -> Shape(x)[axis]"""
    return size_along(op.operand, op.dimension)


@rule(example=lambda x: hlo.Reshape(x).typed(x.type.with_shape([6])))
def reshape_by_operand(op: hlo.Reshape) -> Value | None:
    """reshape(x) -> Reshape(x, shape)"""
    return reshape(op.operand, shape(op)) if is_determined(op.type.shape) else None


@rule(example=lambda x: hlo.Transpose(x, (1, 0)))
def transpose_by_operand(op: hlo.Transpose) -> Value:
    """transpose(x) -> Transpose(x, permutation)"""
    return transpose(op.operand, op.permutation)


@rule(example=lambda x: hlo.Reverse(x, (1,)))
def reverse(op: hlo.Reverse) -> Value:
    """reverse(x) -> ReverseV2(x, axes)"""
    axes = [axis for axis in op.dimensions if shape(op)[axis] not in (0, 1)]
    return tf.ReverseV2(op.operand, indices(axes)) if axes else op.operand


@rule(example=lambda x, y: hlo.Concatenate([x, y], 1))
def concatenate(op: hlo.Concatenate) -> Value:
    """concatenate(x, y) -> ConcatV2(x, y, axis)"""
    return joined(op.inputs, op.dimension)


@rule(example=lambda x: hlo.Slice(x, (1, 0), (2, 3), (1, 2)))
def take_slice(op: hlo.Slice) -> Value:
    """slice(x) -> Slice or StridedSlice"""
    if not op.strides:
        return op.operand
    if set(op.strides) == {1}:
        return tf.Slice(op.operand, indices(op.start_indices), indices(np.subtract(op.limit_indices, op.start_indices)))
    return tf.StridedSlice(op.operand, *map(indices, (op.start_indices, op.limit_indices, op.strides)))


@rule(example=lambda x: hlo.Pad(x, 7.0, (1, -1), (0, 2), (0, 1)))
def pad(op: hlo.Pad) -> Value | None:
    """pad(x) -> PadV2(x), with a reshape for interior padding and a slice for negative edges"""
    steps = [gap + 1 for gap in op.interior_padding]
    if max(steps, default=1) > 1 and op.type.element is not f32 and litert.runs(op):
        return None  # LiteRT has the op itself, and no faster kernels for the steps
    if any(step > 1 and not size for step, size in zip(steps, shape(op.operand), strict=True)):
        return None  # an empty axis would have no last element to cut the gap from
    edges = after_spreading(list(zip(op.edge_padding_low, op.edge_padding_high, strict=True)), steps)
    return padded(spread(op.operand, steps, op.padding_value), edges, op.padding_value)


@rule(example=lambda x: hlo.Broadcast(x, (4,)))
def broadcast(op: hlo.Broadcast) -> Value | None:
    """broadcast(x) -> BroadcastTo(x, shape)"""
    return None if op.type.static_shape is None else tf.BroadcastTo(op.operand, indices(op.type.static_shape))


@rule(example=lambda x: hlo.BroadcastInDim(x, (2, 0)).typed(x.type.with_shape([3, 4, 2])))
def broadcast_in_dim(op: hlo.BroadcastInDim) -> Value | None:
    """broadcast_in_dim(x) -> BroadcastTo(x), or a reshape where nothing is repeated"""
    if (sizes := op.type.static_shape) is None:
        return None
    x = aligned(op.operand, op.broadcast_dimensions, len(sizes))
    if x.type.size == op.type.size:
        return with_unit_axes(x, range(len(sizes) - len(shape(x))))
    return tf.BroadcastTo(x, indices(sizes))


@rule(example=lambda x="3xi32": hlo.BitcastConvert(x).typed(TensorType((3, 2), i16)))
def bitcast(op: hlo.BitcastConvert) -> Value:
    """bitcast_convert(x) -> Bitcast(x)"""
    return op.operand if op.operand.type is op.type else tf.Bitcast(op.operand).typed(op.type)
