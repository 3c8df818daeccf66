"""Pairs the tensors of two runs, and measures how far apart they are."""

from collections.abc import Iterator, Mapping

import irtool.lazy_numpy as np
from irtool.analysis.difference.ordering import aligned, in_canonical_order
from irtool.analysis.names import result_names, tensor_name, value_names
from irtool.dialects.func import Func
from irtool.ir import Array, Op, Value
from irtool.records import record

_OUTLIER = 100
"""One element may be off by this many times the tolerance, relative to its own size plus the lower quartile."""


@record
class Run:
    """What a function computed, in real numbers."""

    function: Func
    values: Mapping[Value, Array]
    results: list[Array]


@record
class Gap:
    name: str
    ops: tuple[str, str]
    """The op that made it, on each side."""
    error: float
    """The RMS of the difference over that of the first side. Infinite where shapes, NaNs or infinities differ."""
    largest: float
    differs: bool
    is_result: bool = False


def gaps(first: Run, second: Run, tolerance: float) -> list[Gap]:
    """For each pair of inner tensors in the second side's order, and then for each result."""
    names = value_names(second.function)
    found = [
        _gap(tensor_name(y) or names.get(y, "?"), x, y, first.values[x], second.values[y], tolerance)
        for x, y in _inner_pairs(first, second)
    ]
    for position, other in enumerate(paired_positions(_result_names(first), _result_names(second))):
        name = next(iter(result_names(second.function, other)), f"result {other}")
        values = first.function.returned[position], second.function.returned[other]
        found.append(_gap(name, *values, first.results[position], second.results[other], tolerance, is_result=True))
    return found


def paired_positions(first: list[set[str]], second: list[set[str]]) -> list[int]:
    """For each of the first, the one of the second that shares a name with it; by place unless all have one."""
    places = {name: position for position in reversed(range(len(second))) for name in second[position]}
    named = [min((places[name] for name in names if name in places), default=-1) for names in first]
    return named if sorted(named) == list(range(len(second))) else list(range(len(first)))


def _result_names(run: Run) -> list[set[str]]:
    return [{*result_names(run.function, position)[:1]} for position in range(len(run.results))]


def _name_parts(value: Value) -> set[str]:
    """A converter joins the names of the ops that it fused."""
    return {part.removesuffix(":0") for part in (tensor_name(value) or "").split(";") if part}


def _computed(run: Run) -> list[Value]:
    ops = (op for op in in_canonical_order(run.function) if not op.regions or op.parent_op is run.function)
    return [result for op in ops for result in op.results if result in run.values]


def _inner_pairs(first: Run, second: Run) -> Iterator[tuple[Value, Value]]:
    old, new = _computed(first), _computed(second)
    by_name: dict[str, list[Value]] = {}
    for value in old:
        for part in _name_parts(value):
            by_name.setdefault(part, []).append(value)
    kinds = [[(_op_name(each), run.values[each].shape) for each in side] for run, side in ((first, old), (second, new))]
    runs = (zip(those, these, strict=True) for these, those, is_equal in aligned(*kinds) if is_equal)
    by_place = {new[j]: old[i] for pairs in runs for j, i in pairs}
    for y in new:
        array = second.values[y]
        named = [
            x for part in sorted(_name_parts(y)) for x in by_name.get(part, ()) if first.values[x].shape == array.shape
        ]
        if named:  # of the ops that were fused into one, the last gives the nearest tensor
            yield min(named, key=lambda x: _gap("", x, y, first.values[x], array, 0).error), y
        elif y in by_place:
            yield by_place[y], y


def _op_name(value: Value) -> str:
    op: Op | None = value.defining_op
    return op.op_name if op else "argument"


def _gap(name: str, x: Value, y: Value, a: Array, b: Array, tolerance: float, is_result: bool = False) -> Gap:
    ops = _op_name(x), _op_name(y)
    if a.shape != b.shape or a.dtype.hasobject or b.dtype.hasobject:
        error = 0.0 if np.array_equal(a, b) else np.inf
        return Gap(name, ops, error, error, bool(error), is_result)
    is_exact = a.dtype.kind in "biu" and b.dtype.kind in "biu"
    wide_a, wide_b = (each.astype(complex if each.dtype.kind == "c" else float) for each in (a, b))
    with np.errstate(all="ignore"):
        alike = (a == b) | (np.isnan(wide_a) & np.isnan(wide_b))
        distances = np.where(alike, 0, np.nan_to_num(np.abs(wide_a - wide_b), nan=np.inf, posinf=np.inf))
        sizes = np.where(np.isfinite(wide_a), np.abs(wide_a), 0)
        error = float(np.linalg.norm(distances.ravel()) / np.linalg.norm(sizes.ravel())) if distances.any() else 0.0
    if is_exact or alike.all():
        differs = not alike.all()
    else:
        typical = np.quantile(sizes[sizes > 0], 0.25, method="lower") if sizes.any() else 0
        differs = error > tolerance or bool((distances > _OUTLIER * tolerance * (sizes + typical)).any())
    return Gap(name, ops, error, float(distances.max(initial=0)), differs, is_result)
