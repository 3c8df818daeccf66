"""Matrix products in the form of TFLite's fully connected op."""

import math
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Value
from irtool.rewrite import rule
from irtool.rules.build.tf import reshape
from irtool.rules.from_tf.query import is_complex


@rule(
    on=(tf.BatchMatMul, tf.BatchMatMulV2, tf.BatchMatMulV3),
    example=lambda x="2x2x3xf32", y="3x4xf32": tf.BatchMatMulV2(x, y),
)
def unfold_batch(op: Any) -> Value | None:
    """batch_matmul(x, y) -> stack(x[i] @ y[i]), for static shapes"""
    shapes = [type.static_shape or () for type in (*op.operand_types, op.type)]
    if min(map(len, shapes)) < 2 or 0 in shapes[2] or {x.type.element for x in op.operands} != {op.type.element}:
        return None
    if is_complex(op):
        return None
    try:
        picks = [np.broadcast_to(np.arange(math.prod(s[:-2])).reshape(s[:-2]), shapes[2][:-2]) for s in shapes[:2]]
    except ValueError:
        return None
    left, right = map(_matrices, op.operands, shapes)
    products = [
        tf.MatMul(left[i], right[j], transpose_a=op.adj_x, transpose_b=op.adj_y).typed(
            op.type.with_shape(shapes[2][-2:])
        )
        for i, j in zip(picks[0].flat, picks[1].flat, strict=True)
    ]
    return products[0] if len(shapes[2]) == 2 else reshape(tf.Pack(products), shapes[2])


def _matrices(x: Value, shape: tuple[int, ...]) -> tuple[Value, ...]:
    count, matrix = math.prod(shape[:-2]), x.type.with_shape(shape[-2:])
    if count == 1:
        return (x if x.type is matrix else reshape(x, shape[-2:]),)
    return tf.Unpack(reshape(x, (count, *shape[-2:]))).typed(*[matrix] * count).results
