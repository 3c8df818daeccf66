"""Replaces tf ops with the tfl ops that do the same."""

from functools import cache

from irtool.dialects import tf, tfl
from irtool.dialects.func import Func
from irtool.ir import IRError, Op
from irtool.passes.from_tf.checks import drop_checks
from irtool.rewrite import RuleSet, apply_rules, register_pass
from irtool.rules.from_tf.decompose import arithmetic, arrays, bits, functions, reductions, scatters
from irtool.rules.from_tf.decompose.kernel_limits import saturate_bounds
from irtool.rules.from_tf.legalize import (
    broadcasting,
    convolutions,
    counterparts,
    fake_quantization,
    special,
    suppression,
    windows,
)
from irtool.rules.spelling import respell_constant
from irtool.targets.litert.definitions import breach_of_definition


@register_pass("tfl-legalize-tf")
def legalize_tf(
    function: Func,
    *,
    run_tfl_runtime_verification: bool = True,
    preserve_assert_op: bool = False,
    use_fake_quant_num_bits: bool = True,
) -> None:
    """Replace tf ops with tfl ops. An op stays if TFLite has no operator for it, or defines none for its types.

    Without `run-tfl-runtime-verification` any type and rank will do, and `tfl-fit-kernels` can see to them later.
    """
    if not preserve_assert_op:
        drop_checks(function, (tf.Assert,))
    apply_rules(function, _rules(run_tfl_runtime_verification, use_fake_quant_num_bits), hoist=False)


@cache
def _rules(verifies: bool, exact_bits: bool) -> RuleSet:
    quantization = fake_quantization.quantize_and_dequantize.given(exact_bits=exact_bits)
    lowering = (
        respell_constant,
        saturate_bounds,
        counterparts,
        special,
        suppression,
        windows,
        convolutions,
        quantization,
    )
    decompositions = arithmetic, functions, bits, arrays, reductions, scatters.ignore_bad_indices
    rules = RuleSet(lowering, broadcasting if verifies else (), decompositions, review=_invalidity)
    return RuleSet(rules, review=_breach if verifies else None)


def _invalidity(old: Op, new: Op) -> str | None:
    try:
        for verify in new.verifiers if isinstance(new, tfl.TFLOp) else ():
            verify(new)
    except IRError as error:
        return error.diagnostics[0].message
    return None


def _breach(old: Op, new: Op) -> str | None:
    breach = breach_of_definition(new)
    return f"the kernel of '{new.op_name}' {breach.reason}" if breach else None
