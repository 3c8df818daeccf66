"""The ops that take sizes as operands, which is how JAX exports a symbolic size.

Where the shape analysis shows that constants will do, no size is computed on the device.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.shapes import infer
from irtool.dialects import hlo, tf
from irtool.dialects.func import Func
from irtool.dialects.hlo.bodies import applied_by
from irtool.ir import BlockArgument, Op, Value, i32
from irtool.rewrite import rule
from irtool.rules.build.hlo import shape_with
from irtool.rules.build.tf import cast, reshape
from irtool.rules.build.tfl import shape_operand
from irtool.rules.from_hlo.building import (
    after_spreading,
    aligned,
    counting,
    indices,
    padded,
    shape,
    spread,
    with_unit_axes,
)
from irtool.rules.from_hlo.indexing import gathered
from irtool.rules.from_hlo.sorting import top
from irtool.rules.hlo.query import is_shape_assertion, uniform
from irtool.rules.query import is_determined
from irtool.semantics import Dims, Tensor

Known = dict[Op, list[Tensor]]
"""What is known of each op's operands. It stays true as they are replaced."""


def known_operands(function: Func) -> Known:
    """It takes the arguments' sizes to be equal where the function asserts so."""
    facts, shapes = infer(function), dict[Value, Dims]()
    for op in function.body.entry:
        match op.operands[0] if is_shape_assertion(op) else None:
            case tf.Equal(hlo.GetDimensionSize(BlockArgument() as x, axis), size) if shape(x)[axis] is None:
                dims = shapes.get(x) or facts[x].dims
                shapes[x] = (*dims[:axis], *facts[size].elements(), *dims[axis + 1 :])
    if shapes:
        facts = infer(function, {each: facts[each].dims for each in function.arguments if shape(each)} | shapes)
    return {op: [facts[each] for each in op.operands] for op in function.walk(hlo.HloOp)}


def _operands(op: Op, known: Known | None) -> list[Tensor]:
    function = op.ancestor(Func)
    assert function
    return (known or known_operands(function))[op]


def _entry(sizes: Value, axis: int) -> Value:
    return cast(tf.GatherV2(sizes, indices(axis), indices(0)), i32)


def _are_numbers(dims: Iterable[Any]) -> bool:
    return all(isinstance(dim, int) for dim in dims)


@rule(example=lambda x="?x6xf32": hlo.DynamicReshape(x, shape_with(x, 2, 3)).typed(x.type.with_shape([None, 2, 3])))
def dynamic_reshape(op: hlo.DynamicReshape, *, known: Known | None = None) -> Value:
    """dynamic_reshape(x, shape) -> Reshape(x, shape), by a constant if at most one size is open"""
    target = tuple(
        dim if isinstance(dim, int) else own
        for dim, own in zip(_operands(op, known)[1].elements(), shape(op), strict=True)
    )
    return reshape(op.operand, target) if is_determined(target) else tf.Reshape(op.operand, op.output_shape)


@rule(
    example=lambda x="?xf32": hlo.DynamicBroadcastInDim(x, shape_with(x, 3), (0,)).typed(x.type.with_shape([None, 3]))
)
def dynamic_broadcast(op: hlo.DynamicBroadcastInDim, *, known: Known | None = None) -> Value:
    """dynamic_broadcast_in_dim(x, shape) -> a reshape or a Tile if each open size stays, and else BroadcastTo"""
    x, sizes = _operands(op, known)
    return _repeated(op.operand, x.dims, op.broadcast_dimensions, op.output_dimensions, sizes.elements())


def _repeated(x: Value, dims: Dims, axes: Sequence[int], sizes: Value, target: Dims) -> Value:
    x, given = aligned(x, axes, len(target)), dict(zip(axes, dims, strict=True))
    repeats = [
        1 if (own := given.get(axis, 1)) == size else size if own == 1 else None for axis, size in enumerate(target)
    ]
    if not _are_numbers(repeats):
        return tf.BroadcastTo(x, sizes)
    x = with_unit_axes(x, range(len(target) - len(shape(x))))
    return x if set(repeats) <= {1} else tf.Tile(x, indices(repeats))


@rule(example=lambda x="?x3xi32": hlo.DynamicIota(shape_with(x, 3), 0).typed(x.type))
def dynamic_iota(op: hlo.DynamicIota, *, known: Known | None = None) -> Value:
    """dynamic_iota(shape) -> BroadcastTo(Range(size), shape)"""
    axis, target = op.iota_dimension, _operands(op, known)[0].elements()
    size = _entry(op.output_shape, axis)
    return _repeated(cast(counting(size, 0, 1), op.type.element), (target[axis],), [axis], op.output_shape, target)


@rule(example=lambda x="?x3xf32": hlo.RealDynamicSlice(x, [0, 1], shape_with(x, 3), [1, 1]))
def dynamic_slice_by_bounds(op: hlo.RealDynamicSlice, *, known: Known | None = None) -> Value:
    """real_dynamic_slice(x) -> Slice or StridedSlice, by constants if each bound is a fixed way from an end"""
    x, *bounds = _operands(op, known)
    sizes, (starts, limits, steps) = x.dims, (list[Any](each.elements()) for each in bounds)

    def from_an_end(bound: Any, size: Any) -> int | None:
        if isinstance(bound, int):
            return bound
        return distance if isinstance(distance := bound - size, int) and distance < 0 else None

    whole = [limit == size for limit, size in zip(limits, sizes, strict=True)]
    begin = list(map(from_an_end, starts, sizes))
    end = [0 if is_whole else from_an_end(*pair) for is_whole, *pair in zip(whole, limits, sizes, strict=True)]
    if not _are_numbers(begin + end + steps):
        return tf.StridedSlice(*op.operands)
    if set(steps) == {1} and min(begin + end) >= 0:  # type: ignore[type-var, operator]
        extent = [
            limit - start if isinstance(limit, int) else None for start, limit in zip(starts, limits, strict=True)
        ]
        return tf.Slice(op.operand, indices(begin), indices(shape_operand(extent)))
    mask = sum(is_whole << axis for axis, is_whole in enumerate(whole))
    return tf.StridedSlice(op.operand, indices(begin), indices(end), indices(steps), end_mask=mask)


@rule(
    example=lambda x="?x3xf32", i="4x1xi32": hlo.DynamicGather(
        x, i, shape_with(x, 1), hlo.GatherDimensions((0,), (1,), (), (), (1,), 1)
    )
)
def dynamic_gather(op: hlo.DynamicGather, *, known: Known | None = None) -> Value | None:
    """dynamic_gather(x, i, sizes) -> as gather"""
    x, _, sizes = _operands(op, known)
    extent = [
        None if size == own else size if isinstance(size, int) else _entry(op.slice_sizes, axis)
        for axis, (size, own) in enumerate(zip(sizes.elements(), x.dims, strict=True))
    ]
    return gathered(op, extent)


@rule(example=lambda x="?x3xf32": hlo.DynamicPad(x, 7.0, shape_with(x, -1), [0, 2], [0, 1]))
def dynamic_pad(op: hlo.DynamicPad, *, known: Known | None = None) -> Value | None:
    """dynamic_pad(x) -> PadV2(x), with a crop for each edge that may be negative"""
    low, high, gaps = (list[Any](each.elements()) for each in _operands(op, known)[2:])
    if not _are_numbers(gaps) or any(gap and not size for gap, size in zip(gaps, shape(op.operand), strict=True)):
        return None
    steps, value = [gap + 1 for gap in gaps], op.padding_value
    x = spread(op.operand, steps, value)
    if _are_numbers(low + high):
        return padded(x, after_spreading(list(zip(low, high, strict=True)), steps), value)
    before, after = cast(op.edge_padding_low, i32), tf.Sub(cast(op.edge_padding_high, i32), tf.const(gaps, i32))
    zero, unknown = tf.const(np.zeros(len(gaps)), i32), x.type.with_shape([None] * len(gaps))
    grown = tf.PadV2(x, tf.Pack([tf.Maximum(before, zero), tf.Maximum(after, zero)], axis=1), value).typed(unknown)
    sizes = tf.AddV2(tf.Shape(x).typed(zero.type), tf.AddV2(before, after))
    return tf.Slice(grown, tf.Maximum(tf.Neg(before), zero), sizes)


_CUMULATIVE_SUM = """
!i = tensor<1xi32>
!f = tensor<f32>
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %zero = stablehlo.constant dense<0.0> : !f
  %one = stablehlo.constant dense<1> : !i
  %size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %n = stablehlo.reshape %size : (tensor<i32>) -> !i
  %low = stablehlo.subtract %n, %one : !i
  %high = stablehlo.constant dense<0> : !i
  %pair = stablehlo.concatenate %low, %high, dim = 0 : (!i, !i) -> tensor<2xi32>
  %edges = stablehlo.reshape %pair : (tensor<2xi32>) -> tensor<1x2xi32>
  %0 = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %zero, %n, %one, %one, %one, %edges)
    {called_computations = [@add]} : (tensor<?xf32>, !f, !i, !i, !i, !i, tensor<1x2xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
func.func private @add(%a: !f, %b: !f) -> !f {
  %0 = stablehlo.add %a, %b : !f
  return %0 : !f
}"""


@rule(example=_CUMULATIVE_SUM)
def dynamic_running_total(op: hlo.CustomCall, *, known: Known | None = None) -> Value | None:
    """custom_call @stablehlo.dynamic_reduce_window(x) -> Cumsum or Cumprod, along an axis of open size"""
    if op.call_target_name != "stablehlo.dynamic_reduce_window" or len(op.inputs) != 7 or len(op.results) != 1:
        return None
    x, _, *window, padding = _operands(op, known)
    extent, *steps = (each.elements() for each in window)
    axes, applied = [axis for axis, size in enumerate(extent) if size != 1], applied_by(op.computation)
    kind, neutral = (tf.Cumsum, 0) if isinstance(applied, hlo.Add) else (tf.Cumprod, 1)
    if len(axes) != 1 or not isinstance(applied, hlo.Add | hlo.Multiply) or uniform(op.inputs[1]) != neutral:
        return None
    (axis,), edges = axes, padding.dim_array().reshape(-1, 2).tolist()
    reach, size = edges.pop(axis), x.dims[axis]
    if extent[axis] != size or reach not in ([size - 1, 0], [0, size - 1]) or op.type.element is not x.element:
        return None
    if any(pair != [0, 0] for pair in edges) or any(set(each) != {1} for each in steps):
        return None
    return kind(op.inputs[0], indices(axis), exclusive=False, reverse=reach[0] == 0)


@rule(
    example=lambda x="?xi32": (
        hlo.CustomCall([x, hlo.GetDimensionSize(x, 0)], "stablehlo.dynamic_top_k").typed(x.type, x.type).results
    )
)
def dynamic_top_k(op: hlo.CustomCall, *, known: Known | None = None) -> Sequence[Value] | None:
    """custom_call @stablehlo.dynamic_top_k(x, k) -> TopKV2(x, k)"""
    if op.call_target_name != "stablehlo.dynamic_top_k" or len(op.inputs) < 2 or len(op.results) != 2:
        return None
    (count,) = _operands(op, known)[1].elements()
    return top(op.inputs[0], count if isinstance(count, int) else cast(reshape(op.inputs[1], ()), i32))
