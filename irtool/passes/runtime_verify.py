"""Checks what LiteRT's kernels require beyond what makes an op well formed."""

from collections.abc import Callable
from functools import cache

from irtool.ir import IRError, Op
from irtool.rewrite import register_pass


@register_pass("tfl-runtime-verify")
def runtime_verify(root: Op) -> None:
    """Report each op whose types or shapes the LiteRT runtime does not support."""
    if errors := [error for op in root.walk() if (error := _first_error(op))]:
        raise IRError.of_all(errors)


def runtime_problem(op: Op) -> str | None:
    """Why LiteRT cannot run `op`, if it cannot. The op may be pending."""
    error = _first_error(op)
    return error.diagnostics[0].message if error else None


def _first_error(op: Op) -> IRError | None:
    try:
        for check in _runtime_verifiers(type(op)):
            check(op)
    except IRError as error:
        return error
    return None


@cache
def _runtime_verifiers(kind: type[Op]) -> list[Callable[[Op], None]]:
    """Each `verify_runtime` along the bases, so none needs `super()`."""
    return [vars(base)["verify_runtime"] for base in reversed(kind.__mro__) if "verify_runtime" in vars(base)]
