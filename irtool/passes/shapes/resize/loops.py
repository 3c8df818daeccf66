"""Makes a loop that steps through an axis follow that axis to its new size."""

from collections import Counter
from collections.abc import Sequence

from irtool.analysis.shapes.lattice import TensorList
from irtool.dialects import tf, tfl
from irtool.ir import Constant, Op, OpResult, Value
from irtool.passes.shapes.resize.edits import Both, Edit, NewField, NewNumber, NewSizes
from irtool.passes.shapes.resize.sizes import AmbiguousError, Sizes
from irtool.semantics import Call, Dims, Loop, Tensor
from irtool.symbolic import Dim, Expr, symbol

_BOUND_POSITIONS: dict[type[Op], int] = {tf.Less: 1, tfl.Less: 1, tf.Greater: 0, tfl.Greater: 0}
_STATE_MEMBERS = (tf.TensorListFromTensor, tf.TensorListReserve, tf.TensorListGetItem, tf.TensorListStack)
_READS = ("gather", "slice", "getitem", "arrayread")
_WRITES = ("concat", "updateslice", "scatter", "inplaceupdate")


def _is_one_of(op: Op, words: Sequence[str]) -> bool:
    return any(word in op.op_name.replace("_", "").lower() for word in words)


class Steps:
    """The changing axes that each loop steps through. A survey finds them, and the edits then rely on them."""

    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes
        self.axes: dict[Op, set[Dim]] = {}
        self.following: set[Op] = set()
        """The loops whose condition depends on such an axis, or will."""

    def note_read(self, loop: Op, op: Op, operands: list[Tensor], results: Sequence[Tensor]) -> None:
        """A read at an index that varies, which leaves an axis out of its result."""
        if not operands or not _is_one_of(op, _READS) or all(x.is_concrete or x.is_symbolic for x in operands[1:]):
            return
        kept = Counter(dim for each in results for dim in each.shape or ())
        dims = Counter([getattr(operands[0], "length", 0), *(operands[0].shape or ())])
        if axes := set(filter(self.sizes.changes, dims - kept)):
            self.axes.setdefault(loop, set()).update(axes)

    def in_condition(self, loop: Loop, state: list[Tensor], op: Op, operands: list[Tensor]) -> Edit | None:
        if any(self.sizes.changes(dim) for x in operands if x.is_symbolic for dim in x.elements()):
            self.following.add(loop)
        if (position := _BOUND_POSITIONS.get(type(op))) is None or (bound := _number(operands[position])) is None:
            return None
        if (length := self._axis_of_size(bound, loop)) is not None:
            self.following.add(loop)
            return NewNumber(position, length)
        dims = (dim for x in state for dim in x.shape or () if not self.sizes.has_batch(dim))
        if any(self.sizes.is_baked(bound, dim) for dim in dims):
            raise AmbiguousError(f"it is not clear whether a loop's bound of {bound} stands for the old size")
        return None

    def in_body(self, loop: Loop, op: Op, operands: list[Tensor]) -> Edit | None:
        """An index that counts from the end."""
        is_constant = [isinstance(each, Constant) for each in op.operands]
        if isinstance(op, tf.Sub | tfl.Sub) and is_constant == [True, False] and (start := _number(operands[0])):
            for offset in (0, 1):
                if (length := self._axis_of_size(start + offset, loop)) is not None:
                    return NewNumber(0, length - offset)
        return None

    def of_list(self, op: Op, operands: list[Tensor]) -> Edit | None:
        """A tensor list that feeds a loop or gathers its outputs."""
        members, length = self._members(op, operands), self._length(op, operands)
        return Both(members, length) if members and length else members or length

    def _members(self, op: Op, operands: list[Tensor]) -> Edit | None:
        if not isinstance(op, _STATE_MEMBERS):
            return None
        position = 0 if isinstance(op, tf.TensorListReserve) else len(operands) - 1
        if not operands[position].is_concrete or operands[position].rank != 1:
            return None
        stated = operands[position].elements()
        if isinstance(op, tf.TensorListReserve):
            dims = (*map(symbol, self.sizes.batch), *stated[1:])
        else:
            dims = operands[0].member.dims if isinstance(operands[0], TensorList) else operands[0].dims[1:]
        if len(dims) != len(stated):
            return None
        new = tuple(dim if self.sizes.is_baked(size, dim) else size for size, dim in zip(stated, dims, strict=True))
        return None if new == stated else NewSizes(position, new, all_may_be_open=True)

    def _length(self, op: Op, operands: list[Tensor]) -> Edit | None:
        if isinstance(op, tf.TensorListReserve) and (count := _number(operands[1])) and count > 1:
            length = self._axis_of_size(count, *self.axes)
            return None if length is None else NewNumber(1, length)
        if isinstance(op, tf.TensorListStack) and self.sizes.changes(getattr(operands[0], "length", 0)):
            return NewField("num_elements", -1)
        return None

    def buffers(self, loop: Loop, state: list[Tensor]) -> dict[int, Dims]:
        """The new shapes of the blank tensors into which the body writes one row for each step."""
        _, body = loop.condition_and_body()
        found = {}
        for position, (x, given) in enumerate(zip(state, body.entry.terminator.operands, strict=False)):
            length = self._axis_of_size(x.shape[0], loop) if x.shape else None
            if length is not None and (writer := _producer(given)) and _is_one_of(writer, _WRITES):
                if not _is_blank(loop.passed[position]):
                    raise AmbiguousError(f"its operand {position} has a row for each step, and those differ")
                found[position] = (length, *x.dims[1:])
        return found

    def check_follows(self, loop: Op) -> None:
        if loop in self.axes and loop not in self.following:
            old = " and ".join(str(self.sizes.before(dim)) for dim in self.axes[loop])
            raise AmbiguousError(f"it steps through an axis of size {old}, and its bound does not follow that size")

    def _axis_of_size(self, size: Dim, *loops: Op) -> Expr | None:
        found = {dim for loop in loops for dim in self.axes.get(loop, ()) if self.sizes.is_baked(size, dim)}
        if len(found) > 1:
            raise AmbiguousError(f"its size {size} stood for several axes, which now differ")
        return next((dim for dim in found if isinstance(dim, Expr)), None)


def _number(x: Tensor) -> int | None:
    return int(x.item()) if x.is_concrete and x.size == 1 and x.element.dtype.kind in "iu" else None


def _producer(value: Value) -> Op | None:
    """The op that computes it, past calls and ops that only pass it on."""
    while op := value.defining_op:
        if isinstance(op, Call) and op.target().blocks:
            value = op.target().entry.terminator.operands[value.position if isinstance(value, OpResult) else 0]
        elif isinstance(op, tf.Identity | tf.Cast | tf.Reshape | tfl.Cast | tfl.Reshape):
            value = op.operands[0]
        else:
            return op
    return None


def _is_blank(value: Value) -> bool:
    if isinstance(value, tf.Fill | tfl.Fill):
        return True
    return isinstance(op := _producer(value), Constant) and Tensor.of_value(op).is_splat
