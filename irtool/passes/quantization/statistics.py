"""Which of the ranges that calibration recorded decide a scale."""

import numpy as np

from irtool.dialects.quant import Quantizable, Scaling, Statistics
from irtool.ir import Constant, Op, Value
from irtool.passes.quantization.grids import Storage
from irtool.passes.quantization.terms import (
    dequantize,
    is_real,
    quantize,
    real_operands,
    scaling,
    sole_quantize,
    stored_form,
)
from irtool.rewrite import rule

_WIDENING = 2
"""A range may grow by this factor, which costs one bit, to save a requantization."""


@rule
def round_as_observed(op: Statistics, storage: Storage) -> Value:
    """statistics(x) -> dequantize(quantize(x)), or x where no grid holds what was seen"""
    ranges, axis = (op.layerStats.array, None) if op.axisStats is None else (op.axisStats.array, op.axis)
    if not is_real(op.arg) or not ranges.size or not np.isfinite(ranges).all():
        return op.arg
    if (ranges[..., 0] > ranges[..., 1]).any():
        raise op.error("has a least value above its greatest")
    return dequantize(quantize(op.arg, storage.observed(ranges, axis), volatile=True))


def drop_statistics(op: Statistics) -> None:
    op.replace_uses(op.arg)
    op.erase()


def settle_statistics(function: Op, storage: Storage) -> None:
    """Drop the statistics of values whose scale follows from something else, or that are better left float."""
    ops = function.walk()
    # For each value with statistics, those that decide its scale; None where an op or a constant does.
    deciders: dict[Value, Statistics | None] = {}
    for op in ops:
        if isinstance(op, Statistics):
            deciders[op] = _decider(op, deciders)
    dropped = {op for op, decider in deciders.items() if decider is not op}
    for op in reversed(ops):
        input = deciders.get(op.operands[0]) if op.operands else None
        if input and isinstance(op, Quantizable) and _span(input) > op.coarsest_input_step * 2**storage.width:
            dropped.add(input)
        if isinstance(op, Statistics) and op not in dropped and scaling(join := op.arg.defining_op) is Scaling.SHARED:
            for operand in join.operands if join else ():
                if (decider := deciders.get(operand)) and _can_adopt(decider, op):
                    decider.layerStats = op.layerStats
    for op in ops:
        if isinstance(op, Statistics) and op in dropped:
            drop_statistics(op)


def _decider(op: Statistics, deciders: dict[Value, Statistics | None]) -> Statistics | None:
    producer = op.arg.defining_op
    is_trained = stored_form(op.arg) or sole_quantize(op)
    if is_trained or isinstance(producer, Constant) or (isinstance(producer, Quantizable) and producer.output_range):
        return None
    if producer and scaling(producer) is Scaling.SHARED and len(sources := real_operands(producer)) == 1:
        if isinstance(sources[0], Constant) or stored_form(sources[0]):
            return None
        return deciders.get(sources[0], op)
    return op


def _limits(op: Statistics) -> tuple[float, float]:
    low, high = op.layerStats.array.tolist()
    return min(low, 0), max(high, 0)


def _span(op: Statistics) -> float:
    low, high = _limits(op)
    return high - low


def _can_adopt(part: Statistics, whole: Statistics) -> bool:
    (low, high), (least, greatest) = _limits(part), _limits(whole)
    return least <= low and high <= greatest and _span(whole) <= _WIDENING * _span(part)
