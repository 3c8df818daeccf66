"""Reductions along axes."""

import math
from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import hlo, tf
from irtool.ir import FloatType, Type, Value, i1, i32
from irtool.rewrite import rule
from irtool.rules.build.hlo import body, compare
from irtool.rules.build.tf import cast, joined, sizes_of
from irtool.rules.from_hlo.building import broadcast_to, indices, regrouped, shape, span, without_axes
from irtool.rules.from_hlo.comparators import every_combination, only_compares, ordered_values
from irtool.rules.from_hlo.elementwise import body_applied, counterpart
from irtool.rules.hlo.query import constant_pattern, counts_along

_REDUCTIONS = {
    "AddV2": "Sum",
    "Mul": "Prod",
    "Maximum": "Max",
    "Minimum": "Min",
    "LogicalAnd": "All",
    "LogicalOr": "ReduceAny",
}


def _is_neutral(initial: Value, name: str | None) -> bool:
    """Whether `initial` is the number that the tf op `name` ignores."""
    return (known := constant_pattern(initial)) is not None and known.item() == _neutral(name, initial.type.element)


def _neutral(name: str | None, element: Type) -> Any:
    if name not in ("Maximum", "Minimum"):
        return {"AddV2": 0, "LogicalOr": 0, "Mul": 1, "LogicalAnd": 1}.get(name or "")
    if isinstance(element, FloatType):
        return -math.inf if name == "Maximum" else math.inf
    if element is i1:
        return name == "Minimum"
    return (
        getattr(np.iinfo(element.dtype), "min" if name == "Maximum" else "max") if element.dtype.kind in "iu" else None
    )


def starts_neutral(op: hlo.Reduce | hlo.ReduceWindow) -> bool:
    """Whether a fold of one op starts from the value that changes nothing, and keeps its input's element type."""
    if (applied := op.applied()) is None or op.type.element is not op.inputs[0].type.element:
        return False
    return _is_neutral(op.init_values[0], counterpart(applied))


@rule(example=lambda x: hlo.Reduce([x], [1.0], body(hlo.Maximum), (1,)))
def reduce(op: hlo.Reduce) -> Value | None:
    """reduce(x, c, op) -> op(Sum(x), c), or Prod, Max, Min, All or Any"""
    if not (applied := op.applied()) or (name := counterpart(applied)) not in _REDUCTIONS:
        return None
    x, initial = (cast(each, op.type.element) for each in op.operands)
    if any(shape(x)[axis] == 0 for axis in op.dimensions):
        return None
    if all(shape(x)[axis] == 1 for axis in op.dimensions):
        reduced = without_axes(x, sorted(op.dimensions))
    else:
        reduced = getattr(tf, _REDUCTIONS[name])(x, indices(op.dimensions), keep_dims=False)
    return reduced if starts_neutral(op) else getattr(tf, name)(reduced, initial)


def _keep_greater(a: Value, i: Value, b: Value, j: Value) -> Sequence[Value]:
    wins = hlo.Or(compare(a, "GT", b), hlo.And(compare(a, "EQ", b), compare(i, "LT", j)))
    return hlo.Select(wins, a, b), hlo.Select(wins, i, j)


@rule(
    example=lambda x="2x3xi32": (
        hlo.Reduce([x, hlo.Iota(1).typed(x.type)], [-(1 << 31), 0], body(_keep_greater, [i32] * 4), (1,)).results
    )
)
def index_of_extreme(op: hlo.Reduce) -> Sequence[Value] | None:
    """reduce(x, iota) that keeps the greater, or the first of two equals -> Max(x), ArgMax(x); likewise for Min"""
    if len(op.inputs) != 2 or len(op.dimensions) != 1 or in_body_types(op, op.inputs) != list(op.inputs):
        return None
    (x, places), (axis,) = op.inputs, op.dimensions
    first = constant_pattern(op.init_values[1])
    if first is None or first.item() != 0 or shape(x)[axis] == 0 or not counts_along(places, axis):
        return None
    if not only_compares(op) or not (combine := op.combiner(4, 2)):
        return None
    a, i, b, j = tried = every_combination([ordered_values(x.type.element), np.arange(3, dtype=first.dtype)] * 2)
    value, index = combine(*tried)
    for name, beats, extreme, place in (("Maximum", a > b, tf.Max, tf.ArgMax), ("Minimum", a < b, tf.Min, tf.ArgMin)):
        wins = beats | ((a == b) & (i < j))
        is_chosen = (value == np.where(wins, a, b)).all() and (index == np.where(wins, i, j)).all()
        if is_chosen and _is_neutral(op.init_values[0], name):
            numbers = cast(x, i32) if x.type.element is i1 else x
            found = place(numbers, tf.const(axis, i32)).typed(op.results[1].type.with_element(i32))
            best = extreme(numbers, indices([axis]), keep_dims=False)
            return cast(best, x.type.element), cast(found, op.results[1].type.element)
    return None


@rule(example=lambda x="2x5xi32": hlo.Reduce([x], [0], body(hlo.Xor, [i32] * 2), (1,)))
def reduce_in_pairs(op: hlo.Reduce) -> Sequence[Value] | None:
    """With any other body, neighbours are combined until one is left."""
    extent: list[Any] = [shape(op.inputs[0])[axis] for axis in op.dimensions]
    if None in extent:
        return None
    kept = [axis for axis in range(len(shape(op.inputs[0]))) if axis not in op.dimensions]
    initial, last = in_body_types(op, op.init_values), len(kept)
    if not (count := math.prod(extent)):
        sizes = sizes_of(op.inputs[0])
        return [broadcast_to(each, [sizes[axis] for axis in kept]) for each in initial]
    groups = [*([axis] for axis in kept), sorted(op.dimensions)]
    rows = [regrouped(x, groups) for x in in_body_types(op, op.inputs)]
    while count > 1:
        pairs = combined(op, [span(x, last, start, count // 2, 2) for start in (0, 1) for x in rows])
        if pairs is None:
            return None
        rows = [
            joined([new, *[span(x, last, count - 1, 1)] * (count % 2)], last)
            for new, x in zip(pairs, rows, strict=True)
        ]
        count = shape(rows[0])[last] or 0
    return combined(op, [*initial, *(without_axes(x, [last]) for x in rows)])


def in_body_types(op: hlo.AppliesBody, values: Sequence[Value]) -> list[Value]:
    return [cast(x, result.type.element) for x, result in zip(values, op.results, strict=True)]


def combined(op: hlo.AppliesBody, arguments: Sequence[Value]) -> list[Value] | None:
    """The body's results, if each has the rank of the last argument, as it does unless the body ignores them all."""
    results = body_applied(op.regions[0], arguments)
    return results if results and all(each.type.rank == arguments[-1].type.rank for each in results) else None
