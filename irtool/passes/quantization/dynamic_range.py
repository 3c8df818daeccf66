"""Stores weights in fewer bits, and leaves the activations float."""

from collections.abc import Sequence

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import Quantizable, Statistics
from irtool.errors import UsageError
from irtool.ir import Constant, Op, Value, f16
from irtool.ir.elements import compact
from irtool.passes.quantization.channels import channel_axis
from irtool.passes.quantization.grids import Storage
from irtool.passes.quantization.query import (
    STAYS_FLOAT,
    custom_settings,
    define_after,
    dequantize,
    finite_contents,
    is_real,
    quantize,
)
from irtool.passes.quantization.statistics import drop_statistics
from irtool.rewrite import apply_rules, register_pass
from irtool.rules.build.tfl import constant

_INT8 = Storage(8, signed=True, narrow=True)


@register_pass("tfl-prepare-quantize-dynamic-range", rounds=True)
def prepare_dynamic_range(
    function: Func,
    *,
    min_elements_for_weights: int = 1024,
    enable_dynamic_range_per_channel_quantization: bool = True,
    enable_dynamic_range_per_channel_quantization_for_dense_layers: bool = True,
    enable_float16_quantization: bool = False,
    enable_custom_op_quantization: Sequence[str] = (),
) -> None:
    """Put a quantize to int8 and a dequantize on each op's weights, if they have min-elements-for-weights.

    The weights of a custom op are listed by their positions, as in CODE=1-3 for the second and the fourth operand.
    With enable-float16-quantization, all float constants that f16 can hold are stored so instead, whatever their size.
    """
    custom = {code: _positions(setting) for code, setting in custom_settings(enable_custom_op_quantization).items()}
    for statistics in function.walk(Statistics):
        drop_statistics(statistics)
    apply_rules(function, [])
    if enable_float16_quantization:
        for weights in function.walk(Constant):
            _halve(weights)
    else:
        rounded: dict[tuple[Value, int | None], Value] = {}
        for op in function.walk():
            for position in _weight_positions(op, custom, min_elements_for_weights):
                axis = channel_axis(op, position, dense=enable_dynamic_range_per_channel_quantization_for_dense_layers)
                _round(op, position, axis if enable_dynamic_range_per_channel_quantization else None, rounded)
    apply_rules(function, [])


def _positions(setting: str) -> list[int]:
    if not all(each.isdecimal() for each in setting.split("-")):
        raise UsageError(f"the positions of a custom op's weights are written like 1-3, not '{setting}'")
    return list(map(int, setting.split("-")))


def _weight_positions(op: Op, custom: dict[str, list[int]], least_size: int) -> list[int]:
    def is_large(position: int) -> bool:
        return (op.operands[position].type.size or 0) >= least_size

    if isinstance(op, tfl.Custom):
        listed = [position for position in custom.get(op.custom_code, ()) if position < len(op.operands)]
        return [each for each in listed if is_large(each) and finite_contents(op.operands[each]) is not None]
    if not isinstance(op, Quantizable):
        return []
    # A recurrent op's kernel takes all its weights as integers, or none.
    positions = [position for position in op.operand_positions(op.weight_operands) if is_real(op.operands[position])]
    are_constant = all(finite_contents(op.operands[position]) is not None for position in positions)
    return positions if any(map(is_large, positions)) and are_constant else []


def _round(op: Op, position: int, axis: int | None, rounded: dict[tuple[Value, int | None], Value]) -> None:
    weights = op.operands[position]
    if (weights, axis) not in rounded and (values := finite_contents(weights)) is not None:
        define_after(weights, real := dequantize(quantize(weights, _INT8.holding(values, axis))))
        rounded[weights, axis] = real
    op.set_operand(position, rounded[weights, axis])
    if "asymmetric_quantize_inputs" in op.signature.fields:
        op.asymmetric_quantize_inputs = True  # type: ignore[attr-defined]


def _halve(weights: Constant) -> None:
    """A constant stays as it is if f16 would turn its greatest element into infinity, or lose most of its digits."""
    values, limits = finite_contents(weights), np.finfo(np.float16)
    if values is None:
        return
    greatest = np.abs(compact(values)).max()
    if greatest == 0 or limits.smallest_normal <= greatest <= limits.max:
        define_after(weights, real := dequantize(constant(values, f16)))
        weights.replace_uses(real, where=lambda user: not _needs_as_is(user, weights))


def _needs_as_is(user: Op, value: Value) -> bool:
    """A quantize rounds its constant once, and a recurrent op overwrites its state."""
    if STAYS_FLOAT in user.attributes:
        return True
    if not isinstance(user, tfl.Recurrent):
        return isinstance(user, tfl.Quantize)
    return any(
        field.name.endswith("_state") and getattr(user, field.name) is value for field in user.signature.operands
    )
