"""Replaces tf ops with the tfl ops that do the same."""

import dataclasses
from collections.abc import Iterator, Sequence

from irtool.dialects import tf, tfl
from irtool.dialects.func import Func
from irtool.ir import IRError, Op, Value
from irtool.rewrite import Replacement, Rule, RuleSet, apply_rules, register_pass, rule
from irtool.rules.from_tf.decompose import arithmetic, arrays, reductions
from irtool.rules.from_tf.legalize import broadcasting, convolutions, counterparts, fake_quantization, special, windows


@register_pass("tfl-legalize-tf")
def legalize_tf(
    function: Func,
    *,
    run_tfl_runtime_verification: bool = True,
    preserve_assert_op: bool = False,
    use_fake_quant_num_bits: bool = True,
) -> None:
    """Replace tf ops with tfl ops. An op stays if TFLite has no kernel for it, or none for its types."""
    quantization = fake_quantization.quantize_and_dequantize.given(exact_bits=use_fake_quant_num_bits)
    decompositions = arithmetic, arrays, reductions
    rules = RuleSet(counterparts, special, windows, convolutions, quantization, broadcasting, decompositions)
    checked = map(_only_if_runnable, rules) if run_tfl_runtime_verification else rules
    apply_rules(function, [checked, () if preserve_assert_op else _drop_assertion], hoist=False)


@rule
def _drop_assertion(op: tf.Assert | tf.NoOp) -> Sequence[Value]:
    return ()


def _only_if_runnable(lowering: Rule) -> Rule:
    def attempt(op: Op) -> Replacement:
        if (replacement := lowering(op)) is None:
            return None
        if isinstance(replacement, Op) and not replacement.is_typed:
            replacement.typed(*op.result_types)
        values = [replacement] if isinstance(replacement, Value) else replacement
        return replacement if all(map(_is_runnable, _pending_ops(values))) else None

    return dataclasses.replace(lowering, function=attempt)


def _pending_ops(values: Sequence[Value]) -> Iterator[Op]:
    stack, seen = list(values), set[Op]()
    while stack:
        if (op := stack.pop().defining_op) and op.parent is None and op not in seen:
            seen.add(op)
            stack += op.operands
            yield op


def _is_runnable(op: Op) -> bool:
    if not isinstance(op, tfl.TFLOp):
        return True
    kernel_checks = [
        vars(base)["verify_runtime"] for base in reversed(type(op).__mro__) if "verify_runtime" in vars(base)
    ]
    try:
        for check in (*op.verifiers, *kernel_checks):
            check(op)
    except IRError:
        return False
    return True
