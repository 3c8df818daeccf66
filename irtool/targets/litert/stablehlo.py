"""The uses of its few StableHLO operators that LiteRT refuses or gets wrong.

They are told by name, so that a model without them does not load their dialect.
"""

from typing import Any

from irtool.ir import Op
from irtool.targets.litert.forms import form

_COMBINERS = {f"stablehlo.{name}" for name in ("add", "multiply", "maximum", "minimum")}


@form("takes one input, and a body that is one addition, product, maximum or minimum")
def has_general_body(op: Op) -> bool:
    if op.op_name not in ("stablehlo.scatter", "stablehlo.reduce_window"):
        return False
    block = op.regions[0].entry
    *steps, end = block.ops
    if len(op.results) != 1 or len(steps) > 1:
        return True
    if not steps:
        return op.op_name != "stablehlo.scatter" or end.operands != (block.arguments[1],)
    combines = steps[0].op_name in _COMBINERS and set(steps[0].operands) == set(block.arguments)
    return not combines or end.operands != steps[0].results


@form("takes no batch axes")
def has_batch_axes(op: Op) -> bool:
    numbers: Any = getattr(op, "dimension_numbers", None) or getattr(op, "scatter_dimension_numbers", None)
    return bool(getattr(numbers, "operand_batching_dims", None) or getattr(numbers, "input_batching_dims", None))
