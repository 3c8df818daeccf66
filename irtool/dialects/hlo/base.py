"""What all stablehlo ops share, and how each gets its twin in mhlo."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from types import new_class
from typing import Annotated, Any, ClassVar, TypeVar

import irtool.lazy_numpy as np
from irtool.dialects.hlo.attributes import DIALECTS, MHLO_KINDS
from irtool.dialects.quant import UniformType, is_quantized
from irtool.ir import Array, DenseElements, Effects, Op, Type, Value, any_tensor, dialect, f64, op_class
from irtool.ir.signature import Signature
from irtool.semantics import Dims, ShapeChecked, ShapeError, Tensor
from irtool.semantics.elementwise import cast, same_shape
from irtool.semantics.requirements import unify
from irtool.semantics.tensor import derive, spell

AnOp = TypeVar("AnOp", bound="HloOp")
Operand = Annotated[Value, any_tensor]


class HloOp(Op):
    @property
    def is_mhlo(self) -> bool:
        return self.op_name.startswith("mhlo.")

    def sibling(self, cls: type[AnOp]) -> type[AnOp]:
        """`cls` in this op's dialect."""
        return _twin(cls) if self.is_mhlo else cls

    @classmethod
    def complete_declaration(cls) -> None:
        if cls.op_name.startswith("mhlo."):
            fields = cls.signature.fields.values()
            respelled = {
                each.name: dataclasses.replace(each, kind=MHLO_KINDS.get(each.kind, each.kind)) for each in fields
            }
            cls.signature = Signature(respelled, cls.signature.results, equal_groups=True)


def _twin(cls: Any) -> Any:
    name = cls.op_name.replace(*DIALECTS)
    return dialect("mhlo").ops.get(name) or new_class(cls.__name__, (cls,), {"name": name})


def _define_twin(name: str) -> type[Op] | None:
    original = dialect("stablehlo").ops.get(f"stablehlo.{name.removeprefix('mhlo.')}")
    return _twin(original) if original else None


dialect("mhlo").define_op = _define_twin
dialect("mhlo").table_names = lambda: [name.replace(*DIALECTS) for name in dialect("stablehlo").ops]


class Computes(HloOp, ShapeChecked, effects=Effects.NONE):
    """An op on tensors. With quantized types, it works on the real numbers that they stand for."""

    honours_scales = True
    takes_refined_operands = True
    on_stored_values: ClassVar[bool] = False
    """Its meaning takes quantized operands as they are."""
    converts: ClassVar[bool] = False
    """Its results may have another element type than its meaning gives."""

    def evaluate(self, operands: Sequence[Tensor]) -> list[Tensor]:
        if self.on_stored_values:
            return super().evaluate(operands)
        results = super().evaluate([as_real(each) for each in operands])
        if not self.is_typed:
            stored = next((each.element for each in operands if is_quantized(each.element)), None)
            return [as_element(each, stored) if stored and each.element is f64 else each for each in results]
        if len(results) != len(self.results):
            return results
        if not self.converts and not any(map(is_quantized, (*self.operand_types, *self.result_types))):
            for tensor, type in zip(results, self.result_types, strict=True):
                if tensor.element is not type.element:
                    raise ShapeError(f"gives elements of type {tensor.element}, but declares {type}")
        return [as_element(tensor, type.element) for tensor, type in zip(results, self.result_types, strict=True)]

    def constant(self, value: DenseElements, type: Type) -> Value | None:
        const = op_class("mhlo.constant" if self.is_mhlo else "stablehlo.constant")
        return const(value) if const and value.type is type and not is_quantized(type) else None

    def declared_shape(self) -> Dims:
        """The result's shape, for ops that take it from their type."""
        return Tensor.of_type(self.type).dims

    def verify(self) -> None:
        for type in self.result_types:
            if not any_tensor.accepts(type):
                raise self.error(f"gives tensors, but declares {type}")


def alike(*tensors: Tensor, what: str = "operands") -> list[Tensor]:
    """`tensors`, each with all that the others tell of their one shape."""
    shape = same_shape([each.shape for each in tensors], f"the shapes of its {what}")
    return [each if each.shape == shape else Tensor(each.element, shape) for each in tensors]


def require_one_element(*tensors: Tensor) -> None:
    if len(elements := dict.fromkeys(each.element for each in tensors)) > 1:
        raise ShapeError(f"needs operands of one element type, but has {' and '.join(map(str, elements))}")


def distinct_axes(axes: Sequence[int], rank: int, name: str) -> Sequence[int]:
    """`axes`, which count from the front only."""
    if len(set(axes)) != len(axes) or not all(0 <= axis < rank for axis in axes):
        raise ShapeError(f"needs '{name}' to name distinct axes in [0, {rank}), but it is {spell(axes)}")
    return axes


def _scale_and_zero(element: UniformType, x: Tensor) -> tuple[Array, Array]:
    along_axis = [1] * x.rank
    if element.axis is not None:
        along_axis[x.axis(element.axis)] = -1
        unify(x.dims[element.axis], len(element.scales), "the size of the quantized axis and the number of scales")
    return np.reshape(element.scales, along_axis), np.reshape(element.zero_points, along_axis)


def as_real(x: Tensor) -> Tensor:
    """The numbers that `x` stands for, if it is quantized."""
    if not is_quantized(element := x.element):
        return x
    if not isinstance(element, UniformType) or not x.is_concrete:
        return Tensor(f64, x.shape)
    scale, zero = _scale_and_zero(element, x)
    return derive(f64, x.shape, lambda stored: (stored - zero) * scale, x)


def as_element(x: Tensor, element: Type) -> Tensor:
    """`x` converted, or quantized."""
    if not is_quantized(element):
        return x if x.element is element else cast(x, element)
    if not isinstance(element, UniformType) or not x.is_concrete:
        return Tensor(element, x.shape)
    scale, zero = _scale_and_zero(element, x)
    return derive(element, x.shape, lambda real: np.clip(np.rint(real / scale + zero), *element.bounds), x)
