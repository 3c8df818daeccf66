"""Canonical forms of the shape dialect, beyond what folding finds."""

from irtool.dialects import shape
from irtool.ir import Value, replace
from irtool.rewrite import rule
from irtool.rules.canonical import examples


@rule(example=examples.SHAPES)
def skip_opaque_shape(op: shape.ToExtentTensor) -> Value | None:
    """to_extent_tensor(shape) -> the same shape, made as a tensor"""
    if op.input.type is op.type:
        return op.input
    match op.input:
        case shape.ShapeOf(arg=arg) as source if op.type.size in (None, arg.type.rank) or arg.type.rank is None:
            return replace(source)
        case shape.ConstShape() as source if op.type.is_compatible(source.shape.type):
            return replace(source)
    return None
