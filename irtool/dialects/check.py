"""The check dialect, with which a StableHLO test states its results. Running an op whose claim is false is an error."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from functools import partial
from typing import Annotated, Any, ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.hlo.base import Operand, alike, as_real, require_one_element
from irtool.dialects.hlo.custom_calls import CustomCall, target
from irtool.dialects.hlo.syntax import Attributes, spell_rest
from irtool.ir import Array, Elements, FloatAttr, FloatType, IntegerAttr, Type, f64, i1, ui64
from irtool.ir.kinds import floating, integer
from irtool.ir.types import spell_types
from irtool.semantics import ShapeChecked, ShapeError, Tensor, bits
from irtool.semantics.state import is_running
from irtool.semantics.tensor import derive
from irtool.symbolic import NotKnown
from irtool.syntax import CustomSyntax, ParsedOp, Printer, Token

_Agreement = Callable[[Array, Array], Array]
_Tolerance = Annotated[float, floating(f64)]
_Count = Annotated[int, integer(ui64)]


def _equal(x: Array, y: Array) -> Array:
    return (x == y) | ((x != x) & (y != y))


def _within(tolerance: float, x: Array, y: Array) -> Array:
    if x.dtype.kind == "c":
        return _within(tolerance, x.real, y.real) & _within(tolerance, x.imag, y.imag)
    return x == y if x.dtype.kind in "biu" else _equal(x, y) | (abs(x.astype(float) - y.astype(float)) <= tolerance)


def _ulps_apart(least: int, most: int, x: Array, y: Array) -> Array:
    if x.dtype.kind == "c":
        return _ulps_apart(least, most, x.real, y.real) & _ulps_apart(least, most, x.imag, y.imag)
    if x.dtype.kind in "biu":
        return x == y
    a, b = (bits.unsigned(np.array(abs(each))).astype(np.uint64) for each in (x, y))
    distance = np.where(np.signbit(x) == np.signbit(y), np.maximum(a, b) - np.minimum(a, b), a + b)
    return np.where(np.isfinite(x) & np.isfinite(y), (least <= distance) & (distance <= most), _equal(x, y))


def _expect(agree: _Agreement, actual: Tensor, expected: Tensor) -> Sequence[Tensor]:
    actual, expected = alike(as_real(actual), as_real(expected))
    require_one_element(actual, expected)
    if is_running() and (wrong := np.argwhere(~derive(i1, actual.shape, agree, actual, expected).data)).shape[0]:
        at = tuple(wrong[0].tolist())
        first = f"{actual.data[at]!s} at {list(at)}, where {expected.data[at]!s} is expected"
        raise ShapeError(f"fails for {len(wrong)} of {actual.size} elements; the first is {first}")
    return []


class _Expects(CustomSyntax, ShapeChecked, results=""):
    lhs: Operand

    honours_scales = takes_refined_operands = True
    types_written: ClassVar[int] = 1

    def agree(self, x: Array, y: Array) -> Array:
        return _equal(x, y)

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Sequence[Tensor]:
        return _expect(self.agree, lhs, rhs)

    @classmethod
    def parse(
        cls, op: ParsedOp, lhs: Token, rhs: Token, settings: list[Any], attributes: Attributes, types: list[Type]
    ) -> None:
        op.add_operands([lhs, rhs], types[0] if len(types) == 1 else types)
        op.add_attributes(attributes)
        cls._read_settings(op, settings)

    @classmethod
    def _read_settings(cls, op: ParsedOp, settings: list[Any]) -> None:
        for name, number in zip(settings[::2], settings[1::2], strict=True):
            if name not in cls.signature.attributes:
                raise ValueError(f"'{op.name}' takes no '{name}'")
            is_float = name == "tolerance"
            op.add_attributes(
                {name: FloatAttr(float(number.text), f64) if is_float else IntegerAttr(int(number.text), ui64)}
            )

    def print(self, printer: Printer) -> str:
        counts = {name: value for name, value in self.written_fields().items() if isinstance(value, int)}
        settings = "".join(f", {name} = {value}" for name, value in counts.items())
        types = spell_types(self.operand_types[: 1 if self.types_written == len({*self.operand_types}) == 1 else 2])
        return f" {printer.values(self.operands)}{settings}{spell_rest(self, printer, counts, types)}"


class _ExpectsConstant(_Expects):
    value: Elements

    def meaning(self, lhs: Tensor) -> Sequence[Tensor]:
        if (contents := self.value.contents) is None:
            raise NotKnown("the file does not hold the expected value")
        stored = self.value.type.element
        if not isinstance(stored, FloatType) and lhs.element.dtype == stored.dtype:
            stored = lhs.element  # a quantized value is written as its storage
        return _expect(self.agree, lhs, Tensor(stored, contents.shape, contents))

    @classmethod
    def parse(cls, op: ParsedOp, lhs: Token, value: Any, settings: list[Any], attributes: Attributes) -> None:
        op.add_operands([lhs])
        op.add_attributes(attributes, value=value)
        cls._read_settings(op, settings)

    def print(self, printer: Printer) -> str:
        return f" {printer.value(self.lhs)}, {printer.attribute(self.value)}{printer.attributes(self, ['value'])}"


class ExpectEq(_Expects, name="check.expect_eq"):
    rhs: Operand


class ExpectEqConst(_ExpectsConstant, name="check.expect_eq_const"):
    """Its operand equals `value`."""


class _Tolerates(_Expects):
    _: KW_ONLY
    tolerance: _Tolerance = 1e-4

    def agree(self, x: Array, y: Array) -> Array:
        return _within(self.tolerance, x, y)


class ExpectAlmostEq(_Tolerates, name="check.expect_almost_eq"):
    rhs: Operand


class ExpectAlmostEqConst(_Tolerates, _ExpectsConstant, name="check.expect_almost_eq_const"):
    """Its operand is within `tolerance` of `value`."""


class ExpectClose(_Expects, name="check.expect_close"):
    rhs: Operand
    max_ulp_difference: _Count = 1
    min_ulp_difference: _Count = 0

    types_written = 2

    def agree(self, x: Array, y: Array) -> Array:
        return _ulps_apart(self.min_ulp_difference, self.max_ulp_difference, x, y)


# A test that must be valid without this dialect makes custom calls, whose bounds are looser.
_CALLED: dict[str, _Agreement] = {
    "check.expect_eq": _equal,
    "check.expect_almost_eq": partial(_within, 1e-3),
    "check.expect_close": partial(_ulps_apart, 0, 3),
}


@target(*_CALLED, operands=2)
def _expectation(call: CustomCall, actual: Tensor, expected: Tensor) -> Sequence[Tensor]:
    return _expect(_CALLED[call.call_target_name], actual, expected)


@target("check.eq", operands=2)
def _are_equal(call: CustomCall, x: Tensor, y: Tensor) -> Tensor:
    return derive(
        i1, (), lambda *arrays: _CALLED["check.expect_almost_eq"](*arrays).all(), *alike(as_real(x), as_real(y))
    )
