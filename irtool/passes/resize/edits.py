"""The changes that resizing makes to an op."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self

from irtool.analysis.shapes import Facts
from irtool.ir import DenseElements, IntegerAttr, Op, TensorType, Type, Value, create, i32, place, replace
from irtool.semantics import Dims, Tensor
from irtool.semantics.tensor import spell
from irtool.symbolic import Dim, evaluate


@dataclass(frozen=True)
class NewEndMask:
    mask: int

    def at(self, sizes: Mapping[str, Dim]) -> Self:
        return self

    def evaluate(self, op: Any, operands: list[Tensor]) -> Sequence[Tensor]:
        return replace(op, end_mask=self.mask).typed(op.type).evaluate(operands)

    def prepare(self, op: Op, facts: Facts) -> Callable[[], None]:
        return lambda: setattr(op, "end_mask", self.mask)


@dataclass(frozen=True)
class NewSizes:
    """The operand at `position` becomes the vector `dims`."""

    position: int
    dims: Dims
    one_may_be_open: bool = False

    def at(self, sizes: Mapping[str, Dim]) -> "NewSizes":
        return NewSizes(self.position, tuple(evaluate(dim, sizes) for dim in self.dims), self.one_may_be_open)

    def evaluate(self, op: Any, operands: list[Tensor]) -> Sequence[Tensor]:
        operands = list(operands)
        operands[self.position] = Tensor.of_dims(self.dims, operands[self.position].element)
        return [each.without_contents() for each in op.evaluate(operands)]

    def prepare(self, op: Op, facts: Facts) -> Callable[[], None]:
        """What makes the change. Whatever could go wrong does so now."""
        axes = {
            dim: (operand, axis)
            for operand in reversed(op.operands)
            for axis, dim in enumerate(facts[operand].shape or ())
            if not isinstance(dim, int)
        }
        dims = list(self.dims)
        dynamic = [at for at, dim in enumerate(dims) if not isinstance(dim, int)]
        if self.one_may_be_open and dynamic:
            dims[min(dynamic, key=lambda at: dims[at] in axes)] = -1
        if any(not isinstance(dim, int) and dim not in axes for dim in dims):
            sizes = spell(Tensor.of_type(Tensor(i32, self.dims).type).shape)
            raise op.error(f"prevents resizing: it needs the sizes {sizes}, which its operands' shapes do not tell")

        def change() -> None:
            assert op.parent
            vector = _Builder(op, op.operands[self.position].type.element).vector(dims, axes)
            place([vector], op.parent, op, op.location)
            op.set_operand(self.position, vector)

        return change


Edit = NewEndMask | NewSizes


class _Builder:
    """Makes shape computations in the dialect of an op."""

    def __init__(self, op: Op, element: Type) -> None:
        self.is_tf, self.element = op.op_name.startswith("tf."), element

    def vector(self, dims: Sequence[Dim], axes: Mapping[Any, tuple[Value, int]]) -> Value:
        parts: list[Value] = []
        for is_static, run in groupby(dims, lambda dim: isinstance(dim, int)):
            sizes = list(run)
            parts += [self._constant(sizes)] if is_static else [self._size(*axes[dim]) for dim in sizes]
        if len(parts) < 2:
            return parts[0] if parts else self._constant([])
        if self.is_tf:
            return create("tf.ConcatV2", [*parts, self._constant(0)], [self._type(len(dims))])
        attributes: dict[str, Any] = {"axis": IntegerAttr(0, i32), "fused_activation_function": "NONE"}
        return create("tfl.concatenation", parts, [self._type(len(dims))], attributes)

    def _size(self, value: Value, axis: int) -> Value:
        shape = create("tf.Shape" if self.is_tf else "tfl.shape", [value], [self._type(value.type.rank)])
        operands = [shape, self._constant([axis]), self._constant([1])]
        return create("tf.Slice" if self.is_tf else "tfl.slice", operands, [self._type(1)])

    def _constant(self, values: Any) -> Value:
        value = DenseElements.of(values, self.element)
        return create("tf.Const" if self.is_tf else "tfl.pseudo_const", [], [value.type], {"value": value})

    def _type(self, length: int | None) -> Type:
        return TensorType((length,), self.element)
