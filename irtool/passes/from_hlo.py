"""Replaces stablehlo and mhlo ops with the tf and tfl ops that do the same."""

from functools import cache
from typing import Any

from irtool.dialects import hlo
from irtool.dialects.builtin import Module
from irtool.dialects.func import Func
from irtool.errors import counted
from irtool.ir import Diagnostic, Op
from irtool.ir.diagnostics import report
from irtool.rewrite import RuleSet, apply_rules, erase_dead_ops, fold, register_pass, run_steps
from irtool.rewrite.rules import Rules
from irtool.rules.from_hlo import (
    activations,
    channels,
    control_flow,
    convolutions,
    counterparts,
    dynamic,
    elementwise,
    idioms,
    indexing,
    linear_algebra,
    normalization,
    products,
    rearrangements,
    reductions,
    scatters,
    sorting,
    windows,
)
from irtool.rules.from_hlo.composites import call_decomposition, is_worth_keeping, lower_composite
from irtool.rules.from_hlo.marks import follow_mark
from irtool.rules.hlo.query import fault_of, has_quantized, is_shape_assertion
from irtool.rules.spelling import widen_indices

_FLATTEN = ["inline=default-pipeline=", "stablehlo-trust-marks"]
_LOWER = ["stablehlo-simplify", "cse", "stablehlo-recognize-kernels", "tf-legalize-hlo"]
_TIDY = ["stablehlo-drop-shape-assertions", "canonicalize", "cse", "tf-recognize-exported-idioms"]

_READ_THEIR_OPERANDS = RuleSet(
    *(convolutions.convolve_after_padding, convolutions.convolve_small_integers, products, linear_algebra),
    *(reductions, sorting, indexing, scatters, normalization),
)
_IDIOMS = RuleSet(fold, idioms, rearrangements, channels)
_DYNAMIC: Any = tuple(kind for each in RuleSet(dynamic) for kind in each.kinds)


@register_pass("stablehlo-to-tf", is_pipeline=True)
def stablehlo_to_tf(module: Module, *, keep_composites: bool = True) -> None:
    """Lower a StableHLO program to the tf and tfl ops from which `tf-to-tfl` goes on.

    `keep-composites` is `keep-named` of `stablehlo-call-decompositions`; turn it off to quantize the model.
    """
    composites = ["composite-lowering", f"stablehlo-call-decompositions=keep-named={keep_composites}"]
    run_steps(module, [*composites, *_FLATTEN, *_LOWER, *_TIDY])


@register_pass("composite-lowering")
def lower_composites(function: Func) -> None:
    """Replace composites of known names with tfl ops. One stays if its attributes or types have no such form."""
    apply_rules(function, lower_composite, hoist=False)


@register_pass("stablehlo-call-decompositions")
def call_decompositions(function: Func, *, keep_named: bool = False) -> None:
    """Replace composites with calls of their decompositions.

    With `keep-named`, those of static shapes stay whose names are not irtool's or chlo's, for delegates to find.
    """
    apply_rules(
        function, RuleSet(call_decomposition, where=lambda op: not (keep_named and is_worth_keeping(op))), hoist=False
    )


@register_pass("stablehlo-trust-marks", defines=True)
def trust_marks(function: Func) -> None:
    """Replace what PyTorch's exporter marks with the tfl op that it names, where the marked ops differ from it."""
    apply_rules(function, follow_mark, hoist=False)


@register_pass("stablehlo-recognize-kernels")
def recognize_kernels(function: Func) -> None:
    """Replace the ops that spell out an activation or a layer norm with the few that LiteRT has for it."""
    apply_rules(function, _kept_lowerings(activations, normalization.layer_norm), hoist=False)


@register_pass("tf-legalize-hlo", rules=[dynamic])
def legalize_hlo(function: Func) -> None:
    """Replace stablehlo and mhlo ops with tf ops. An op stays if tf has no equal of it, or none for its types."""
    # Each group reads the hlo ops of the groups after it: an average its sum, a sort its iota, a sum its broadcasts.
    for rules in (windows.average_pool, _READ_THEIR_OPERANDS, elementwise):
        apply_rules(function, _kept_lowerings(rules), hoist=False)
    if function.walk(_DYNAMIC):
        known = dynamic.known_operands(function)
        apply_rules(function, _lowerings(each.given(known=known) for each in RuleSet(dynamic)), hoist=False)
    apply_rules(function, _last_lowerings(), hoist=False, erase_dead=False)


@register_pass("tf-recognize-exported-idioms")
def recognize_idioms(function: Func) -> None:
    """Make one op of the mirror pads, resizes, pixel shuffles, PReLUs and floor divisions that exporters spell out."""
    apply_rules(function, _IDIOMS)


def _lowerings(*rules: Rules) -> RuleSet:
    return RuleSet(rules, where=_is_lowered_alone, review=lambda _, new: fault_of(new))


_kept_lowerings = cache(_lowerings)


@cache
def _last_lowerings() -> RuleSet:
    windowed = _lowerings(RuleSet(convolutions, windows, review=widen_indices))
    return RuleSet(windowed, _lowerings(counterparts), control_flow)


def _is_lowered_alone(op: Op) -> bool:
    """The body of a reduction is part of that op, and goes or stays with it."""
    is_ranked = all(type.rank is not None for type in (*op.result_types, *op.operand_types))
    return (
        is_ranked
        and not has_quantized(op)
        and not op.ancestor(hlo.AppliesBody)
        and not op.ancestor(hlo.SelectAndScatter)
    )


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
