"""Products of matrices and of their generalizations."""

import dataclasses
import math
from collections.abc import Sequence

import irtool.lazy_numpy as np
from irtool.dialects import hlo, tf, tfl
from irtool.ir import Op, Value, i1, i32
from irtool.rewrite import rule
from irtool.rules.build.tf import as_type, cast, reshape, sizes_of
from irtool.rules.from_hlo.building import aligned, regrouped, shape


def widened_operands(op: Op) -> Sequence[Value] | None:
    """The operands of a product in its result's element type, if that loses nothing."""
    element = op.type.element
    if all(np.can_cast(type.element.dtype, element.dtype) for type in op.operand_types):
        return [cast(operand, element) for operand in op.operands]
    return None


@dataclasses.dataclass(frozen=True)
class Factor:
    """One side of a product, and the part that each of its axes plays."""

    x: Value
    batch: list[int]
    free: list[int]
    inner: list[int]


def factors(op: hlo.Dot | hlo.DotGeneral) -> list[Factor]:
    """Both sides, each from before its transposes."""
    plain = hlo.DotDimensions((), (), (len(shape(op.lhs)) - 1,), (0,))
    numbers, sides = op.dot_dimension_numbers if isinstance(op, hlo.DotGeneral) else plain, []
    for x, batch, inner in zip(op.operands, numbers.batching, numbers.contracting, strict=True):
        parts = [list(batch), [axis for axis in range(len(shape(x))) if axis not in batch + inner], list(inner)]
        while isinstance(x, hlo.Transpose) and x.operand.type.rank is not None:
            order, x = x.permutation, x.operand
            parts = [[order[axis] for axis in part] for part in parts]
        sides.append(Factor(x, *parts))
    return sides


@rule(example=lambda x="2x3x4xf32", y="4x2x5xf32": hlo.DotGeneral(x, y, hlo.DotDimensions((0,), (1,), (2,), (0,))))
def dot(op: hlo.Dot | hlo.DotGeneral) -> Value | None:
    """Each side becomes [batch..., rows, columns] for BatchMatMulV3. With nothing to sum over, it is a Mul."""
    element = op.type.element
    if element is i1:
        element = i32  # counts the products that are true
    elif widened_operands(op) is None and (element := op.lhs.type.element) is not op.rhs.type.element:
        return None
    sides = _without_repeated_heads(*(given := factors(op))) or given
    left, right = (Factor(cast(side.x, element), side.batch, side.free, side.inner) for side in sides)
    if sides is not given:
        return reshape(cast(_matrix_product(left, right), op.type.element), shape(op))
    return as_type(_matrix_product(left, right) if left.inner else _outer_product(left, right), op.type)


@rule(example=lambda x, y: hlo.Einsum(x, y, "ab,cb->ac"))
def einsum(op: hlo.Einsum | hlo.UnaryEinsum) -> Value | None:
    """einsum(x, y) -> Einsum(x, y)"""
    operands = widened_operands(op)
    return tf.Einsum(operands, op.einsum_config) if operands and "->" in op.einsum_config else None


def _without_repeated_heads(left: Factor, right: Factor) -> list[Factor] | None:
    """Where the right side repeats each matrix along its last batch axis, those on the left become rows of one.

    That spares copying the keys and values of grouped-query attention.
    """
    repeat = right.x.operand if isinstance(right.x, hlo.Reshape) else right.x
    if not isinstance(repeat, hlo.BroadcastInDim) or not left.batch or not left.inner:
        return None
    sizes, spread, rows = right.x.type.static_shape, repeat.type.static_shape, left.x.type.static_shape
    axes, given = repeat.broadcast_dimensions, repeat.operand.type.static_shape
    if not sizes or not spread or not rows or given is None or 0 in sizes or list(axes) != sorted(axes):
        return None
    own, head, along = dict(zip(axes, given, strict=True)), right.batch[-1], left.batch[-1]
    repeated = [axis for axis, size in enumerate(spread) if own.get(axis, 1) != size]
    if len(repeated) != 1 or math.prod(spread[repeated[0] + 1 :]) != math.prod(sizes[head + 1 :]):
        return None
    groups, rest = divmod(sizes[head], times := spread[repeated[0]])
    if rest:
        return None
    x = reshape(left.x, (*rows[:along], groups, times, *rows[along + 1 :]))
    batch, free, inner = ([axis + (axis > along) for axis in part] for part in (left.batch, left.free, left.inner))
    y = reshape(repeat.operand, (*sizes[:head], groups, *sizes[head + 1 :]))
    return [Factor(x, batch, [along + 1, *free], inner), dataclasses.replace(right, x=y)]


def _outer_product(left: Factor, right: Factor) -> Value:
    batch, sides = len(left.batch), []
    for side, first in ((left, batch), (right, batch + len(left.free))):
        places = dict(zip(side.batch + side.free, [*range(batch), *range(first, first + len(side.free))], strict=True))
        sides.append(aligned(side.x, [places[axis] for axis in sorted(places)], len(shape(left.x)) + len(right.free)))
    return tf.Mul(*sides)


def _matrix_product(left: Factor, right: Factor) -> Value:
    def matrix(side: Factor, rows: list[list[int]], columns: list[int]) -> Value:
        return regrouped(side.x, [*([axis] for axis in side.batch), *rows, columns])

    # With one matrix on the right, the left may keep any number of axes for its rows.
    rows = [[axis] for axis in left.free] if left.free and not left.batch else [left.free]
    is_transposed = bool(right.free) and max(right.free) < min(right.inner)
    y = matrix(right, [right.free], right.inner) if is_transposed else matrix(right, [right.inner], right.free)
    kind = tfl.BatchMatMul if y.type.element.dtype.kind in "iu" else tf.BatchMatMulV3  # tf lacks some integers
    product = kind(matrix(left, rows, left.inner), y, adj_x=False, adj_y=is_transposed)
    product.typed(y.type.with_shape((*shape(product.operands[0])[:-1], shape(y)[-2 if is_transposed else -1])))
    if len(right.free) == 1 and len(rows) == len(left.free):
        return product
    on_left, on_right = sizes_of(left.x), sizes_of(right.x)
    return reshape(product, [*(on_left[a] for a in left.batch + left.free), *(on_right[a] for a in right.free)])
