"""Computations on shapes, as tensors of `index`. A value of the opaque type `!shape.shape` only passes through."""

from collections.abc import Sequence
from typing import Any

from irtool.ir import DenseElements, Effects, FunctionType, TensorType, Type, Value, index
from irtool.ir.types import spell_types
from irtool.semantics import ShapeChecked, Tensor, TensorConstant, shaping
from irtool.semantics.elementwise import broadcast_shapes
from irtool.semantics.tensor import product
from irtool.symbolic import NotKnown
from irtool.syntax import CustomSyntax, ParsedOp, Printer, Token

_Attributes = dict[str, Any] | None


class ConstShape(CustomSyntax, TensorConstant, name="shape.const_shape"):
    shape: DenseElements

    @property
    def value(self) -> DenseElements:
        return self.shape

    def infer_types(self) -> Sequence[Type]:
        return [self.shape.type]

    @classmethod
    def parse(cls, op: ParsedOp, attributes: _Attributes, sizes: list[Any], type: Type) -> None:
        if not all(isinstance(size, int) and 0 <= size < 1 << 63 for size in sizes):
            raise ValueError(f"'{op.name}' needs a list of sizes, such as [2, 3]")
        op.add_attributes(attributes, shape=DenseElements.of(sizes, index))
        op.result_types = [type]

    def print(self, printer: Printer) -> str:
        return f" {printer.attributes(self, ['shape'])}{self.shape.array.tolist()} : {self.type}"

    def verify(self) -> None:
        if isinstance(self.type, TensorType) and not self.type.is_compatible(self.shape.type):
            raise self.error(f"has the type {self.type}, but its sizes have the type {self.shape.type}")


class _ShapeOp(CustomSyntax, ShapeChecked, effects=Effects.NONE):
    reads_only_shapes = takes_refined_operands = True

    def evaluate(self, operands: Sequence[Tensor]) -> list[Tensor]:
        types = (*self.operand_types, *(self.result_types if self.is_typed else ()))
        if not all(isinstance(type, TensorType) or type is index for type in types):
            raise NotKnown("an opaque shape holds no sizes")
        return super().evaluate(operands)

    def constant(self, value: DenseElements, type: Type) -> Value | None:
        return ConstShape(value).typed(type) if isinstance(type, TensorType) else None

    @classmethod
    def parse(cls, op: ParsedOp, values: list[Token], attributes: _Attributes, types: list[Type], result: Type) -> None:
        op.set_signature(values, FunctionType(tuple(types), (result,)))
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str:
        types = f"{spell_types(self.operand_types)} -> {self.type}"
        return f" {printer.values(self.operands)}{printer.attributes(self)} : {types}"


class ShapeOf(_ShapeOp, name="shape.shape_of"):
    arg: Value

    def meaning(self, arg: Tensor) -> Tensor:
        return shaping.shape_of(arg, index)


class ToExtentTensor(_ShapeOp, name="shape.to_extent_tensor"):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return input


class Broadcast(_ShapeOp, name="shape.broadcast"):
    shapes: Sequence[Value]

    def meaning(self, shapes: Sequence[Tensor]) -> Tensor:
        return Tensor.of_dims(broadcast_shapes(*(shape.elements() for shape in shapes)), index)


class NumElements(_ShapeOp, name="shape.num_elements"):
    shape: Value

    def meaning(self, shape: Tensor) -> Tensor:
        return Tensor.of_dims(product(shape.elements()), index)
