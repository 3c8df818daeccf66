"""What a composition does besides calling tf ops. Each of these folds away once the op's attributes are known."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from irtool import ir
from irtool.dialects.tfr.types import ListType, a_list, a_tensor, an_attribute, attr, is_vector
from irtool.ir import AnyAttribute, Effects, FunctionType, Op, Type, Value, any_tensor, f32, i1, i64, index, one_of
from irtool.syntax import CustomSyntax, ParsedOp, Printer, Token

_Attributes = dict[str, Any] | None
_Tensor = Annotated[Value, a_tensor]
_Attr = Annotated[Value, one_of(attr)]
_Scale = Annotated[Value, one_of(f32)]
_ZeroPoint = Annotated[Value, one_of(i64)]
_Sequence = Annotated[Value, a_list | attr]
_castable = any_tensor | a_tensor | a_list


class TFROp(Op, effects=Effects.NONE):
    takes_refined_operands: ClassVar[bool] = True


class Cast(TFROp, name="tfr.cast", results={"out": _castable}):
    """Between a builtin tensor and a tfr tensor, or between tfr types that differ in their keys."""

    arg: Annotated[Value, _castable]

    def verify(self) -> None:
        if isinstance(self.arg.type, ListType) != isinstance(self.type, ListType):
            raise self.error(f"cannot make {self.type} of {self.arg.type}")


class Constant(CustomSyntax, ir.Constant, name="tfr.constant", results={"out": one_of(attr)}):
    value: AnyAttribute

    def infer_types(self) -> Sequence[Type]:
        return [attr]

    @classmethod
    def parse(cls, op: ParsedOp, value: Any, type: Type) -> None:
        op.add_attributes(value=value)
        op.result_types = [type]

    def print(self, printer: Printer) -> str | None:
        return None if self.attributes else f" {printer.attribute(self.value)} -> {self.type}"


class ConstantTensor(TFROp, name="tfr.constant_tensor", results={"out": any_tensor | a_tensor}):
    """The tensor that holds a number, or an array of numbers."""

    arg: Annotated[Value, an_attribute]

    def verify(self) -> None:
        given, type = self.arg.type, self.type
        if a_tensor.accepts(type):
            return
        if type.static_shape is None:
            raise self.error(f"needs a result of a static shape, not {type}")
        is_same_vector = is_vector(given) and "".join(str(given).split()) == str(type).replace("tensor", "vector", 1)
        if not is_same_vector and type is not given.with_shape(()):
            raise self.error(f"keeps the shape and the element type, so it cannot make {type} of {given}")


class BuildList(TFROp, name="tfr.build_list", results={"out": a_list | attr}):
    """A list of tensors, or an array of attributes."""

    members: Sequence[Annotated[Value, a_tensor | an_attribute]]

    def verify(self) -> None:
        for type in self.operand_types:
            if a_tensor.accepts(type) != a_list.accepts(self.type):
                raise self.error(f"cannot put {type} in a {self.type}")


class GetElement(CustomSyntax, TFROp, name="tfr.get_element", results={"out": a_tensor | an_attribute}):
    """A tensor of a list, or a member of an array."""

    sequence: _Sequence
    position: Annotated[Value, one_of(index)]

    @classmethod
    def parse(cls, op: ParsedOp, sequence: Token, position: Token, attributes: _Attributes, type: FunctionType) -> None:
        op.set_signature([sequence, position], type)
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str:
        element = f"{printer.value(self.sequence)}[{printer.value(self.position)}]"
        return f" {element}{printer.attributes(self)} : {printer.signature(self)}"

    def verify(self) -> None:
        if a_tensor.accepts(self.type) != a_list.accepts(self.sequence.type):
            raise self.error(f"cannot find {self.type} in a {self.sequence.type}")


class _Query(CustomSyntax, TFROp):
    @classmethod
    def parse(cls, op: ParsedOp, values: list[Token], attributes: _Attributes, type: Type) -> None:
        op.add_operands(values)
        op.add_attributes(attributes)
        op.result_types = [type]

    def print(self, printer: Printer) -> str:
        return f" {printer.values(self.operands)}{printer.attributes(self)} -> {self.type}"


class GetLength(_Query, name="tfr.get_length", results={"out": one_of(index)}):
    sequence: _Sequence


class GetShape(_Query, name="tfr.get_shape", results={"out": one_of(ir.OpaqueType("!shape.shape"))}):
    arg: _Tensor


class GetElementType(_Query, name="tfr.get_element_type", results={"out": one_of(attr)}):
    arg: _Tensor


class Equal(_Query, name="tfr.equal", results={"out": one_of(i1)}):
    lhs: _Attr
    rhs: _Attr


class _QuantHelper(CustomSyntax, TFROp):
    @classmethod
    def parse(cls, op: ParsedOp, values: list[Token], attributes: _Attributes, type: FunctionType) -> None:
        op.set_signature(values, type)
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str:
        return f"({printer.values(self.operands)}){printer.attributes(self)} : {printer.signature(self)}"


class QuantRawData(_QuantHelper, name="tfr.quant_raw_data", results={"out": a_tensor | a_list}):
    """The stored integers of a quantized tensor, or of each in a list."""

    input: Annotated[Value, a_tensor | a_list]

    def verify(self) -> None:
        if not self.type.is_compatible(self.input.type):
            raise self.error(f"cannot make {self.type} of {self.input.type}")


class QuantParameters(_QuantHelper, name="tfr.quant_qparam", results={"scale": a_tensor, "zp": a_tensor}):
    input: _Tensor


class QuantScaleFactor(_QuantHelper, name="tfr.quant_scale_factor", results={"out": a_tensor}):
    """What takes the sum of products of an input and a filter to the scale of the output."""

    out_scale: _Scale
    in_scales: Annotated[Value, a_list]


class QuantRescale(_QuantHelper, name="tfr.quant_rescale", results={"out": a_tensor}):
    input: _Tensor
    scale: _Tensor
    zero_point: _ZeroPoint


class QuantActivationRange(_QuantHelper, name="tfr.quant_act_range", results={"min": a_tensor, "max": a_tensor}):
    """The int8 values to which a fused activation clamps."""

    activation: _Attr
    scale: _Scale
    zero_point: _ZeroPoint
