"""The passes that hold a program to what LiteRT's kernels can do."""

from collections.abc import Callable
from functools import cache

from irtool.dialects.func import Func
from irtool.ir import IRError, Op
from irtool.rewrite import apply_rules, register_pass
from irtool.rules.to_kernels.quirks import (
    copy_before_overwriting,
    copy_moved_state,
    copy_repeated_results,
    reverse_adjacent_axes,
)


@register_pass("tfl-runtime-verify")
def runtime_verify(root: Op) -> None:
    """Report each op whose types or shapes the LiteRT runtime does not support."""
    errors = []
    for op in root.walk():
        try:
            for check in runtime_verifiers(type(op)):  # type: ignore[arg-type]
                check(op)
        except IRError as error:
            errors.append(error)
    if errors:
        raise IRError.of_all(errors)


@cache
def runtime_verifiers(kind: type[Op]) -> list[Callable[[Op], None]]:
    """Each `verify_runtime` along the bases, so none needs `super()`."""
    return [vars(base)["verify_runtime"] for base in reversed(kind.__mro__) if "verify_runtime" in vars(base)]


@register_pass("tfl-avoid-kernel-quirks")
def avoid_kernel_quirks(function: Func) -> None:
    """Rewrite what LiteRT would refuse or miscompute. Run it last, since `tfl-optimize` removes the copies it adds."""
    apply_rules(function, [reverse_adjacent_axes, copy_moved_state, copy_repeated_results], hoist=False)
    order = {op: position for position, op in enumerate(function.walk())}
    apply_rules(function, copy_before_overwriting.given(order=order), hoist=False)
