"""Moves the conversions around an op into it, so that it runs on integers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import Quantizable, Scaling
from irtool.ir import IRError, Op, Value, f32, insert_before, replace
from irtool.lazy_numpy import DTypeLike
from irtool.passes.quantization.examples import FINE, rounded
from irtool.passes.quantization.query import (
    QDQMode,
    custom_codes,
    grid_of,
    is_real,
    is_volatile,
    quantize,
    scaling,
    sole_quantize,
    stored_constant,
    stored_form,
)
from irtool.rewrite import apply_rules, contents, register_pass, rule
from irtool.rules.build.tfl import pseudo_constant
from irtool.targets import litert


@register_pass("tfl-quantize", rounds=True)
def quantize_ops(
    function: Func,
    *,
    enable_dynamic_range_quantization: bool = False,
    enable_weight_only_quantization: bool = False,
    enable_custom_op_weight_only: Sequence[str] = (),
    ops_blocklist: Sequence[str] = (),
    locs_blocklist: Sequence[str] = (),
    numeric_verify: bool = False,
    whole_model_verify: bool = False,
    error_tolerance: float = 5.0,
    log_if_failed: bool = False,
    legacy_quantize: bool = False,
    qdq_conversion_mode: QDQMode = QDQMode.NONE,
) -> None:
    """Run on integers each op that stands between dequantize and quantize ops, if LiteRT has a kernel for that.

    Constants are stored as integers where such an op takes them, and stay as they were elsewhere. With
    enable-dynamic-range-quantization, ops with a hybrid kernel take integer weights beside float activations instead;
    with enable-weight-only-quantization too, the weights are dequantized when the model runs. A custom op has a hybrid
    kernel if it is listed as CODE=false. The blocklists name ops, and their locations, that stay float.
    numeric-verify compares each integer op with its float form when the model runs, to within error-tolerance steps;
    with whole-model-verify the float forms feed each other. legacy-quantize rounds constants in single precision.
    In a qdq-conversion-mode every quantized constant is stored as integers, and Dynamic selects the hybrid kernels.
    """
    hybrid_codes = custom_codes(enable_custom_op_weight_only, set_to=False)
    apply_rules(function, skip_round_trip, erase_dead=False)
    ops = [op for op in function.walk() if op.op_name not in ops_blocklist and op.location.label not in locs_blocklist]
    if not enable_dynamic_range_quantization and qdq_conversion_mode is not QDQMode.DYNAMIC:
        checks = _Checks(error_tolerance, log_if_failed, whole_model_verify) if numeric_verify else None
        for op in ops:
            if op.parent and (integer := _integer_form(op)):
                _substitute(op, integer, checks)
        apply_rules(function, [restore_constant] if qdq_conversion_mode is QDQMode.NONE else [])
        # Upstream gives a transposed convolution its integer weights in this mode too.
        ops = [op for op in ops if isinstance(op, tfl.TransposeConv) and op.parent]
    for op in () if enable_weight_only_quantization else ops:
        _take_integer_weights(op, hybrid_codes)
    apply_rules(function, store_constant.given(precision=np.float32 if legacy_quantize else np.float64), hoist=False)


@rule(example=lambda x: rounded(rounded(x)))
def skip_round_trip(op: tfl.Quantize) -> Value | None:
    """quantize(dequantize(x)) -> x, where the grid is that of x"""
    stored = stored_form(op.input)
    return stored if stored and stored.type is op.type else None


@rule(example=lambda: rounded(pseudo_constant([0.3, -1.7], f32)))
def restore_constant(op: tfl.Dequantize) -> Value | None:
    """dequantize(quantize(constant)) -> constant"""
    if isinstance(op.input, tfl.Quantize) and is_real(source := op.input.input):
        values = contents(source)
        return None if values is None else pseudo_constant(values, source.type.element)
    return None


@rule(example=lambda: quantize(pseudo_constant([0.3, -1.7], f32), FINE))
def store_constant(op: tfl.Quantize, precision: DTypeLike) -> Value | None:
    """quantize(constant) -> the constant's integers"""
    element, values = grid_of(op), contents(op.input)
    if element is None or values is None or not is_real(op.input) or not element.fits(values.shape):
        return None
    return stored_constant(element.stored(values, precision), element)


def _integer_form(op: Op) -> Op | None:
    """A pending `op` on the values that its operands were dequantized from and that its results are quantized to."""
    keeps_real_results = op.attributes.get("_support_output_type_float_in_quantized_op") is True
    if scaling(op) is Scaling.NONE and op.attributes.get("_output_quantized") is not True:
        return None
    operands = [stored_form(operand) or operand for operand in op.operands]
    results = [(is_real(x) and not keeps_real_results and sole_quantize(x)) or x for x in op.results]
    if any(map(is_real, operands)) or (any(map(is_real, results)) and not keeps_real_results):
        return None
    if (*operands, *results) == (*op.operands, *op.results):
        return None
    if scaling(op) is Scaling.ON_REQUEST and any(isinstance(x, Op) and is_volatile(x) for x in results):
        return None
    integer = replace(op).typed(*(result.type for result in results))
    integer.set_operands(operands)
    return integer if _has_kernel(integer) else None


def _has_kernel(op: Op) -> bool:
    try:
        for verify in op.verifiers:
            verify(op)
    except IRError:
        return False
    if isinstance(op, tfl.Affine):
        # Weights may be narrower than those of the builtin kernels, for a delegate.
        return _can_accumulate(op)
    if scaling(op) is not Scaling.SHARED and any(map(_has_channel_scales, (*op.operands, *op.results))):
        return False
    return not litert.exceeds(op, litert.Limit.ELEMENT, litert.Limit.SHARED_SCALE)


def _can_accumulate(op: tfl.Affine) -> bool:
    input, filter, bias = map(grid_of, (op.input, op.filter, op.bias))
    if _has_channel_scales(op.input) or (input and filter and input.signed is not filter.signed):
        return False
    if bias is None:
        return True
    # Where the filter's scale was given, nothing could be widened to make a large bias fit.
    values = contents(op.bias.input) if isinstance(op.bias, tfl.Quantize) and is_real(op.bias.input) else None
    is_clipped = values is not None and bias.fits(values.shape) and np.isin(bias.stored(values), bias.bounds).any()
    return bias.width >= 32 and not is_clipped


def _has_channel_scales(value: Value) -> bool:
    return (element := grid_of(value)) is not None and element.axis is not None


@dataclass
class _Checks:
    tolerance: float
    log_if_failed: bool
    is_whole_model: bool
    references: dict[Value, Value] = field(default_factory=dict)
    """The float value that each integer one is compared with."""

    def compare(self, real: Op, integer: Op) -> None:
        if self.is_whole_model:
            real.set_operands(map(self._reference, real.operands, integer.operands))
        for reference, result in zip(real.results, integer.results, strict=True):
            if grid_of(result) and real.next_op:
                self.references[result] = reference
                check = tfl.NumericVerify(result, reference, self.tolerance, self.log_if_failed)
                insert_before(real.next_op, check.typed(reference.type))

    def _reference(self, real: Value, stored: Value) -> Value:
        while isinstance(stored, tfl.Quantize):
            stored = stored.input
        return stored if is_real(stored) else self.references.get(stored, real)


def _substitute(op: Op, integer: Op, checks: _Checks | None) -> None:
    insert_before(op, integer)
    for old, new in zip(op.results, integer.results, strict=True):
        if old.type is not new.type and (stored := sole_quantize(old)):
            stored.replace_uses(new)
            stored.erase()
        else:
            old.replace_uses(new)
    if checks:
        checks.compare(op, integer)
    else:
        op.erase()


def _take_integer_weights(op: Op, hybrid_codes: set[str]) -> None:
    if isinstance(op, tfl.Custom) and op.custom_code in hybrid_codes:
        positions: Sequence[int] = range(len(op.operands))
    elif isinstance(op, Quantizable) and op.has_hybrid_kernel:
        positions = op.operand_positions(op.weight_operands)
    else:
        return
    for position in positions:
        stored = stored_form(op.operands[position])
        # The builtin hybrid kernels read no zero point.
        if stored and (isinstance(op, tfl.Custom) or _is_centered(stored)):
            op.set_operand(position, stored)


def _is_centered(value: Value) -> bool:
    return (element := grid_of(value)) is not None and element.signed and not any(element.zero_points)
