"""Rules of plain algebra. One tree is matched, printed in the catalogue, and run to check it.

    @equation
    def leaky_maximum(x: Float, slope: Scalar):
        return Maximum(Mul(x, slope), x), LeakyRelu(x, alpha=slope), slope < 1

The function gives the source, the target and any conditions. It is called with placeholders, not once for each op.
docs/extending.md describes what the matcher does by itself.
"""

from irtool.rewrite.equations.equation import Sides, equation
from irtool.rewrite.equations.sorts import (
    Anything,
    Bool,
    Captured,
    Const,
    Float,
    Integer,
    Like,
    Number,
    Real,
    Scalar,
    Signed,
    Splat,
    Unquantized,
)
from irtool.rewrite.equations.trees import Alike, computed, constant, filled, once, shared, where

__all__ = [
    "Alike",
    "Anything",
    "Bool",
    "Captured",
    "Const",
    "Float",
    "Integer",
    "Like",
    "Number",
    "Real",
    "Scalar",
    "Sides",
    "Signed",
    "Splat",
    "Unquantized",
    "computed",
    "constant",
    "equation",
    "filled",
    "once",
    "shared",
    "where",
]
