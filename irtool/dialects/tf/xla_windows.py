"""XLA's convolutions, products, windows and gathers."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from string import ascii_lowercase
from typing import Any

from irtool.dialects.func import Func, callee_of
from irtool.dialects.tf.base import TFOp, declare_ops
from irtool.ir import I64, Constant, i1, shapes_compatible
from irtool.ir.attributes import to_bytes
from irtool.ir.types import spell_types
from irtool.semantics import ShapeError, Tensor, checks
from irtool.semantics.blocks import Blocks, gather_blocks
from irtool.semantics.contraction import dot_general
from irtool.semantics.elementwise import cast
from irtool.semantics.operands import entries
from irtool.semantics.shaping import pad
from irtool.semantics.tensor import as_sizes
from irtool.semantics.window import Window, conv
from irtool.symbolic import NotKnown

_PACKED = 2


def read_dimension_numbers(serialized: str) -> defaultdict[int, list[int]]:
    """The fields, by number, of a protocol buffer that holds only axes. Each takes a byte, and 0 may be left out."""
    fields, data = defaultdict[int, list[int]](list), iter(to_bytes(serialized))
    for tag in data:
        count = next(data, 1) if tag & 7 == _PACKED else 1
        axes = list(islice(data, count))
        if tag & 7 not in (0, _PACKED) or len(axes) != count or max([tag, count, *axes]) > 127:
            raise ShapeError("cannot read its 'dimension_numbers'")
        fields[tag >> 3] += axes
    return fields


def _layout(letters: str, *groups: Sequence[int]) -> str:
    """Like "NabC": the axes in `groups` get the two `letters`, and then a, b and so on."""
    axes = [axis for group in groups for axis in group]
    names = dict(zip(axes, letters + ascii_lowercase, strict=False))
    if sorted(names) != list(range(len(axes))):
        raise ShapeError(f"needs its 'dimension_numbers' to name each axis once, but they name {axes}")
    return "".join(names[axis] for axis in sorted(names))


def _pairs(padding: Sequence[int]) -> list[tuple[int, int]]:
    return list(zip(padding[::2], padding[1::2], strict=False))


class _Windowed(TFOp):
    """Its window is given by operands, which are checked where they are constants."""

    def verify_window(self, names: str, rank: int | None) -> None:
        wanted = {**dict.fromkeys(names.split(), (rank,)), "padding": (None, 2)}
        for name, shape in wanted.items():
            operand = getattr(self, name)
            if isinstance(operand, Constant) and not shapes_compatible(operand.type.shape, shape):
                form = "a matrix of two columns" if name == "padding" else "a vector with an element for each axis"
                raise self.error(f"needs '{name}' to be {form}, but it is {operand.type}")

    def binary_function(self, name: str) -> Func:
        function = callee_of(self, getattr(self, name))
        if (count := len(function.function_type.inputs)) != 2:
            raise self.error(f"needs '{name}' to take 2 arguments, but {function.reference} takes {count}")
        return function


class _Convolution(_Windowed):
    dimension_numbers: str

    def meaning(self, lhs: Tensor, rhs: Tensor, *window_and_groups: Tensor) -> Tensor:
        """The channels of the input and the filter tell the number of groups."""
        if getattr(self, "batch_group_count", 1) != 1:
            raise NotKnown("it has groups along the batch")
        numbers = read_dimension_numbers(self.dimension_numbers)
        input, filter, result = (
            _layout(letters, numbers[first] or [0], numbers[second] or [0], numbers[spatial])
            for letters, first, second, spatial in (("NC", 7, 8, 11), ("IO", 3, 4, 6), ("NC", 9, 10, 12))
        )
        strides, padding, input_dilations, dilations = (each.ints() for each in window_and_groups[:4])
        columns = strides, _pairs(padding), dilations, input_dilations
        if {len(each) + 2 for each in columns} | {len(filter), len(result)} != {len(input)}:
            raise ShapeError(f"needs strides, padding, dilations and dimension numbers for {len(input) - 2} axes")
        order = [ascii_lowercase.index(letter) for letter in input if letter.islower()]
        parts: Any = ([each[axis] for axis in order] for each in columns)
        element = self.result_element(lhs.element)
        return conv(cast(lhs, element), cast(rhs, element), Window(*parts), f"{input},{filter},{result}")


class XlaConv(_Convolution, name="tf.XlaConv"):
    pass


class XlaConvV2(_Convolution, name="tf.XlaConvV2"):
    batch_group_count: I64 = 1

    def verify(self) -> None:
        if all(isinstance(operand, Constant) for operand in self.operands[2:]):
            self.verify_window("window_strides lhs_dilation rhs_dilation", None)
            checks.require_rank(self, "feature_group_count", 0)


class XlaReduceWindow(_Windowed, name="tf.XlaReduceWindow"):
    only_shapes = True

    def meaning(self, input: Tensor, init_value: Tensor, *window: Tensor) -> Tensor:
        extent, strides, input_dilations, dilations, padding = (each.ints() for each in window)
        sizes = input.with_rank(len(extent), "an input").dims
        return Tensor(input.element, Window(strides, _pairs(padding), dilations, input_dilations).output(sizes, extent))

    def verify(self) -> None:
        self.verify_window(
            "window_dimensions window_strides base_dilations window_dilations", self.operands[0].type.rank
        )
        self.binary_function("computation")


class XlaSelectAndScatter(_Windowed, name="tf.XlaSelectAndScatter"):
    only_shapes = True

    def meaning(self, operand: Tensor, *others: Tensor) -> Tensor:
        return operand.without_contents()

    def verify(self) -> None:
        self.verify_window("window_dimensions window_strides", self.operands[0].type.rank)
        selected = self.binary_function("select").function_type.results
        if [type.element for type in selected] != [i1]:
            raise self.error(f"needs 'select' to give one boolean, but it gives ({spell_types(selected)})")
        self.binary_function("scatter")


class XlaGather(TFOp, name="tf.XlaGather"):
    dimension_numbers: str

    def meaning(self, operand: Tensor, start_indices: Tensor, slice_sizes: Tensor) -> Tensor:
        numbers, sizes = read_dimension_numbers(self.dimension_numbers), slice_sizes.elements()
        blocks = Blocks(numbers[1], numbers[2], numbers[5], numbers[6], numbers[3], (numbers[4] or [0])[0])
        return gather_blocks(operand.with_rank(len(sizes), "an input"), start_indices, as_sizes(sizes), blocks)


class _Dot(TFOp):
    dimension_numbers: str

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        numbers, element = read_dimension_numbers(self.dimension_numbers), self.result_element(lhs.element)
        return dot_general(cast(lhs, element), cast(rhs, element), (numbers[1], numbers[2]), (numbers[3], numbers[4]))


declare_ops(_Dot, "XlaDot XlaDotV2")


class XlaPad(TFOp, name="tf.XlaPad"):
    def meaning(self, input: Tensor, padding_value: Tensor, low: Tensor, high: Tensor, interior: Tensor) -> Tensor:
        edges = zip(*(entries(each, "paddings", len(interior.ints())) for each in (low, high)), strict=True)
        return pad(input, list(edges), padding_value, interior.ints())
