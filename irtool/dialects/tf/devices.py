"""Ops of TPUs and of the host runtime, and collectives."""

import math
from collections.abc import Sequence
from typing import Annotated

from irtool.dialects.tf.base import TFOp, declare_ops
from irtool.dialects.tf.control_flow import FunctionCall
from irtool.dialects.tf.values import KeepsType
from irtool.dialects.tf_type import ResourceType
from irtool.errors import counted
from irtool.ir import I64s, TensorOf, Value, i32, i64, shapes_compatible
from irtool.semantics import Tensor, checks
from irtool.semantics.elementwise import same_shape


class TPUPartitionedCall(FunctionCall, name="tf.TPUPartitionedCall"):
    device_ordinal: Value

    @property
    def passed(self) -> Sequence[Value]:
        return self.args


class TPUPartitionedInputV2(TFOp, name="tf.TPUPartitionedInputV2"):
    inputs: Sequence[Value]
    partition_dims: I64s
    is_packed: bool = False

    def verify(self) -> None:
        wanted, why = (1, "it is packed") if self.is_packed else (math.prod(self.partition_dims), "of 'partition_dims'")
        if (self.is_packed or self.partition_dims) and len(self.inputs) != wanted:
            raise self.error(f"needs {counted(wanted, 'input')} because {why}, but has {len(self.inputs)}")


class TPUExecuteAndUpdateVariables(TFOp, name="tf.TPUExecuteAndUpdateVariables"):
    args: Sequence[Value]
    key: Value
    device_var_reads_indices: I64s
    device_var_updates_indices: I64s

    def verify(self) -> None:
        count = sum(isinstance(each.type.element, ResourceType) for each in self.args)
        for name, least in (("device_var_reads_indices", 0), ("device_var_updates_indices", -1)):
            if len(indices := getattr(self, name)) != count or min(indices, default=least) < least:
                raise self.error(
                    f"needs '{name}' to hold an index of at least {least} for each resource operand, "
                    f"of which it has {count}, but it is {list(indices)}"
                )


class SetStaticDimensionBounds(TFOp, name="tf.SetStaticDimensionBounds"):
    input: Value
    static_shape: Annotated[Value, TensorOf(i32, i64)]

    def verify(self) -> None:
        checks.require_rank(self, "input", 0, 1, 2)
        input, bounds = self.operand_types
        if not shapes_compatible(bounds.shape, (input.rank,)):
            raise self.error(f"needs a vector with a bound for each axis of {input}, but has {bounds}")


class IfrtCall(TFOp, name="tf.IfrtCall"):
    def verify(self) -> None:
        for type in (*self.operand_types, *self.result_types):
            if isinstance(type.element, ResourceType):
                raise self.error(f"takes and gives no resources, but has {type}")


class PwStreamResults(TFOp, name="tf.PwStreamResults"):
    args: Sequence[Value]
    names: tuple

    def verify(self) -> None:
        self.require_one_each(args=self.args, names=self.names)


class TfrtGetResource(TFOp, name="tf._TfrtGetResource"):
    indices: tuple
    shared_name: tuple
    container: tuple

    def verify(self) -> None:
        self.require_one_each(indices=self.indices, shared_name=self.shared_name, container=self.container)


class _AcrossDevices(TFOp):
    """Its result depends on other devices, and has the type of its first operand."""

    only_shapes = True

    def meaning(self, input: Tensor, *others: Tensor) -> Tensor:
        return input.without_contents()


class TPUReplicatedInput(TFOp, name="tf.TPUReplicatedInput"):
    only_shapes = True

    def meaning(self, inputs: Sequence[Tensor]) -> Tensor:
        return Tensor(self.result_element(), same_shape(each.shape for each in inputs))


class TPUReplicatedOutput(TFOp, name="tf.TPUReplicatedOutput"):
    only_shapes = True

    def meaning(self, input: Tensor) -> Sequence[Tensor]:
        return [input.without_contents()] * len(self.results)


declare_ops(_AcrossDevices, "CollectivePermute CollectiveReduce NcclAllReduce XlaAllReduce XlaSharding")


class CrossReplicaSum(KeepsType, _AcrossDevices, name="tf.CrossReplicaSum"):
    pass
