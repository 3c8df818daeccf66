"""What all tfl ops share."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from enum import StrEnum
from typing import Any

import numpy as np

from irtool.dialects import arith
from irtool.dialects.quant import is_quantized
from irtool.ir import DenseElements, Effects, FunctionType, Type, Value, op_class
from irtool.semantics import Tensor, TensorOp
from irtool.semantics.elementwise import clamp, elementwise
from irtool.syntax import CustomSyntax, ParsedOp, Printer, Token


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


class TFLOp(TensorOp, effects=Effects.NONE):
    takes_refined_operands = True

    def evaluate(self, operands: Sequence[Tensor]) -> list[Tensor]:
        """A meaning speaks of real numbers, so of quantized operands it tells only the results' shapes."""
        if not any(is_quantized(operand.element) for operand in operands):
            return super().evaluate(operands)
        results = super().evaluate([x.without_contents() if is_quantized(x.element) else x for x in operands])
        if self.is_typed and len(results) == len(self.results):
            return [Tensor(type.element, x.shape) for x, type in zip(results, self.result_types, strict=True)]
        return results

    def constant(self, value: DenseElements, type: Type) -> Value | None:
        if is_quantized(type):
            return None
        const = arith.Constant if value.type is type else op_class("tfl.pseudo_const")
        return const(value).typed(type) if const else None


class FusesActivation(TFLOp):
    """An op that applies an activation to its result."""

    _: KW_ONLY
    fused_activation_function: Activation


class BinarySyntax(CustomSyntax):
    """`name %a, %b : T` where all types are alike, else the generic form without quotes."""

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
