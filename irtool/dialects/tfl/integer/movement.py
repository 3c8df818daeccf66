"""Ops that move or choose stored values, so that their meanings serve as their kernels."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import UniformType
from irtool.dialects.tfl.array_base import MovesElements
from irtool.dialects.tfl.base import has_scale, storage_of
from irtool.dialects.tfl.integer.kernel import (
    along_axis,
    blockwise,
    clamp_bounds,
    raw,
    scale,
    store,
    uniform,
    zero_point,
)
from irtool.dialects.tfl.on_integers import kernel, unsupported
from irtool.ir import Type, f32, ui8
from irtool.semantics import Tensor, TensorOp
from irtool.semantics.fixed_point import round_half_away
from irtool.symbolic import NotKnown


def _by_meaning(op: tfl.TFLOp, *operands: Tensor) -> list[Any]:
    plain = [Tensor(storage_of(each.element), each.data.shape, each.data) for each in operands]
    return [each.data for each in TensorOp.evaluate(op, plain)]


def _alike(a: Type, b: Type) -> bool:
    if not (isinstance(a, UniformType) and isinstance(b, UniformType)):
        return a is b
    return (a.storage, a.zero_points) == (b.storage, b.zero_points) and np.allclose(a.scales, b.scales, 1e-6, 0)


def _require_one_scale(op: tfl.TFLOp, *operands: Tensor) -> None:
    """The runtime copies stored values whatever they stand for, which would change the numbers."""
    result = op.results[0].type.element
    for other in filter(has_scale, [x.element for x in operands] + [type.element for type in op.result_types]):
        if not _alike(other, result):
            raise NotKnown(f"its kernel copies stored values, so it cannot turn {other} into {result}")
    if not any(has_scale(each.element) for each in operands):
        raise unsupported(op)


@kernel.register
def _move(
    op: MovesElements
    | tfl.Maximum
    | tfl.Minimum
    | tfl.ReduceMax
    | tfl.ReduceMin
    | tfl.ResizeNearestNeighbor
    | tfl.Select
    | tfl.SelectV2
    | tfl.TopKV2
    | tfl.Unique
    | tfl.OneHot
    | tfl.SparseToDense
    | tfl.HashtableLookup
    | tfl.Densify,
    *operands: Tensor,
) -> Any:
    if any(map(blockwise, operands)):
        raise unsupported(op)
    if not any(getattr(each.element, "scales", ())[1:] for each in operands):
        _require_one_scale(op, *operands)
    elif isinstance(op, MovesElements | tfl.Densify):
        _require_scales_follow(op, *operands)
    else:
        raise NotKnown("its kernel takes one scale for a whole tensor, not one for each channel")
    return _by_meaning(op, *operands)


def _require_scales_follow(op: tfl.TFLOp, *operands: Tensor) -> None:
    """Each element must land in a channel with the scale and the zero point that it had."""

    def spread(x: Tensor, which: int) -> Tensor:
        return Tensor.of(np.broadcast_to(along_axis(uniform(x), x.data.shape)[which], x.data.shape))

    for which in range(2):
        results = _by_meaning(op, *(spread(each, which) if has_scale(each.element) else each for each in operands))
        for moved, type in zip(results, op.result_types, strict=True):
            if not np.allclose(moved, along_axis(uniform(Tensor.of_type(type)), moved.shape)[which], 1e-6, 0):
                raise NotKnown("its kernel copies stored values into channels that have other scales")


@kernel.register
def _pad(op: tfl.Pad | tfl.SpaceToBatchNd, x: Tensor, *sizes: Tensor) -> Any:
    """The padding is the zero point."""
    _require_one_scale(op, x)
    zero = zero_point(x) if isinstance(x.element, UniformType) else 0
    return _by_meaning(op, Tensor.of(raw(x) - zero), *sizes)[0] + zero


@kernel.register
def _concatenate(op: tfl.Concatenation, *parts: Tensor) -> Any:
    def rescaled(x: Tensor) -> Tensor:
        if _alike(x.element, op.type.element) or (uniform(x).storage, uniform(op).storage) != (ui8, ui8):
            return x
        factor = scale(x) * (1 / scale(op))
        steps = round_half_away(x.data.astype(np.float32) * factor - zero_point(x) * factor)
        return Tensor.of(store(op, steps), op.type.element)

    if clamp_bounds(op) != (None, None):
        raise NotKnown("its kernel applies no activation")
    return _move(op, *map(rescaled, parts))


@kernel.register
def _on_plain_integers(op: tfl.Neg | tfl.ScatterNd, *operands: Tensor) -> Any:
    _require_one_scale(op, *operands)
    if zero_point(op):
        raise NotKnown("its kernel computes on the stored values, so it needs a zero point of 0")
    return _by_meaning(op, *operands)


@kernel.register
def _reinterpret(op: tfl.Cast | tfl.Bitcast, x: Tensor) -> Any:
    """These take the stored values for plain integers."""
    if has_scale(op.type.element):
        raise unsupported(op)
    return _by_meaning(op, x)


@kernel.register
def _find(op: tfl.ArgMax | tfl.ArgMin, x: Tensor, axis: Tensor) -> Any:
    scale(x)  # only with a single scale are stored values in the order of the real ones
    return _by_meaning(op, x, axis)


@kernel.register
def _embedding_lookup(op: tfl.EmbeddingLookup, ids: Tensor, table: Tensor) -> Any:
    if op.type.element is not f32:
        _require_one_scale(op, table)
        return _by_meaning(op, ids, table)
    if blocks := blockwise(table):
        return blocks.real(_by_meaning(op, ids, table)[0], ids.data)
    scales, zero_points = along_axis(uniform(table), table.data.shape)
    if zero_points.any() or not uniform(table).signed:
        raise NotKnown("its kernel needs a table of signed values with zero points of 0")
    rows, scales = (
        _by_meaning(op, ids, each)[0] for each in (table, Tensor.of(np.broadcast_to(scales, table.data.shape)))
    )
    return rows * scales
