"""Functions of complex numbers, by their real and imaginary parts."""

from typing import Annotated

from irtool.dialects import tf
from irtool.ir import ComplexType, Value, complex64, complex128
from irtool.rewrite import equation, rule
from irtool.rewrite.equations import Integer, Number, Sides
from irtool.rules.build.tf import bitcast, broadcast

_Complex = Annotated[Number, complex64, complex128]


@equation
def conjugate(z: _Complex) -> Sides:
    return tf.Conj(z), tf.Complex(tf.Real(z), tf.Neg(tf.Imag(z)))


@equation(example=lambda z="2x3xcomplex<f32>": tf.ConjugateTranspose(z, [1, 0]))
def adjoint(z: _Complex, order: Integer) -> Sides:
    return tf.ConjugateTranspose(z, order), tf.Transpose(tf.Conj(z), order), order.type.rank == 1


@equation
def angle(z: _Complex) -> Sides:
    return tf.Angle(z), tf.Atan2(tf.Imag(z), tf.Real(z))


@equation
def exponential(z: _Complex) -> Sides:
    """A real number stays real even where its power is infinite."""
    modulus, turn = tf.Exp(tf.Real(z)), tf.Imag(z)
    return tf.Exp(z), tf.Complex(tf.Mul(modulus, tf.Cos(turn)), tf.MulNoNan(modulus, tf.Sin(turn)))


@rule(example=lambda a, b="3xf32": tf.Complex(a, b))
def pair_parts(op: tf.Complex) -> Value:
    """complex(a, b) -> bitcast(stack(a, b))"""
    return from_parts(*broadcast(*op.operands))


def from_parts(real: Value, imaginary: Value) -> Value:
    """Both have the same shape."""
    return bitcast(tf.Pack([real, imaginary], axis=-1), ComplexType(real.type.element))


@rule(example=lambda a, b: tf.Imag(from_parts(a, b)))
def part_of_pair(op: tf.Real | tf.Imag) -> Value | None:
    """real(bitcast(stack(a, b))) -> a, and likewise imag"""
    match op.input:
        case tf.Bitcast(tf.Pack(operands=(real, imaginary), axis=-1)) if real.type.element is op.type.element:
            return real if isinstance(op, tf.Real) else imaginary
    return None
