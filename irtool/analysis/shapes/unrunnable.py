"""Shape rules for tf ops that have no meaning, since they talk to devices, data sets or files."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

from irtool.analysis.shapes.handles import lose_track
from irtool.analysis.shapes.lattice import for_another_run, join
from irtool.analysis.shapes.rules import Context, shape_rule
from irtool.ir import Op
from irtool.semantics import Tensor


def _tf(names: str) -> Iterator[str]:
    return (f"tf.{name}" for name in names.split())


@shape_rule(
    *_tf("CollectiveBcastRecv CollectiveBcastSend CollectiveGather FakeParam InfeedDequeue TPUDummyInput"),
    *_tf("VariableV2 XlaRecv XlaRecvFromHost"),
)
def _as_stated(op: Any, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands, context)
    return [Tensor.of_type(op.type.with_shape(getattr(op.shape, "shape", None)))]


@shape_rule(
    *_tf("AdjustContrastv2 AdjustHue AdjustSaturation CollectiveReduceV2 DebugIdentityV2 HSVToRGB MakeUnique Print"),
    *_tf("RGBToHSV SetStaticDimensionBounds TPUCopyWithLayout XlaClusterOutput XlaReducePrecision XlaScatter"),
    *_tf("XlaSetBound XlaSort Dequantize _EagerConst"),
)
def _like_first_operand(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands, context)
    return [Tensor(op.type.element, operands[0].shape)]


@shape_rule(*_tf("TPUAnnotateTensorsWithDynamicShape XlaKeyValueSort XlaOptimizationBarrier _ArrayToList _ListToArray"))
def _like_each_operand(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands, context)
    return [each.without_contents() for each in operands]


@shape_rule(
    *_tf("BatchDatasetV2 CacheDatasetV2 FinalizeDataset ModelDataset OptimizeDatasetV2 PrefetchDataset RangeDataset"),
    *_tf("RepeatDataset ShuffleAndRepeatDatasetV2 ShuffleDatasetV2 ShuffleDatasetV3 TakeDataset TensorSliceDataset"),
    *_tf("AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3 Iterator IteratorV2 IteratorToStringHandle"),
    *_tf("IteratorFromStringHandle IteratorFromStringHandleV2 IteratorGetNextAsOptional"),
    *_tf("OptionalFromValue OptionalHasValue OptionalNone DeviceIndex GlobalIterId LookupTableSize ReadFile"),
    *_tf("ShardedFilename StringFormat SummaryWriter TensorArraySizeV3 Timestamp TPUCompilationResult XlaReplicaId"),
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
