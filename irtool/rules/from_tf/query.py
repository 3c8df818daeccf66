"""The questions that only the lowering of tf ops asks."""

import math

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import ComplexType, Value
from irtool.ir.elements import compact
from irtool.rewrite import contents


def is_complex(value: Value) -> bool:
    return isinstance(value.type.element, ComplexType)


def are_distinct(indices: Value) -> bool:
    """Whether it is certain that no index occurs twice, where the last axis holds each one's coordinates."""
    if isinstance(indices, tf.ExpandDims) and isinstance(indices.operands[0], tf.Range):
        return True
    if not (shape := indices.type.static_shape) or not shape[-1]:
        return False
    count, rows = math.prod(shape[:-1]), contents(indices)
    if rows is None or compact(rows).size < count:
        return count <= 1
    return len(np.unique(rows.reshape(-1, shape[-1]), axis=0)) == count
