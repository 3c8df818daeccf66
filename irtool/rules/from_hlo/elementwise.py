"""Elementwise ops. tf's broadcast their operands, so the broadcasts that hlo spells out are dropped on the way."""

from collections.abc import Callable, Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import chlo, hlo, tf
from irtool.ir import (
    ComplexType,
    Constant,
    FloatType,
    IntegerType,
    Op,
    Region,
    Type,
    Value,
    clone,
    i1,
    i32,
    i64,
    ui64,
)
from irtool.ir.elements import compact
from irtool.rewrite import contents, rule
from irtool.rules.build.hlo import body, broadcast
from irtool.rules.build.tf import cast, shape_of
from irtool.rules.from_hlo import bits, functions, special
from irtool.rules.from_hlo.building import aligned, shape
from irtool.rules.hlo.query import Broadcasting
from irtool.rules.query import without_leading_ones
from irtool.semantics import Tensor

_AS_IN_CHLO = "Acos Acosh Asin Asinh Atan Atanh Conj Cosh Erf Erfc IsInf Sinh Square Tan".split()  # noqa: SIM905
_ON_NUMBERS: dict[type, str] = {
    hlo.Abs: "Abs",
    hlo.Add: "AddV2",
    hlo.And: "BitwiseAnd",
    hlo.Atan2: "Atan2",
    hlo.Ceil: "Ceil",
    hlo.Complex: "Complex",
    hlo.Cosine: "Cos",
    hlo.Divide: "Div",
    hlo.Erf: "Erf",
    hlo.Exponential: "Exp",
    hlo.ExponentialMinusOne: "Expm1",
    hlo.Floor: "Floor",
    hlo.Imag: "Imag",
    hlo.IsFinite: "IsFinite",
    hlo.Log: "Log",
    hlo.LogPlusOne: "Log1p",
    hlo.Logistic: "Sigmoid",
    hlo.Maximum: "Maximum",
    hlo.Minimum: "Minimum",
    hlo.Multiply: "Mul",
    hlo.Negate: "Neg",
    hlo.Not: "Invert",
    hlo.Or: "BitwiseOr",
    hlo.Power: "Pow",
    hlo.Real: "Real",
    hlo.Remainder: "Mod",
    hlo.RoundNearestEven: "Round",
    hlo.Rsqrt: "Rsqrt",
    hlo.Sign: "Sign",
    hlo.Sine: "Sin",
    hlo.Sqrt: "Sqrt",
    hlo.Subtract: "Sub",
    hlo.Tan: "Tan",
    hlo.Tanh: "Tanh",
    hlo.Xor: "BitwiseXor",
    **{getattr(chlo, name): name for name in _AS_IN_CHLO},
}
_ON_BOOLEANS: dict[type, str] = {
    **dict.fromkeys([hlo.And, hlo.Multiply, hlo.Minimum], "LogicalAnd"),
    **dict.fromkeys([hlo.Or, hlo.Add, hlo.Maximum], "LogicalOr"),
    hlo.Not: "LogicalNot",
    hlo.Xor: "NotEqual",
}
_FORMULAS = bits.FORMULAS | functions.FORMULAS | special.FORMULAS
_COMPARISONS = {"EQ": "Equal", "NE": "NotEqual", "GE": "GreaterEqual", "GT": "Greater", "LE": "LessEqual", "LT": "Less"}


def counterpart(op: Op) -> str | None:
    """The name of the tf op that computes what `op` does."""
    element = op.operands[0].type.element
    if isinstance(op, hlo.Abs) and isinstance(element, ComplexType):
        return "ComplexAbs"
    return _entry(_ON_BOOLEANS if element is i1 else _ON_NUMBERS, op)


def _entry(table: dict[type, Any], op: Op) -> Any:
    return next((table[cls] for cls in type(op).__mro__ if cls in table), None)


def applied(op: Op, operands: Sequence[Value]) -> Value | None:
    """What the elementwise `op` makes of other operands, of any shapes that broadcast."""
    x = operands[0]
    match op:
        case hlo.Convert():
            return _converted(x, op.type.element)
        case hlo.Select():
            return tf.SelectV2(*operands)
        case hlo.Clamp():
            return tf.Minimum(tf.Maximum(operands[1], x), operands[2])
        case hlo.Compare():
            if op.compare_type is hlo.ComparisonType.TOTALORDER and isinstance(x.type.element, FloatType):
                operands = [bits.total_order(each) for each in operands]
            elif x.type.element is i1 and op.comparison_direction not in ("EQ", "NE"):
                operands = [cast(each, i32) for each in operands]
            return getattr(tf, _COMPARISONS[op.comparison_direction])(*operands)
        case hlo.ReducePrecision():
            return bits.with_precision(x, op.exponent_bits, op.mantissa_bits)
        case hlo.BitcastConvert():
            is_elementwise = op.type.rank == op.operand.type.rank
            return tf.Bitcast(x).typed(x.type.with_element(op.type.element)) if is_elementwise else None
        case hlo.Real() | hlo.Imag() if isinstance(x.type.element, FloatType):
            return x if isinstance(op, hlo.Real) else tf.ZerosLike(x)
        case hlo.Divide() | hlo.Remainder() if isinstance(x.type.element, IntegerType):
            return functions.integer_division(*operands, remainder=isinstance(op, hlo.Remainder))
        case hlo.Negate() if x.type.element.dtype.kind == "u":
            return tf.Sub(0, x)
        case hlo.And() | hlo.Or() if x.type.element is ui64:
            return cast(getattr(tf, _entry(_ON_NUMBERS, op))(*(cast(each, i64) for each in operands)), ui64)
        case hlo.Power() if x.type.element.dtype.kind == "i":
            return functions.integer_power(*operands)
    formula: Callable[..., Value | None] | None = _entry(_FORMULAS, op)
    if formula:
        return formula(*operands)
    return getattr(tf, name)(*operands) if (name := counterpart(op)) else None


def _converted(x: Value, element: Type) -> Value:
    """A float that a narrow integer cannot hold gives the nearest one, where tf would wrap it."""
    if isinstance(x.type.element, FloatType) and isinstance(element, IntegerType) and 1 < element.width < 32:
        least = 0 if element.signedness == "u" else -1 << element.width - 1
        x = tf.Minimum(tf.Maximum(cast(x, i32), least), least + (1 << element.width) - 1)
    return cast(x, element)


def body_applied(region: Region, arguments: Sequence[Value]) -> list[Value] | None:
    """What a function on scalars makes of whole tensors, if all its ops are elementwise."""
    known: dict[Value, Value] = dict(zip(region.entry.arguments, arguments, strict=True))
    *ops, end = region.entry.ops
    for op in ops:
        if isinstance(op, Constant):
            new: Value | None = clone(op)
        elif isinstance(op, hlo.Elementwise):
            new = applied(op, [known.get(each, each) for each in op.operands])
        else:
            return None
        if new is None or op.type.rank != 0 or new.type.element is not op.type.element:
            return None
        known[op] = new
    return [known.get(each, each) for each in end.operands]


@rule(example=lambda x, y="2xf32": hlo.Add(x, broadcast(y, [0], [2, 3])))
def elementwise(op: hlo.Elementwise) -> Value | None:
    """f(broadcast(x), y) -> F(x, y), and f(broadcast(x), broadcast(y)) -> broadcast(F(x, y))"""
    operands = [_before_broadcasting(each) for each in op.operands]
    if (result := applied(op, operands)) is None:
        return None
    rank = len(shape(op))
    if any(new is old and old.type.rank == rank for new, old in zip(operands, op.operands, strict=True)):
        return result
    axes = tuple(range(rank - len(shape(result)), rank))
    if op.type.static_shape is not None:
        return result if result.type is op.type else hlo.BroadcastInDim(result, axes)
    sized = [each for each in op.operands if isinstance(each, hlo.DynamicBroadcastInDim) and each.type.rank == rank]
    return hlo.DynamicBroadcastInDim(result, sized[0].output_dimensions, axes) if sized else applied(op, op.operands)


def _before_broadcasting(value: Value) -> Value:
    x, axes = value, list(range(rank := len(shape(value))))
    while isinstance(x, Broadcasting):
        axes = [axes[axis] for axis in x.broadcast_dimensions]
        x = x.operand
    if (pattern := contents(x)) is None or not rank or (x is value and compact(pattern).size > 1):
        return aligned(x, axes, rank) if x is not value else value
    spread = np.expand_dims(compact(pattern).transpose(np.argsort(axes)), [n for n in range(rank) if n not in axes])
    return tf.const(spread.reshape(without_leading_ones(spread.shape)), value.type.element)  # type: ignore[arg-type]


@rule(example=lambda p="3xi1", x="2x1xf32": chlo.BroadcastSelect(p, x, 1.0))
def broadcasting(op: chlo.BroadcastBinary | chlo.BroadcastSelect) -> Value | None:
    """broadcast_add(x, y) -> AddV2(x, y), and so on"""
    if isinstance(op, chlo.BroadcastSelect):
        return tf.SelectV2(*op.operands)
    rank, axes = len(shape(op)), op.broadcast_dimensions
    operands = [x if axes is None or len(shape(x)) == rank else aligned(x, axes, rank) for x in op.operands]
    return applied(op.on_equal_shapes(op.lhs, op.rhs).typed(op.type), operands)


@rule(example=lambda x="?x3xi1": chlo.ConstantLike(x, True))
def constant_like(op: chlo.ConstantLike) -> Value | None:
    """constant_like(x, c) -> Fill(shape(x), c)"""
    number = op.evaluate([Tensor(op.type.element, ())])[0]
    return tf.Fill(shape_of(op.operand), tf.const(number.data, op.type.element)) if number.is_concrete else None


@rule(example=lambda x, y: hlo.Map([x, y], body(hlo.Subtract), (0, 1)))
def map_body(op: hlo.Map) -> Value | None:
    """map(x, f) -> F(x)"""
    results = body_applied(op.computation, op.inputs)
    return results[0] if results and results[0].type.rank == op.type.rank else None
