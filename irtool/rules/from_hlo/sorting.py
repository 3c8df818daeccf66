"""Sorting, by TopKV2, which puts the greatest first and keeps equal elements in their order."""

from collections.abc import Sequence
from itertools import permutations, product

import irtool.lazy_numpy as np
from irtool.dialects import chlo, hlo, tf
from irtool.ir import Value, f32, i1, i32
from irtool.rewrite import rule
from irtool.rules.build.hlo import body, compare
from irtool.rules.build.tf import Size, as_scalar, as_type, cast, sizes_of
from irtool.rules.from_hlo.building import indices, minus, relayout, shape
from irtool.rules.from_hlo.comparators import every_combination, only_compares, ordered_values
from irtool.rules.hlo.query import counts_along

_MOST_KEYS = 4


@rule(
    example=lambda x="2x3xi32", y="2x3xf32": (
        hlo.Sort([x, y], body(lambda a, b, *_: compare(a, "LT", b), [i32, i32, f32, f32]), 0, True).results
    )
)
def sort(op: hlo.Sort) -> Sequence[Value] | None:
    """sort(keys, values) -> a TopKV2 for each key, from the last to the first, and a gather for each value"""
    if (keys := _keys(op)) is None:
        return None
    axes = list(range(len(shape(op.inputs[0]))))
    axis = axes[op.dimension]
    if shape(op.inputs[0])[axis] in (0, 1):
        return op.inputs
    moved = sorted(axes, key=lambda each: each == axis)
    rows = [relayout(x, axes, moved) for x in op.inputs]

    def arranged(x: Value, order: Value | None) -> Value:
        return x if order is None else tf.GatherV2(x, order, tf.const(axes[-1], i32), batch_dims=axes[-1]).typed(x.type)

    count, order = sizes_of(rows[0])[-1], None
    for position, ascends in reversed(keys):
        key, places = _ordered(_as_numbers(arranged(rows[position], order)), count, ascends, is_stable=len(rows) > 1)
        order = places if order is None else arranged(order, places)
    results = [
        key if position == keys[0][0] else order if counts_along(op.inputs[position], axis) else arranged(x, order)
        for position, x in enumerate(rows)
    ]
    return [as_type(relayout(y, moved, axes), type) for y, type in zip(results, op.result_types, strict=True) if y]


def _ordered(x: Value, count: Size, ascends: bool, *, is_stable: bool) -> Sequence[Value]:
    """Each row in order, and where its elements were. Rows are reversed, as negating them would misplace a NaN."""
    if not ascends:
        return top(x, count)
    last = indices([len(shape(x)) - 1])
    values, places = (tf.ReverseV2(each, last) for each in top(tf.ReverseV2(x, last) if is_stable else x, count))
    return values, tf.Sub(as_scalar(minus(count, 1)), places) if is_stable else places


@rule(example=lambda x="2x3xi32": chlo.TopK(x, 2).results)
def top_k(op: chlo.TopK) -> Sequence[Value]:
    """top_k(x, k) -> TopKV2(x, k)"""
    values, places = top(_as_numbers(op.operand), op.k)
    return cast(values, op.operand.type.element), places


def top(x: Value, count: Size) -> Sequence[Value]:
    """The `count` greatest of each row, and their places."""
    type = x.type.with_shape((*shape(x)[:-1], count if isinstance(count, int) else None))
    return tf.TopKV2(x, as_scalar(count)).typed(type, type.with_element(i32)).results


def _as_numbers(x: Value) -> Value:
    return cast(x, i32) if x.type.element is i1 else x


def _keys(op: hlo.Sort) -> list[tuple[int, bool]] | None:
    """The inputs by which the comparator orders, the decisive one first, each with whether it ascends."""
    arguments, count = op.comparator.entry.arguments, len(op.inputs)
    read = [position for position in range(count) if any(each.uses for each in arguments[2 * position :][:2])]
    if not 0 < len(read) <= _MOST_KEYS or not only_compares(op) or not (precedes := op.combiner(2 * count, 1)):
        return None
    tried = every_combination(
        [ordered_values(each.type.element)[: None if n // 2 in read else 1] for n, each in enumerate(arguments)]
    )
    (found,) = precedes(*tried)
    for order, ascending in product(permutations(read), product((True, False), repeat=len(read))):
        keys, before = list(zip(order, ascending, strict=True)), np.zeros_like(found)
        for position, ascends in reversed(keys):
            a, b = tried[2 * position :][:2]
            before = np.where(a == b, before, (a < b) == ascends)
        if (before == found).all():
            return keys
    return None
