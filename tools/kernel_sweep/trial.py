"""One op in one element type and rank, as a program with its arguments."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from irtool.dialects import tfl
from irtool.dialects.builtin import Module
from irtool.dialects.func import Func
from irtool.dialects.quant import UniformType
from irtool.dialects.quant.types import full_range
from irtool.ir import (
    Block,
    DenseElements,
    IntegerType,
    Op,
    Region,
    TensorType,
    Type,
    Value,
    bf16,
    complex64,
    complex128,
    f16,
    f32,
    f64,
    i1,
    i32,
    place,
    verify,
)
from irtool.rules.build.tfl import constant
from irtool.semantics import Tensor


def quantized(width: int, signed: bool, scale: float, zero_point: int = 0) -> UniformType:
    return UniformType(width, signed, full_range(width, signed), f32, (scale,), (zero_point,))


ELEMENTS: dict[str, Type] = {
    **{str(each): each for each in (f32, f16, bf16, f64, i1)},
    **{f"{sign}i{width}": IntegerType(width, sign) for sign in ("", "u") for width in (8, 16, 32, 64)},
    "c64": complex64,
    "c128": complex128,
    "qi8": quantized(8, True, 1 / 32, -3),
    "qui8": quantized(8, False, 1 / 32, 120),
    "qi16": quantized(16, True, 1 / 4096),
}
_SIZES = (2, 3, 2, 2, 3, 2, 2, 2, 4)


@dataclass(frozen=True)
class Case:
    probe: str
    element: str
    rank: int
    is_open: bool = False
    """The arguments' types leave every size open."""
    empty_axis: int | None = None
    """The axis of the usual shape that has the size 0."""

    def __str__(self) -> str:
        empty = "" if self.empty_axis is None else f",empty {self.empty_axis}"
        return f"{self.element}[{self.rank}{'?' * self.is_open}{empty}]"


class Trial:
    """A probe builds its op from this. Integers reach the ends of their range, so that wrapping shows."""

    def __init__(self, case: Case, probe: Callable[["Trial"], Op]) -> None:
        self.element, self.rank, self.is_open = ELEMENTS[case.element], case.rank, case.is_open
        sizes = _SIZES[len(_SIZES) - case.rank :]
        self.shape = tuple(0 if axis == case.empty_axis else size for axis, size in enumerate(sizes))
        self.random = np.random.default_rng(zlib.crc32(repr(case).encode()))
        self.arguments: list[Tensor] = []
        self._block, self._weights = Block(), None
        op = probe(self)
        if not op.is_typed:
            op.typed(*(each.type for each in op.evaluate_locally()))
        self.function = Func.declare("main", self._block.argument_types)
        place([op], self.function.body.entry)
        for old, new in zip(self._block.arguments, self.function.arguments, strict=True):
            old.replace_uses(new)
        self.function.returns(*op.results)
        self.op, self.module = op, Module(Region(Block(ops=[self.function]))).typed()
        verify(self.module)

    def numbers(self, shape: Sequence[int], element: Type, low: float | None = None, high: float = 4) -> np.ndarray:
        dtype = element.dtype
        if isinstance(element, UniformType):
            return element.stored(self.random.uniform(-3 if low is None else low, min(high, 3.5), shape))
        if element is i1:
            return np.asarray(self.random.random(shape) < 0.5)
        if dtype.kind not in "iu":
            parts = self.random.uniform(-4 if low is None else low, high, (2, *shape))
            return np.asarray(parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)
        if low is not None:
            return np.asarray(self.random.integers(max(np.ceil(low), np.iinfo(dtype).min), high, shape)).astype(dtype)
        least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
        small = self.random.integers(0, 7, shape).astype(dtype) - dtype.type(3 if least else 0)
        ends = self.random.choice(np.array([least, greatest], dtype), shape)
        anywhere = self.random.integers(least, greatest, shape, dtype)
        return np.asarray(np.choose(self.random.choice([0, 0, 1, 2, 2], shape), [small, ends, anywhere]), dtype)

    def given(self, array: np.ndarray | Sequence, element: Type = i32, is_open: bool = False) -> Value:
        array = np.asarray(array, element.dtype)
        self.arguments.append(Tensor(element, array.shape, array))
        return self._block.add_argument(TensorType((None,) * array.ndim if is_open else array.shape, element))

    def x(self, shape: Sequence[int] | None = None, low: float | None = None, high: float = 4) -> Value:
        numbers = self.numbers(self.shape if shape is None else shape, self.element, low, high)
        return self.given(numbers, self.element, self.is_open)

    def divisor(self, shape: Sequence[int] | None = None) -> Value:
        numbers = self.numbers(self.shape if shape is None else shape, self.element)
        if isinstance(self.element, UniformType):
            return self.x(shape, low=1)
        return self.given(np.where((numbers == 0) | (numbers == -1), 3, numbers), self.element, self.is_open)

    def flags(self, shape: Sequence[int] | None = None) -> Value:
        return self.given(self.numbers(self.shape if shape is None else shape, i1), i1, self.is_open)

    def stored(self, shape: Sequence[int], element: Type | None = None) -> Value:
        element = element or self.element
        numbers = self.numbers(shape, element, -0.9, 0.9) if isinstance(element, UniformType) else None
        if numbers is None:
            return constant(self.numbers(shape, element), element)
        type = TensorType(tuple(shape), element)
        return tfl.QConst(type, DenseElements(type.with_element(IntegerType(element.width)), numbers)).typed(type)

    @property
    def is_hybrid(self) -> bool:
        return self._weights is not None and not isinstance(self.element, UniformType)

    def with_weights(self, width: int) -> "Trial":
        """From now on weights are quantized to `width` bits, whatever the activations are."""
        self._weights = quantized(width, True, 2.0 ** (1 - width))
        return self

    def weights(self, shape: Sequence[int]) -> Value:
        if self._weights:
            return self.stored(shape, self._weights)
        if not isinstance(self.element, UniformType):
            return self.stored(shape)
        return self.stored(shape, quantized(8, self.element.signed, 1 / 128, 0 if self.element.signed else 128))

    def bias(self, size: int) -> Value:
        if not isinstance(self.element, UniformType):
            return self.stored([size])
        step = self._weights.scales[0] if self._weights else 1 / 128
        return self.stored(
            [size], quantized(64 if self.element.width == 16 else 32, True, self.element.scales[0] * step)
        )

    def alternate(self, start: int) -> tuple[int, ...]:
        """The shape with every other size 1, which no kernel can flatten away."""
        return tuple(1 if axis % 2 == start else size for axis, size in enumerate(self.shape))

    def giving(self, op: Op, *elements: Type) -> Op:
        """For an op whose operands do not tell its results' element types."""
        op.typed(*(TensorType(None, each) for each in elements))
        return op.typed(*(x.type.with_element(each) for x, each in zip(op.evaluate_locally(), elements, strict=True)))

    def in_range(self, op: Op) -> Op:
        """A quantized result gets the one scale that its kernel takes."""
        if not isinstance(element := self.element, UniformType) or not getattr(op, "output_range", None):
            return op
        (low, high), (least, greatest) = op.output_range, element.bounds
        if element.width == 16:
            return self.giving(op, quantized(16, True, 2**-15))
        scale = (high - low) / (greatest - least + 1)
        return self.giving(op, quantized(8, element.signed, scale, least - round(low / scale)))
