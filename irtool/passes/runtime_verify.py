"""Checks what LiteRT's kernels require beyond what makes an op well formed."""

from collections.abc import Callable
from functools import cache

from irtool.ir import IRError, Op
from irtool.rewrite import register_pass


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
