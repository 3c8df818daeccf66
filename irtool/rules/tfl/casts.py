"""Conversions of the element type that undo each other."""

from irtool.dialects.tfl import Cast, Dequantize, Quantize
from irtool.ir import FloatType, IntegerType, Value, i32
from irtool.rewrite import equation
from irtool.rewrite.equations import Anything, Captured, Real, Sides, where


@equation(example=lambda x="3x!quant.uniform<i8:f32, 0.5>": Quantize(Dequantize(x), x.type))
def drop_requantization(x: Anything, qtype: Captured, type: Captured) -> Sides:
    return Quantize(Dequantize(x), qtype).typed(type), x, type == x.type


def _holds_all_of(wide: Value, x: Value) -> bool:
    a, b = x.type.element, wide.type.element
    return isinstance(a, IntegerType | FloatType) and type(a) is type(b) and a.width < b.width


@equation(example=lambda x="3xi16": Cast(Cast(x).typed(x.type.with_element(i32))).typed(x.type))
def undo_widening(x: Real, type: Captured) -> Sides:
    return Cast(wide := Cast(x)).typed(type), x, type == x.type, where(_holds_all_of, wide, x)
