"""Elementwise ops whose operands may differ in shape."""

from dataclasses import KW_ONLY
from typing import Annotated, Any, ClassVar

from irtool.dialects import hlo
from irtool.dialects.chlo.functions import NextAfter, Polygamma, Written, Zeta
from irtool.dialects.hlo.attributes import (
    ComparisonDirection,
    ComparisonType,
    Numbers,
    spelled_in,
)
from irtool.dialects.hlo.base import Computes, Operand, distinct_axes, require_one_element
from irtool.ir import (
    TensorOf,
    Value,
    i1,
)
from irtool.semantics import ShapeError, Tensor, shaping
from irtool.semantics.elementwise import broadcast_shapes, select
from irtool.semantics.tensor import spell
from irtool.syntax import Printer


class _Broadcasts(Written, Computes):
    def spell_types(self, printer: Printer) -> str:
        return printer.signature(self)


class BroadcastBinary(_Broadcasts):
    """`plain`, after broadcasting as NumPy does. `broadcast_dimensions` may place the axes of the lesser rank."""

    lhs: Operand
    rhs: Operand
    _: KW_ONLY
    broadcast_dimensions: Numbers | None = None

    plain: ClassVar[Any]

    def on_equal_shapes(self, lhs: Value, rhs: Value) -> hlo.Elementwise:
        """A pending op that computes the same of operands which have been broadcast."""
        return self.plain(lhs, rhs)

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        lhs, rhs = self._lifted(lhs, rhs), self._lifted(rhs, lhs)
        shape = broadcast_shapes(lhs.shape, rhs.shape)
        operands = (Tensor(x.element, None) if shape is None else shaping.broadcast_to(x, shape) for x in (lhs, rhs))
        return self.on_equal_shapes(self.lhs, self.rhs).evaluate(list(operands))[0]

    def _lifted(self, x: Tensor, other: Tensor) -> Tensor:
        if (axes := self.broadcast_dimensions) is None or x.rank >= other.rank:
            return x
        if len(distinct_axes(axes, other.rank, "broadcast_dimensions")) != x.rank or sorted(axes) != list(axes):
            raise ShapeError(f"needs {x.rank} ascending 'broadcast_dimensions', but has {spell(axes)}")
        return shaping.reshape(x, [x.dims[axes.index(axis)] if axis in axes else 1 for axis in range(other.rank)])


class BroadcastCompare(BroadcastBinary, name="chlo.broadcast_compare"):
    comparison_direction: Annotated[ComparisonDirection, spelled_in("chlo", ComparisonDirection)]
    compare_type: Annotated[ComparisonType, spelled_in("chlo", ComparisonType)] | None = None

    def on_equal_shapes(self, lhs: Value, rhs: Value) -> hlo.Elementwise:
        return hlo.Compare(lhs, rhs, self.comparison_direction, self.compare_type)


def _declare_broadcasting(plain: type[hlo.Elementwise]) -> None:
    name = f"chlo.broadcast_{plain.op_name.partition('.')[2]}"
    type(f"Broadcast{plain.__name__}", (BroadcastBinary,), {"plain": plain}, name=name)


for _plain in (
    *(hlo.Add, hlo.Subtract, hlo.Multiply, hlo.Divide, hlo.Remainder, hlo.Power, hlo.Maximum, hlo.Minimum, hlo.Atan2),
    *(hlo.And, hlo.Or, hlo.Xor, hlo.ShiftLeft, hlo.ShiftRightArithmetic, hlo.ShiftRightLogical, hlo.Complex),
    *(NextAfter, Polygamma, Zeta),
):
    _declare_broadcasting(_plain)


class BroadcastSelect(_Broadcasts, name="chlo.broadcast_select"):
    pred: Annotated[Value, TensorOf(i1)]
    on_true: Operand
    on_false: Operand

    def meaning(self, pred: Tensor, on_true: Tensor, on_false: Tensor) -> Tensor:
        require_one_element(on_true, on_false)
        return select(pred, on_true, on_false)
