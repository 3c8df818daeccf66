"""Constants, counting, tuples and tokens."""

from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects.hlo.base import Computes, HloOp, Operand, distinct_axes
from irtool.dialects.hlo.syntax import Clause, Listed, Parts, number, numbers
from irtool.dialects.quant import is_quantized
from irtool.ir import I32, I64, Effects, Elements, FunctionType, IntegerType, TupleType, Type, Value
from irtool.semantics import Tensor, TensorConstant, TensorOp
from irtool.semantics.state import is_running
from irtool.semantics.tensor import as_sizes, derive
from irtool.syntax import CustomSyntax, NamesResult, ParsedOp, Printer


class Constant(CustomSyntax, NamesResult, HloOp, TensorConstant, name="stablehlo.constant"):
    value: Elements

    def result_name(self) -> str | None:
        return None if self.is_mhlo else "c" if isinstance(self.type.element, IntegerType) else "cst"

    @classmethod
    def parse(cls, op: ParsedOp, *parts: Any) -> None:
        if len(parts) > 2:
            values, properties, attributes, signature = parts
            op.set_signature(values, signature)
            op.add_attributes((attributes or {}) | (properties or {}))
        elif isinstance(value := parts[1], Elements):
            op.add_attributes(parts[0], value=value)
            op.result_types = [value.type]
        else:
            raise ValueError(f"'{op.name}' needs the elements of a tensor, such as dense<1> : tensor<i32>")

    def print(self, printer: Printer) -> str:
        if self.value.type is not self.type:
            return printer.generic_tail(self)
        return f"{printer.attributes(self, ['value'])} {printer.attribute(self.value)}"

    def verify(self) -> None:
        held = self.value.type
        if not self.type.is_compatible(held.with_element(self.type.element) if is_quantized(self.type) else held):
            raise self.error(f"has the type {self.type}, but its value has the type {held}")


class _Counts(Listed, Computes):
    clauses = (Clause("dim", "iota_dimension", number),)

    def _counting(self, shape: Sequence[Any], axis: int) -> Tensor:
        distinct_axes([axis], len(shape), "iota_dimension")
        along_axis = [-1 if each == axis else 1 for each in range(len(shape))]
        return derive(self.result_element(), shape, lambda: np.arange(shape[axis]).reshape(along_axis))


class Iota(_Counts, name="stablehlo.iota"):
    iota_dimension: I64

    one_type = True

    def meaning(self) -> Tensor:
        return self._counting(self.declared_shape(), self.iota_dimension)


class DynamicIota(_Counts, name="stablehlo.dynamic_iota"):
    output_shape: Operand
    iota_dimension: I64

    def meaning(self, output_shape: Tensor) -> Tensor:
        return self._counting(as_sizes(output_shape.elements()), self.iota_dimension)


def _holding(type: Type, members: Sequence[Tensor]) -> Tensor:
    """A tuple or a token, as one object. It has contents only in a run."""
    if not is_running():
        return Tensor.of_type(type)
    held = np.empty((), object)
    held[()] = members
    return Tensor(type, (), held)


class Tuple(Listed, TensorOp, name="stablehlo.tuple", effects=Effects.NONE):
    val: Sequence[Value]

    honours_scales = True

    def meaning(self, val: Sequence[Tensor]) -> Tensor:
        return _holding(self.type, val)

    @classmethod
    def read_types(cls, types: list[Type], operands: int) -> FunctionType:
        if len(types) != 1 or not isinstance(types[0], TupleType):
            raise ValueError(f"'{cls.op_name}' needs the type of its result, a tuple")
        return FunctionType(types[0].members, (types[0],))

    def short_types(self) -> str:
        return str(self.type)

    def verify(self) -> None:
        if self.type is not (made := TupleType(self.operand_types)):
            raise self.error(f"gives {made}, but declares {self.type}")


class GetTupleElement(Listed, TensorOp, name="stablehlo.get_tuple_element", effects=Effects.NONE):
    operand: Value
    index: I32

    def meaning(self, operand: Tensor) -> Tensor:
        return operand.data[()][self.index] if operand.is_concrete else Tensor.of_type(self.type)

    @classmethod
    def read_parts(cls, op: ParsedOp, parts: Parts) -> dict[str, Any]:
        if len(parts) != 1 or len(brackets := numbers(parts[0][1])) != 1:
            raise ValueError(f"'{op.name}' needs one index, as in %0[1]")
        return {"index": brackets[0]}

    def spell_parts(self, operands: list[str]) -> list[str]:
        return [f"{operands[0]}[{self.index}]"]

    def verify(self) -> None:
        type = self.operand.type
        if not isinstance(type, TupleType) or not 0 <= self.index < len(type.members):
            raise self.error(f"needs a tuple with an element {self.index}, but has {type}")
        if not self.type.is_compatible(type.members[self.index]):
            raise self.error(f"gives {type.members[self.index]}, but declares {self.type}")


class _GivesToken(Listed, TensorOp, effects=Effects.NONE):
    one_type = True

    def meaning(self, *_: Sequence[Tensor]) -> Tensor:
        return _holding(self.type, ())


class CreateToken(_GivesToken, name="stablehlo.create_token"):
    """A token, by which ops with side effects are ordered."""


class AfterAll(_GivesToken, name="stablehlo.after_all"):
    inputs: Sequence[Value]
