"""Tensor lists. While a program runs, a handle holds a `_List`; at other times only its type tells anything."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf_type import held_type
from irtool.ir import I64, Type, Value, i32, i64, shapes_compatible
from irtool.limits import MAX_LOOP_ITERATIONS
from irtool.records import record
from irtool.semantics import ShapeError, Tensor, checks
from irtool.semantics.elementwise import same_shape
from irtool.semantics.shaping import concatenate, stack
from irtool.semantics.state import is_running
from irtool.semantics.tensor import Dims, spell
from irtool.symbolic import Dim, NotKnown, provably_le, unknown


@record
class _List:
    items: tuple[Tensor | None, ...]
    """None stands for an item that was never set, which reads as zeros."""
    item_type: Type

    def item(self, index: int, element_shape: Tensor) -> Tensor:
        if (item := self.items[self.checked(index)]) is not None:
            return item
        declared = [Tensor.of_type(self.item_type).shape, _item_shape(element_shape)]
        zeros = Tensor(self.item_type.element, same_shape(declared, "the shapes of the list's items"))
        if not zeros.is_static:
            zeros = next((each for each in self.items if each is not None), zeros)
        if (shape := zeros.type.static_shape) is None:
            raise ShapeError(f"reads item {index}, which is not set and whose shape {spell(zeros.shape)} is not known")
        return Tensor(zeros.element, shape, np.broadcast_to(np.zeros((), zeros.element.dtype), shape))

    def checked(self, index: int) -> int:
        if not 0 <= index < len(self.items):
            raise ShapeError(f"needs an index in [0, {len(self.items)}), but has {index}")
        return index

    def resized(self, length: int) -> "_List":
        if not 0 <= length <= MAX_LOOP_ITERATIONS:
            raise ShapeError(f"needs a length from 0 to {MAX_LOOP_ITERATIONS}, but has {length}")
        return replace(self, items=self.items[:length] + (None,) * (length - len(self.items)))

    def with_items(self, given: dict[int, Tensor], *, grows: bool) -> "_List":
        grown = self.resized(max([len(self.items), *(index + 1 for index in given)])) if grows else self
        items = list(grown.items)
        for index, item in given.items():
            if not shapes_compatible(item.type.shape, self.item_type.shape):
                raise ShapeError(f"cannot put {item.type} in a list of {self.item_type}")
            items[grown.checked(index)] = item
        return replace(self, items=tuple(items))


def _item_shape(element_shape: Tensor) -> Dims | None:
    """A scalar -1 stands for an unknown rank, and -1 in a vector for an unknown size."""
    if element_shape.type.rank != 1 or not element_shape.is_static:
        return None
    return tuple(dim if provably_le(0, dim) else unknown() for dim in element_shape.elements())


def _rows(tensor: Tensor) -> list[Tensor]:
    if not tensor.rank:
        raise ShapeError("needs a tensor of rank 1 or more to cut into items, but has a scalar")
    return [Tensor(tensor.element, tensor.dims[1:], tensor.data[row, ...]) for row in range(len(tensor.data))]


class _ListOp(TFOp):
    def handle(self, contents: _List | None = None) -> Tensor:
        return Tensor(self.result_element(), (), None if contents is None else np.array(contents, object))

    def declared_item(self, handle: Tensor, element_shape: Tensor, position: int = 0) -> Tensor:
        """What is known of any item without running."""
        held = held_type(handle.element)
        given = _item_shape(element_shape)
        shape = same_shape([Tensor.of_type(held).shape if held else None, given], "the shapes of the list's items")
        return Tensor(self.result_element(held and held.element, position), shape)

    def stacked(self, handle: Tensor, indices: Sequence[int] | None, count: Dim, element_shape: Tensor) -> Tensor:
        item = self.declared_item(handle, element_shape)
        if indices is None:
            return Tensor(item.element, None if item.shape is None else (count, *item.shape))
        if indices:
            return stack([handle.item().item(index, element_shape) for index in indices], 0)
        item = handle.item().resized(0).resized(1).item(0, element_shape)
        return Tensor.of(np.zeros((0, *item.data.shape), item.element.dtype), item.element)


class _MakesList(_ListOp):
    element_shape: Value

    def empty(self, element_shape: Tensor) -> _List:
        held = held_type(self.type) or self.type
        return _List((), Tensor(held.element, _item_shape(element_shape)).type)

    def verify(self) -> None:
        self.require_one_subtype()
        checks.require_rank(self, "element_shape", 0, 1)
        checks.require_rank(self, self.signature.operands[1].name, 0)


class EmptyTensorList(_MakesList, name="tf.EmptyTensorList"):
    max_num_elements: Value

    def meaning(self, element_shape: Tensor, max_num_elements: Tensor) -> Tensor:
        return self.handle(self.empty(element_shape) if is_running() else None)


class TensorListReserve(_MakesList, name="tf.TensorListReserve"):
    num_elements: Value

    def meaning(self, element_shape: Tensor, num_elements: Tensor) -> Tensor:
        return self.handle(self.empty(element_shape).resized(num_elements.item()) if is_running() else None)


class TensorListFromTensor(_ListOp, name="tf.TensorListFromTensor"):
    tensor: Value
    element_shape: Value

    def meaning(self, tensor: Tensor, element_shape: Tensor) -> Tensor:
        if not is_running():
            return self.handle()
        empty = _List((), Tensor(tensor.element, _item_shape(element_shape)).type)
        return self.handle(empty.with_items(dict(enumerate(_rows(tensor))), grows=True))


class _ChangesList(_ListOp):
    input_handle: Value

    def meaning(self, input_handle: Tensor, *others: Tensor) -> Tensor:
        return self.handle(self.changed(input_handle.item(), *others) if is_running() else None)

    changed: ClassVar[Callable[..., _List]]


class TensorListSetItem(_ChangesList, name="tf.TensorListSetItem"):
    index: Value
    item: Value
    resize_if_index_out_of_bounds: bool = False

    def changed(self, old: _List, index: Tensor, item: Tensor) -> _List:
        return old.with_items({index.item(): item}, grows=self.resize_if_index_out_of_bounds)


class TensorListPushBack(_ChangesList, name="tf.TensorListPushBack"):
    tensor: Value

    def changed(self, old: _List, tensor: Tensor) -> _List:
        return old.with_items({len(old.items): tensor}, grows=True)


class TensorListResize(_ChangesList, name="tf.TensorListResize"):
    size: Value

    def changed(self, old: _List, size: Tensor) -> _List:
        return old.resized(size.item())


class TensorListScatterIntoExistingList(_ChangesList, name="tf.TensorListScatterIntoExistingList"):
    tensor: Value
    indices: Value

    def changed(self, old: _List, tensor: Tensor, indices: Tensor) -> _List:
        same_shape([tensor.dims[:1], indices.dims], "the numbers of items and indices")
        return old.with_items(dict(zip(indices.ints(), _rows(tensor), strict=False)), grows=True)


class TensorListGetItem(_ListOp, name="tf.TensorListGetItem"):
    input_handle: Value
    index: Value
    element_shape: Value

    def meaning(self, input_handle: Tensor, index: Tensor, element_shape: Tensor) -> Tensor:
        if not is_running():
            return self.declared_item(input_handle, element_shape)
        return input_handle.item().item(index.item(), element_shape)


class TensorListPopBack(_ListOp, name="tf.TensorListPopBack"):
    input_handle: Value
    element_shape: Value

    def meaning(self, input_handle: Tensor, element_shape: Tensor) -> Sequence[Tensor]:
        if not is_running():
            return self.handle(), self.declared_item(input_handle, element_shape, position=1)
        old: _List = input_handle.item()
        last = old.item(len(old.items) - 1, element_shape)
        return self.handle(old.resized(len(old.items) - 1)), last


class TensorListStack(_ListOp, name="tf.TensorListStack"):
    input_handle: Value
    element_shape: Value
    num_elements: I64 = -1

    def meaning(self, input_handle: Tensor, element_shape: Tensor) -> Tensor:
        indices = range(len(input_handle.item().items)) if is_running() else None
        if indices is not None and self.num_elements not in (-1, len(indices)):
            raise ShapeError(f"needs a list of {self.num_elements} items, but it has {len(indices)}")
        return self.stacked(
            input_handle, indices, unknown() if self.num_elements < 0 else self.num_elements, element_shape
        )

    def verify(self) -> None:
        checks.require_rank(self, "element_shape", 0, 1)


class TensorListGather(_ListOp, name="tf.TensorListGather"):
    input_handle: Value
    indices: Value
    element_shape: Value

    def meaning(self, input_handle: Tensor, indices: Tensor, element_shape: Tensor) -> Tensor:
        (count,) = indices.with_rank(1, "indices").dims
        return self.stacked(input_handle, indices.ints() if is_running() else None, count, element_shape)


class TensorListConcatV2(_ListOp, name="tf.TensorListConcatV2"):
    input_handle: Value
    element_shape: Value
    leading_dims: Value

    def meaning(self, input_handle: Tensor, element_shape: Tensor, leading_dims: Tensor) -> Sequence[Tensor]:
        if not is_running():
            item = self.declared_item(input_handle, element_shape)
            return Tensor(item.element, item.shape and (unknown(), *item.shape[1:])), Tensor(i64, [unknown()])
        items = input_handle.item().items
        if not items or None in items:
            raise NotKnown("the list is empty, or has items that are not set")
        return concatenate(items, 0), Tensor.of([item.dims[0] for item in items], i64)


class TensorListLength(TFOp, name="tf.TensorListLength"):
    input_handle: Value

    def meaning(self, input_handle: Tensor) -> Tensor:
        return Tensor.of(len(input_handle.item().items), i32) if is_running() else Tensor(i32, ())


class TensorListElementShape(TFOp, name="tf.TensorListElementShape"):
    input_handle: Value

    reads_only_shapes = True

    def meaning(self, input_handle: Tensor) -> Tensor:
        held, element = held_type(input_handle.element), self.result_element(i32)
        if held and held.static_shape is not None:
            return Tensor.of(np.array(held.static_shape, np.int64), element)
        if not is_running():
            raise NotKnown("the list's type does not tell the shape of its items")
        shape = input_handle.item().item_type.shape
        return Tensor.of(-1 if shape is None else [-1 if dim is None else dim for dim in shape], element)
