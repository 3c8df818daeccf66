"""Strided slices with one entry for each axis, and neither an ellipsis nor new axes."""

from typing import NamedTuple

from irtool.dialects import tf
from irtool.ir import Value
from irtool.rewrite import ints, rule
from irtool.rules.build.tfl import constant


class _Entry(NamedTuple):
    begin: int = 0
    end: int = 0
    stride: int = 1
    from_start: bool = True
    to_end: bool = True
    shrinks: bool = False


@rule(
    example=lambda x="2x?x3xf32": tf.StridedSlice(x, [0, 1, 0], [0, 3, 0], [1, 1, 1], ellipsis_mask=1, new_axis_mask=4)
)
def spell_out_axes(op: tf.StridedSlice) -> Value | None:
    """x[..., i, None] -> reshape(x)[:, :, i, :]"""
    x, shape = op.operands[0], op.operands[0].type.shape
    begin, end, strides = map(ints, op.operands[1:])
    if shape is None or begin is None or end is None or strides is None or not len(begin) == len(end) == len(strides):
        return None
    listed = (1 << len(begin)) - 1
    ellipsis = op.ellipsis_mask & listed
    new_axes = op.new_axis_mask & listed & ~ellipsis
    skipped = len(shape) - len(begin) + (ellipsis | new_axes).bit_count()
    if not (ellipsis or new_axes or skipped) or skipped < 0 or ellipsis.bit_count() > 1:
        return None
    if new_axes and (shape.count(None) > 1 or 0 in shape):
        return None

    entries, sizes = list[_Entry](), list(shape)
    for position, bounds in enumerate(zip(begin, end, strides, strict=True)):
        if ellipsis >> position & 1:
            entries += [_Entry()] * skipped
        elif new_axes >> position & 1:
            sizes.insert(len(entries), 1)
            entries.append(_Entry(*bounds[:2]))
        else:
            flags = (bool(mask >> position & 1) for mask in (op.begin_mask, op.end_mask, op.shrink_axis_mask))
            entries.append(_Entry(*bounds, *flags))
    entries += [_Entry(end=size or 0) for size in sizes[len(entries) :]]
    if new_axes:
        x = tf.Reshape(x, constant([size or -1 for size in sizes])).typed(x.type.with_shape(sizes))
    columns = [[entry[column] for entry in entries] for column in range(len(_Entry._fields))]
    begin_mask, end_mask, shrink_mask = (sum(bit << i for i, bit in enumerate(bits)) for bits in columns[3:])
    starts, stops, steps = (constant(numbers, op.begin.type.element) for numbers in columns[:3])
    return tf.StridedSlice(
        x,
        starts,
        stops,
        steps,
        begin_mask=begin_mask,
        end_mask=end_mask,
        ellipsis_mask=0,
        new_axis_mask=0,
        shrink_axis_mask=shrink_mask,
    )
