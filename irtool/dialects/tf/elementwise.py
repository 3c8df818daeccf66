"""Arithmetic, logic and special functions, element by element."""

from collections.abc import Sequence
from typing import ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.permutation import Permutable
from irtool.dialects.tf.base import TFOp
from irtool.ir import Commutative, Value, ui8
from irtool.semantics import Kernel, Tensor, kernels, special
from irtool.semantics.elementwise import elementwise, filled_like, same_shape, zipwise


class Elementwise(TFOp, Permutable):
    kernel: ClassVar[Kernel]

    def meaning(self, *operands: Tensor) -> Tensor:
        return elementwise(type(self).kernel, *operands)


class Unary(Elementwise):
    x: Value


class Binary(Elementwise):
    x: Value
    y: Value


class Abs(Unary, name="tf.Abs"):
    kernel = np.later.abs


class Acos(Unary, name="tf.Acos"):
    kernel = np.later.arccos


class Acosh(Unary, name="tf.Acosh"):
    kernel = np.later.arccosh


class Asin(Unary, name="tf.Asin"):
    kernel = np.later.arcsin


class Asinh(Unary, name="tf.Asinh"):
    kernel = np.later.arcsinh


class Atan(Unary, name="tf.Atan"):
    kernel = np.later.arctan


class Atanh(Unary, name="tf.Atanh"):
    kernel = np.later.arctanh


class Ceil(Unary, name="tf.Ceil"):
    kernel = np.later.ceil


class Cos(Unary, name="tf.Cos"):
    kernel = np.later.cos


class Cosh(Unary, name="tf.Cosh"):
    kernel = np.later.cosh


class Erf(Unary, name="tf.Erf"):
    kernel = kernels.erf


class Erfc(Unary, name="tf.Erfc"):
    kernel = kernels.erfc


class Exp(Unary, name="tf.Exp"):
    kernel = np.later.exp


class Expm1(Unary, name="tf.Expm1"):
    kernel = np.later.expm1


class Floor(Unary, name="tf.Floor"):
    kernel = np.later.floor


class Inv(Unary, name="tf.Inv"):
    kernel = kernels.reciprocal


class Invert(Unary, name="tf.Invert"):
    kernel = np.later.invert


class Lgamma(Unary, name="tf.Lgamma"):
    kernel = kernels.lgamma


class Log(Unary, name="tf.Log"):
    kernel = np.later.log


class Log1p(Unary, name="tf.Log1p"):
    kernel = np.later.log1p


class LogicalNot(Unary, name="tf.LogicalNot"):
    kernel = np.later.logical_not


class Neg(Unary, name="tf.Neg"):
    kernel = np.later.negative


class Reciprocal(Unary, name="tf.Reciprocal"):
    kernel = kernels.reciprocal


class Rint(Unary, name="tf.Rint"):
    kernel = np.later.rint


class Round(Unary, name="tf.Round"):
    kernel = kernels.round_half_even


class Rsqrt(Unary, name="tf.Rsqrt"):
    kernel = kernels.rsqrt


class Sign(Unary, name="tf.Sign"):
    kernel = np.later.sign


class Sin(Unary, name="tf.Sin"):
    kernel = np.later.sin


class Sinh(Unary, name="tf.Sinh"):
    kernel = np.later.sinh


class Sqrt(Unary, name="tf.Sqrt"):
    kernel = np.later.sqrt


class Square(Unary, name="tf.Square"):
    kernel = np.later.square


class Tan(Unary, name="tf.Tan"):
    kernel = np.later.tan


class PopulationCount(Unary, name="tf.PopulationCount"):
    def meaning(self, x: Tensor) -> Tensor:
        return elementwise(kernels.population_count, x, element=ui8)


class ZerosLike(Unary, name="tf.ZerosLike"):
    def meaning(self, x: Tensor) -> Tensor:
        return filled_like(x, 0)


class OnesLike(Unary, name="tf.OnesLike"):
    def meaning(self, x: Tensor) -> Tensor:
        return filled_like(x, 1)


class Add(Binary, name="tf.Add"):
    kernel = np.later.add


class AddV2(Binary, Commutative, name="tf.AddV2"):
    kernel = np.later.add


class Sub(Binary, name="tf.Sub"):
    kernel = np.later.subtract


class Mul(Binary, Commutative, name="tf.Mul"):
    kernel = np.later.multiply


class MulNoNan(Binary, name="tf.MulNoNan"):
    kernel = kernels.multiply_no_nan


class Div(Binary, name="tf.Div"):
    kernel = kernels.divide


class RealDiv(Binary, name="tf.RealDiv"):
    kernel = kernels.divide


class DivNoNan(Binary, name="tf.DivNoNan"):
    kernel = kernels.divide_no_nan


class FloorDiv(Binary, name="tf.FloorDiv"):
    kernel = kernels.floor_divide


class TruncateDiv(Binary, name="tf.TruncateDiv"):
    kernel = kernels.truncate_divide


class Mod(Binary, name="tf.Mod"):
    kernel = kernels.truncate_mod


class FloorMod(Binary, name="tf.FloorMod"):
    kernel = kernels.floor_mod


class TruncateMod(Binary, name="tf.TruncateMod"):
    kernel = kernels.truncate_mod


class Pow(Binary, name="tf.Pow"):
    kernel = kernels.power


class Maximum(Binary, name="tf.Maximum"):
    kernel = np.later.maximum


class Minimum(Binary, name="tf.Minimum"):
    kernel = np.later.minimum


class SquaredDifference(Binary, Commutative, name="tf.SquaredDifference"):
    kernel = kernels.squared_difference


class Xdivy(Binary, name="tf.Xdivy"):
    kernel = kernels.xdivy


class Xlogy(Binary, name="tf.Xlogy"):
    kernel = kernels.xlogy


class Xlog1py(Binary, name="tf.Xlog1py"):
    kernel = kernels.xlog1py


class LogicalAnd(Binary, Commutative, name="tf.LogicalAnd"):
    kernel = np.later.logical_and


class LogicalOr(Binary, Commutative, name="tf.LogicalOr"):
    kernel = np.later.logical_or


class BitwiseAnd(Binary, Commutative, name="tf.BitwiseAnd"):
    kernel = np.later.bitwise_and


class BitwiseOr(Binary, Commutative, name="tf.BitwiseOr"):
    kernel = np.later.bitwise_or


class BitwiseXor(Binary, Commutative, name="tf.BitwiseXor"):
    kernel = np.later.bitwise_xor


class LeftShift(Binary, name="tf.LeftShift"):
    kernel = kernels.shift_left


class RightShift(Binary, name="tf.RightShift"):
    kernel = kernels.shift_right


class Atan2(Elementwise, name="tf.Atan2"):
    y: Value
    x: Value

    kernel = np.later.arctan2


class NextAfter(Elementwise, name="tf.NextAfter"):
    kernel = np.later.nextafter


class AddN(TFOp, Commutative, name="tf.AddN"):
    inputs: Sequence[Value]

    def meaning(self, inputs: Sequence[Tensor]) -> Tensor:
        return zipwise(kernels.add_all, *inputs)


class Betainc(TFOp, name="tf.Betainc"):
    def meaning(self, *operands: Tensor) -> Tensor:
        """Only a scalar broadcasts."""
        if any(each.shape for each in operands) and not all(each.is_concrete for each in operands):
            return Tensor(operands[0].element, same_shape(each.shape for each in operands if each.shape))
        return elementwise(special.betainc, *operands)


_SPECIAL_FUNCTIONS = {
    "BesselI0e": special.bessel_i0e,
    "BesselI1e": special.bessel_i1e,
    "Digamma": special.digamma,
    "Erfinv": special.erfinv,
    "Igamma": special.igamma,
    "Igammac": special.igammac,
    "Ndtri": special.ndtri,
    "Polygamma": special.polygamma,
    "Zeta": special.zeta,
}
for _name, _kernel in _SPECIAL_FUNCTIONS.items():
    type(_name, (Elementwise,), {"kernel": _kernel}, name=f"tf.{_name}")
