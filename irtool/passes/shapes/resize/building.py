"""Builds the ops that compute a new size."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.shapes import Facts
from irtool.dialects import tf, tfl
from irtool.ir import (
    Constant,
    DenseElements,
    IntegerAttr,
    IRError,
    Isolated,
    Op,
    TensorType,
    Type,
    Value,
    captured_values,
    create,
    i32,
    replace,
)
from irtool.semantics import Dims, Tensor
from irtool.semantics.tensor import spell
from irtool.symbolic import Dim, unknown


def prevented(op: Op, why: str) -> IRError:
    return op.error(f"prevents resizing: {why}")


class Builder:
    """Makes shape computations in the dialect of an op."""

    def __init__(self, op: Op, facts: Facts, element: Type) -> None:
        self.op, self.is_tf, self.element = op, op.op_name.startswith("tf."), element
        self.facts = facts

    @cached_property
    def axes(self) -> dict[Dim, tuple[Value, int, int]]:
        """Where each size can be read: if possible from an operand, and else from the nearest value before the op."""
        values = [*self.op.operands, *captured_values(*self.op.regions), *_visible_at(self.op)]
        return {
            dim: (value, axis, self.facts[value].rank)
            for value in reversed(values)
            for axis, dim in enumerate(self.facts[value].shape or ())
        }

    def filled(self, type: Type, size: Dim, is_reciprocal: bool) -> Value:
        """A tensor of `type` that holds `size`."""
        if isinstance(size, int):
            return self.constant(np.full(type.static_shape or (), 1 / size if is_reciprocal else size), type.element)
        if type.size != 1:
            raise prevented(self.op, "a constant of several elements cannot follow a dynamic size")
        number = self._op("Reshape", "reshape", self.vector([size]), self.constant(type.shape), type.with_element(i32))
        if type.element is not i32:
            number = self._op("Cast", "cast", number, type)
        if is_reciprocal:
            number = self._op("RealDiv", "div", self.constant(1, type.element), number, type)
        return number

    def reduction(self, axes: Sequence[int]) -> Op:
        """What the op, which is a pool, comes to if its window covers `axes` whole."""
        names = ("Max", "reduce_max") if "max" in self.op.op_name.lower() else ("Mean", "mean")
        reduced = self._op(*names, self.op.operands[0], self.constant(axes), self.op.type, keep_dims=True)
        activation = getattr(self.op, "fused_activation_function", "NONE")
        return reduced if activation == "NONE" else create(f"tfl.{activation.lower()}", [reduced], [self.op.type])

    def broadcast(self, value: Value, dims: Dims) -> Value:
        type = Tensor(value.type.element, dims).type
        held = getattr(value, "value", None) if isinstance(value, Constant) else None
        if isinstance(held, DenseElements) and held.is_splat and held.type is value.type and type.static_shape:
            assert isinstance(value, Op)
            return replace(value, value=DenseElements(type, held.array.flat[0])).typed(type)
        if isinstance(held, DenseElements) and held.is_splat and held.type is value.type:
            value = self.constant(held.array.flat[0], type.element)  # its old sizes need not broadcast to the new
        if isinstance(value, tf.Fill | tfl.Fill):
            value = value.operands[1]
        return create("tf.BroadcastTo" if self.is_tf else "tfl.broadcast_to", [value, self.vector(dims)], [type])

    def transpose(self, value: Value, permutation: Sequence[int], type: Type) -> Op:
        return create("tf.Transpose" if self.is_tf else "tfl.transpose", [value, self.constant(permutation)], [type])

    def vector(self, dims: Sequence[Dim]) -> Value:
        if any(not isinstance(dim, int) and self._multiple(dim) is None for dim in dims):
            sizes = spell(dim if isinstance(dim, int) else unknown() for dim in dims)
            raise prevented(self.op, f"it needs the sizes {sizes}, which no shape at hand tells")
        parts: list[Value] = []
        for is_static, run in groupby(dims, lambda dim: isinstance(dim, int)):
            alike = list(run)
            parts += [self.constant(alike)] if is_static else [self._size(dim) for dim in alike]
        if len(parts) < 2:
            return parts[0] if parts else self.constant([])
        if self.is_tf:
            return create("tf.ConcatV2", [*parts, self.constant(0)], [self._type(len(dims))])
        attributes: dict[str, Any] = {"axis": IntegerAttr(0, i32), "fused_activation_function": "NONE"}
        return create("tfl.concatenation", parts, [self._type(len(dims))], attributes)

    def _multiple(self, dim: Dim) -> tuple[Dim, Dim] | None:
        """A size that can be read, and the whole factor that makes it `dim`."""
        if dim in self.axes:
            return dim, 1
        open_sizes = (each for each in self.axes if not isinstance(each, int))
        return next(((each, dim // each) for each in open_sizes if isinstance(dim // each, int)), None)

    def _size(self, dim: Dim) -> Value:
        readable, factor = self._multiple(dim) or (dim, 1)
        value, axis, rank = self.axes[readable]
        shape = self._op("Shape", "shape", value, self._type(rank))
        size = self._op("Slice", "slice", shape, self.constant([axis]), self.constant([1]), self._type(1))
        return size if factor == 1 else self._op("Mul", "mul", size, self.constant([factor]), self._type(1))

    def _op(self, in_tf: str, in_tfl: str, *operands_and_type: Any, **attributes: Any) -> Op:
        *operands, type = operands_and_type
        if not self.is_tf and in_tfl in ("mul", "div"):
            attributes["fused_activation_function"] = "NONE"
        return create(f"tf.{in_tf}" if self.is_tf else f"tfl.{in_tfl}", operands, [type], attributes)

    def constant(self, values: Any, element: Type | None = None) -> Value:
        value = DenseElements.of(values, element or self.element)
        return create("tf.Const" if self.is_tf else "tfl.pseudo_const", [], [value.type], {"value": value})

    def _type(self, length: int) -> Type:
        return TensorType((length,), self.element)


def _visible_at(op: Op) -> list[Value]:
    """The values that `op` may use, the nearest first."""
    values: list[Value] = []
    while op.parent and not isinstance(op, Isolated):
        earlier = op.previous_op
        while earlier:
            values += earlier.results
            earlier = earlier.previous_op
        values += op.parent.arguments
        if not op.parent_op:
            break
        op = op.parent_op
    return values
