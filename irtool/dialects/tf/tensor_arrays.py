"""TensorFlow 1 arrays of tensors. A handle holds an `_Array`, which ops change in place. The flow only orders them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf_type import resource
from irtool.ir import TensorType, Type, f32, i32, i64
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.shaping import concatenate, stack
from irtool.semantics.state import is_running
from irtool.symbolic import unknown


@dataclass(eq=False)
class _Array:
    size: int
    grows: bool
    member: Type
    members: dict[int, Tensor] = field(default_factory=dict)

    def write(self, indices: Sequence[int], arrays: Sequence[np.Array]) -> None:
        if len(indices) != len(arrays):
            raise ShapeError(f"has {len(indices)} indices for {len(arrays)} members")
        for index, array in zip(indices, arrays, strict=True):
            self.size = max(self.size, index + 1) if self.grows else self.size
            if self._checked(index) in self.members:
                raise ShapeError(f"writes member {index} a second time")
            self.members[index] = Tensor.of(array, self.member.element)

    def read(self, index: int) -> Tensor:
        return self.members.get(self._checked(index)) or self.zeros()

    def zeros(self, *leading: int, stated: Type | None = None) -> Tensor:
        """What was never written reads as these."""
        types = (*(each.type for each in islice(self.members.values(), 1)), self.member, stated or self.member)
        shape = next((each.static_shape for each in types if each.static_shape is not None), None)
        if shape is None:
            raise ShapeError("reads a member that is not written and whose shape is not known")
        return Tensor.of(np.zeros((*leading, *shape), self.member.element.dtype), self.member.element)

    def _checked(self, index: int) -> int:
        if not 0 <= index < self.size:
            raise ShapeError(f"needs an index in [0, {self.size}), but has {index}")
        return index


def _flow() -> Tensor:
    return Tensor.of(0, f32) if is_running() else Tensor(f32, ())


def _array(handle: Tensor) -> _Array:
    if not isinstance(found := next(iter(handle.data.flat), None), _Array):
        raise ShapeError("needs the handle of a TensorArray")
    return found


class TensorArrayV3(TFOp, name="tf.TensorArrayV3"):
    def meaning(self, size: Tensor) -> Sequence[Tensor]:
        if not is_running():
            return Tensor(resource, (2,)), _flow()
        fields = vars(self)
        member = TensorType(getattr(fields.get("element_shape"), "shape", None), fields["dtype"])
        array = _Array(size.item(), fields.get("dynamic_size", False), member)
        return Tensor(resource, (2,), np.full(2, array, object)), _flow()


class TensorArrayWriteV3(TFOp, name="tf.TensorArrayWriteV3"):
    def meaning(self, handle: Tensor, index: Tensor, value: Tensor, flow: Tensor) -> Tensor:
        if is_running():
            _array(handle).write([index.item()], [value.data])
        return _flow()


class TensorArrayScatterV3(TFOp, name="tf.TensorArrayScatterV3"):
    def meaning(self, handle: Tensor, indices: Tensor, value: Tensor, flow: Tensor) -> Tensor:
        if is_running():
            _array(handle).write(indices.ints(), [value.data[row, ...] for row in range(_length(value))])
        return _flow()


class TensorArraySplitV3(TFOp, name="tf.TensorArraySplitV3"):
    def meaning(self, handle: Tensor, value: Tensor, lengths: Tensor, flow: Tensor) -> Tensor:
        if is_running():
            if sum(sizes := lengths.ints()) != _length(value) or min(sizes, default=0) < 0:
                raise ShapeError(f"cannot cut {_length(value)} rows into parts of {list(sizes)}")
            _array(handle).write(range(len(sizes)), np.split(value.data, np.cumsum(sizes))[:-1])
        return _flow()


def _length(value: Tensor) -> int:
    if not value.rank:
        raise ShapeError("needs a tensor of rank 1 or more to cut into members, but has a scalar")
    return len(value.data)


class TensorArrayReadV3(TFOp, name="tf.TensorArrayReadV3"):
    def meaning(self, handle: Tensor, index: Tensor, flow: Tensor) -> Tensor:
        return _array(handle).read(index.item()) if is_running() else Tensor(self.result_element(), None)


class TensorArrayGatherV3(TFOp, name="tf.TensorArrayGatherV3"):
    def meaning(self, handle: Tensor, indices: Tensor, flow: Tensor) -> Tensor:
        member = Tensor.of_type(self.type.with_shape(getattr(vars(self).get("element_shape"), "shape", None)))
        if is_running():
            members = list(map(_array(handle).read, indices.ints()))
            return stack(members, 0) if members else _array(handle).zeros(0, stated=member.type)
        count = indices.with_rank(1, "indices").dims
        return Tensor(member.element, None if member.shape is None else (*count, *member.shape))


class TensorArrayConcatV3(TFOp, name="tf.TensorArrayConcatV3"):
    def meaning(self, handle: Tensor, flow: Tensor) -> Sequence[Tensor]:
        if not is_running():
            return Tensor(self.result_element(), None), Tensor(i64, [unknown()])
        members = list(map(_array(handle).read, range(_array(handle).size)))
        return concatenate(members, 0), Tensor.of(list(map(_length, members)), i64)


class TensorArraySizeV3(TFOp, name="tf.TensorArraySizeV3"):
    def meaning(self, handle: Tensor, flow: Tensor) -> Tensor:
        return Tensor.of(_array(handle).size, i32) if is_running() else Tensor(i32, ())


class TensorArrayCloseV3(TFOp, name="tf.TensorArrayCloseV3"):
    def meaning(self, handle: Tensor) -> Sequence[Tensor]:
        return ()
