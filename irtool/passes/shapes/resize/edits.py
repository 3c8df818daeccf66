"""The changes that resizing makes to an op."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.shapes import Facts
from irtool.ir import (
    Op,
    Value,
    i32,
    insert_before,
    place,
    replace,
)
from irtool.passes.shapes.resize.building import Builder, prevented
from irtool.semantics import Dims, Tensor
from irtool.symbolic import Dim, evaluate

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
class Both(Edit):
    first: Edit
    second: Edit

    def at(self, sizes: Mapping[str, Dim]) -> Edit:
        return Both(self.first.at(sizes), self.second.at(sizes))

    def preview(self, op: Op, operands: list[Tensor]) -> tuple[Op, list[Tensor]]:
        return self.second.preview(*self.first.preview(op, operands))

    def prepare(self, op: Op, facts: Facts) -> Change:
        changes = self.first.prepare(op, facts), self.second.prepare(op, facts)

        def change() -> None:
            for each in changes:
                each()

        return change


@dataclass(frozen=True)
class NewField(Edit):
    name: str
    value: int

    def preview(self, op: Op, operands: list[Tensor]) -> tuple[Op, list[Tensor]]:
        return replace(op, **{self.name: self.value}).typed(op.type), operands

    def prepare(self, op: Op, facts: Facts) -> Change:
        return lambda: setattr(op, self.name, self.value)


@dataclass(frozen=True)
class NewNumber(Edit):
    """Each element of the operand at `position` becomes a size, or its reciprocal."""

    position: int
    size: Dim
    is_reciprocal: bool = False

    def at(self, sizes: Mapping[str, Dim]) -> Edit:
        return NewNumber(self.position, evaluate(self.size, sizes), self.is_reciprocal)

    def preview(self, op: Op, operands: list[Tensor]) -> tuple[Op, list[Tensor]]:
        old = operands[self.position]
        new = Tensor.of_dims(np.full(old.data.shape, self.size, object), old.element) if old.can_hold_dims else None
        return op, [*operands[: self.position], new or old.without_contents(), *operands[self.position + 1 :]]

    def prepare(self, op: Op, facts: Facts) -> Change:
        type = facts[op.operands[self.position]].type
        number = Builder(op, facts, i32).filled(type, self.size, self.is_reciprocal)
        return partial(_set_operands, op, {self.position: number})


@dataclass(frozen=True)
class GlobalPool(Edit):
    """A pool whose window covered all of `axes` still does. `extents` is the old window."""

    axes: tuple[int, ...]
    dims: Dims
    extents: tuple[int, ...]
    pools_nothing_else: bool

    def at(self, sizes: Mapping[str, Dim]) -> Edit:
        return GlobalPool(self.axes, _at(self.dims, sizes), self.extents, self.pools_nothing_else)

    def preview(self, op: Op, operands: list[Tensor]) -> tuple[Op, list[Tensor]]:
        dims = [self.extents[axis] if axis in self.axes else dim for axis, dim in enumerate(operands[0].dims)]
        return op, [Tensor(operands[0].element, dims)]

    def prepare(self, op: Any, facts: Facts) -> Change:
        if all(isinstance(dim, int) for dim in self.dims):
            return partial(self._widen, op)
        if not self.pools_nothing_else or "l2" in op.op_name:
            raise prevented(op, "its window covers a whole axis, so that axis cannot become dynamic")
        builder = Builder(op, facts, i32)
        return lambda: _replace_op(op, builder.reduction(self.axes))

    def _widen(self, op: Any) -> None:
        """With the stride too, so that the window does not move under any padding."""
        for axis, size in zip(self.axes, self.dims, strict=True):
            if op.op_name.startswith("tf."):
                op.ksize, op.strides = ((*each[:axis], size, *each[axis + 1 :]) for each in (op.ksize, op.strides))
            else:
                for name in ("filter_height", "stride_h") if axis == 1 else ("filter_width", "stride_w"):
                    setattr(op, name, size)


@dataclass(frozen=True)
class NewSizes(Edit):
    """The operand at `position` becomes the vector `dims`."""

    position: int
    dims: Dims
    one_may_be_open: bool = False
    all_may_be_open: bool = False

    def at(self, sizes: Mapping[str, Dim]) -> Edit:
        return NewSizes(self.position, _at(self.dims, sizes), self.one_may_be_open, self.all_may_be_open)

    def preview(self, op: Op, operands: list[Tensor]) -> tuple[Op, list[Tensor]]:
        vector = Tensor.of_dims(self.dims, operands[self.position].element)
        return op, [*operands[: self.position], vector, *operands[self.position + 1 :]]

    def prepare(self, op: Op, facts: Facts) -> Change:
        builder, dims = Builder(op, facts, op.operands[self.position].type.element), list(self.dims)
        dynamic = [at for at, dim in enumerate(dims) if not isinstance(dim, int)]
        if self.all_may_be_open:
            dims = [-1 if at in dynamic else dim for at, dim in enumerate(dims)]
        elif self.one_may_be_open and dynamic:
            dims[min(dynamic, key=lambda at: dims[at] in builder.axes)] = -1
        return partial(_set_operands, op, {self.position: builder.vector(dims)})


@dataclass(frozen=True)
class NewMargins(Edit):
    """The last operand becomes these amounts before and after each axis."""

    pairs: tuple[Dims, ...]

    def at(self, sizes: Mapping[str, Dim]) -> Edit:
        return NewMargins(tuple(_at(pair, sizes) for pair in self.pairs))

    def preview(self, op: Op, operands: list[Tensor]) -> tuple[Op, list[Tensor]]:
        return op, [*operands[:-1], Tensor.of_dims(np.array(self.pairs, object), operands[-1].element)]

    def prepare(self, op: Op, facts: Facts) -> Change:
        margins = Builder(op, facts, op.operands[-1].type.element).constant(self.pairs)
        return partial(_set_operands, op, {len(op.operands) - 1: margins})


@dataclass(frozen=True)
class Repeats(Edit):
    """Operands that are the same for each sample are broadcast to these shapes, by position."""

    shapes: Mapping[int, Dims]

    def at(self, sizes: Mapping[str, Dim]) -> Edit:
        return Repeats({position: _at(dims, sizes) for position, dims in self.shapes.items()})

    def preview(self, op: Op, operands: list[Tensor]) -> tuple[Op, list[Tensor]]:
        return op, [Tensor(x.element, self.shapes[at]) if at in self.shapes else x for at, x in enumerate(operands)]

    def prepare(self, op: Op, facts: Facts) -> Change:
        builder = Builder(op, facts, i32)
        repeated = {at: builder.broadcast(op.operands[at], dims) for at, dims in self.shapes.items()}
        return partial(_set_operands, op, repeated)


@dataclass(frozen=True)
class Transposes(Edit):
    """A reshape that only moved an axis of size 1 becomes the transposition that it stood for."""

    permutation: tuple[int, ...]

    def _transposition(self, op: Op) -> Op:
        return Builder(op, Facts(), i32).transpose(op.operands[0], self.permutation, op.type)

    def preview(self, op: Op, operands: list[Tensor]) -> tuple[Op, list[Tensor]]:
        return self._transposition(op), [operands[0], Tensor.of(self.permutation, i32)]

    def prepare(self, op: Op, facts: Facts) -> Change:
        return lambda: _replace_op(op, self._transposition(op))


def _replace_op(op: Op, new: Op) -> None:
    op.replace_uses(insert_before(op, new))
    op.erase()


def _at(dims: Dims, sizes: Mapping[str, Dim]) -> Dims:
    return tuple(evaluate(dim, sizes) for dim in dims)


def _set_operands(op: Op, values: Mapping[int, Value]) -> None:
    assert op.parent
    place(values.values(), op.parent, op, op.location)
    op.set_operands(values.get(position, operand) for position, operand in enumerate(op.operands))
