"""Computes only the part of a product that is kept, as for a decoder's last token or a classifier's first."""

from irtool.dialects import tfl
from irtool.ir import Op, Value, replace
from irtool.rewrite import ints, rule
from irtool.rules.build.tfl import constant, reshape, shape_operand
from irtool.rules.query import is_absent, is_determined, is_float, numbers, without_leading_ones


def _window(op: Op) -> tuple[int, int, int] | None:
    """The one axis that a slice cuts, counted from the end, and the start and length of what it keeps."""
    if not isinstance(op, tfl.Slice) or (shape := op.input.type.shape) is None or not is_float(op):
        return None
    if not (starts := ints(op.begin)) or not (counts := ints(op.size)) or len(starts) != len(shape):
        return None
    cut = [axis for axis, size in enumerate(shape) if starts[axis] or counts[axis] not in (-1, size)]
    if len(cut) != 1 or (size := shape[axis := cut[0]]) is None:
        return None
    return axis - len(shape), starts[axis], size - starts[axis] if counts[axis] < 0 else counts[axis]


def _narrowed_shape(value: Value, axis: int, count: int) -> list[int | None]:
    shape = list(value.type.shape or ())
    shape[axis] = count
    return shape


def _part(value: Value, axis: int, start: int, count: int) -> Value:
    shape = _narrowed_shape(value, axis, count)
    starts = [start if each == axis else 0 for each in range(-len(shape), 0)]
    return tfl.Slice(value, constant(starts), constant(shape_operand(shape))).typed(value.type.with_shape(shape))


def _runs_along(op: Op, axis: int) -> list[Value] | None:
    """The operands that run along `axis`, if `op` treats each place on it alone."""
    shapes = [type.shape for type in op.operand_types[:1] + op.result_types]
    if len(op.results) != 1 or not is_float(op) or None in shapes or not op.operands or not is_float(op.operands[0]):
        return None
    before, after = (shape or () for shape in shapes)
    match op:
        case tfl.Softmax() | tfl.LogSoftmax() | tfl.L2Normalization() | tfl.FullyConnected():
            return [op.operands[0]] if axis != -1 and before[:-1] == after[:-1] else None
        case tfl.Reduction(keep_dims=True) if (axes := ints(op.axes)) is not None:
            return None if {axis, axis + len(before)} & set(axes) else [op.input]
        case tfl.Reshape() if is_determined(after) and without_leading_ones(before) == without_leading_ones(after):
            return [op.input]
        case tfl.Elementwise() | tfl.Gelu() | tfl.Logistic() | tfl.Tanh() | tfl.Relu() | tfl.Relu6() | tfl.HardSwish():
            sizes = [
                (None,) if x.type.shape is None else x.type.shape[axis:][: len(x.type.shape) >= -axis]
                for x in op.operands
            ]
            return (
                None
                if (None,) in sizes
                else [x for x, size in zip(op.operands, sizes, strict=True) if size == (after[axis],)]
            )
    return None


@rule(
    example=lambda x="1x4x2xf32": tfl.Slice(
        tfl.Tanh(
            tfl.FullyConnected(
                x, [[0.5, 0.25], [0.25, -0.5]], tfl.NoValue(), keep_num_dims=True, weights_format="DEFAULT"
            )
        ),
        [0, 3, 0],
        [1, 1, 2],
    )
)
def slice_rows_first(op: tfl.Slice) -> Value | None:
    """f(x)[rows] -> f(x[rows]), where f works row by row, has a fully_connected in it, and serves nothing else"""
    if not (window := _window(op)) or not op.input.has_one_use:
        return None
    axis, _, count = window
    if not 0 < 2 * count <= ((op.input.type.shape or ())[axis] or 0):
        return None
    wanted: dict[Op, list[Value]] = {op: [op.input]}
    pending = [op.input]
    while pending:
        each = pending.pop()
        if not isinstance(each, Op) or each in wanted or each.parent is not op.parent:
            continue
        is_private = all(wanted.get(user, []).count(each) == times for user, times in each.uses.items())
        if is_private and (operands := _runs_along(each, axis)) is not None:
            wanted[each] = operands
            pending += operands
    if not any(isinstance(each, tfl.FullyConnected) for each in wanted):
        return None
    parts: dict[Value, Value] = {}
    for each, operands in reversed(list(wanted.items())[1:]):
        parts |= {x: _part(x, *window) for x in operands if x not in parts}
        shape = _narrowed_shape(each, axis, count)
        if isinstance(each, tfl.Reshape):
            parts[each] = reshape(parts[each.input], shape)
        else:
            parts[each] = narrowed = replace(each).typed(each.type.with_shape(shape))
            narrowed.set_operands(parts[x] if x in operands else x for x in each.operands)
    return parts[op.input]


@rule(
    example=lambda x: tfl.Slice(
        tfl.FullyConnected(x, [[1.0, 2, 3], [4, 5, 6]], [7.0, 8], keep_num_dims=False, weights_format="DEFAULT"),
        [0, 1],
        [2, 1],
    )
)
def slice_weights(op: tfl.Slice) -> Value | None:
    """fully_connected(x, w)[..., a:b] -> fully_connected(x, w[a:b]), where each user takes a part"""
    layer = op.input
    if not isinstance(layer, tfl.FullyConnected) or not (window := _window(op)) or not window[2]:
        return None
    x, weights, bias = layer.operands
    windows, rows, offsets = [_window(user) for user in layer.uses], numbers(weights), numbers(bias)
    if rows is None or (offsets is None and not is_absent(bias)) or not weights.has_one_use or not is_float(weights):
        return None
    if not all(each and each[0] == -1 for each in windows) or sum(each[2] for each in windows if each) > len(rows):
        return None
    if offsets is not None and offsets.shape != (len(rows),):
        return None
    kept = slice(window[1], window[1] + window[2])
    narrowed = replace(layer).typed(op.type)
    part = bias if offsets is None else constant(offsets[kept], bias.type.element)
    narrowed.set_operands([x, constant(rows[kept], weights.type.element), part])
    return narrowed
