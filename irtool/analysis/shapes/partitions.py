"""Shape rules for the tf ops that split a tensor among devices, or join its parts."""

from collections.abc import Mapping
from typing import Any

from irtool.analysis.shapes.handles import lose_track
from irtool.analysis.shapes.rules import Context, shape_rule
from irtool.dialects.tf_type import HandleType
from irtool.ir import Op
from irtool.semantics import Dims, ShapeError, Tensor
from irtool.semantics.elementwise import same_shape
from irtool.semantics.requirements import divide_evenly


def _counts(op: Any, x: Tensor, parts: int) -> Mapping[int, int]:
    """The number of parts along each axis. There are none where each device has the whole."""
    if not op.op_name.endswith("V2"):
        return {} if op.partition_dim == -1 else {x.axis(op.partition_dim): parts}
    if not (counts := [getattr(count, "value", count) for count in op.partition_dims]):
        return {}
    if len(counts) != x.rank or not all(isinstance(count, int) and count > 0 for count in counts):
        raise ShapeError(f"needs 'partition_dims' to be {x.rank} positive counts, one for each axis")
    return dict(enumerate(counts))


def _joined(dims: Dims, counts: Mapping[int, int]) -> Dims:
    return tuple(dim * counts.get(axis, 1) for axis, dim in enumerate(dims))


def _split(dims: Dims, counts: Mapping[int, int]) -> Dims:
    return tuple(divide_evenly(dim, counts.get(axis, 1), f"the size of axis {axis}") for axis, dim in enumerate(dims))


@shape_rule("tf.TPUPartitionedInput", "tf.TPUPartitionedInputV2")
def _join_parts(op: Op, operands: list[Tensor], context: Context) -> list[Tensor] | None:
    if not operands or isinstance(op.type.element, HandleType):
        return None
    part = Tensor(op.type.element, same_shape(each.shape for each in operands))
    return [Tensor(part.element, _joined(part.dims, _counts(op, part, len(operands))))]


@shape_rule("tf.TPUPartitionedOutput", "tf.TPUPartitionedOutputV2")
def _split_whole(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands, context)
    (whole,) = operands
    return [Tensor(type.element, _split(whole.dims, _counts(op, whole, len(op.results)))) for type in op.result_types]


@shape_rule("tf.AllToAll")
def _exchange(op: Any, operands: list[Tensor], context: Context) -> list[Tensor]:
    x = operands[0]
    if op.split_count < 1:
        raise ShapeError(f"needs a positive 'split_count', but has {op.split_count}")
    part = _split(x.dims, {x.axis(op.split_dimension): op.split_count})
    return [Tensor(x.element, _joined(part, {x.axis(op.concat_dimension): op.split_count}))]
