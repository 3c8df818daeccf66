"""What all tfl ops share."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from enum import StrEnum
from itertools import pairwise
from typing import Any, ClassVar

import irtool.lazy_numpy as np
from irtool.dialects import arith
from irtool.dialects.quant import Quantizable, UniformType, is_quantized
from irtool.dialects.quant.types import StoredType
from irtool.dialects.tf_type import QuantizedInteger
from irtool.dialects.tfl.on_integers import with_contents
from irtool.ir import (
    Constraint,
    DenseElements,
    Effects,
    FunctionType,
    Type,
    Value,
    none,
    op_class,
    shapes_compatible,
)
from irtool.ir.declarations import FieldNames
from irtool.semantics import Tensor, TensorOp
from irtool.semantics.checks import verify_broadcast
from irtool.semantics.elementwise import clamp, elementwise
from irtool.syntax import CustomSyntax, ParsedOp, Printer, Token


def _quantized(width: int, signed: bool) -> Constraint:
    return Constraint(
        f"quantized {'i' if signed else 'u'}{width}",
        lambda type: isinstance(type, StoredType) and (type.width, type.signed) == (width, signed),
    )


qi8, qi16, qi32 = (_quantized(width, signed=True) for width in (8, 16, 32))
qui8 = _quantized(8, signed=False)
q8 = qi8 | qui8


def storage_of(type: Type) -> Type:
    """The element type that the runtime stores: a quantized type's integers, whatever its scale."""
    element = type.element
    return element.storage if isinstance(element, StoredType | QuantizedInteger) else element


def has_scale(element: Type) -> bool:
    """Whether stored values stand for other numbers."""
    return isinstance(element, (StoredType, QuantizedInteger))


class Activation(StrEnum):
    NONE = "NONE"
    RELU = "RELU"
    RELU_N1_TO_1 = "RELU_N1_TO_1"
    RELU6 = "RELU6"
    TANH = "TANH"
    SIGN_BIT = "SIGN_BIT"

    @property
    def bounds(self) -> tuple[int | None, int | None] | None:
        """The range that it clamps to, if that is all it does."""
        return {"NONE": (None, None), "RELU": (0, None), "RELU_N1_TO_1": (-1, 1), "RELU6": (0, 6)}.get(self)

    def __call__(self, x: Tensor) -> Tensor:
        if self is Activation.NONE:
            return x
        if self.bounds:
            return clamp(x, *self.bounds)
        return elementwise(np.tanh if self is Activation.TANH else np.signbit, x)


class TFLOp(TensorOp, Quantizable, effects=Effects.NONE):
    """It is valid for any element type and rank that its meaning takes. `targets.litert` tells which of them run."""

    same_element: ClassVar[FieldNames] = ""
    """The names of the operands and results that must be stored alike: `"input output"`."""

    on_stored_values: ClassVar[bool] = False
    """Its meaning takes quantized tensors as they are."""

    honours_scales = True
    takes_refined_operands = True

    def named_values(self, names: str) -> list[tuple[str, Value]]:
        """The operands and results in the fields `names`, each with its field's name. Absent ones are left out."""
        fields = (*self.signature.operands, *self.signature.results)
        groups = dict(zip((f.spelling for f in fields), self.operand_groups() + self.result_groups(), strict=True))
        return [(name, value) for name in names.split() for value in groups[name] if value.type is not none]

    def require_types(self, names: str, constraint: Constraint) -> None:
        for name, value in self.named_values(names):
            if not constraint.accepts(value.type):
                raise self.error(f"needs '{name}' to be {constraint}, but it is {value.type}")

    def require_same_element(self, names: str) -> None:
        """Quantized types count as alike where their storage is."""
        for (first, a), (second, b) in pairwise(self.named_values(names)):
            if storage_of(a.type) is not storage_of(b.type):
                raise self.error(f"needs '{first}' and '{second}' of one element type, but has {a.type} and {b.type}")

    def require_same_scale(self, names: str) -> None:
        quantized = [each for each in self.named_values(names) if isinstance(each[1].type.element, UniformType)]
        for (first, a), (second, b) in pairwise(quantized):
            if a.type.element is not b.type.element:
                raise self.error(f"needs '{first}' and '{second}' quantized alike, but has {a.type} and {b.type}")

    def verify(self) -> None:
        if self.same_element and len({each.element for each in (*self.operand_types, *self.result_types)}) > 1:
            self.require_same_element(self.same_element)

    def evaluate(self, operands: Sequence[Tensor]) -> list[Tensor]:
        """A meaning speaks of real numbers, so of quantized tensors it tells the shapes, and a kernel the contents."""
        declared = self.result_types if self.is_typed else ()
        elements = [x.element for x in operands] + [type.element for type in declared]
        if self.on_stored_values or not operands or not any(map(has_scale, elements)):
            return super().evaluate(operands)
        results = super().evaluate([x.without_contents() if has_scale(x.element) else x for x in operands])
        if self.reads_only_shapes or len(results) != len(declared):
            return results
        results = [Tensor(type.element, x.shape) for x, type in zip(results, declared, strict=True)]
        is_known = all(x.is_concrete or x.element is none for x in operands)
        return with_contents(self, operands, results) if is_known else results

    def constant(self, value: DenseElements, type: Type) -> Value | None:
        if is_quantized(type):
            return None
        const = arith.Constant if value.type is type else op_class("tfl.pseudo_const")
        return const(value).typed(type) if const else None


class FusesActivation(TFLOp):
    """An op that applies an activation to its result."""

    _: KW_ONLY
    fused_activation_function: Activation

    implied_attributes = {"fused_activation_function": Activation.NONE}

    def constant(self, value: DenseElements, type: Type) -> Value | None:
        """LiteRT ignores an activation that is no clamp, so a fold would decide what a model's op computes."""
        return super().constant(value, type) if self.fused_activation_function.bounds else None


class KeepsShape(TFLOp):
    """Its result has the shape of its first operand."""

    def verify(self) -> None:
        if not shapes_compatible(self.operands[0].type.shape, self.type.shape):
            raise self.error(f"keeps the shape of {self.operands[0].type}, but declares {self.type}")


class Broadcasts(TFLOp):
    """Its operands broadcast to the shape of its result."""

    def verify(self) -> None:
        verify_broadcast(self)


class BinarySyntax(CustomSyntax):
    """`name %a, %b : T` where all types are alike, else the generic form without quotes."""

    takes_any_signature = True

    @classmethod
    def parse(
        cls,
        op: ParsedOp,
        values: list[Token],
        properties: dict[str, Any] | None,
        attributes: dict[str, Any] | None,
        type: Type,
    ) -> None:
        op.set_signature(values, type if isinstance(type, FunctionType) else FunctionType((type, type), (type,)))
        op.add_attributes((attributes or {}) | (properties or {}))

    def print(self, printer: Printer) -> str:
        if any(operand.type is not self.type for operand in self.operands):
            return printer.generic_tail(self)
        return f" {printer.values(self.operands)}{printer.attributes(self)} : {self.type}"
