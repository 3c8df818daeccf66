"""A TensorFlow 1 TensorArray is a resource whose uses a dummy value orders: its flow, which becomes a list."""

from collections.abc import Callable, Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf, tf_type
from irtool.dialects.func import Func
from irtool.ir import Op, TensorType, Value, i32, i64, insert_before
from irtool.rewrite import ints, register_pass, splat

_WRITES = (tf.TensorArrayWriteV3, tf.TensorArrayScatterV3, tf.TensorArraySplitV3)


@register_pass("tf-tensor-arrays-to-lists")
def to_lists(function: Func) -> None:
    """Replace each TensorArray with a tensor list. Loops and branches must have regions.

    An array stays if its handle or its flow goes anywhere but to its own ops, or if two writes continue one flow.
    """
    for op in function.walk(tf.TensorArrayV3):
        if (array := _Array(op)).is_plain():
            array.replace()


def _handed_on(value: Value) -> list[Value] | None:
    """The values that continue a flow. None if an op takes it that does not know what it is."""
    following: list[Value] = []
    for user in value.uses:
        positions = [at for at, each in enumerate(user.operands) if each is value]
        if isinstance(user, (tf.Identity, *_WRITES)):
            following.append(user)
        elif isinstance(user, tf.WhileRegion):
            lists = (user.cond.entry.arguments, user.body.entry.arguments, user.results)
            following += (each[at] for each in lists for at in positions)
        elif isinstance(user, tf.Yield) and user.parent_op:
            following += (user.parent_op.results[at] for at in positions)
        elif type(user) not in _AS_LIST_OPS:
            return None
    return following


def _joined(value: Value) -> list[Value]:
    """What a loop or a branch may give as its result `value`."""
    op = value.defining_op
    if op is None or not op.regions:
        return []
    at = op.results.index(value)
    if isinstance(op, tf.WhileRegion):
        return [op.operands[at], op.body.entry.terminator.operands[at]]
    return [region.entry.terminator.operands[at] for region in op.regions]


class _Array:
    def __init__(self, op: Any) -> None:
        self.op, self.element = op, op.dtype
        self.handles, self.flows = [op.results[0]], [op.results[1]]
        for handle in self.handles:
            self.handles += (user for user in handle.uses if isinstance(user, tf.Identity))
        for flow in self.flows:
            self.flows += (each for each in dict.fromkeys(_handed_on(flow) or ()) if each not in self.flows)
        self.ops: list[Any] = [user for each in self.handles for user in each.uses if user not in self.handles]
        self.type = TensorType((), tf_type.VariantType((TensorType(None, self.element),)))

    def is_plain(self) -> bool:
        for flow in self.flows:
            written = [user.parent for user in flow.uses if isinstance(user, _WRITES)]
            users = {user for user in flow.uses if type(user) in _AS_LIST_OPS}
            if _handed_on(flow) is None or len(set(written)) < len(written) or not users.issubset(self.ops):
                return False
            if any(each not in self.flows for each in _joined(flow)):
                return False
        for op in self.ops:
            if isinstance(op, tf.TensorArraySplitV3) and len(set(_lengths(op))) != 1:
                return False
            if not isinstance(op, tf.TensorArrayCloseV3) and not (
                type(op) in _AS_LIST_OPS and op.operands[-1] in self.flows
            ):
                return False
        return True

    def replace(self) -> None:
        reserved = tf.TensorListReserve(self.member_shape(), self.op.operands[0]).typed(self.type)
        # Every replacement is chosen before any is made, since the choices look at the array's other ops.
        made = {op: _AS_LIST_OPS[type(op)](self, op, op.operands[-1]) for op in self.ops if op.results}
        for flow in self.flows:
            flow.type = self.type
        for op, new in made.items():
            insert_before(op, new.typed(*op.result_types))
        for op, new in made.items():
            for old, result in zip(op.results, new.results, strict=True):
                old.replace_uses(result)
        self.flows[0].replace_uses(insert_before(self.op, reserved))
        for op in (*self.ops, *self.handles[1:], self.op):
            op.erase()

    def member_shape(self, reader: Any = None) -> Value:
        """A `reader` may know more of it than the array did when it was made, which matters if the array is empty."""
        stated = (getattr(each.element_shape, "shape", None) for each in filter(None, (reader, self.op)))
        shape = next((each for each in stated if each is not None), None)
        return tf.const(np.array(-1 if shape is None else [-1 if dim is None else dim for dim in shape]), i32)

    def write(self, op: Any, flow: Value) -> Op:
        return tf.TensorListSetItem(flow, op.operands[1], op.operands[2], bool(self.op.dynamic_size))

    def read(self, op: Op, flow: Value) -> Op:
        return tf.TensorListGetItem(flow, op.operands[1], self.member_shape())

    def scatter(self, op: Op, flow: Value) -> Op:
        """`unstack` is a scatter to the first indices. If the array is then only read, its length does not matter."""
        _, indices, members, _ = op.operands
        is_only_read = all(isinstance(each, tf.TensorArrayReadV3) for each in self.ops if each is not op)
        if is_only_read and _count_of(indices) is not None:
            return tf.TensorListFromTensor(members, self.member_shape())
        return tf.TensorListScatterIntoExistingList(flow, members, indices)

    def gather(self, op: Op, flow: Value) -> Op:
        """`stack` is a gather of all indices."""
        count, size = _count_of(indices := op.operands[1]), self.op.operands[0]
        is_own_size = isinstance(count, tf.TensorArraySizeV3) and count.operands[-1] is flow
        is_first_size = count is size or (count is not None and splat(size) is not None and splat(count) == splat(size))
        if is_own_size or (is_first_size and not self.op.dynamic_size):
            return tf.TensorListStack(flow, self.member_shape(op))
        return tf.TensorListGather(flow, indices, self.member_shape(op))

    def size(self, op: Op, flow: Value) -> Op:
        return tf.TensorListLength(flow) if self.op.dynamic_size else tf.Identity(self.op.operands[0])

    def concatenate(self, op: Op, flow: Value) -> Op:
        return tf.TensorListConcatV2(flow, self.member_shape(), tf.const(np.zeros(0), i64))

    def split(self, op: Op, flow: Value) -> Op:
        whole = op.operands[1]
        open_type = whole.type.with_shape(None)
        parts: Sequence[Value] = tf.Split(tf.const(0, i32), whole).typed(*[open_type] * len(_lengths(op))).results
        return tf.TensorListFromTensor(tf.Pack(parts).typed(open_type), self.member_shape())


def _lengths(split: Op) -> Sequence[int]:
    """Those of the parts, if they are constant."""
    lengths = split.operands[2]
    return ints(lengths.operands[0] if isinstance(lengths, tf.Cast) else lengths) or ()


def _count_of(indices: Value) -> Value | None:
    """`n`, if `indices` are 0 to n - 1."""
    if isinstance(indices, tf.Range) and (splat(indices.operands[0]), splat(indices.operands[2])) == (0, 1):
        return indices.operands[1]
    listed = ints(indices)
    return tf.const(len(listed), i32) if listed is not None and listed == tuple(range(len(listed))) else None


_AS_LIST_OPS: dict[type, Callable[[_Array, Op, Value], Op]] = {
    tf.TensorArrayConcatV3: _Array.concatenate,
    tf.TensorArrayGatherV3: _Array.gather,
    tf.TensorArrayReadV3: _Array.read,
    tf.TensorArrayScatterV3: _Array.scatter,
    tf.TensorArraySizeV3: _Array.size,
    tf.TensorArraySplitV3: _Array.split,
    tf.TensorArrayWriteV3: _Array.write,
}
