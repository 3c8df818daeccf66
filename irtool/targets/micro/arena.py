"""How large an arena TFLite Micro needs for a model. The sizes of its records are those of a 64-bit build.

The arena has a head, in which activations share space, and a tail of records that last as long as the model.
"""

import math
from collections.abc import Callable, Iterator, Sequence

from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import is_quantized
from irtool.ir import Constant, Op, Region, Value, f32, none
from irtool.semantics import Call
from irtool.targets import litert
from irtool.targets.kernel import by_name, name_of
from irtool.targets.micro.planning import Buffer, planned_size

Sizes = Callable[[Value], Sequence[int]]

_ALIGNMENT = 16
_INTERPRETER, _SUBGRAPH, _NODE, _TENSOR = 480, 32, 64, 24
_ARGUMENT, _ARGUMENT_SCALE = 64, 32
_USUAL_STATE = 24
_STATE = by_name(
    {
        "ceil cos floor logical_not neg round sin square zeros_like exp log sqrt slice batch_to_space_nd": 0,
        "maximum minimum logical_and logical_or transpose split_v expand_dims resize_bilinear": 8,
        "abs relu rsqrt leaky_relu squeeze quantize dequantize log_softmax mul mirror_pad reshape": 48,
        "sub sum mean reduce_max reduce_min pad padv2 average_pool_2d max_pool_2d l2_pool_2d batch_matmul": 72,
        "add softmax concatenation": 96,
        "fully_connected squared_difference svdf": 112,
        "conv_2d depthwise_conv_2d transpose_conv": 144,
        "elu": 272,
        "unidirectional_sequence_lstm": 640,
    },
    "tfl.",
)
"""The bytes of an op's options and of what its kernel prepares, as measured."""


def arena_bytes(function: Func, sizes: Sizes) -> int:
    """`sizes` gives the shape of each value in `function` and in those that it calls."""
    return _Arena(function, sizes).total()


class _Arena:
    def __init__(self, function: Func, sizes: Sizes) -> None:
        self.sizes, self.step = sizes, 0
        self.buffers: dict[object, Buffer] = {}
        self.stored: set[Value] = set()
        self.entered: set[Region] = set()
        ends = (*function.arguments, *function.returned)
        self.tail = _INTERPRETER + sum(_ARGUMENT + _ARGUMENT_SCALE * is_quantized(each.type) for each in ends)
        self._enter(function.body)

    def total(self) -> int:
        tensors = len(self.stored) + sum(isinstance(key, Value) for key in self.buffers)
        return planned_size(self.buffers.values()) + _aligned(self.tail + _TENSOR * tensors)

    def _bytes(self, value: Value) -> int:
        element = value.type.element
        return math.prod(self.sizes(value)) * (4 if element.dtype.hasobject else element.dtype.itemsize)

    def _enter(self, region: Region) -> None:
        """A subgraph's steps lie within the step of the op that runs it."""
        if region in self.entered or not region.blocks:
            return
        self.entered.add(region)
        self.tail += _SUBGRAPH
        self._touch(region.entry.arguments)
        for op in region.entry:
            self.step += litert.is_operator(op)
            self._touch(op.operands)
            if litert.is_operator(op) or isinstance(op, Call):
                self._touch(op.results)
                self._add_operator(op)
                self._touch((*op.operands, *op.results))

    def _add_operator(self, op: Op) -> None:
        self.tail += _NODE + _STATE.get(op.op_name, _USUAL_STATE) + self._tables(op)
        for number, size in enumerate(self._scratch(op)):
            self.tail += 8
            self.buffers[op, number] = Buffer(_aligned(size), self.step, self.step)
        for region in (*op.regions, *([op.target()] if isinstance(op, Call) else ())):
            self._enter(region)

    def _touch(self, values: Sequence[Value]) -> None:
        for value in values:
            if value.type is none or value in self.stored:
                continue
            if (
                value.defining_op is None
                or isinstance(value.defining_op, Call)
                or litert.is_operator(value.defining_op)
            ):
                self.buffers.setdefault(value, Buffer(_aligned(self._bytes(value)), self.step, 0)).last = self.step
            else:
                self.stored.add(value)
                self.tail += _aligned(self._bytes(value)) * _is_state(value)

    def _tables(self, op: Op) -> int:
        """What a kernel keeps beyond its fixed record."""
        if isinstance(op, tfl.Affine):
            has_channel_scales = len(getattr(op.filter.type.element, "scales", ())) > 1
            channels = self.sizes(op.results[0])[-1] if has_channel_scales or isinstance(op, tfl.Convolution) else 0
            return 2 * _aligned(4 * channels)
        if isinstance(op, tfl.BatchMatMul):
            return _aligned(self._bytes(op.x)) * op.adj_x + _aligned(self._bytes(op.y)) * (not op.adj_y)
        is_tabulated = isinstance(op, tfl.Softmax) and name_of(op.input.type.element) == "qi16"
        return 2 * _aligned(2 * 513) if is_tabulated else 0

    def _scratch(self, op: Op) -> Iterator[int]:
        if isinstance(op, tfl.Affine) and name_of(op.filter.type.element) == "qi4":
            yield self._bytes(op.filter)
        if isinstance(op, tfl.TransposeConv | tfl.Sum | tfl.Mean) and op.type.element is not f32:
            yield 4 * self._bytes(op)
        if isinstance(op, tfl.FullLSTM):
            yield from [self._bytes(op.input_cell_state)] * 4
        if isinstance(op, tfl.SVDF):
            yield 4 * self.sizes(op.input)[0] * self.sizes(op.feature_weights)[0]
            yield from [4 * self._bytes(op)] * is_quantized(op.type)


def _is_state(value: Value) -> bool:
    return isinstance(value, Constant) and any(
        isinstance(user, tfl.Recurrent) and value in user.states for user in value.uses
    )


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT
