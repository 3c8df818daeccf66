"""Trades the stride of a network's first convolution for channels, of which a TPU wants many.

    conv(pad(x), w, stride b) = conv(pad'(space_to_depth(x, b)), blocks(w), stride 1)

The host computes `space_to_depth`. The filter is padded with zeros until its edges fall on those of the blocks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from irtool.analysis.symbols import references_in
from irtool.dialects import tf, tf_device
from irtool.dialects.func import Func
from irtool.ir import (
    Block,
    BlockArgument,
    Op,
    Type,
    Value,
    i32,
    i64,
    insert_after,
    insert_before,
    place,
    replace,
    resolve,
)
from irtool.rewrite import ints, register_pass
from irtool.rules.build.tf import transpose
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.tiling import space_to_depth

_LARGEST_BATCH = _MOST_CHANNELS = 8
"""Past these the TPU's lanes are well filled as it is."""
_SWAP_BLOCK_AXES = (0, 2, 1, 3, 4, 5)

Edges = tuple[tuple[int, int], ...]
"""What is added before and after the height, and the width."""


@register_pass("tf-tpu-space-to-depth-pass")
def move_strides_to_channels(module: Op) -> None:
    """Turn a strided convolution of a TPU cluster's input into one of stride 1, on an input that the host regroups.

    It applies to NHWC inputs with a batch and channels of at most 8, whose height and width the stride divides, and
    which only convolutions and their filters' gradients read, through any casts and zero pads.
    """
    callers: dict[Op | None, list[Op]] = {}
    for op in module.walk():
        for reference in () if op.regions else references_in(op):
            callers.setdefault(resolve(reference, op), []).append(op)
    for function, calls in callers.items():
        if isinstance(function, Func) and function.body.blocks:
            for position, argument in enumerate(function.arguments):
                if all(_passes_as_is(call, function, position) for call in calls) and (readers := _readers(argument)):
                    _rewrite_device(argument, readers)
                    function.update_type()
                    for call in calls:
                        _rewrite_host(call, position, readers[0].block)


def _passes_as_is(call: Op, function: Func, position: int) -> bool:
    if not isinstance(call, tf_device.ClusterFunc) or len(call.operands) != len(function.arguments):
        return False
    return call.operands[position].type is function.arguments[position].type


@dataclass(frozen=True)
class _Reader:
    """A convolution, or its filter's gradient, with the way from the argument to it."""

    op: Any
    way: tuple[Op, ...]
    block: int
    filter: tuple[int, ...]
    input_edges: Edges
    """In blocks."""
    filter_edges: Edges

    @property
    def blocks(self) -> list[int]:
        """The filter's height and width in blocks."""
        return [(size + sum(edges)) // self.block for size, edges in zip(self.filter, self.filter_edges, strict=False)]


def _readers(argument: Value) -> list[_Reader] | None:
    """All that read `argument`, if it is worth regrouping and they agree on how."""
    batch, height, width, channels = shape if len(shape := argument.type.shape or ()) == 4 else (None,) * 4
    if not (height and width and channels) or (batch or 0) > _LARGEST_BATCH or channels > _MOST_CHANNELS:
        return None
    readers = []
    pending: list[tuple[Value, tuple[Op, ...], Edges]] = [(argument, (), ((0, 0), (0, 0)))]
    for value, way, edges in pending:
        for user, count in value.uses.items():
            if count != 1 or user.operands[0] is not value:
                return None
            if isinstance(user, tf.Cast | tf.Identity):
                pending.append((user, (*way, user), edges))
            elif isinstance(user, tf.Pad) and (added := _spatial_edges(user)):
                pending.append((user, (*way, user), _sum(edges, added)))
            elif reader := _as_reader(user, way, (height, width, channels), edges):
                readers.append(reader)
            else:
                return None
    reached = {op for reader in readers for op in reader.way}
    return readers if len({each.block for each in readers}) == 1 and len(reached) == len(pending) - 1 else None


def _spatial_edges(pad: Op) -> Edges | None:
    match ints(pad.operands[1]):
        case (0, 0, top, bottom, left, right, 0, 0) if min(top, bottom, left, right) >= 0:
            return (top, bottom), (left, right)
    return None


def _sum(these: Edges, those: Any) -> Edges:
    return tuple((a + c, b + d) for (a, b), (c, d) in zip(these, those, strict=True))


def _as_reader(op: Op, way: tuple[Op, ...], image: tuple[int, int, int], edges: Edges) -> _Reader | None:
    if not isinstance(op, tf.Conv2D | tf.Conv2DBackpropFilter) or op.data_format != "NHWC" or len(op.strides) != 4:
        return None
    *sizes, channels = image
    block, filter = op.strides[1], op.filter.type.static_shape if isinstance(op, tf.Conv2D) else ints(op.filter_sizes)
    if block < 2 or op.strides != (1, block, block, 1) or set(op.dilations) != {1} or any(n % block for n in sizes):
        return None
    if not filter or len(filter) != 4 or filter[2] != channels or min(filter) < 1:
        return None
    padded = [size + sum(pair) for size, pair in zip(sizes, edges, strict=True)]
    try:
        edges = _sum(edges, op.window.edges(padded, filter[:2]))
    except ShapeError:
        return None
    input_edges, filter_edges = [], []
    for size, extent, (before, after) in zip(sizes, filter, edges, strict=False):
        lead, outputs = -before % block, (before + size + after - extent) // block + 1
        start, blocks = (before + lead) // block, -(-(lead + extent) // block)
        input_edges.append((start, outputs + blocks - 1 - start - size // block))
        filter_edges.append((lead, blocks * block - lead - extent))
    return _Reader(op, way, block, filter, tuple(input_edges), tuple(filter_edges))


def _regrouped(type: Type, block: int) -> Type:
    return space_to_depth(Tensor.of_type(type), block).type


# On the device


def _rewrite_device(argument: Value, readers: Sequence[_Reader]) -> None:
    argument.type = _regrouped(argument.type, readers[0].block)
    passed = dict.fromkeys(op for reader in readers for op in reader.way)
    # A cast keeps a zero, so one pad after all casts does for those between them.
    for op in passed:
        if isinstance(op, tf.Pad):
            op.replace_uses(op.operands[0])
            op.erase()
        else:
            op.type = argument.type.with_element(op.type.element)
    inputs: dict[tuple[Value, Edges, Block | None], Value] = {}
    for reader in readers:
        op = reader.op
        if (key := (op.input, reader.input_edges, op.parent)) not in inputs:
            inputs[key] = _pad_before_readers(reader)
        unstrided = replace(op, input=inputs[key], strides=(1, 1, 1, 1), padding="VALID", explicit_paddings=())
        rebuild = _convolution if isinstance(op, tf.Conv2D) else _filter_gradient
        op.replace_uses(insert_before(op, rebuild(unstrided, reader)))
        op.erase()


def _pad_before_readers(reader: _Reader) -> Value:
    """Right after the input is made or at the start of the reader's block, so that its neighbours can share it."""
    x, block = reader.op.input, reader.op.parent
    padded = _padded(x, ((0, 0), *reader.input_edges, (0, 0)))
    place([padded], block, x.next_op if isinstance(x, Op) and x.parent is block else block.first_op, reader.op.location)
    return padded


def _convolution(op: Any, reader: _Reader) -> Op:
    (rows, columns), block, (inputs, outputs) = reader.blocks, reader.block, reader.filter[2:]
    padded = _padded(op.filter, (*reader.filter_edges, (0, 0), (0, 0)))
    split = transpose(_reshaped(padded, rows, block, columns, block, inputs, outputs), _SWAP_BLOCK_AXES)
    filter = _reshaped(split, rows, columns, block * block * inputs, outputs)
    return replace(op, filter=filter).typed(reader.op.type)


def _filter_gradient(op: Any, reader: _Reader) -> Op:
    """That of the regrouped filter, put back in order and without the padding."""
    (rows, columns), block, (inputs, outputs) = reader.blocks, reader.block, reader.filter[2:]
    shape, type = (rows, columns, block * block * inputs, outputs), reader.op.type
    gradient = replace(op, filter_sizes=tf.const(shape, i32)).typed(type.with_shape(shape))
    split = transpose(_reshaped(gradient, rows, columns, block, block, inputs, outputs), _SWAP_BLOCK_AXES)
    whole = insert_before(reader.op, _reshaped(split, rows * block, columns * block, inputs, outputs))
    size = insert_before(reader.op, tf.const(reader.filter, i32))
    return tf.Slice(whole, tf.const([*(lead for lead, _ in reader.filter_edges), 0, 0], i64), size).typed(type)


def _padded(x: Value, edges: Edges) -> Value:
    return tf.Pad(x, tf.const(edges, i32)) if any(map(any, edges)) else x


def _reshaped(x: Value, *shape: int) -> Op:
    return tf.Reshape(x, tf.const(shape, i64)).typed(x.type.with_shape(shape))


# On the host


def _rewrite_host(call: Op, position: int, block: int) -> None:
    """An input that only this call takes from its replicas is regrouped before it is handed to them."""
    x = call.operands[position]
    holder = x.block.parent_op if isinstance(x, BlockArgument) else None
    if isinstance(x, BlockArgument) and isinstance(holder, tf_device.Replicate) and x.has_one_use:
        replicated = len(holder.replicated_inputs) // holder.n
        first = min(x.position, replicated) * holder.n + max(x.position - replicated, 0)
        sources = range(first, first + (holder.n if x.position < replicated else 1))
        if all(holder.operands[at].type is x.type for at in sources):
            for at in sources:
                _regroup_operand(holder, at, block)
            x.type = _regrouped(x.type, block)
            return
    _regroup_operand(call, position, block)


def _regroup_operand(user: Op, position: int, block: int) -> None:
    x = user.operands[position]
    op = tf.SpaceToDepth(x, block_size=block, data_format=tf.DataFormat.NHWC).typed(_regrouped(x.type, block))
    producer = x.defining_op
    is_beside = producer and producer.parent is user.parent
    user.set_operand(position, insert_after(producer, op) if producer and is_beside else insert_before(user, op))
