"""Functions of each element, and constants."""

import irtool.lazy_numpy as np
from irtool.dialects import hlo
from irtool.dialects.hlo.base import Computes, Operand, require_one_element
from irtool.dialects.hlo.elementwise import Inexact, Integers, Reals
from irtool.dialects.hlo.syntax import Attributes, spell_rest
from irtool.ir import (
    AnyAttribute,
    Array,
    FloatAttr,
    FunctionType,
    IntegerAttr,
    Type,
    i1,
)
from irtool.ir.types import spell_types
from irtool.semantics import Tensor, kernels, special
from irtool.semantics.elementwise import elementwise
from irtool.semantics.tensor import derive
from irtool.syntax import CustomSyntax, ParsedOp, Printer, Token


class Written(CustomSyntax):
    """`name %a, %b : A, B -> C`, by the rule `CHLO_OP`."""

    @classmethod
    def parse(
        cls, op: ParsedOp, values: list[Token], attributes: Attributes, types: list[Type], result: Type | None
    ) -> None:
        signature = FunctionType(tuple(types), (result,)) if result else types[0]
        if not isinstance(signature, FunctionType):
            raise ValueError(f"'{op.name}' needs its types as operands -> result")
        op.set_signature(values, signature)
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str | None:
        return f" {printer.values(self.operands)}{spell_rest(self, printer, (), self.spell_types(printer))}"

    def spell_types(self, printer: Printer) -> str:
        return f"{spell_types(self.operand_types)} -> {self.type}"


class Function(Written, hlo.Elementwise):  # type: ignore[misc]
    """A function of each element, or of each pair of them."""


class _OfInexact(Function):
    operand: Inexact


class _OfReal(Function):
    operand: Reals


class Acos(_OfInexact, name="chlo.acos"):
    kernel = np.later.arccos


class Acosh(_OfInexact, name="chlo.acosh"):
    kernel = np.later.arccosh


class Asin(_OfInexact, name="chlo.asin"):
    kernel = np.later.arcsin


class Asinh(_OfInexact, name="chlo.asinh"):
    kernel = np.later.arcsinh


class Atan(_OfInexact, name="chlo.atan"):
    kernel = np.later.arctan


class Atanh(_OfInexact, name="chlo.atanh"):
    kernel = np.later.arctanh


class Cosh(_OfInexact, name="chlo.cosh"):
    kernel = np.later.cosh


class Sinh(_OfInexact, name="chlo.sinh"):
    kernel = np.later.sinh


class Tan(_OfInexact, name="chlo.tan"):
    kernel = np.later.tan


class AsinAcosKernel(_OfInexact, name="chlo._asin_acos_kernel"):
    """The w for which asin(z) is atan2(z.real, w.real) + i copysign(w.imag, z.imag)."""

    @staticmethod
    def kernel(z: Array) -> Array:
        z = z.astype(np.complex128)
        return kernels.make_complex((np.sqrt(1 - z) * np.sqrt(1 + z)).real, abs(np.arcsin(z).imag))


class Conj(_OfInexact, name="chlo.conj"):
    kernel = np.later.conjugate


class Square(Function, name="chlo.square"):
    operand: Operand

    kernel = np.later.square


class BesselI1e(_OfReal, name="chlo.bessel_i1e"):
    kernel = special.bessel_i1e


class Digamma(_OfReal, name="chlo.digamma"):
    kernel = staticmethod(lambda x: np.where(x == 0, np.nan, special.digamma(x)))


class Lgamma(_OfReal, name="chlo.lgamma"):
    kernel = kernels.lgamma


class Erf(_OfReal, name="chlo.erf"):
    kernel = kernels.erf


class Erfc(_OfReal, name="chlo.erfc"):
    kernel = kernels.erfc


class ErfInv(_OfReal, name="chlo.erf_inv"):
    kernel = special.erfinv


class _Tests(_OfReal):
    def element_for(self, operand: Type) -> Type:
        return i1


class IsInf(_Tests, name="chlo.is_inf"):
    kernel = np.later.isinf


class IsNegInf(_Tests, name="chlo.is_neg_inf"):
    kernel = staticmethod(lambda x: np.isinf(x) & (x < 0))


class IsPosInf(_Tests, name="chlo.is_pos_inf"):
    kernel = staticmethod(lambda x: np.isinf(x) & (x > 0))


class NextAfter(Function, name="chlo.next_after"):
    x: Reals
    y: Reals

    kernel = np.later.nextafter


class Polygamma(Function, name="chlo.polygamma"):
    n: Reals
    x: Reals

    kernel = special.polygamma


class Zeta(Function, name="chlo.zeta"):
    x: Reals
    q: Reals

    kernel = special.zeta


class Mulhi(Function, name="chlo.mulhi"):
    """The high half of the product."""

    lhs: Integers
    rhs: Integers

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        require_one_element(lhs, rhs)
        width = getattr(lhs.element, "width", 0)
        return elementwise(lambda x, y: x.astype(object) * y.astype(object) >> width, *hlo.alike(lhs, rhs))


class Constant(hlo.Constant, name="chlo.constant"):
    def result_name(self) -> None:
        return None


class ConstantLike(Computes, name="chlo.constant_like"):
    """`value` in the shape of the operand."""

    operand: Operand
    value: AnyAttribute

    reads_only_shapes = True

    def meaning(self, operand: Tensor) -> Tensor:
        if not isinstance(self.value, bool | IntegerAttr | FloatAttr):
            return Tensor(self.result_element(operand.element), operand.shape)
        number, element = (self.value, i1) if isinstance(self.value, bool) else (self.value.value, self.value.type)
        return derive(element, operand.shape, lambda: number)
