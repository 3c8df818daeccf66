"""Dimensions: integers, or small canonical expressions over named sizes."""

from irtool.symbolic.expr import (
    Dim,
    Expr,
    NotKnown,
    bounds,
    ceil_div,
    evaluate,
    is_known,
    is_unwieldy,
    maximum,
    may_wrap,
    minimum,
    provably_differ,
    provably_le,
    symbol,
    unknown,
    unknown_integer,
)

__all__ = [
    "Dim",
    "Expr",
    "NotKnown",
    "bounds",
    "ceil_div",
    "evaluate",
    "is_known",
    "is_unwieldy",
    "maximum",
    "may_wrap",
    "minimum",
    "provably_differ",
    "provably_le",
    "symbol",
    "unknown",
    "unknown_integer",
]
