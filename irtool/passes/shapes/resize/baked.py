"""Finds the old sizes that were baked into an op's constants, and what to put in their place."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import mul
from typing import Any

from irtool.ir import Constant, Op, Value
from irtool.passes.shapes.resize.edits import Edit, NewField, NewNumber, NewSizes, Repeats, Transposes
from irtool.passes.shapes.resize.sizes import AmbiguousError, Sizes
from irtool.semantics import Dims, ShapeError, Tensor
from irtool.semantics.shaping import reshape
from irtool.semantics.tensor import product, spell
from irtool.symbolic import Dim, NotKnown, is_known, provably_le, symbol


class BakedSizes:
    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes
        self.is_in_loop = False
        """There a new leading axis is the step's, and the batch comes after it."""
        self.factors: dict[Dim, list[Dim]] = {}
        """The axes that a reshape merged into one of this size, outermost first."""
        finders: dict[str, Callable[[Any, list[Tensor]], Edit | None]] = {
            "tf.Reshape tfl.reshape": self._reshape,
            "tf.BroadcastTo tfl.broadcast_to": self._broadcast,
            "tf.Slice tfl.slice": self._slice,
            "tf.StridedSlice tfl.strided_slice": self._strided_slice,
            "tf.Conv2DBackpropInput tf.Conv3DBackpropInputV2": self._transposed_convolution,
            "tfl.transpose_conv tfl.conv_3d_transpose": self._transposed_convolution,
            "tf.ConcatV2 tf.Pack tfl.concatenation tfl.pack": self._join,
            "tfl.fully_connected": self._fully_connected,
            "tf.Gather tf.GatherV2 tfl.gather": self._gather,
            "tf.Split tfl.split": self._split,
            "tf.TopKV2 tfl.topk_v2": self._top_k,
            "tf.ReverseSequence tfl.reverse_sequence": self._reverse_sequence,
        }
        self.finders = {name: finder for names, finder in finders.items() for name in names.split()}

    def edit(self, op: Op, operands: list[Tensor]) -> Edit | None:
        finder = self.finders.get(op.op_name)
        return finder(op, operands) if finder else None

    def repeats(self, operands: Sequence[Tensor], models: Sequence[Tensor], but: int | None = None) -> dict[int, Dims]:
        """Each operand gets the batch on the axes where it has a 1 and its model the batch, `but` for one axis."""
        batches = [symbol(name) for name in self.sizes.batch if self.sizes.old[name] == 1]
        shapes = {}
        for position, (x, model) in enumerate(zip(operands, models, strict=False)):
            if x.shape and model.shape and x.rank == model.rank and not any(map(self.sizes.has_batch, x.shape)):
                axes = enumerate(zip(x.shape, model.shape, strict=True))
                shapes[position] = tuple(b if a == 1 and b in batches and at != but else a for at, (a, b) in axes)
        return {position: dims for position, dims in shapes.items() if dims != operands[position].shape}

    def _broadcast(self, op: Op, operands: list[Tensor]) -> Edit | None:
        dims, target = operands[0].dims, operands[1].elements()
        aligned = [1] * (len(target) - len(dims)) + list(dims)
        new = tuple(dim if self.sizes.is_baked(size, dim) else size for size, dim in zip(target, aligned, strict=False))
        return None if new == target else NewSizes(1, new)

    def _join(self, op: Any, operands: list[Tensor]) -> Edit | None:
        """A part that does not depend on the sample, such as a class token, is there for each."""
        parts, axis = (operands[:-1], operands[-1].item()) if op.op_name == "tf.ConcatV2" else (operands, op.axis)
        model = next((part for part in parts if any(map(self.sizes.has_batch, part.dims))), None)
        along = None if model is None or op.op_name.lower().endswith("pack") else model.axis(axis)
        shapes = self.repeats(parts, [model] * len(parts), but=along) if model else None
        return Repeats(shapes) if shapes else None

    def _slice(self, op: Op, operands: list[Tensor]) -> Edit | None:
        """An axis that was taken whole still is."""
        dims, begin, sizes = operands[0].dims, operands[1].elements(), operands[2].elements()
        for dim, start, size in zip(dims, begin, sizes, strict=False):
            if size != -1:
                self._check_part(dim, start, start + size)
        new = tuple(
            -1 if start == 0 and self.sizes.is_baked(size, dim) else size
            for dim, start, size in zip(dims, begin, sizes, strict=False)
        )
        return None if new == sizes else NewSizes(2, new)

    def _strided_slice(self, op: Any, operands: list[Tensor]) -> Edit | None:
        dims, mask = operands[0].dims, op.end_mask
        entries = list(enumerate(zip(*(each.elements() for each in operands[1:]), strict=False)))
        indexing = [each for each in entries if not (op.ellipsis_mask | op.new_axis_mask) >> each[0] & 1]
        for axis, (entry, (begin, end, stride)) in enumerate(indexing[: len(dims)]):
            after_ellipsis = op.ellipsis_mask & (1 << entry) - 1
            dim = dims[axis - len(indexing) if after_ellipsis else axis]
            from_start = (begin == 0 or op.begin_mask >> entry & 1) and provably_le(1, stride)
            if op.shrink_axis_mask >> entry & 1:
                self._check_part(dim, begin, begin + 1)
            elif mask >> entry & 1 or not provably_le(1, stride):
                continue
            elif (from_start or (stride != 1 and provably_le(begin + 1, stride))) and self.sizes.is_baked(end, dim):
                mask |= 1 << entry
            else:
                self._check_part(dim, 0 if from_start else begin, end)
        return None if mask == op.end_mask else NewField("end_mask", mask)

    def _check_part(self, dim: Dim, start: Dim, end: Dim) -> None:
        """A part at or near the end, or in the very middle, may have been counted from the end."""
        old = self.sizes.before(dim)
        if not (self.sizes.changes(dim) and isinstance(start, int) and isinstance(end, int) and isinstance(old, int)):
            return
        is_last, is_long = 0 < start < end == old, end - start > 1
        if is_last or (start >= 0 and is_long and 0 < old - end in (start, 1)):
            raise AmbiguousError(f"it is not clear whether {start}:{end} of {old} counts from the start or the end")

    def _gather(self, op: Any, operands: list[Tensor]) -> None:
        x, indices, *axis = operands
        dim = x.dims[x.axis(axis[0].index() if axis else getattr(op, "axis", 0))]
        if self.sizes.changes(dim) and indices.is_concrete and indices.size != 0 and _is_fixed(op.operands[1]):
            last = int(indices.data.max())
            if last and self.sizes.is_baked(last + 1, dim):
                raise AmbiguousError(f"its constant indices reach the end of an axis of size {last + 1}, which changes")

    def _split(self, op: Op, operands: list[Tensor]) -> None:
        axis, x = operands
        if len(op.results) > 1 and self.sizes.is_baked(len(op.results), x.dims[x.axis(axis.index())]):
            raise AmbiguousError(f"it has a result for each of the {len(op.results)} positions of an axis that changes")

    def _top_k(self, op: Op, operands: list[Tensor]) -> Edit | None:
        """One that took all is a sort."""
        dim = operands[0].dims[-1]
        return NewNumber(1, dim) if self.sizes.is_baked(k := operands[1].index(), dim) and k > 1 else None

    def _reverse_sequence(self, op: Any, operands: list[Tensor]) -> Edit | None:
        dim, lengths = operands[0].dims[op.seq_dim], operands[1]
        return NewNumber(1, dim) if lengths.is_splat and self.sizes.is_baked(lengths.ints()[0], dim) else None

    def _transposed_convolution(self, op: Any, operands: list[Tensor]) -> Edit | None:
        """The output grows by a stride for each step that the input grows."""
        target, dims = operands[0].elements(), operands[2].dims
        spatial = [getattr(op, name) for name in ("stride_d", "stride_h", "stride_w") if hasattr(op, name)]
        strides = [1, *spatial, 1] if spatial else op.strides
        new = tuple(
            size if self.sizes.changes(size) else size + (dim - self.sizes.before(dim)) * stride
            for size, dim, stride in zip(target, dims, strides, strict=False)
        )
        return None if new == target or len(new) != len(target) else NewSizes(0, new)

    def _fully_connected(self, op: Any, operands: list[Tensor]) -> None:
        """It flattens its input to rows as long as the weights', so other features would pass for more samples."""
        length, row = operands[1].dims[-1], list[Dim]()
        for dim in reversed(operands[0].dims):
            if self.sizes.before(product(row)) != length:
                row.append(dim)
        if self.sizes.before(product(row)) == length and self.sizes.changes(product(row)):
            raise AmbiguousError(f"its weights are for {length} features, and that number changes")
        outer = operands[0].dims[1 : operands[0].rank - len(row)]
        if not op.keep_num_dims and any(self._was_one(dim) for dim in outer):
            raise AmbiguousError("an axis that had the size 1 grows, and would pass for more samples")

    def _was_one(self, dim: Dim) -> bool:
        """Whether it is no batch, and grows from 1."""
        return self.sizes.is_baked(1, dim) and not self.sizes.has_batch(dim)

    # Reshapes

    def _reshape(self, op: Op, operands: list[Tensor]) -> Edit | None:
        x, target = operands[0].without_contents(), operands[1].elements()
        if not any(map(self.sizes.changes, x.dims)):
            return None
        if any(map(self.sizes.changes, target)) and (-1 in target or product(target) == x.size):
            return None
        if not all(map(is_known, target)):
            raise NotKnown("it depends on data")
        dims = [factor for dim in x.dims for factor in self.factors.get(dim) or [dim]]
        try:
            before = reshape(Tensor(x.element, map(self.sizes.before, dims)), self.sizes.all_before(target)).dims
        except ShapeError:
            return None
        if len(dims) == x.rank and (permutation := self._moved_batch(x.dims, before)):
            return Transposes(permutation)
        new = self._regrouped(dims, before, target.index(-1) if -1 in target else None)
        if any(self.sizes.changes(size) and size != dim for size, dim in zip(target, new, strict=True)):
            return None  # what the target computes is meant
        kept = all(size in (-1, dim) for size, dim in zip(target, new, strict=True))
        return None if kept else NewSizes(1, new, one_may_be_open=True)

    def _moved_batch(self, dims: Dims, before: Dims) -> tuple[int, ...] | None:
        """The permutation, if all that the reshape did was to move a batch of 1 past other axes."""
        old = list(map(self.sizes.before, dims))
        ones = [axis for axis, size in enumerate(old) if size == 1]
        if len(ones) != 1 or not self.sizes.has_batch(dims[ones[0]]) or before.count(1) != 1 or list(before) == old:
            return None
        permutation = [axis for axis in range(len(old)) if axis != ones[0]]
        permutation.insert(before.index(1), ones[0])
        return tuple(permutation) if tuple(old[axis] for axis in permutation) == before else None

    def _regrouped(self, dims: Sequence[Dim], before: Dims, open_axis: int | None) -> Dims:
        """The new shape of the result, in which each axis of `dims` goes where it went when the result was `before`."""
        old = list(map(self.sizes.before, dims))
        if 0 in old:
            raise AmbiguousError("it has no elements, so its shape does not show where a size goes")
        new, members = list(before), [list[Dim]() for _ in before]
        for axis, (dim, size) in enumerate(zip(dims, old, strict=True)):
            if dim == 1:
                continue
            home = self._home_of_one(dim, old[:axis], before) if size == 1 else _home(old[:axis], size, before)
            if home is not None:
                new[home] = new[home] // size * dim
                members[home].append(dim)
            elif self.sizes.changes(dim) and (open_axis is None or self._would_pass_for_batch(dim, before[open_axis])):
                raise AmbiguousError(f"it is not clear where the size {size} of {spell(old)} goes in {spell(before)}")
        if open_axis is not None:
            new[open_axis] = product(dims) // product(new[:open_axis] + new[open_axis + 1 :])
        for dim, factors in zip(new, members, strict=True):
            if len(factors) > 1 and self.sizes.changes(dim) and product(factors) == dim:
                self.factors[dim] = factors if self.factors.get(dim, factors) == factors else []
        return tuple(new)

    def _would_pass_for_batch(self, dim: Dim, open_size: Dim) -> bool:
        return not self.sizes.has_batch(dim) and (open_size == 1 or self._was_one(dim))

    def _home_of_one(self, dim: Dim, outer: Sequence[Dim], before: Dims) -> int | None:
        """A size that was 1 takes its turn of the ones at its place. Failing that, a batch joins a neighbour."""
        place, starts = product(outer), _starts(before)
        ones = [axis for axis, size in enumerate(before) if size == 1 and starts[axis] == place]
        turn = sum(size == 1 and start == place for size, start in zip(outer, _starts(outer), strict=False))
        if turn < len(ones):
            return ones[-1 if self.is_in_loop and not outer and self.sizes.has_batch(dim) else turn]
        if not self.sizes.has_batch(dim):
            return None
        if ones or not before:
            return ones[-1] if ones else None
        return max(sum(provably_le(start + 1, place) for start in starts[:-1]) - 1, 0)


def _is_fixed(value: Value) -> bool:
    """Unlike a loop's counter, which is only known in its first iteration."""
    op = value.defining_op
    return isinstance(getattr(op, "wrapped", op), Constant)


def _starts(dims: Sequence[Dim]) -> list[Dim]:
    """For each axis, and for the end, the product of the sizes before it."""
    return list(accumulate(dims, mul, initial=1))


def _home(outer: Sequence[Dim], size: Dim, shape: Dims) -> int | None:
    """The axis of `shape` that holds the whole of an axis of `size`, which came after the axes `outer`."""
    start, starts = product(outer), _starts(shape)
    fitting = (axis for axis in range(len(shape)) if start % starts[axis] == starts[axis + 1] % (start * size) == 0)
    return next(fitting, None)
