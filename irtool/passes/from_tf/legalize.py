"""Replaces tf ops with the tfl ops that do the same."""

from collections.abc import Sequence

from irtool.dialects import tf, tfl
from irtool.dialects.func import Func
from irtool.ir import IRError, Op, Value
from irtool.rewrite import RuleSet, apply_rules, register_pass, rule
from irtool.rules.from_tf.decompose import arithmetic, arrays, reductions
from irtool.rules.from_tf.legalize import broadcasting, convolutions, counterparts, fake_quantization, special, windows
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
    quantization = fake_quantization.quantize_and_dequantize.given(exact_bits=use_fake_quant_num_bits)
    valid = RuleSet(counterparts, special, windows, convolutions, quantization, review=_invalidity)
    decompositions = RuleSet(arithmetic, arrays, reductions, review=_invalidity)
    if run_tfl_runtime_verification:
        rules = RuleSet(valid, RuleSet(broadcasting, review=_invalidity), decompositions, review=_breach)
    else:
        rules = RuleSet(valid, decompositions)
    apply_rules(function, [rules, () if preserve_assert_op else _drop_assertion], hoist=False)


@rule
def _drop_assertion(op: tf.Assert | tf.NoOp) -> Sequence[Value]:
    return ()


def _invalidity(old: Op, new: Op) -> str | None:
    try:
        for verify in new.verifiers if isinstance(new, tfl.TFLOp) else ():
            verify(new)
    except IRError as error:
        return error.diagnostics[0].message
    return None


def _breach(old: Op, new: Op) -> str | None:
    breach = breach_of_definition(new)
    return breach and f"the kernel of '{new.op_name}' {breach.reason}"
