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


@form("gives the bits of THREE_FRY in XLA's order only for 64-bit numbers, or where the last axis alone is halved")
def pairs_other_words(op: Op) -> bool:
    """A counter gives two words. XLA lays them along the first even axis or else the longest, and LiteRT in a row."""
    if op.op_name != "stablehlo.rng_bit_generator" or getattr(op, "rng_algorithm", None) != "THREE_FRY":
        return False
    bits = op.results[1].type
    sizes = [size for size in bits.static_shape or () if size != 1]
    is_last_halved = [size % 2 for size in sizes] == [*[1] * (len(sizes) - 1), 0]
    return bits.element.dtype.itemsize < 8 and len(sizes) > 1 and not is_last_halved


@form("takes no batch axes")
def has_batch_axes(op: Op) -> bool:
    numbers: Any = getattr(op, "dimension_numbers", None) or getattr(op, "scatter_dimension_numbers", None)
    return bool(getattr(numbers, "operand_batching_dims", None) or getattr(numbers, "input_batching_dims", None))
