"""Replaces stablehlo and mhlo ops with the tf and tfl ops that do the same."""

import dataclasses
from collections.abc import Iterator

from irtool.analysis.shapes import Facts
from irtool.dialects import hlo
from irtool.dialects.builtin import Module
from irtool.dialects.func import Func
from irtool.errors import counted
from irtool.ir import Diagnostic, Op, Value
from irtool.ir.diagnostics import report
from irtool.rewrite import Replacement, Rule, RuleSet, apply_rules, erase_dead_ops, register_pass, run_steps
from irtool.rewrite.rules import Rules
from irtool.rules.from_hlo import (
    activations,
    control_flow,
    convolutions,
    counterparts,
    dynamic,
    elementwise,
    indexing,
    normalization,
    products,
    reductions,
    scatters,
    sorting,
    windows,
)
from irtool.rules.from_hlo.composites import call_decomposition, lower_composite
from irtool.rules.from_hlo.marks import drop_mark, lower_marked
from irtool.rules.hlo.query import has_quantized, is_shape_assertion, is_sound


@register_pass("stablehlo-to-tf", is_pipeline=True)
def stablehlo_to_tf(module: Module) -> None:
    """Lower a StableHLO program to the tf and tfl ops from which `tf-to-tfl` goes on."""
    run_steps(
        module,
        [
            *("composite-lowering=call-others=true", "inline=default-pipeline=", "stablehlo-lower-marks"),
            *("stablehlo-simplify", "cse", "stablehlo-recognize-kernels", "tf-legalize-hlo"),
            "stablehlo-drop-shape-assertions",
        ],
    )


@register_pass("composite-lowering")
def lower_composites(function: Func, *, call_others: bool = False) -> None:
    """Replace composites of known names with tfl ops.

    One stays if its attributes or types have no such form. With `call-others`, it becomes a call of its decomposition.
    """
    apply_rules(function, [lower_composite, *[call_decomposition] * call_others], hoist=False)


@register_pass("stablehlo-lower-marks")
def lower_marks(function: Func) -> None:
    """Replace what PyTorch's exporter has put between `mark_tensor` calls as `composite-lowering` would, and drop the marks."""
    apply_rules(function, lower_marked, hoist=False)
    apply_rules(function, drop_mark, hoist=False)


@register_pass("stablehlo-recognize-kernels")
def recognize_kernels(function: Func) -> None:
    """Replace the ops that spell out an activation or a layer norm with the few that LiteRT has for it."""
    apply_rules(function, _guarded([activations, normalization.layer_norm]), hoist=False)


@register_pass("tf-legalize-hlo")
def legalize_hlo(function: Func) -> None:
    """Replace stablehlo and mhlo ops with tf ops. An op stays if tf has no equal of it, or none for its types."""
    # Each group reads the hlo ops of the groups after it: an average its sum, a sort its iota, a sum its broadcasts.
    for rules in (windows.average_pool, [products, reductions, sorting, indexing, scatters, normalization]):
        apply_rules(function, _guarded(rules), hoist=False)
    apply_rules(function, _guarded(elementwise), hoist=False)
    if function.walk(_DYNAMIC):
        facts = dynamic.sizes_in(function)
        apply_rules(function, _guarded([each.given(facts=facts) for each in RuleSet(dynamic)], facts), hoist=False)
    apply_rules(
        function, [_guarded([convolutions, windows, counterparts]), control_flow], hoist=False, erase_dead=False
    )


_DYNAMIC = tuple(kind for each in RuleSet(dynamic) for kind in each.kinds)


def _guarded(rules: Rules, facts: Facts | None = None) -> Iterator[Rule]:
    """Each rule, on ranked tensors that are not quantized, and only where the ops that it makes are valid."""

    def guarded(lowering: Rule) -> Rule:
        def attempt(op: Op) -> Replacement:
            # The body of a reduction is part of that op, and goes or stays with it.
            if op.ancestor(hlo.AppliesBody) or has_quantized(op):
                return None
            if any(type.rank is None for type in (*op.result_types, *op.operand_types)):
                return None
            if (replacement := lowering(op)) is None:
                return None
            values = [replacement] if isinstance(replacement, Value) else replacement
            for old, new in zip(op.results, values, strict=True):
                if isinstance(new, Op) and not new.parent:
                    new.typed(old.type)
                if facts and new not in facts.tensors:
                    facts.tensors[new] = facts[old]
            return values if is_sound(*values) else None

        return dataclasses.replace(lowering, function=attempt)

    return map(guarded, RuleSet(rules))


@register_pass("stablehlo-drop-shape-assertions")
def drop_shape_assertions(module: Op) -> bool:
    """Remove JAX's checks of the arguments' symbolic sizes, which a .tflite file cannot make, with one warning."""
    assertions = [op for op in module.walk() if is_shape_assertion(op) and not op.results]
    for op in assertions:
        op.erase()
    if assertions:
        erase_dead_ops(module)
        what = f"dropped {counted(len(assertions), 'shape assertion')}: the model does not check its inputs' sizes"
        report(Diagnostic("warning", what, assertions[0].location))
    return bool(assertions)
