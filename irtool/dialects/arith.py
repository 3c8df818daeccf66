"""Constants and plain arithmetic, on scalars and on tensors."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, ClassVar

import irtool.lazy_numpy as np
from irtool.ir import (
    I64,
    UNIT,
    AnyAttribute,
    Array,
    Commutative,
    DenseElements,
    Effects,
    Flag,
    FloatAttr,
    FloatType,
    FunctionType,
    IndexType,
    IntegerAttr,
    IntegerType,
    OpaqueAttr,
    TensorType,
    Type,
    Value,
    always,
    i1,
    i32,
    kinds,
)
from irtool.ir.elements import Elements
from irtool.ir.generic import all_attributes
from irtool.ir.kinds import integer
from irtool.semantics import Kernel, Tensor, TensorConstant, TensorOp
from irtool.semantics.elementwise import cast, elementwise, same_shape, zipwise
from irtool.semantics.kernels import divide_toward_zero
from irtool.syntax import CustomSyntax, NamesResult, ParsedOp, Printer, Token

Attributes = dict[str, Any] | None
_NO_FAST_MATH = OpaqueAttr("#arith.fastmath<none>")
_NO_OVERFLOW_FLAGS = OpaqueAttr("#arith.overflow<none>")
_FLAG_FIELDS = {"exact": "isExact", "nneg": "nonNeg", "fastmath": "fastmath", "overflow": "overflowFlags"}
_ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")


class Constant(CustomSyntax, NamesResult, TensorConstant, name="arith.constant"):
    value: AnyAttribute

    @property
    def contents(self) -> Array | None:
        if isinstance(self.value, Elements):
            return super().contents
        return np.array(getattr(self.value, "value", self.value), self.type.dtype)

    def infer_types(self) -> Sequence[Type]:
        return [_type_of(self.value)]

    def result_name(self) -> str:
        if isinstance(self.value, IntegerAttr):
            return f"c{self.value.value}" + ("" if isinstance(self.type, IndexType) else f"_{self.type}")
        return str(self.value).lower() if isinstance(self.value, bool) else "cst"

    @classmethod
    def parse(cls, op: ParsedOp, attributes: Attributes, value: Any) -> None:
        op.add_attributes(attributes, value=value)
        op.result_types = [_type_of(value)]

    def print(self, printer: Printer) -> str:
        return f"{printer.attributes(self, ['value']) if self.attributes else ''} {printer.attribute(self.value)}"

    def verify(self) -> None:
        if not isinstance(self.value, (Elements, IntegerAttr, FloatAttr, bool)):
            raise self.error("needs an integer, a float or the elements of a tensor")
        if _type_of(self.value) is not self.type:
            raise self.error(f"has the type {self.type}, but its value has the type {_type_of(self.value)}")
        if isinstance(self.type, IntegerType) and self.type.signedness:
            raise self.error(f"needs a signless integer type, not {self.type}")


def _type_of(value: Any) -> Type:
    if (type := i1 if isinstance(value, bool) else getattr(value, "type", None)) is None:
        raise ValueError("'arith.constant' needs a value with a type, such as 1 : i32")
    return type


def constant(values: Any, element: Type | None = None) -> Constant:
    """A tensor constant of `values`, in their own shape."""
    return Constant(DenseElements.of(values, element))


def scalar_constant(value: Any, type: Type) -> Constant:
    if isinstance(type, FloatType):
        return Constant(FloatAttr(float(value), type))
    return Constant(bool(value) if type is i1 else IntegerAttr(int(value), type))


class ArithOp(CustomSyntax, TensorOp, effects=Effects.NONE):
    def constant(self, value: DenseElements, type: Type) -> Value | None:
        if isinstance(type, TensorType):
            return Constant(value) if value.type is type else None
        return scalar_constant(value.array.item(), type)

    def infer_types(self) -> Sequence[Type]:
        return [self.operands[-1].type]

    def require_kind(self, type: Type, floats: bool) -> None:
        if not isinstance(type.element, FloatType if floats else IntegerType | IndexType):
            raise self.error(f"works on {'floats' if floats else 'integers'}, not on {type}")

    def print_operands(self, printer: Printer, without: Sequence[str] = ()) -> str:
        written = all_attributes(self)
        flags = [_ROUNDING_MODES[mode]] if (mode := getattr(self, "roundingmode", None)) is not None else []
        flags += [
            word if written[key] is UNIT else str(written[key]) for word, key in _FLAG_FIELDS.items() if key in written
        ]
        shown = "".join(f" {each.removeprefix('#arith.')}" for each in flags if not each.endswith("<none>"))
        rest = printer.attributes(self, [*_FLAG_FIELDS.values(), "roundingmode", *without])
        return f" {printer.values(self.operands)}{shown}{rest}"


def _flags(cls: type[ArithOp], tokens: list[Token]) -> Attributes:
    flags: dict[str, Any] = {}
    for token in tokens:
        word, bracket, _ = token.text.partition("<")
        if (key := _FLAG_FIELDS.get(word, "roundingmode")) not in cls.signature.attributes:
            raise ValueError(f"'{cls.op_name}' takes no '{word}'")
        if word in _ROUNDING_MODES:
            flags[key] = IntegerAttr(_ROUNDING_MODES.index(word), i32)
        else:
            flags[key] = OpaqueAttr(f"#arith.{token.text}") if bracket else UNIT
    return flags


def _reading(kernel: Kernel, element: Type, is_unsigned: bool) -> Kernel:
    """`kernel` on the numbers that an op takes the bits of `element` for. As a signed number, true is -1."""
    if is_unsigned:
        mask = (1 << getattr(element, "width", 64)) - 1
        return lambda *arrays: kernel(*(array.astype(np.uint64) & mask for array in arrays))
    return (lambda *arrays: kernel(*(-array.astype(np.int8) for array in arrays))) if element is i1 else kernel


class SameType(ArithOp):
    kernel: ClassVar[Kernel]
    is_unsigned: ClassVar[bool] = False

    def meaning(self, *operands: Tensor) -> Tensor:
        element = operands[0].element
        kernel = _reading(type(self).kernel, element, self.is_unsigned)
        return zipwise((lambda *arrays: kernel(*arrays) & 1) if element is i1 else kernel, *operands)

    @classmethod
    def parse(cls, op: ParsedOp, values: list[Token], flags: list[Token], attributes: Attributes, type: Type) -> None:
        op.add_operands(values, type)
        op.add_attributes(attributes)
        op.add_attributes(_flags(cls, flags))
        op.result_types = [type]

    def print(self, printer: Printer) -> str:
        return f"{self.print_operands(printer)} : {self.type}"

    def verify(self) -> None:
        if set(self.operand_types) != {self.type}:
            raise self.error(f"needs operands of its result's type, {self.type}")
        self.require_kind(self.type, isinstance(self, OnFloats))


class Binary(SameType):
    lhs: Value
    rhs: Value


def _named(prefix: str) -> kinds.Kind:
    return kinds.instance_of(OpaqueAttr).where(f"of the form {prefix}...>", lambda flags: str(flags).startswith(prefix))


_FastMath = Annotated[OpaqueAttr, _named("#arith.fastmath<")]
_Overflow = Annotated[OpaqueAttr, _named("#arith.overflow<")]


class OnFloats(ArithOp):
    _: KW_ONLY
    fastmath: _FastMath = always(_NO_FAST_MATH)


class MayOverflow(ArithOp):
    _: KW_ONLY
    overflowFlags: _Overflow = always(_NO_OVERFLOW_FLAGS)


class MayBeExact(ArithOp):
    _: KW_ONLY
    isExact: Flag = False


class Rounds(ArithOp):
    _: KW_ONLY
    roundingmode: Annotated[int, integer(i32).where("from 0 to 4", lambda mode: 0 <= mode <= 4)] | None = None

    def evaluate(self, operands: Sequence[Tensor]) -> list[Tensor]:
        """NumPy rounds only to the nearest even."""
        results = super().evaluate(operands)
        return [each.without_contents() for each in results] if self.roundingmode else results


class AddI(Binary, MayOverflow, Commutative, name="arith.addi"):
    kernel = np.later.add


class SubI(Binary, MayOverflow, name="arith.subi"):
    kernel = np.later.subtract


class MulI(Binary, MayOverflow, Commutative, name="arith.muli"):
    kernel = np.later.multiply


class DivSI(Binary, MayBeExact, name="arith.divsi"):
    kernel = divide_toward_zero


class DivUI(Binary, MayBeExact, name="arith.divui"):
    kernel = np.later.floor_divide
    is_unsigned = True


class FloorDivSI(Binary, name="arith.floordivsi"):
    kernel = np.later.floor_divide


class CeilDivSI(Binary, name="arith.ceildivsi"):
    kernel = staticmethod(lambda x, y: x // y + (x % y != 0))


class CeilDivUI(Binary, name="arith.ceildivui"):
    kernel = staticmethod(CeilDivSI.kernel)
    is_unsigned = True


class ShLI(Binary, MayOverflow, name="arith.shli"):
    kernel = np.later.left_shift


class ShRSI(Binary, MayBeExact, name="arith.shrsi"):
    kernel = np.later.right_shift


class ShRUI(Binary, MayBeExact, name="arith.shrui"):
    kernel = np.later.right_shift
    is_unsigned = True


class RemSI(Binary, name="arith.remsi"):
    kernel = np.later.fmod


class RemUI(Binary, name="arith.remui"):
    kernel = np.later.fmod
    is_unsigned = True


class MaxSI(Binary, Commutative, name="arith.maxsi"):
    kernel = np.later.maximum


class MinSI(Binary, Commutative, name="arith.minsi"):
    kernel = np.later.minimum


class MaxUI(Binary, Commutative, name="arith.maxui"):
    kernel = np.later.maximum
    is_unsigned = True


class MinUI(Binary, Commutative, name="arith.minui"):
    kernel = np.later.minimum
    is_unsigned = True


class AndI(Binary, Commutative, name="arith.andi"):
    kernel = np.later.bitwise_and


class OrI(Binary, Commutative, name="arith.ori"):
    kernel = np.later.bitwise_or


class XOrI(Binary, Commutative, name="arith.xori"):
    kernel = np.later.bitwise_xor


class AddF(Binary, OnFloats, Rounds, Commutative, name="arith.addf"):
    kernel = np.later.add


class SubF(Binary, OnFloats, Rounds, name="arith.subf"):
    kernel = np.later.subtract


class MulF(Binary, OnFloats, Rounds, Commutative, name="arith.mulf"):
    kernel = np.later.multiply


class DivF(Binary, OnFloats, Rounds, name="arith.divf"):
    kernel = np.later.divide


class RemF(Binary, OnFloats, name="arith.remf"):
    kernel = np.later.fmod


class MaximumF(Binary, OnFloats, Commutative, name="arith.maximumf"):
    kernel = np.later.maximum


class MinimumF(Binary, OnFloats, Commutative, name="arith.minimumf"):
    kernel = np.later.minimum


class MaxNumF(Binary, OnFloats, Commutative, name="arith.maxnumf"):
    kernel = np.later.fmax


class MinNumF(Binary, OnFloats, Commutative, name="arith.minnumf"):
    kernel = np.later.fmin


class NegF(SameType, OnFloats, name="arith.negf"):
    operand: Value

    kernel = np.later.negative


class Comparison(ArithOp):
    predicate: I64
    lhs: Value
    rhs: Value

    kernels: ClassVar[dict[str, Kernel]]
    """By the predicate's name, in the order of its numbers."""

    @property
    def predicate_name(self) -> str:
        return list(self.kernels)[self.predicate]

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        name = self.predicate_name
        is_unsigned = name.startswith("u") and not isinstance(self, OnFloats)
        return zipwise(_reading(self.kernels[name], lhs.element, is_unsigned), lhs, rhs, element=i1)

    def infer_types(self) -> Sequence[Type]:
        return [self.lhs.type.with_element(i1)]

    @classmethod
    def parse(
        cls, op: ParsedOp, predicate: str, values: list[Token], flags: list[Token], attributes: Attributes, type: Type
    ) -> None:
        if predicate not in cls.kernels:
            raise ValueError(f"'{op.name}' compares by one of {', '.join(cls.kernels)}, not by '{predicate}'")
        op.add_operands(values, type)
        op.add_attributes(attributes, predicate=IntegerAttr(list(cls.kernels).index(predicate)))
        op.add_attributes(_flags(cls, flags))
        op.result_types = [type.with_element(i1)]

    def print(self, printer: Printer) -> str:
        return f" {self.predicate_name},{self.print_operands(printer, ['predicate'])} : {self.lhs.type}"

    def verify(self) -> None:
        if not 0 <= self.predicate < len(self.kernels):
            raise self.error(f"needs a predicate from 0 to {len(self.kernels) - 1}, not {self.predicate}")
        if self.lhs.type is not self.rhs.type or self.type is not self.lhs.type.with_element(i1):
            raise self.error("needs operands of one type, and a result of i1 in their shape")
        self.require_kind(self.lhs.type, isinstance(self, OnFloats))


def _or_unordered(kernel: Kernel) -> Kernel:
    return lambda x, y: kernel(x, y) | np.isnan(x) | np.isnan(y)


_ORDERS: dict[str, Kernel] = {
    "lt": np.later.less,
    "le": np.later.less_equal,
    "gt": np.later.greater,
    "ge": np.later.greater_equal,
}
_FLOAT_ORDERS: dict[str, Kernel] = {
    "eq": np.later.equal,
    **{name: _ORDERS[name] for name in ("gt", "ge", "lt", "le")},
    "ne": lambda x, y: (x < y) | (x > y),
}


class CmpI(Comparison, name="arith.cmpi"):
    kernels: ClassVar = {
        "eq": np.later.equal,
        "ne": np.later.not_equal,
        **{f"{sign}{name}": kernel for sign in "su" for name, kernel in _ORDERS.items()},
    }


class CmpF(Comparison, OnFloats, name="arith.cmpf"):
    kernels: ClassVar = {
        "false": lambda x, y: False,
        **{f"o{name}": kernel for name, kernel in _FLOAT_ORDERS.items()},
        "ord": lambda x, y: ~np.isnan(x) & ~np.isnan(y),
        **{f"u{name}": _or_unordered(kernel) for name, kernel in _FLOAT_ORDERS.items()},
        "uno": lambda x, y: np.isnan(x) | np.isnan(y),
        "true": lambda x, y: True,
    }


class Select(ArithOp, name="arith.select"):
    condition: Value
    true_value: Value
    false_value: Value

    def meaning(self, condition: Tensor, true_value: Tensor, false_value: Tensor) -> Tensor:
        same_shape([true_value.shape, false_value.shape, *([condition.shape] if condition.shape != () else [])])
        return elementwise(np.where, condition, true_value, false_value, element=true_value.element)

    @classmethod
    def parse(cls, op: ParsedOp, values: list[Token], attributes: Attributes, types: list[Type]) -> None:
        op.add_operands(values, [types[0] if types[1:] else i1, types[-1], types[-1]])
        op.add_attributes(attributes)
        op.result_types = types[-1:]

    def print(self, printer: Printer) -> str:
        condition = "" if self.condition.type is i1 else f"{self.condition.type}, "
        return f"{self.print_operands(printer)} : {condition}{self.type}"

    def verify(self) -> None:
        if self.condition.type.element is not i1 or set(self.operand_types[1:]) != {self.type}:
            raise self.error(f"needs a condition of i1 and two values of its result's type, {self.type}")


def _width(type: Any) -> int:
    return int(type.element.width)


class Cast(ArithOp):
    input: Value

    floats: ClassVar[tuple[bool, bool]] = False, False
    """Whether it takes floats, and whether it gives them."""

    def verify(self) -> None:
        for type, floats in zip((self.input.type, self.type), self.floats, strict=True):
            self.require_kind(type, floats)
        if isinstance(self, ExtSI | ExtUI | ExtF | TruncI | TruncF):
            widens = not isinstance(self, TruncI | TruncF)
            if (_width(self.type) - _width(self.input.type)) * (1 if widens else -1) <= 0:
                raise self.error(f"needs a result that is {'wider' if widens else 'narrower'} than {self.input.type}")

    @classmethod
    def parse(cls, op: ParsedOp, value: Token, flags: list[Token], attributes: Attributes, *types: Type) -> None:
        op.set_signature([value], FunctionType(types[:1], types[1:]))
        op.add_attributes(attributes)
        op.add_attributes(_flags(cls, flags))

    def print(self, printer: Printer) -> str:
        return f"{self.print_operands(printer)} : {self.input.type} to {self.type}"

    def meaning(self, input: Tensor) -> Tensor:
        if input.element is i1:  # as a signed number, true is -1
            return elementwise(lambda x: -x.astype(np.int8), input, element=self.result_element())
        return cast(input, self.result_element())


class UnsignedCast(Cast):
    nonNeg: Flag = False

    def meaning(self, input: Tensor) -> Tensor:
        return elementwise(_reading(np.asarray, input.element, is_unsigned=True), input, element=self.result_element())


class TruncI(Cast, name="arith.trunci"):
    overflowFlags: _Overflow = _NO_OVERFLOW_FLAGS

    def meaning(self, input: Tensor) -> Tensor:
        element = self.result_element()
        return elementwise(lambda x: x & 1, input, element=i1) if element is i1 else cast(input, element)


class IndexCast(Cast, name="arith.index_cast"):
    """Between `index` and an integer."""


class ExtSI(Cast, name="arith.extsi"):
    """To a wider integer, keeping the sign."""


class ExtUI(UnsignedCast, name="arith.extui"):
    """To a wider integer, with zeros."""


class ExtF(Cast, name="arith.extf"):
    """To a wider float."""

    fastmath: _FastMath | None = None

    floats = True, True


class TruncF(Cast, Rounds, name="arith.truncf"):
    """To a narrower float."""

    fastmath: _FastMath | None = None

    floats = True, True


class SIToFP(Cast, name="arith.sitofp"):
    """From a signed integer to a float."""

    floats = False, True


class UIToFP(UnsignedCast, name="arith.uitofp"):
    """From an unsigned integer to a float."""

    floats = False, True


class FPToSI(Cast, name="arith.fptosi"):
    """From a float to a signed integer."""

    floats = True, False


class FPToUI(Cast, name="arith.fptoui"):
    """From a float to an unsigned integer."""

    floats = True, False
