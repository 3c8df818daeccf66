"""Which of the ranges that calibration recorded decide a scale."""

import irtool.lazy_numpy as np
from irtool.dialects.quant import Quantizable, Scaling, Statistics
from irtool.ir import Constant, DenseElements, Op, Value, f32, f64
from irtool.ir.elements import compact
from irtool.passes.quantization.grids import Storage
from irtool.passes.quantization.query import (
    dequantize,
    finite_contents,
    is_real,
    quantize,
    scaling,
    sole_quantize,
    sole_real_operand,
    stored_form,
)
from irtool.rewrite import rule

_Deciders = dict[Value, Statistics | None]
"""For each value with statistics, those that decide its scale; None where an op or a constant does."""


@rule(example=lambda x: Statistics(x, DenseElements.of([-4.0, 4.0], f32)).typed(x.type))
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
    """Widen the ranges that a kernel could not take, and drop those that an op overrules or that are no use."""
    ops, steps = function.walk(), 2**storage.width
    deciders = _Deciders()
    for op in ops:
        if isinstance(op, Statistics):
            deciders[op] = _decider(op, deciders)
            if deciders[op] is op and isinstance(op.arg, Quantizable):
                _fit_to_operands(op, op.arg, deciders, steps)
    dropped = {op for op, decider in deciders.items() if decider is not op}
    for op in reversed(ops):
        is_integer = isinstance(op, Quantizable) and scaling(op) is not Scaling.NONE
        if isinstance(op, Quantizable) and is_integer and op.operands and (input := deciders.get(op.operands[0])):
            finest, coarsest = op.input_steps
            _widen(input, finest * steps)
            if _span(input) > coarsest * steps:
                dropped.add(input)
        if isinstance(op, Statistics) and op not in dropped:
            _lend_to_operands(op, deciders)
    for op in ops:
        if isinstance(op, Statistics) and op in dropped:
            drop_statistics(op)


def _decider(op: Statistics, deciders: _Deciders) -> Statistics | None:
    producer = op.arg.defining_op
    is_trained = stored_form(op.arg) or sole_quantize(op)
    has_fixed_range = isinstance(producer, Quantizable) and producer.output_range and scaling(producer) is Scaling.OWN
    if is_trained or isinstance(producer, Constant) or has_fixed_range:
        return None
    if producer and scaling(producer) is Scaling.SHARED and (source := sole_real_operand(producer)):
        return None if isinstance(source, Constant) or stored_form(source) else deciders.get(source, op)
    return op


def _fit_to_operands(op: Statistics, producer: Quantizable, deciders: _Deciders, steps: int) -> None:
    """A value that was always zero borrows a range, since kernels reject scales that are far apart."""
    operands = [deciders[x] or x for x in producer.operands if isinstance(x, Statistics) and x in deciders]
    if operands and _span(op) == 0:
        op.layerStats = max(operands, key=_span).layerStats
    if producer.finest_output_step(1):
        constants = [array for x in producer.operands if (array := finite_contents(x)) is not None]
        spans = [*map(_span, operands), *(2 * float(np.abs(compact(array)).max()) for array in constants)]
        _widen(op, producer.finest_output_step(max(spans, default=0) / steps) * steps)


def _lend_to_operands(op: Statistics, deciders: _Deciders) -> None:
    """The operands of a concatenation and its like take the result's range, if that loses nothing but one bit."""
    if (join := op.arg.defining_op) is None or scaling(join) is not Scaling.SHARED:
        return
    least, greatest = _limits(op)
    for part in filter(None, map(deciders.get, join.operands)):
        low, high = _limits(part)
        if least <= low and high <= greatest and _span(op) <= 2 * _span(part):
            part.layerStats = op.layerStats


def _limits(op: Statistics) -> tuple[float, float]:
    low, high = op.layerStats.array.tolist()
    return min(low, 0), max(high, 0)


def _span(op: Statistics) -> float:
    low, high = _limits(op)
    return high - low


def _widen(op: Statistics, span: float) -> None:
    if (margin := (span - _span(op)) / 2) > 0:
        low, high = _limits(op)
        op.layerStats = DenseElements.of([low - margin, high + margin], f64)
