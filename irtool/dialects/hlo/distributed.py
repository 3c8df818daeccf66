"""The ops that talk to other devices or to the host. irtool runs a program as the only process of its grid."""

from collections.abc import Sequence
from dataclasses import KW_ONLY

from irtool.dialects.hlo.base import HloOp, Operand, distinct_axes
from irtool.dialects.hlo.syntax import Listed
from irtool.ir import I64, AnyAttribute, DenseElements, Effects, Flag, Region, Value, ui32
from irtool.semantics import ShapeChecked, ShapeError, Tensor, TensorOp
from irtool.semantics.elementwise import cast, filled_like
from irtool.semantics.requirements import divide_evenly
from irtool.semantics.state import is_running
from irtool.symbolic import Dim, unknown


class _NamesProcess(Listed, TensorOp, effects=Effects.NONE):
    one_type = True

    def meaning(self) -> Tensor:
        return Tensor.of(0, ui32) if is_running() else Tensor(ui32, ())


class ReplicaId(_NamesProcess, name="stablehlo.replica_id"):
    """The number of the replica that runs it."""


class PartitionId(_NamesProcess, name="stablehlo.partition_id"):
    """The number of the partition that runs it."""


class _Collective(HloOp, ShapeChecked, results="*results"):
    """Among a group of one process, each gives its operands back."""

    inputs: Sequence[Operand]
    _: KW_ONLY
    replica_groups: AnyAttribute

    def meaning(self, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
        if len(inputs) != len(self.results):
            return inputs
        if is_running() and self._group_size == 1:
            return [cast(x, type.element) for x, type in zip(inputs, self.result_types, strict=True)]
        shapes = (None if x.shape is None else self._exchanged(list(x.shape)) for x in inputs)
        return [Tensor(type.element, shape) for shape, type in zip(shapes, self.result_types, strict=True)]

    def _exchanged(self, dims: list[Dim]) -> list[Dim]:
        return dims

    @property
    def _group_size(self) -> Dim:
        groups = self.replica_groups
        if isinstance(groups, DenseElements) and groups.type.rank == 2 and groups.type.size:
            return groups.array.shape[1]
        return 1 if is_running() and isinstance(groups, DenseElements) else unknown()


class _OnChannel(_Collective):
    _: KW_ONLY
    channel_handle: AnyAttribute = None


def _joined(dims: list[Dim], axis: int, parts: Dim, name: str) -> list[Dim]:
    distinct_axes([axis], len(dims), name)
    return [*dims[:axis], dims[axis] * parts, *dims[axis + 1 :]]


def _split(dims: list[Dim], axis: int, parts: Dim, name: str) -> list[Dim]:
    distinct_axes([axis], len(dims), name)
    share = divide_evenly(dims[axis], parts, f"the size of '{name}'") if isinstance(parts, int) else unknown()
    return [*dims[:axis], share, *dims[axis + 1 :]]


class AllGather(_OnChannel, name="stablehlo.all_gather"):
    all_gather_dim: I64
    use_global_device_ids: Flag = False

    def _exchanged(self, dims: list[Dim]) -> list[Dim]:
        # Without global ids, a channel widens each group to all partitions, whose number the op does not tell.
        spans_partitions = self.channel_handle is not None and not self.use_global_device_ids
        return _joined(dims, self.all_gather_dim, unknown() if spans_partitions else self._group_size, "all_gather_dim")


class AllReduce(_OnChannel, name="stablehlo.all_reduce"):
    computation: Region
    use_global_device_ids: Flag = False


class ReduceScatter(_OnChannel, name="stablehlo.reduce_scatter"):
    computation: Region
    scatter_dimension: I64
    use_global_device_ids: Flag = False

    def _exchanged(self, dims: list[Dim]) -> list[Dim]:
        spans_partitions = self.channel_handle is not None and not self.use_global_device_ids
        return _split(
            dims, self.scatter_dimension, unknown() if spans_partitions else self._group_size, "scatter_dimension"
        )


class AllToAll(_OnChannel, name="stablehlo.all_to_all"):
    split_dimension: I64
    concat_dimension: I64
    split_count: I64

    def _exchanged(self, dims: list[Dim]) -> list[Dim]:
        if self.split_count < 1:
            raise ShapeError(f"needs a positive 'split_count', not {self.split_count}")
        parts = _split(dims, self.split_dimension, self.split_count, "split_dimension")
        return _joined(parts, self.concat_dimension, self.split_count, "concat_dimension")


class CollectiveBroadcast(_OnChannel, name="stablehlo.collective_broadcast"):
    """Each process gets the operand of the first in its group."""

    has_dynamic_root: Flag = False


class CollectiveReduce(_OnChannel, name="stablehlo.collective_reduce"):
    computation: Region
    use_global_device_ids: Flag = False
    has_dynamic_root: Flag = False


class CrossReplicaSum(_Collective, name="stablehlo.cross-replica-sum"):
    """The forerunner of `all_reduce`."""


class CollectivePermute(HloOp, ShapeChecked, name="stablehlo.collective_permute"):
    operand: Operand
    source_target_pairs: DenseElements
    channel_handle: AnyAttribute = None

    def meaning(self, operand: Tensor) -> Tensor:
        """A process to which nothing is sent gets zeros."""
        if not is_running() or self.source_target_pairs.array.any():
            return operand.without_contents()
        return operand if self.source_target_pairs.type.size else filled_like(operand, 0)


# The other end of these lies outside the program, so they cannot be run.


class _Transfers(HloOp, results="*results"):
    inputs: Sequence[Value]


class Infeed(_Transfers, name="stablehlo.infeed"):
    infeed_config: str | None = None
    layout: AnyAttribute = None


class Outfeed(_Transfers, name="stablehlo.outfeed"):
    outfeed_config: str | None = None


class _PointToPoint(_Transfers):
    channel_handle: AnyAttribute
    is_host_transfer: bool | None = None
    source_target_pairs: DenseElements | None = None


class Send(_PointToPoint, name="stablehlo.send"):
    """Its last operand and its result are tokens."""


class Recv(_PointToPoint, name="stablehlo.recv"):
    """Its operand and its last result are tokens."""


class AsyncStart(_Transfers, name="stablehlo.async_start"):
    body: Region


class AsyncDone(_Transfers, name="stablehlo.async_done"):
    """It waits for the future that `async_start` gave."""
