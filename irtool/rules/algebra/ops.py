"""The ops that several dialects have. A dialect that is not named spells an op as its label does, or lacks it."""

from typing import Any

from irtool.rewrite.equations import Alike


def _regular(name: str) -> Alike:
    return Alike(name.lower(), tf=name)


Add = Alike("add", tf="AddV2")
Sub = Alike("sub", tf="Sub", stablehlo="subtract")
Mul = Alike("mul", tf="Mul", stablehlo="multiply")
Div = Alike("div", tf="Div", stablehlo="divide")
RealDiv = Alike("real_div", tf="RealDiv")
Pow = Alike("pow", tf="Pow", stablehlo="power")
Neg = Alike("neg", tf="Neg", stablehlo="negate")
And = Alike("logical_and", tf="LogicalAnd", stablehlo="and")
Or = Alike("logical_or", tf="LogicalOr", stablehlo="or")
Not = Alike("logical_not", tf="LogicalNot", stablehlo="not")
ZerosLike = Alike("zeros_like", tf="ZerosLike")
Abs, Sign, Ceil, Floor, Round, Rint = map(_regular, ("Abs", "Sign", "Ceil", "Floor", "Round", "Rint"))
Conj, Invert, Maximum, Relu, Relu6 = map(_regular, ("Conj", "Invert", "Maximum", "Relu", "Relu6"))
Reshape, Tile, Transpose = map(_regular, ("Reshape", "Tile", "Transpose"))
OnesLike = Alike("ones_like", tf="OnesLike")


def flipped(op: Any) -> Any:
    """`op` with its operands exchanged, for one that commutes though its dialect does not say so."""
    return lambda x, y: op(y, x)
