"""Ops on complex numbers, by their real and imaginary parts. The pass tries these only where the kernel lacks them."""

from collections.abc import Sequence

from irtool.dialects import tfl
from irtool.dialects.tfl import Abs, Add, Div, Maximum, Mul, Sub
from irtool.ir import ComplexType, Op, Type, Value, complex128, f64, i1
from irtool.rewrite import rule
from irtool.rules.build.tfl import constant
from irtool.rules.to_kernels.building import acts_as, bitcast, cast, data_element, data_positions, folded, in_element
from irtool.rules.to_kernels.carriers import MOVES
from irtool.targets import litert
from irtool.targets.litert.stablehlo import has_general_body

_LINEAR = (
    *(tfl.Add, tfl.Sub, tfl.Neg, tfl.AddN, tfl.Sum, tfl.Mean, tfl.Cumsum),
    *(tfl.ScatterNd, tfl.SegmentSum, tfl.UnsortedSegmentSum),
)


def _parts(x: Value) -> tuple[Value, Value]:
    match x:
        case tfl.Bitcast(input=tfl.Pack(values=[real, imaginary], axis=-1)):
            return real, imaginary
    return folded(tfl.Real(x)), folded(tfl.Imag(x))


def _joined(real: Value, imaginary: Value) -> Value:
    return bitcast(tfl.Pack([real, imaginary], 2, -1), ComplexType(real.type.element))


def _on_each_part(op: Op, element: Type) -> list[Op]:
    parts = {op.operands[position]: _parts(op.operands[position]) for position in data_positions(op)[0]}
    return [
        in_element(op, {at: parts[x][which] for at, x in enumerate(op.operands) if x in parts}, element)
        for which in (0, 1)
    ]


@rule(example=lambda x="2x3xcomplex<f32>": Sub(x, tfl.Neg(x)))
def by_parts(op: Op) -> Sequence[Value] | None:
    """f(a + bi) -> f(a) + f(b)i"""
    if op.op_name not in litert.KERNELS or not isinstance(element := data_element(op), ComplexType):
        return None
    if not issubclass(acts_as(op), MOVES + _LINEAR) or (op.regions and has_general_body(op)):
        return None
    real, imaginary = _on_each_part(op, element.part)
    return list(map(_joined, real.results, imaginary.results))


@rule(example=lambda x="2x3xcomplex<f32>", y="3xcomplex<f32>": tfl.NotEqual(x, y))
def compare_parts(op: tfl.Equal | tfl.NotEqual) -> Value | None:
    """a + bi == c + di -> a == c and b == d"""
    if not isinstance(element := data_element(op), ComplexType):
        return None
    return (tfl.LogicalAnd if isinstance(op, tfl.Equal) else tfl.LogicalOr)(*_on_each_part(op, element.part))


@rule(example=lambda x="2x3xcomplex<f64>", y="3xcomplex<f64>": Mul(x, y))
def multiply_parts(op: Mul) -> Value | None:
    """(a + bi)(c + di) -> (ac - bd) + (ad + bc)i"""
    if not isinstance(op.type.element, ComplexType):
        return None
    (a, b), (c, d) = map(_parts, op.operands)
    return _joined(Sub(Mul(a, c), Mul(b, d)), Add(Mul(a, d), Mul(b, c)))


@rule(example=lambda x="2x3xcomplex<f32>", y="3xcomplex<f32>": Div(x, y))
def divide_parts(op: Div) -> Value | None:
    """Smith's method, which divides by the greater part of the divisor first, so that no square overflows."""
    if not isinstance(op.type.element, ComplexType):
        return None
    (a, b), (c, d) = map(_parts, op.operands)
    is_flat = tfl.GreaterEqual(Abs(c), Abs(d))
    great, small = tfl.SelectV2(is_flat, c, d), tfl.SelectV2(is_flat, d, c)
    is_zero = tfl.Equal(Maximum(Abs(c), Abs(d)), 0)
    ratio = tfl.SelectV2(is_zero, constant(0, c.type.element), Div(small, great))
    size = Add(great, Mul(small, ratio))
    real = tfl.SelectV2(is_flat, Add(a, Mul(b, ratio)), Add(Mul(a, ratio), b))
    imaginary = tfl.SelectV2(is_flat, Sub(b, Mul(a, ratio)), Sub(Mul(b, ratio), a))
    return _joined(Div(real, size), Div(imaginary, size))


@rule(
    example=(
        lambda x="2x3xcomplex<f64>": tfl.Cast(x).typed(x.type.with_element(i1)),
        lambda x: tfl.Cast(x).typed(x.type.with_element(complex128)),
    )
)
def cast_parts(op: tfl.Cast) -> Value | None:
    """A cast from or to complex<f64> is one of each part."""
    source, target = op.input.type.element, op.type.element
    if not isinstance(source, ComplexType):
        return _joined(real := cast(op.input, f64), tfl.ZerosLike(real)) if target is complex128 else None
    real, imaginary = _parts(op.input)
    if isinstance(target, ComplexType):
        return _joined(cast(real, target.part), cast(imaginary, target.part))
    return tfl.LogicalOr(cast(real, i1), cast(imaginary, i1)) if target is i1 else cast(real, target)
