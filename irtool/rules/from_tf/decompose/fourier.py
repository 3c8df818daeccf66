"""Fourier transforms of any constant length. TFLite has only the forward, real one of lengths that are powers of 2."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Array, Value, complex64
from irtool.rewrite import ints, rule
from irtool.rules.build.tf import cast, gathered, padded, scalar_like, sliced, transpose
from irtool.rules.build.tfl import constant
from irtool.rules.from_tf.decompose.complex_numbers import from_parts
from irtool.rules.query import is_float

_MAX_MATRIX_LENGTH = 512
"""Up to this length a transform is a product with a matrix, which then takes 1 MB for each part."""

_MAX_LENGTH = 1 << 22
"""The tables of a transform have a few times this many elements."""


class _Signal(NamedTuple):
    """Complex numbers by their parts. Its methods work along the last axis."""

    real: Value
    imaginary: Value | None

    @staticmethod
    def of(z: Value) -> "_Signal":
        return _Signal(z, None) if is_float(z) else _Signal(tf.Real(z), tf.Imag(z))

    @property
    def parts(self) -> tuple[Value, Value]:
        return self.real, self.imaginary or tf.ZerosLike(self.real)

    def swapped(self) -> "_Signal":
        """Between two swaps of the parts, a transform is its inverse times the length."""
        return _Signal(*self.parts[::-1])

    def resized(self, length: int) -> "_Signal":
        """Cut, or filled up with zeros."""
        return _Signal(_resized(self.real, length), self.imaginary and _resized(self.imaginary, length))

    def exchanged(self, axis: int) -> "_Signal":
        """With `axis` and the last one in each other's place."""
        order = list(range(self.real.type.rank or 0))
        order[axis], order[-1] = order[-1], order[axis]
        return _Signal(transpose(self.real, order), self.imaginary and transpose(self.imaginary, order))

    def times(self, factors: Array, multiply: Callable[[Value, Value], Value] = tf.Mul) -> "_Signal":
        c, d = scalar_like(factors.real, self.real), scalar_like(factors.imag, self.real)
        if self.imaginary is None:
            return _Signal(multiply(self.real, c), multiply(self.real, d))
        a, b = self.parts
        return _Signal(tf.Sub(multiply(a, c), multiply(b, d)), tf.AddV2(multiply(a, d), multiply(b, c)))

    def mirrored(self, length: int) -> "_Signal":
        """The whole spectrum of a real signal, from its first half."""
        ahead, back = np.arange(length), -np.arange(length) % length
        real, imaginary = (gathered(part, constant(np.minimum(ahead, back)), -1) for part in self.parts)
        return _Signal(real, tf.Mul(imaginary, scalar_like(np.sign(back - ahead), real)))

    def spectrum(self, length: int, kept: int) -> "_Signal":
        """The first `kept` frequencies of a signal of `length`."""
        if _has_kernel(length):
            return self._by_kernel(length, kept)
        if length > _MAX_MATRIX_LENGTH:
            return self._by_convolution(length, kept)
        turns = np.outer(np.arange(length), np.arange(kept)) % length / length
        return self.times(np.exp(-2j * np.pi * turns), _matrix_product)

    def _by_kernel(self, length: int, kept: int) -> "_Signal":
        def of_real(x: Value) -> _Signal:
            half = _Signal.of(tf.RFFT(x, [length]))
            return (half.mirrored(length) if kept > length // 2 + 1 else half).resized(kept)

        if self.imaginary is None:
            return of_real(self.real)
        (a, b), (c, d) = of_real(self.real).parts, of_real(self.imaginary).parts
        return _Signal(tf.Sub(a, d), tf.AddV2(b, c))

    def _by_convolution(self, length: int, kept: int) -> "_Signal":
        """Bluestein's: by 2jk = j^2 + k^2 - (k - j)^2, it is a convolution, which may be longer by any amount."""
        longer = 1 << (length + kept - 2).bit_length()
        chirp = np.exp(-1j * np.pi * (np.arange(length) ** 2 % (2 * length)) / length)
        taps = np.concatenate([chirp[:kept], np.zeros(longer - kept - length + 1), chirp[:0:-1]]).conj()
        product = self.times(chirp).resized(longer).spectrum(longer, longer).times(np.fft.fft(taps) / longer)
        return product.swapped().spectrum(longer, kept).swapped().times(chirp[:kept])


def _matrix_product(x: Value, matrix: Value) -> Value:
    return tf.Einsum([x, matrix], equation="...j,jk->...k")


def _resized(x: Value, length: int) -> Value:
    size = (x.type.shape or (None,))[-1]
    if size is not None and size <= length:
        return padded(x, {-1: (0, length - size)})
    shape = (*(x.type.shape or ())[:-1], length)
    return sliced(padded(x, {-1: (0, length)}) if size is None else x, -1, 0, length).typed(x.type.with_shape(shape))


def _has_kernel(length: int) -> bool:
    return length > 1 and length.bit_count() == 1


@rule(
    example=[
        lambda x="?x7xf32": tf.RFFT(tf.Tanh(x), [6]),
        lambda x="3x4xi8": tf.FFT2D(cast(x, complex64)),
        lambda x="2x3x5xi8": tf.IRFFT2D(cast(x, complex64), [4, 7]),
    ]
)
def transform_axis_by_axis(op: tf.Transform) -> Value | None:
    """A transform over several axes is one along each."""
    shape, is_real = op.input.type.shape or (), isinstance(op, tf.RealTransform)
    given = ints(op.operands[1]) if is_real else shape[-op.axis_count :]
    lengths = [length for length in given or () if length and 0 < length <= _MAX_LENGTH]
    if not len(shape) >= len(lengths) == op.axis_count:
        return None
    *leading, last = lengths
    if isinstance(op, tf.RFFT | tf.RFFT2D) and _has_kernel(last) and all(each.bit_count() == 1 for each in leading):
        return None
    z, half = _Signal.of(op.input), last // 2 + 1
    if not op.is_inverse:
        return from_parts(*_along_leading(z.resized(last).spectrum(last, half if is_real else last), leading).parts)
    z = _along_leading(z.resized(half if is_real else last).swapped(), leading)
    whole = z.swapped().mirrored(last).swapped() if is_real else z
    real, imaginary = (tf.Mul(part, 1 / math.prod(lengths)) for part in whole.spectrum(last, last).swapped().parts)
    return real if is_real else from_parts(real, imaginary)


def _along_leading(z: _Signal, lengths: Sequence[int]) -> _Signal:
    for axis, length in enumerate(lengths, start=-len(lengths) - 1):
        z = z.exchanged(axis).resized(length).spectrum(length, length).exchanged(axis)
    return z
