"""The changes that resizing makes to an op."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

from irtool.analysis.shapes import Facts
from irtool.ir import (
    Constant,
    DenseElements,
    IntegerAttr,
    IRError,
    Op,
    TensorType,
    Type,
    Value,
    captured_values,
    create,
    i32,
    insert_before,
    place,
    replace,
)
from irtool.semantics import Dims, Tensor
from irtool.semantics.tensor import spell
from irtool.symbolic import Dim, evaluate, unknown

Change = Callable[[], None]


class Edit:
    def at(self, sizes: Mapping[str, Dim]) -> "Edit":
        """This edit with `sizes` put in for symbols."""
        return self

    def preview(self, op: Op, operands: list[Tensor]) -> tuple[Op, list[Tensor]]:
        """The op and its operands as they will be."""
        raise NotImplementedError

    def prepare(self, op: Op, facts: Facts) -> Change:
        """What makes the change. Whatever could go wrong does so now."""
        raise NotImplementedError


@dataclass(frozen=True)
class NewEndMask(Edit):
    mask: int

    def preview(self, op: Op, operands: list[Tensor]) -> tuple[Op, list[Tensor]]:
        return replace(op, end_mask=self.mask).typed(op.type), operands

    def prepare(self, op: Op, facts: Facts) -> Change:
        return lambda: setattr(op, "end_mask", self.mask)


@dataclass(frozen=True)
class NewSizes(Edit):
    """The operand at `position` becomes the vector `dims`."""

    position: int
    dims: Dims
    one_may_be_open: bool = False

    def at(self, sizes: Mapping[str, Dim]) -> Edit:
        return NewSizes(self.position, _at(self.dims, sizes), self.one_may_be_open)

    def preview(self, op: Op, operands: list[Tensor]) -> tuple[Op, list[Tensor]]:
        vector = Tensor.of_dims(self.dims, operands[self.position].element)
        return op, [*operands[: self.position], vector, *operands[self.position + 1 :]]

    def prepare(self, op: Op, facts: Facts) -> Change:
        builder, dims = _Builder(op, facts, op.operands[self.position].type.element), list(self.dims)
        dynamic = [at for at, dim in enumerate(dims) if not isinstance(dim, int)]
        if self.one_may_be_open and dynamic:
            dims[min(dynamic, key=lambda at: dims[at] in builder.axes)] = -1
        return partial(_set_operands, op, {self.position: builder.vector(dims)})


@dataclass(frozen=True)
class Repeats(Edit):
    """Operands that are the same for each sample are broadcast to these shapes, by position."""

    shapes: Mapping[int, Dims]

    def at(self, sizes: Mapping[str, Dim]) -> Edit:
        return Repeats({position: _at(dims, sizes) for position, dims in self.shapes.items()})

    def preview(self, op: Op, operands: list[Tensor]) -> tuple[Op, list[Tensor]]:
        return op, [Tensor(x.element, self.shapes[at]) if at in self.shapes else x for at, x in enumerate(operands)]

    def prepare(self, op: Op, facts: Facts) -> Change:
        builder = _Builder(op, facts, i32)
        repeated = {at: builder.broadcast(op.operands[at], dims) for at, dims in self.shapes.items()}
        return partial(_set_operands, op, repeated)


@dataclass(frozen=True)
class Transposes(Edit):
    """A reshape that only moved an axis of size 1 becomes the transposition that it stood for."""

    permutation: tuple[int, ...]

    def _transposition(self, op: Op) -> Op:
        return _Builder(op, Facts(), i32).transpose(op.operands[0], self.permutation, op.type)

    def preview(self, op: Op, operands: list[Tensor]) -> tuple[Op, list[Tensor]]:
        return self._transposition(op), [operands[0], Tensor.of(self.permutation, i32)]

    def prepare(self, op: Op, facts: Facts) -> Change:
        def change() -> None:
            op.replace_uses(insert_before(op, self._transposition(op)))
            op.erase()

        return change


def prevented(op: Op, why: str) -> IRError:
    return op.error(f"prevents resizing: {why}")


def _at(dims: Dims, sizes: Mapping[str, Dim]) -> Dims:
    return tuple(evaluate(dim, sizes) for dim in dims)


def _set_operands(op: Op, values: Mapping[int, Value]) -> None:
    assert op.parent
    place(values.values(), op.parent, op, op.location)
    op.set_operands(values.get(position, operand) for position, operand in enumerate(op.operands))


class _Builder:
    """Makes shape computations in the dialect of an op."""

    def __init__(self, op: Op, facts: Facts, element: Type) -> None:
        self.op, self.is_tf, self.element = op, op.op_name.startswith("tf."), element
        self.axes = {
            dim: (operand, axis, facts[operand].rank)
            for operand in reversed([*op.operands, *captured_values(*op.regions)])
            for axis, dim in enumerate(facts[operand].shape or ())
        }
        """Where each size can be read."""

    def broadcast(self, value: Value, dims: Dims) -> Value:
        type = Tensor(value.type.element, dims).type
        held = getattr(value, "value", None) if isinstance(value, Constant) else None
        if isinstance(held, DenseElements) and held.is_splat and held.type is value.type and type.static_shape:
            assert isinstance(value, Op)
            return replace(value, value=DenseElements(type, held.array.flat[0])).typed(type)
        return create("tf.BroadcastTo" if self.is_tf else "tfl.broadcast_to", [value, self.vector(dims)], [type])

    def transpose(self, value: Value, permutation: Sequence[int], type: Type) -> Op:
        return create("tf.Transpose" if self.is_tf else "tfl.transpose", [value, self._constant(permutation)], [type])

    def vector(self, dims: Sequence[Dim]) -> Value:
        if any(not isinstance(dim, int) and dim not in self.axes for dim in dims):
            sizes = spell(dim if isinstance(dim, int) else unknown() for dim in dims)
            raise prevented(self.op, f"it needs the sizes {sizes}, which its operands' shapes do not tell")
        parts: list[Value] = []
        for is_static, run in groupby(dims, lambda dim: isinstance(dim, int)):
            alike = list(run)
            parts += [self._constant(alike)] if is_static else [self._size(*self.axes[dim]) for dim in alike]
        if len(parts) < 2:
            return parts[0] if parts else self._constant([])
        if self.is_tf:
            return create("tf.ConcatV2", [*parts, self._constant(0)], [self._type(len(dims))])
        attributes: dict[str, Any] = {"axis": IntegerAttr(0, i32), "fused_activation_function": "NONE"}
        return create("tfl.concatenation", parts, [self._type(len(dims))], attributes)

    def _size(self, value: Value, axis: int, rank: int) -> Value:
        shape = create("tf.Shape" if self.is_tf else "tfl.shape", [value], [self._type(rank)])
        operands = [shape, self._constant([axis]), self._constant([1])]
        return create("tf.Slice" if self.is_tf else "tfl.slice", operands, [self._type(1)])

    def _constant(self, values: Any) -> Value:
        value = DenseElements.of(values, self.element)
        return create("tf.Const" if self.is_tf else "tfl.pseudo_const", [], [value.type], {"value": value})

    def _type(self, length: int) -> Type:
        return TensorType((length,), self.element)
