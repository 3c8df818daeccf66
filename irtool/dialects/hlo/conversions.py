"""Elementwise ops that change how a number is stored."""

import re
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects.hlo.elementwise import Reals, Unary
from irtool.dialects.hlo.syntax import Parts
from irtool.dialects.quant import is_quantized
from irtool.ir import (
    I32,
    Array,
    FloatType,
    IntegerType,
    TensorOf,
    any_float,
    f64,
)
from irtool.semantics import ShapeError, Tensor, bits
from irtool.semantics.elementwise import cast, clamp, elementwise
from irtool.semantics.requirements import unify
from irtool.semantics.shaping import bitcast
from irtool.semantics.tensor import derive, product
from irtool.syntax import ParsedOp


class Convert(Unary, name="stablehlo.convert"):
    converts = True

    def meaning(self, operand: Tensor) -> Tensor:
        """A float that an integer cannot hold gives the nearest one, as in XLA."""
        element = self.result_element(operand.element)
        if not (isinstance(operand.element, FloatType) and isinstance(element, IntegerType) and 1 < element.width < 32):
            return operand
        least = 0 if element.signedness == "u" else -1 << element.width - 1
        return clamp(cast(operand, f64), least, least + (1 << element.width) - 1)


class UniformQuantize(Convert, name="stablehlo.uniform_quantize"):
    operand: Reals

    def verify(self) -> None:
        if not is_quantized(self.type):
            raise self.error(f"gives quantized numbers, but declares {self.type}")


class UniformDequantize(Convert, name="stablehlo.uniform_dequantize", results={"result": TensorOf(any_float)}):
    def verify(self) -> None:
        if not is_quantized(self.operand.type):
            raise self.error(f"takes quantized numbers, but has {self.operand.type}")


class BitcastConvert(Unary, name="stablehlo.bitcast_convert"):
    one_type = False
    on_stored_values = True

    def meaning(self, operand: Tensor) -> Tensor:
        element = self.result_element()
        if not any(getattr(each, "width", 8) % 8 for each in (operand.element, element)):
            return bitcast(operand, element)
        old, new = (getattr(each, "width", 8 * each.dtype.itemsize) for each in (operand.element, element))
        shape = operand.dims if old == new else (*operand.dims, old // new) if old > new else operand.dims[:-1]
        unify(operand.size * old, product(shape) * new, "the numbers of bits in its operand and its result")

        def kernel(array: Array) -> Array:
            stored = np.ascontiguousarray(array).reshape(-1, 1).view(np.uint8)
            digits = np.unpackbits(stored, 1, old, "little").reshape(-1, new)
            return np.packbits(digits, 1, "little").view(element.dtype).reshape(shape)  # type: ignore[arg-type]

        return derive(element, shape, kernel, operand)


class ReducePrecision(Unary, name="stablehlo.reduce_precision"):
    operand: Reals
    exponent_bits: I32
    mantissa_bits: I32

    def meaning(self, operand: Tensor) -> Tensor:
        if self.exponent_bits < 1 or self.mantissa_bits < 0:
            raise ShapeError(f"needs at least one bit of exponent, but its format is {self._format}")
        return elementwise(lambda x: bits.to_precision(x, self.exponent_bits, self.mantissa_bits), operand)

    @property
    def _format(self) -> str:
        return f"e{self.exponent_bits}m{self.mantissa_bits}"

    @classmethod
    def read_parts(cls, op: ParsedOp, parts: Parts) -> dict[str, Any]:
        match parts:
            case [["format", str(format)]] if found := re.fullmatch(r"e(\d{1,9})m(\d{1,9})", format):
                return {"exponent_bits": int(found[1]), "mantissa_bits": int(found[2])}
        raise ValueError(f"'{op.name}' needs a clause such as `format = e5m10`")

    def spell_parts(self, operands: list[str]) -> list[str]:
        return [*operands, f"format = {self._format}"]
