"""The forms that transposes, and reshapes that only move axes of size 1, can give a tensor."""

from typing import Any, TypeAlias

from irtool.dialects import tfl
from irtool.dialects.permutation import can_rearrange, rearranged_type
from irtool.ir import DenseElements, Op, Type, Value, replace
from irtool.rewrite import contents
from irtool.rules.build.tfl import constant, shape_operand, transpose
from irtool.rules.query import is_determined, permutation

View: TypeAlias = tuple[int | None, ...]
"""For each axis, which of the original tensor's it is, or None if its size is 1."""


def has_views(type: Type) -> bool:
    return can_rearrange(type) and 0 not in (type.shape or ())


def own_view(type: Type) -> View:
    """An axis with scales counts whatever its size, so that the element type can follow it."""
    scaled = getattr(type.element, "axis", None)
    return tuple(None if size == 1 and axis != scaled else axis for axis, size in enumerate(type.shape or ()))


def memory_order(view: View) -> View:
    """Two views that agree in this are a reshape apart; any others a transpose."""
    return tuple(axis for axis in view if axis is not None)


def matching_axes(have: View, want: View) -> list[int]:
    """Where each axis of `want` is in `have`, which has the same rank. Those of size 1 keep their order."""
    units = (at for at, axis in enumerate(have) if axis is None)
    return [next(units) if axis is None else have.index(axis) for axis in want]


def view_after(op: Op, original: Type, view: View) -> View | None:
    """What `op` makes of a `view` of a tensor of the type `original`, if that is another view."""
    if not has_views(original):
        return None
    if order := permutation(op):
        after = tuple(view[axis] for axis in order)
    elif isinstance(op, tfl.Squeeze | tfl.ExpandDims) or (isinstance(op, tfl.Reshape) and is_determined(op.type.shape)):
        axes, slots = list(memory_order(view)), own_view(op.type)
        if len(axes) != len(memory_order(slots)):
            return None
        after = tuple(None if slot is None else axes.pop(0) for slot in slots)
    else:
        return None
    return after if rearranged_type(original, after) is op.type else None


def viewed_constant(original: Any, view: View) -> Value:
    array = contents(original)
    assert array is not None
    units = [axis for axis in range(array.ndim) if axis not in view]
    # Indexing keeps a splat a splat, which reshaping would not.
    index = (*[0] * len(units), *(None if axis is None else slice(None) for axis in view), ...)
    elements = DenseElements(
        rearranged_type(original.value.type, view), array.transpose(*units, *memory_order(view))[index]
    )
    type = rearranged_type(original.type, view)
    return replace(original, value=elements, **({"qtype": type} if isinstance(original, tfl.QConst) else {})).typed(
        type
    )


def transposed(x: Value, have: View, want: View) -> tuple[Value, View]:
    """`x` in the memory order of `want`, with its view. That is `want` itself if the ranks agree."""
    if len(have) != len(want):
        axes = iter(memory_order(want))
        want = tuple(None if axis is None else next(axes) for axis in have)
    return transpose(x, matching_axes(have, want)), want


def reshaped(x: Value, have: View, want: View) -> Value:
    """`x` in another view of the same memory order."""
    type = rearranged_type(x.type, [None if axis is None else have.index(axis) for axis in want])
    if is_determined(type.shape):
        return tfl.Reshape(x, constant(shape_operand(type.shape))).typed(type)
    if units := tuple(at for at, axis in enumerate(have) if axis is None):
        x = tfl.Squeeze(x, units).typed(rearranged_type(x.type, memory_order(own_view(x.type))))
    for at in (at for at, axis in enumerate(want) if axis is None):
        axes: list[int | None] = [*range(x.type.rank or 0)]
        axes.insert(at, None)
        x = tfl.ExpandDims(x, constant(at)).typed(rearranged_type(x.type, axes))
    return x
