"""Shape rules for tf ops that have no meaning, since they talk to devices, data sets or files.

Those that are not here may be in `tabulated`.
"""

from collections.abc import Iterator
from functools import reduce
from typing import Any

from irtool.analysis.shapes.handles import lose_track
from irtool.analysis.shapes.lattice import for_another_run, join
from irtool.analysis.shapes.rules import Context, shape_rule
from irtool.dialects.tf_type import ShapeAttr
from irtool.ir import Op, TensorType, i32
from irtool.semantics import Dims, ShapeError, Tensor
from irtool.semantics.elementwise import same_shape
from irtool.semantics.operands import target_shape
from irtool.symbolic import unknown


def _tf(names: str) -> Iterator[str]:
    return (f"tf.{name}" for name in names.split())


@shape_rule(
    *_tf("CollectiveBcastRecv CollectiveBcastSend CollectiveGather FakeParam InfeedDequeue TPUDummyInput"),
    *_tf("Placeholder PlaceholderV2 Variable VariableV2 XlaRecv XlaRecvFromHost"),
)
def _as_stated(op: Any, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands, context)
    stated = _stated(getattr(op, "shape", op.attributes.get("shape")))
    if stated == () and op.op_name in ("tf.Placeholder", "tf.Variable"):
        return []  # in old graphs, these say so for any shape
    return [Tensor(type.element, stated) for type in op.result_types[:1]]


def _stated(attribute: object) -> Dims | None:
    return Tensor.of_type(TensorType(attribute.shape, i32)).shape if isinstance(attribute, ShapeAttr) else None


@shape_rule("tf.XlaCustomCallV2")
def _each_as_stated(op: Any, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands, context)
    return [Tensor(type.element, _stated(each)) for type, each in zip(op.result_types, op.result_shapes, strict=False)]


@shape_rule("tf.XlaSpmdShardToFullShape")
def _full_shape(op: Any, operands: list[Tensor], context: Context) -> list[Tensor]:
    return [Tensor(op.type.element, _stated(op.full_shape))]


@shape_rule("tf.XlaRngBitGenerator")
def _random_bits(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    _, state, shape = operands
    return [state.without_contents(), Tensor(op.results[1].type.element, target_shape(shape))]


@shape_rule("tf.StringJoin")
def _join_strings(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    """A scalar goes with each element of the others."""
    shapes = [each.shape for each in operands if each.shape != ()]
    return [Tensor(op.type.element, same_shape(shapes) if shapes else ())]


@shape_rule("tf.ApproxTopK")
def _approximate_top(op: Any, operands: list[Tensor], context: Context) -> list[Tensor]:
    """Unless they are aggregated, the number of candidates is the device's choice."""
    if op.k < 0:
        raise ShapeError(f"needs a 'k' that is not negative, but has {op.k}")
    dims = list(operands[0].dims)
    dims[operands[0].axis(op.reduction_dimension)] = op.k if op.aggregate_to_topk else unknown()
    return [Tensor(type.element, dims) for type in op.result_types]


@shape_rule(
    *_tf("HSVToRGB MakeUnique RGBToHSV SetStaticDimensionBounds TPUCopyWithLayout XlaClusterOutput"),
    *_tf("XlaReducePrecision XlaScatter XlaSetBound XlaSort _EagerConst"),
)
def _like_first_operand(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands, context)
    return [Tensor(op.type.element, operands[0].shape)]


@shape_rule(*_tf("TPUAnnotateTensorsWithDynamicShape XlaKeyValueSort XlaOptimizationBarrier _ArrayToList _ListToArray"))
def _like_each_operand(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands, context)
    return [each.without_contents() for each in operands]


@shape_rule(
    *_tf("AnonymousMultiDeviceIterator AnonymousMultiDeviceIteratorV3 MultiDeviceIterator LookupTableSize"),
    *_tf("ShutdownTPUSystem TPURoundRobin XlaRecvTPUEmbeddingDeduplicationData XlaReplicaId"),
)
def _scalars(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands, context)
    return [Tensor(type.element, ()) for type in op.result_types]


@shape_rule("tf_device.parallel_execute")
def _side_by_side(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    return [result for region in op.regions for result in context.enter(op, region, [])]


@shape_rule("tf_device.replicate")
def _replicas(op: Any, operands: list[Tensor], context: Context) -> list[Tensor]:
    """The body gets what holds of every replica's operand, and the replicas need not agree on what is unknown."""
    lose_track(operands, context)
    count = len(op.replicated_inputs)
    arguments = [reduce(join, operands[at : at + op.n]) for at in range(0, count, op.n)] + operands[count:]
    results = context.enter(op, op.body, arguments)
    lose_track(results, context)
    return [for_another_run(result) for result in results for _ in range(op.n)]
