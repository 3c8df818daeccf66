"""Gives a scale to every value that an integer kernel could take or give."""

from collections.abc import Sequence

from irtool.dialects import tfl
from irtool.dialects.func import Func, Return
from irtool.errors import UsageError
from irtool.ir import Value
from irtool.passes.quantization.examples import UNSIGNED, rounded
from irtool.passes.quantization.grids import Storage, as_signed
from irtool.passes.quantization.propagation import Policy, propagate
from irtool.passes.quantization.query import (
    QDQMode,
    dequantize,
    grid_of,
    interpose,
    is_real,
    quantize,
    sole_quantize,
    stored_form,
)
from irtool.passes.quantization.statistics import round_as_observed, settle_statistics
from irtool.rewrite import RuleSet, apply_rules, fold, register_pass, rule
from irtool.rules.spelling import respell_constant

_PIXEL_RANGE = 0, 255
_FOLDING = RuleSet(fold, where=lambda op: not isinstance(op, tfl.Dequantize))
"""A dequantize is never folded, and to find that out would widen all the weights."""


@register_pass("tfl-prepare-quantize", rounds=True)
def prepare_quantize(
    function: Func,
    *,
    quantize_signed: bool = False,
    post_training_quantize: bool = False,
    activation_number_of_bits: int = 8,
    wide_biases: bool = False,
    disable_per_channel: bool = False,
    disable_per_channel_for_dense_layers: bool = False,
    legacy_float_scale: bool = False,
    quantize_allowlist: Sequence[str] = (),
    disable_set_input_nodes_quantization_params: bool = False,
    qdq_conversion_mode: QDQMode = QDQMode.NONE,
) -> None:
    """Put a quantize and a dequantize on each value whose scale is known or follows from a known one.

    Scales come from `quantfork.stats`, from the quantize ops that are there, from the contents of constants, and from
    what each op requires. With post-training-quantize the statistics are taken to come from calibration: those that
    an op's requirements overrule are dropped, and a value without any stays float. Otherwise, the float arguments of
    the functions in quantize-allowlist get the range 0 to 255. In a qdq-conversion-mode, no op's fixed output range
    is added to the scales that the model has. With wide-biases, 16-bit activations get biases and sums of 64 bits.
    """
    if activation_number_of_bits not in ((8, 16) if quantize_signed else (8,)):
        raise UsageError(f"activations take 8 bits, or 16 with quantize-signed, not {activation_number_of_bits}")
    storage = Storage(activation_number_of_bits, quantize_signed, single_precision=legacy_float_scale)
    # A float model stays float unless the options, or a value that is quantized already, say otherwise.
    infers = (
        post_training_quantize or quantize_signed or bool(quantize_allowlist) or any(map(stored_form, function.walk()))
    )
    if post_training_quantize:
        settle_statistics(function, storage)
    elif function.sym_name in quantize_allowlist and not disable_set_input_nodes_quantization_params:
        for argument in reversed(function.arguments):
            if is_real(argument) and not sole_quantize(argument):
                interpose(argument, dequantize(quantize(argument, storage.covering(*_PIXEL_RANGE))))
    signs = [store_signed] if quantize_signed else []
    apply_rules(function, [_FOLDING, respell_constant, signs, round_as_observed.given(storage=storage)])
    _return_rounded_values(function)
    policy = Policy(
        storage,
        per_channel=not disable_per_channel,
        per_channel_dense=not disable_per_channel_for_dense_layers,
        infers_constants=infers,
        infers_output_ranges=infers and qdq_conversion_mode is QDQMode.NONE,
        bias_width=64 if wide_biases and storage.width == 16 else 32,
        is_calibrated=post_training_quantize,
    )
    propagate(function, policy)


@rule(retypes=True, example=lambda x: rounded(x, UNSIGNED))
def store_signed(op: tfl.Quantize) -> Value | None:
    """dequantize(quantize(x, unsigned)) -> dequantize(quantize(x, signed))"""
    element = grid_of(op)
    if (
        element is None
        or element.signed
        or not all(isinstance(user, tfl.Dequantize | tfl.Quantize) for user in op.uses)
    ):
        return None
    return quantize(op.input, as_signed(element)).with_attributes(op.attributes)


def _return_rounded_values(function: Func) -> None:
    """A value that is returned as well as quantized would keep its op float, so its rounded form is returned."""
    for op in function.walk(Return):
        for position, value in enumerate(op.operands):
            stored = [user for user in value.uses if isinstance(user, tfl.Quantize) and user.parent is op.parent]
            reals = [user for each in stored for user in each.uses if isinstance(user, tfl.Dequantize)]
            if len(stored) == 1 and reals and reals[0].type is value.type and reals[0].parent is op.parent:
                op.set_operand(position, reals[0])
