"""Ops that work element by element. Their operands have one shape: nothing broadcasts."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.hlo.attributes import ComparisonDirection, ComparisonType, spelled
from irtool.dialects.hlo.base import Computes, Operand, alike, require_one_element
from irtool.dialects.hlo.syntax import Listed, Parts
from irtool.dialects.quant import is_quantized
from irtool.ir import (
    Array,
    Commutative,
    ComplexType,
    Constraint,
    FloatType,
    FunctionType,
    TensorOf,
    Type,
    Value,
    any_float,
    any_integer,
    i1,
)
from irtool.ir.types import spell_types
from irtool.semantics import Kernel, Tensor, bits, kernels
from irtool.semantics.elementwise import clamp, compare, elementwise, select
from irtool.syntax import ParsedOp

_REAL = any_float | Constraint("quantized numbers", is_quantized)
_INEXACT = _REAL | Constraint("complex numbers", lambda type: isinstance(type, ComplexType))
Reals = Annotated[Value, TensorOf(_REAL)]
Inexact = Annotated[Value, TensorOf(_INEXACT)]
Integers = Annotated[Value, TensorOf(any_integer)]


class Elementwise(Listed, Computes):
    kernel: ClassVar[Kernel]
    one_type = True

    def meaning(self, *operands: Tensor) -> Tensor:
        if not any(map(is_quantized, self.operand_types)):
            require_one_element(*operands)
        return elementwise(type(self).kernel, *alike(*operands), element=self.element_for(operands[0].element))

    def element_for(self, operand: Type) -> Type:
        """The result's element type."""
        return operand


class Unary(Elementwise):
    operand: Operand


class Binary(Elementwise):
    lhs: Operand
    rhs: Operand


class _OfInexact(Unary):
    operand: Inexact


class _OfReal(Unary):
    operand: Reals


class _GivesReal(Unary):
    def element_for(self, operand: Type) -> Type:
        return operand.part if isinstance(operand, ComplexType) else operand


class Add(Binary, Commutative, name="stablehlo.add"):
    kernel = np.later.add


class Subtract(Binary, name="stablehlo.subtract"):
    kernel = np.later.subtract


class Multiply(Binary, Commutative, name="stablehlo.multiply"):
    kernel = np.later.multiply


class _Divides(Binary):
    by_zero: ClassVar[Kernel]
    """What XLA makes of an integer that is divided by zero. JAX's own code divides first, and selects afterwards."""

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        result, cls = super().meaning(lhs, rhs), type(self)
        if not (lhs.is_concrete and rhs.is_concrete and lhs.element.dtype.kind in "iu"):
            return result
        return elementwise(lambda x, y: np.where(y == 0, cls.by_zero(x), cls.kernel(x, y + (y == 0))), lhs, rhs)


class Divide(_Divides, name="stablehlo.divide"):
    kernel = kernels.divide
    by_zero = staticmethod(lambda x: ~np.zeros_like(x))


class Remainder(_Divides, name="stablehlo.remainder"):
    kernel = kernels.truncate_mod
    by_zero = staticmethod(lambda x: x)


class Maximum(Binary, Commutative, name="stablehlo.maximum"):
    kernel = np.later.maximum


class Minimum(Binary, Commutative, name="stablehlo.minimum"):
    kernel = np.later.minimum


class Power(Binary, name="stablehlo.power"):
    @staticmethod
    def kernel(x: Array, y: Array) -> Array:
        if x.dtype.kind != "i":
            return x**y
        return np.where(y >= 0, x ** np.maximum(y, 0), np.where(abs(x) == 1, x ** (y & 1), 0))


class Atan2(Binary, name="stablehlo.atan2"):
    lhs: Inexact

    @staticmethod
    def kernel(y: Array, x: Array) -> Array:
        return -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y)) if y.dtype.kind == "c" else np.arctan2(y, x)


class Negate(Unary, name="stablehlo.negate"):
    kernel = np.later.negative


class Sign(Unary, name="stablehlo.sign"):
    kernel = staticmethod(lambda x: np.where(x == 0, x, np.sign(x)))

    def meaning(self, operand: Tensor) -> Tensor:
        return clamp(operand, -1, 1) if operand.is_symbolic else super().meaning(operand)


class Abs(_GivesReal, name="stablehlo.abs"):
    kernel = np.later.abs


class Real(_GivesReal, _OfInexact, name="stablehlo.real"):
    kernel = np.later.real


class Imag(_GivesReal, _OfInexact, name="stablehlo.imag"):
    kernel = np.later.imag


class Ceil(_OfReal, name="stablehlo.ceil"):
    kernel = np.later.ceil


class Floor(_OfReal, name="stablehlo.floor"):
    kernel = np.later.floor


class RoundNearestEven(_OfReal, name="stablehlo.round_nearest_even"):
    kernel = np.later.rint


class RoundNearestAfz(_OfReal, name="stablehlo.round_nearest_afz"):
    kernel = staticmethod(lambda x: np.where(abs(x - np.trunc(x)) == 0.5, np.trunc(x) + np.sign(x), np.rint(x)))


class IsFinite(_OfReal, name="stablehlo.is_finite"):
    kernel = np.later.isfinite
    one_type = False

    def element_for(self, operand: Type) -> Type:
        return i1


class Exponential(_OfInexact, name="stablehlo.exponential"):
    kernel = np.later.exp


class ExponentialMinusOne(_OfInexact, name="stablehlo.exponential_minus_one"):
    kernel = np.later.expm1


class Log(_OfInexact, name="stablehlo.log"):
    kernel = np.later.log


class LogPlusOne(_OfInexact, name="stablehlo.log_plus_one"):
    kernel = np.later.log1p


class Logistic(_OfInexact, name="stablehlo.logistic"):
    kernel = kernels.logistic


class Sqrt(_OfInexact, name="stablehlo.sqrt"):
    kernel = np.later.sqrt


class Rsqrt(_OfInexact, name="stablehlo.rsqrt"):
    kernel = kernels.rsqrt


class Cbrt(_OfInexact, name="stablehlo.cbrt"):
    kernel = staticmethod(lambda x: x ** (1 / 3) if x.dtype.kind == "c" else np.cbrt(x))


class Sine(_OfInexact, name="stablehlo.sine"):
    kernel = np.later.sin


class Cosine(_OfInexact, name="stablehlo.cosine"):
    kernel = np.later.cos


class Tan(_OfInexact, name="stablehlo.tan"):
    kernel = np.later.tan


class Tanh(_OfInexact, name="stablehlo.tanh"):
    kernel = np.later.tanh


class Erf(_OfReal, name="mhlo.erf"):
    kernel = kernels.erf


class Complex(Binary, name="stablehlo.complex"):
    lhs: Reals

    @staticmethod
    def kernel(real: Array, imaginary: Array) -> Array:
        parts = np.stack(np.broadcast_arrays(real, imaginary), -1).astype(np.float64)
        return parts.view(np.complex128)[..., 0]

    def element_for(self, operand: Type) -> Type:
        return ComplexType(operand)

    @classmethod
    def read_types(cls, types: list[Type], operands: int) -> FunctionType:
        if len(types) != 1 or not isinstance(element := types[0].element, ComplexType):
            raise ValueError(f"'{cls.op_name}' needs the type of its result, a tensor of complex numbers")
        return FunctionType((types[0].with_element(element.part),) * 2, (types[0],))

    def short_types(self) -> str | None:
        return str(self.type) if self.lhs.type is self.rhs.type and self.lhs.type.shape == self.type.shape else None


_COMPARISONS: dict[str, Kernel] = {
    "EQ": np.later.equal,
    "NE": np.later.not_equal,
    "GE": np.later.greater_equal,
    "GT": np.later.greater,
    "LE": np.later.less_equal,
    "LT": np.later.less,
}


class Compare(Binary, name="stablehlo.compare"):
    comparison_direction: Annotated[ComparisonDirection, spelled(ComparisonDirection)]
    compare_type: Annotated[ComparisonType, spelled(ComparisonType)] | None = None

    one_type = False

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        require_one_element(lhs, rhs)
        kernel = _COMPARISONS[self.comparison_direction]
        if self.compare_type is ComparisonType.TOTALORDER and isinstance(lhs.element, FloatType):
            return elementwise(lambda *arrays: kernel(*map(bits.total_order, arrays)), *alike(lhs, rhs), element=i1)
        return compare(kernel, *alike(lhs, rhs))

    @classmethod
    def read_parts(cls, op: ParsedOp, parts: Parts) -> dict[str, Any]:
        if len(parts) not in (1, 2) or any(setting is not None for _, setting in parts):
            raise ValueError(f"'{op.name}' is written like `LT, %0, %1, FLOAT`")
        compare_type = {"compare_type": ComparisonType.read(parts[1][0])} if parts[1:] else {}
        return {"comparison_direction": ComparisonDirection.read(parts[0][0]), **compare_type}

    def spell_parts(self, operands: list[str]) -> list[str]:
        return [self.comparison_direction, *operands, *filter(None, [self.compare_type])]


def _with_scalars(shaped: Sequence[Tensor], *maybe_scalars: Tensor) -> Tensor:
    """The first of `shaped`, whose shape the others must have too unless they are scalars."""
    return alike(*shaped, *(each for each in maybe_scalars if each.shape not in ((), None)))[0]


class Select(Elementwise, name="stablehlo.select"):
    pred: Annotated[Value, TensorOf(i1)]
    on_true: Operand
    on_false: Operand

    def meaning(self, pred: Tensor, on_true: Tensor, on_false: Tensor) -> Tensor:
        require_one_element(on_true, on_false)
        like = _with_scalars([on_true, on_false], pred)
        if not (pred.is_concrete and on_true.is_static and on_false.is_static):
            return like.without_contents()
        return select(pred, on_true, on_false)

    @classmethod
    def read_types(cls, types: list[Type], operands: int) -> FunctionType:
        if len(types) != 2:
            raise ValueError(f"'{cls.op_name}' needs the types of its predicate and of its result")
        return FunctionType((*types, types[1]), (types[1],))

    def short_types(self) -> str | None:
        return spell_types(self.operand_types[:2]) if {*self.operand_types[1:]} == {self.type} else None


class Clamp(Elementwise, name="stablehlo.clamp"):
    min: Operand
    operand: Operand
    max: Operand

    def meaning(self, min: Tensor, operand: Tensor, max: Tensor) -> Tensor:
        require_one_element(min, operand, max)
        like = _with_scalars([operand], min, max)
        if not all(each.is_concrete or each.is_symbolic for each in (min, operand, max)):
            return like.without_contents()
        return elementwise(np.minimum, elementwise(np.maximum, operand, min), max)
