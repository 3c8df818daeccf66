"""Clears away the conversions that no integer op absorbed."""

from collections.abc import Sequence

import irtool.lazy_numpy as np
from irtool.analysis.symbols import references_in
from irtool.dialects import tfl
from irtool.dialects.func import Func, Return
from irtool.dialects.quant import Quantizable, Scaling
from irtool.ir import BlockArgument, Op, Value, replace
from irtool.passes.quantization.examples import COARSE, FINE, rounded, stored_matrix
from irtool.passes.quantization.query import (
    custom_codes,
    dequantize,
    grid_of,
    is_real,
    is_volatile,
    quantize,
    sole_quantize,
    stored_constant,
    stored_form,
)
from irtool.rewrite import apply_rules, contents, register_pass, rule
from irtool.rules.build.tfl import pseudo_constant, transpose
from irtool.rules.query import permutation


@register_pass("tfl-post-quantize", rounds=True)
def post_quantize(root: Op, *, emit_quant_adaptor_ops: bool = False, enable_no_side_effect: Sequence[str] = ()) -> None:
    """Remove the conversions that tfl-quantize left unused, and fold what moves or rescales integer constants.

    The model's entry points then take and give integers, unless emit-quant-adaptor-ops keeps the conversions at their
    ends. Unused custom ops are erased if enable-no-side-effect lists them as CODE=true.
    """
    pure_codes = custom_codes(enable_no_side_effect, set_to=True)
    called = {reference.name for reference in references_in(root)}
    for function in root.walk(Func):
        apply_rules(function, produce_at_scale)
        _erase_unused_custom(function, pure_codes)
        is_entry = function.is_public and function.sym_name not in called and len(function.body.blocks) == 1
        if has_integer_ends := is_entry and not emit_quant_adaptor_ops:
            _take_and_give_integers(function)
        rounding = skip_rounding.given(keeps_ends=has_integer_ends)
        apply_rules(function, [produce_at_scale, rounding, restore_constant, move_constant, rescale_constant])


def _take_and_give_integers(function: Func) -> None:
    for argument in function.arguments:
        if is_real(argument) and (stored := sole_quantize(argument)):
            argument.type = stored.type
            stored.replace_uses(argument)
            stored.erase()
    end = function.body.entry.terminator
    end.set_operands([(len(value.uses) == 1 and stored_form(value)) or value for value in end.operands])
    function.update_type()


def _erase_unused_custom(function: Func, codes: set[str]) -> None:
    while unused := [op for op in function.walk(tfl.Custom) if op.custom_code in codes and op.is_unused]:
        for op in unused:
            op.erase()
        apply_rules(function, [])


@rule(example=lambda x: dequantize(quantize(tfl.Abs(stored := quantize(x, FINE)).typed(stored.type), COARSE)))
def produce_at_scale(op: tfl.Quantize) -> Value | None:
    """quantize(f(x)) -> f(x), where f is an integer op that can give any scale"""
    producer, wanted = op.input, grid_of(op)
    if not isinstance(producer, Quantizable) or producer.scaling is not Scaling.OWN or producer.output_range:
        return None
    given = grid_of(producer)
    if not (given and wanted and producer.has_one_use) or producer.parent is not op.parent:
        return None
    input_step = max((max(element.scales) for x in producer.operands if (element := grid_of(x))), default=0)
    is_within_reach = wanted.axis is None and wanted.scales[0] >= producer.finest_output_step(input_step)
    return replace(producer).typed(op.type) if is_within_reach and given.storage is wanted.storage else None


@rule(example=lambda x: tfl.Sin(rounded(tfl.Cos(x))))
def skip_rounding(op: tfl.Dequantize, keeps_ends: bool) -> Value | None:
    """dequantize(quantize(x)) -> x, where a pass chose the quantize"""
    if not isinstance(stored := op.input, tfl.Quantize) or not is_volatile(stored):
        return None
    is_returned = op.has_one_use and isinstance(op.users[0], Return)
    if keeps_ends and (is_returned or isinstance(stored.input, BlockArgument)):
        return None
    return dequantize(stored.input) if grid_of(stored.input) else stored.input


@rule(example=lambda x: tfl.Maximum(x, dequantize(stored_matrix())))
def restore_constant(op: tfl.Dequantize) -> Value | None:
    """dequantize(integer constant) -> constant, where a pass chose to store it so"""
    element, stored = grid_of(op.input), contents(op.input)
    if not isinstance(op.input, tfl.QConst) or not is_volatile(op.input) or element is None or stored is None:
        return None
    return pseudo_constant(element.real(stored), op.type.element) if element.fits(stored.shape) else None


@rule(example=lambda: transpose(stored_matrix(), [1, 0]))
def move_constant(op: tfl.Transpose | tfl.Reshape) -> Value | None:
    """transpose(integer constant) -> integer constant, and likewise for a reshape"""
    element, stored, shape = grid_of(op), contents(op.input), op.type.static_shape
    if element is None or stored is None or shape is None or stored.size != op.type.size:
        return None
    if isinstance(op, tfl.Reshape):
        return stored_constant(stored.reshape(shape), element)
    order = permutation(op)
    return None if order is None else stored_constant(np.transpose(stored, order), element)


@rule(example=lambda: quantize(stored_matrix(), COARSE))
def rescale_constant(op: tfl.Quantize) -> Value | None:
    """quantize(integer constant) -> integer constant"""
    given, wanted, stored = grid_of(op.input), grid_of(op), contents(op.input)
    if (
        given is None
        or wanted is None
        or stored is None
        or not (given.fits(stored.shape) and wanted.fits(stored.shape))
    ):
        return None
    return stored_constant(wanted.stored(given.real(stored)), wanted)
