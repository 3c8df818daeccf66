"""The passes that hold a program to what LiteRT's kernels can do."""

from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.ir import IRError, Op
from irtool.rewrite import apply_rules, register_pass
from irtool.rules.to_kernels.quirks import (
    copy_before_overwriting,
    copy_moved_state,
    copy_repeated_results,
    reverse_adjacent_axes,
)
from irtool.targets import litert
from irtool.targets.litert.definitions import breach_of_definition


@register_pass("tfl-runtime-verify")
def runtime_verify(root: Op, *, strict: bool = False) -> bool:
    """Report each tfl op that LiteRT cannot run, or would get wrong.

    One that TFLite's op definitions allow all the same gets only a warning, unless `strict` is set.
    """
    errors = []
    for op in root.walk(tfl.TFLOp):
        fault, breach = litert.fault_of(op), None if strict else breach_of_definition(op)
        if breach or (fault and strict):
            errors.append(op.error(_complaint(breach or fault)))
        elif fault:
            op.warn(_complaint(fault))
    if errors:
        raise IRError.of_all(errors)
    return False


def _complaint(fault: litert.Fault | None) -> str:
    assert fault
    return f"may not run in LiteRT: its kernel {fault.reason}"


@register_pass("tfl-avoid-kernel-quirks")
def avoid_kernel_quirks(function: Func) -> None:
    """Rewrite what LiteRT would refuse or miscompute. Run it last, since `tfl-optimize` removes the copies it adds."""
    apply_rules(function, [reverse_adjacent_axes, copy_moved_state, copy_repeated_results], hoist=False)
    order = {op: position for position, op in enumerate(function.walk())}
    apply_rules(function, copy_before_overwriting.given(order=order), hoist=False)
