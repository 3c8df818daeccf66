"""Moves a scaling of a convolution's result into its kernel."""

import irtool.lazy_numpy as np
from irtool.dialects import hlo
from irtool.ir import DenseElements, Value, insert_before
from irtool.rewrite import can_retype, rule
from irtool.rules.hlo.query import constant_pattern, has_quantized


@rule(
    example=lambda x="1x2x1xf32": hlo.Multiply(
        hlo.Convolution(x, [[[1.0, 2]], [[3, 4]]], hlo.ConvDimensions("b0f", "0io", "b0f"), 1, 1), [[[0.5, 0.25]]]
    )
)
def scale_kernel(op: hlo.Multiply) -> Value | None:
    """conv(x, w) * c -> conv(x, c * w), for constants w and c"""
    for conv, factor in (op.operands, op.operands[::-1]):
        if isinstance(conv, hlo.Convolution) and _may_absorb(conv, op) and (c := _per_feature(factor, conv)):
            axes = (conv.dimension_numbers.kernel.index("o"),)
            spread = op.sibling(hlo.BroadcastInDim)(op.sibling(hlo.Constant)(c), axes).typed(conv.rhs.type)
            # In place, since ops before the product may ask for the convolution's shape.
            conv.rhs = insert_before(conv, op.sibling(hlo.Multiply)(spread, conv.rhs))
            return conv
    return None


def _may_absorb(conv: hlo.Convolution, product: hlo.Multiply) -> bool:
    readers = [user for user in conv.uses if not getattr(user, "reads_only_shapes", False)]
    return (
        readers == [product]
        and conv.type.element is conv.rhs.type.element
        and not has_quantized(conv)
        and can_retype(product, conv.type)
        and constant_pattern(conv.rhs) is not None
        and conv.rhs.type.static_shape is not None
    )


def _per_feature(factor: Value, conv: hlo.Convolution) -> DenseElements | None:
    layouts, pattern = conv.dimension_numbers, constant_pattern(factor)
    if pattern is None or pattern.size != pattern.shape[layouts.output.index("f")] or not np.isfinite(pattern).all():
        return None
    features = (conv.rhs.type.static_shape or ())[layouts.kernel.index("o")]
    if pattern.size not in (1, features):
        return None
    return DenseElements.of(np.broadcast_to(pattern.reshape(-1), features), factor.type.element)
