"""How an op behaves under a permutation of its axes. An op says it once, here, for every pass that changes layouts."""

import dataclasses
import math
from bisect import bisect
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate
from operator import mul
from typing import Any, ClassVar, TypeAlias

import irtool.lazy_numpy as np
from irtool.dialects.quant.types import BlockwiseType, UniformType
from irtool.ir import Array, DenseElements, Op, Type, Value, replace
from irtool.ir.declarations import FieldNames
from irtool.records import record
from irtool.rewrite.constants import contents
from irtool.semantics import TensorOp

Order: TypeAlias = tuple[int, ...]
"""A permutation, as a transpose takes it: for each new axis, the old one."""

_LARGE_PRIME = (1 << 89) - 1


def inverse(order: Sequence[int]) -> Order:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


def rearranged_type(type: Type, axes: Sequence[int | None]) -> Type:
    """`type` with these of its axes, and a new one of size 1 for each None. Scales per axis follow their axis."""
    if (shape := type.shape) is not None:
        type = type.with_shape([1 if axis is None else shape[axis] for axis in axes])
    if isinstance(element := type.element, UniformType) and element.axis is not None:
        return type.with_element(dataclasses.replace(element, axis=axes.index(element.axis)))
    return type


def can_rearrange(type: Type) -> bool:
    if isinstance(type.element, UniformType) and type.element.axis is not None:
        return type.element.axis < (type.rank or 0)
    return type.rank is not None and not isinstance(type.element, BlockwiseType)


@record
class Frame:
    """The axes that an op works along. Its tensors, by position, name the axis of the frame that each of theirs is."""

    rank: int
    operands: Mapping[int, Sequence[int]]
    results: Mapping[int, Sequence[int]]
    broadcasts: bool = False
    """An operand of a lower rank counts as having leading axes of size 1."""


def induced(order: Order, axes: Sequence[int]) -> Order:
    """What permuting a frame does to a tensor that lies along its `axes`."""
    return tuple(sorted(range(len(axes)), key=lambda axis: order.index(axes[axis])))


def reshape_frame(before: Type, after: Type) -> Frame | None:
    """Each run of axes that a reshape merges or splits is one axis of its frame, and moves as a whole."""
    if not (can_rearrange(before) and can_rearrange(after) and before.shape and after.shape):
        return None
    shapes = before.shape, after.shape
    known = [math.prod(size for size in shape if size is not None) for shape in shapes]
    if 0 in known or [shape.count(None) for shape in shapes] not in ([0, 0], [1, 1]):
        return None
    # An unknown size stands in as a multiple of a prime that no other size has, such that the totals agree.
    total = math.lcm(*known) * _LARGE_PRIME
    ends = [
        [*accumulate((total // rest if size is None else size for size in shape), mul)]
        for shape, rest in zip(shapes, known, strict=True)
    ]
    if ends[0][-1] != ends[1][-1]:
        return None
    borders = sorted({1, *ends[0]} & {1, *ends[1]})
    # An axis of size 1 on a border is a run of its own, and pairs off with one of the other side.
    runs = [
        [
            (end, each[:at].count(end) + (end == 1)) if end in borders else (borders[bisect(borders, end)], 0)
            for at, end in enumerate(each)
        ]
        for each in ends
    ]
    axes = {run: axis for axis, run in enumerate(sorted({*runs[0], *runs[1]}))}
    return Frame(len(axes), {0: [axes[run] for run in runs[0]]}, {0: [axes[run] for run in runs[1]]})


class Permutable(TensorOp):
    """An op that can give permuted results for permuted operands.

    The class names the fields that speak of axes. Those that are operands must be constants. All other operands, and
    all results, are tensors that get permuted.
    """

    axis_lists: ClassVar[FieldNames] = ""
    """The fields that have an entry, or a row of them, for each axis."""
    axis_numbers: ClassVar[FieldNames] = ""
    """The fields that hold the number of an axis, or several."""
    axis_masks: ClassVar[FieldNames] = ""
    """The fields that have a bit for each axis."""
    fixed_axes: ClassVar[tuple[int, ...]] = ()
    """The axes that must stay where they are."""
    unpermuted: ClassVar[FieldNames] = ""
    """The operands that have nothing to do with the layout."""

    def lacking_axes(self) -> Collection[int] | None:
        """The axes that its tensors of a lower rank lack. None says that they broadcast."""
        return None

    def frame(self) -> Frame | None:
        """None if this op cannot be permuted after all, as when a rank is unknown."""
        others = f"{self.axis_lists} {self.axis_numbers} {self.unpermuted}".split()
        groups = zip(self.signature.operands, self.operand_groups(), strict=True)
        names = [field.name for field, group in groups for _ in group]
        operands = {at: each.type for at, each in enumerate(self.operands) if names[at] not in others}
        if not all(map(can_rearrange, types := [*operands.values(), *self.result_types])):
            return None
        rank = max(type.rank or 0 for type in types)
        if not self.knows_axes(rank):
            return None
        lacking = self.lacking_axes()
        kept = tuple(axis for axis in range(rank) if not {axis, axis - rank} & {*(lacking or ())})
        if any(type.rank not in (rank, len(kept)) for type in (self.result_types if lacking is None else types)):
            return None

        def axes(type: Type) -> Sequence[int]:
            return range(rank - (type.rank or 0), rank) if lacking is None or type.rank == rank else kept

        results = dict(enumerate(map(axes, self.result_types)))
        return Frame(rank, {at: axes(type) for at, type in operands.items()}, results, lacking is None)

    def allows(self, order: Order) -> bool:
        return all(order[axis] == axis % len(order) for axis in self.fixed_axes)

    def permuted(self, order: Order, operands: Sequence[Value]) -> Op:
        """A pending copy that works in the frame permuted by `order`, on `operands` that are laid out for it."""
        frame = self.frame()
        assert frame, f"'{self.op_name}' cannot be permuted"
        copy = replace(self)
        copy.set_operands(operands)
        for name, value in self.permuted_fields(order).items():
            setattr(copy, name, value)
        types = list(self.result_types)
        for at, axes in frame.results.items():
            types[at] = rearranged_type(types[at], induced(order, axes))
        return copy.typed(*types)

    def permuted_fields(self, order: Order) -> dict[str, Any]:
        arrays: dict[str, Any] = {}
        for name in self.axis_lists.split():
            if (entries := self.entries(name)).size:
                arrays[name] = entries.reshape(len(order), -1)[list(order)].reshape(entries.shape)
        for name in self.axis_numbers.split():
            arrays[name] = np.array(inverse(order))[self.entries(name)]
        fields = {name: self.field_holding(name, array) for name, array in arrays.items()}
        for name in self.axis_masks.split():
            fields[name] = sum((getattr(self, name) >> old & 1) << new for new, old in enumerate(order))
        return fields

    def entries(self, name: str) -> Array:
        """The integers in a field, be it an attribute or a constant operand."""
        held = getattr(self, name)
        return np.asarray(contents(held) if isinstance(held, Value) else held, np.int64)

    def field_holding(self, name: str, entries: Array) -> Any:
        """What to put in the field `name` for it to hold `entries`. A constant is made anew, as others may share it."""
        if isinstance(held := getattr(self, name), Value):
            elements = DenseElements.of(entries, held.type.element)
            return self.constant(elements, elements.type)
        return tuple(entries.tolist()) if entries.ndim else entries.item()

    def knows_axes(self, rank: int) -> bool:
        """Whether the fields that speak of axes are known, and fit a frame of `rank`."""
        lists, numbers = self.axis_lists.split(), self.axis_numbers.split()
        if any(isinstance(held := getattr(self, name), Value) and contents(held) is None for name in lists + numbers):
            return False
        for name in lists:
            lengths = [(rank,)] if isinstance(getattr(self, name), Value) else [(0,), (rank,), (2 * rank,)]
            if self.entries(name).shape[:1] not in lengths:
                return False
        return rank > 0 and all(-rank <= axis < rank for name in numbers for axis in self.entries(name).flat)


class AlongAxes(Permutable):
    """An op that removes or adds the axes that it names."""

    def lacking_axes(self) -> Collection[int]:
        return self.entries(self.axis_numbers).reshape(-1).tolist()
