"""The passes that hold a program to what LiteRT's kernels can do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.ir import IRError, Op
from irtool.rewrite import RuleSet, apply_rules, fold, register_pass
from irtool.rules.to_kernels import (
    by_stablehlo,
    carriers,
    complex_parts,
    deferral,
    dequantized,
    doubles,
    forms,
    ranks,
    wide_integers,
)
from irtool.rules.to_kernels import substitutes as by_others
from irtool.rules.to_kernels.quirks import copy_before_overwriting, copy_moved_state, copy_repeated_results
from irtool.targets import litert
from irtool.targets.litert import Limit
from irtool.targets.litert.definitions import breach_of_definition


@register_pass("tfl-runtime-verify")
def runtime_verify(root: Op, *, strict: bool = False) -> bool:
    """Report each tfl op that LiteRT cannot run, or would get wrong.

    One that TFLite's op definitions allow all the same gets only a warning, unless `strict` is set.
    """
    errors = []
    for op in root.walk(tfl.TFLOp):
        fault = litert.fault_of(op)
        if severe := fault if strict else breach_of_definition(op):
            errors.append(op.error(f"may not run in LiteRT: its kernel {severe.reason}"))
        elif fault:
            op.warn(f"may not run in LiteRT: its kernel {fault.reason}")
    if errors:
        raise IRError.of_all(errors)
    return False


_is_spared: ContextVar[Callable[[Op], bool]] = ContextVar("is_spared", default=lambda op: False)


@contextmanager
def sparing(is_spared: Callable[[Op], bool]) -> Iterator[None]:
    """Meanwhile the passes here leave such ops as they are, whatever their faults."""
    token = _is_spared.set(is_spared)
    try:
        yield
    finally:
        _is_spared.reset(token)


def _has_fault(op: Op) -> bool:
    return op.op_name in litert.KERNELS and not litert.runs(op) and not _is_spared.get()(op)


def _lacks_element(op: Op) -> bool:
    return litert.exceeds(op, Limit.ELEMENT) or (isinstance(op, tfl.Cast) and litert.exceeds(op, Limit.INDEX))


_BEFORE_CARRYING = by_others.boolean_arithmetic, by_others.boolean_reduction, by_others.fill_with_zeros
_FITTING = RuleSet(
    RuleSet(fold, forms, carriers.cast_indices),
    RuleSet(_BEFORE_CARRYING, carriers.carry, carriers.multiply_in_widest_type, where=_lacks_element),
    RuleSet(by_others, complex_parts, wide_integers, doubles, by_stablehlo, where=_lacks_element),
    RuleSet(ranks, where=lambda op: litert.exceeds(op, Limit.RANK) and ranks.can_be_reshaped(op)),
    where=_has_fault,
)


@register_pass("tfl-fit-kernels", rules=[_FITTING, doubles.quotient_of_integers])
def fit_kernels(function: Func) -> bool:
    """Rewrite each tfl op whose type, rank or form LiteRT's kernel lacks into ops that it runs, where that is exact."""
    if not any(map(_has_fault, function.walk())):
        return False
    apply_rules(function, doubles.quotient_of_integers, hoist=False)
    apply_rules(function, _FITTING)
    return True


@register_pass("tfl-fall-back-to-float", rounds=True)
def fall_back_to_float(function: Func) -> bool:
    """Compute on floats each quantized op that LiteRT would refuse or get wrong."""
    return apply_rules(function, RuleSet(dequantized, where=_has_fault), hoist=False, erase_dead=False)


@register_pass("tfl-avoid-kernel-quirks")
def avoid_kernel_quirks(function: Func) -> None:
    """Add the ops without which LiteRT overwrites a tensor too soon, or fails on a body that it never enters.

    Run it last, since `tfl-optimize` removes them.
    """
    apply_rules(function, [copy_moved_state, copy_repeated_results, deferral], hoist=False)
    order = {op: position for position, op in enumerate(function.walk())}
    apply_rules(function, copy_before_overwriting.given(order=order), hoist=False)
