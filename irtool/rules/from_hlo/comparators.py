"""Tells what a body computes by trying it, where it only compares its arguments and chooses among them.

Such a body depends on nothing but how its arguments and constants are ordered, so a few values cover every case.
"""

from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import hlo
from irtool.ir import Array, Constant, FloatType, Op, Type, captured_values, i1
from irtool.rules.query import scalar


def only_compares(op: Op) -> bool:
    """Whether the first region of `op` has nothing but comparisons, selections, logic, and the constants 0 and NaN."""
    region = op.regions[0]
    for each in (*captured_values(region), *region.entry.ops[:-1]):
        if isinstance(each, Constant):
            if (number := scalar(each)) is None or (number == number and number != 0 and each.type.element is not i1):
                return False
        elif not isinstance(each, Op) or each.parent is not region.entry or not _keeps_order(each):
            return False
    return all(type.element.dtype.kind != "c" for type in region.entry.argument_types)


def _keeps_order(op: Op) -> bool:
    if isinstance(op, hlo.And | hlo.Or | hlo.Xor | hlo.Not):
        return op.type.element is i1
    return isinstance(op, hlo.Compare | hlo.Select | hlo.Maximum | hlo.Minimum)


def ordered_values(element: Type) -> Array:
    """Enough numbers for two of them to stand in each order to one another and to zero."""
    kind = "f" if isinstance(element, FloatType) else element.dtype.kind
    return np.array({"b": [0, 1], "u": [0, 1, 2]}.get(kind, [-2, -1, 0, 1, 2]), element.dtype)


def every_combination(choices: Sequence[Any]) -> list[Array]:
    return [each.ravel() for each in np.meshgrid(*choices, indexing="ij")]
