"""Variables and hash tables."""

from collections.abc import Sequence
from dataclasses import fields
from typing import ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf_type import HandleType, held_type
from irtool.ir import I64, Type, Value, always, i1, i32, i64, shapes_compatible
from irtool.semantics import Kernel, Tensor, resources
from irtool.semantics.elementwise import elementwise, same_shape
from irtool.semantics.indexing import gather, gather_nd, scatter
from irtool.semantics.shaping import broadcast_to, expand_dims, shape_of
from irtool.semantics.slicing import SliceMasks, strided_update
from irtool.semantics.state import is_running
from irtool.symbolic import NotKnown


class MakesHandle(TFOp):
    def meaning(self) -> Tensor:
        """Without a shared name, the resource is this op's own."""
        container, name = (getattr(self, field) for field in ("container", "shared_name"))
        return resources.handle(self.type, f"{container}/{name or id(self)}")


def _read(variable: Tensor) -> Tensor:
    return resources.read_variable(variable, held_type(variable.element))


class VarHandleOp(MakesHandle, name="tf.VarHandleOp"):
    container: str = always("")
    shared_name: str = always("")

    def verify(self) -> None:
        self.require_one_subtype()


class ReadVariableOp(TFOp, name="tf.ReadVariableOp"):
    resource: Value

    def meaning(self, resource: Tensor) -> Tensor:
        return _read(resource)


class VarIsInitializedOp(TFOp, name="tf.VarIsInitializedOp"):
    resource: Value

    def meaning(self, resource: Tensor) -> Tensor:
        return Tensor.of(resources.is_initialized(resource)) if is_running() else Tensor(i1, ())


class VariableShape(TFOp, name="tf.VariableShape"):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return shape_of(_read(input), self.result_element(i32))

    def verify(self) -> None:
        handle = self.input.type
        if handle.size not in (None, 1) or (isinstance(handle.element, HandleType) and handle.element.subtypes[1:]):
            raise self.error(f"needs one handle to one tensor, but has {handle}")
        held = held_type(handle)
        if not shapes_compatible(self.type.shape, (held.rank if held else None,)):
            raise self.error(f"gives a vector with one size for each axis of {held or 'its variable'}, not {self.type}")


class ResourceGather(TFOp, name="tf.ResourceGather"):
    resource: Value
    indices: Value
    batch_dims: I64 = 0

    def meaning(self, resource: Tensor, indices: Tensor) -> Tensor:
        batch_dims = self.batch_dims + indices.rank if self.batch_dims < 0 else self.batch_dims
        return gather(_read(resource), indices, batch_dims, batch_dims)


class AssignVariableOp(TFOp, name="tf.AssignVariableOp"):
    resource: Value
    value: Value

    def meaning(self, resource: Tensor, value: Tensor) -> Sequence[Tensor]:
        resources.assign_variable(resource, value)
        return ()


class _UpdatesVariable(TFOp):
    resource: Value
    value: Value

    kernel: ClassVar[Kernel]

    def meaning(self, resource: Tensor, value: Tensor) -> Sequence[Tensor]:
        old = _read(resource)
        same_shape([old.shape, value.shape], "the shapes of the variable and the update")
        resources.assign_variable(resource, elementwise(type(self).kernel, old, value))
        return ()


class AssignAddVariableOp(_UpdatesVariable, name="tf.AssignAddVariableOp"):
    kernel = np.later.add


class AssignSubVariableOp(_UpdatesVariable, name="tf.AssignSubVariableOp"):
    kernel = np.later.subtract


class ResourceGatherNd(TFOp, name="tf.ResourceGatherNd"):
    def meaning(self, resource: Tensor, indices: Tensor) -> Tensor:
        return gather_nd(_read(resource), indices)


class _ScattersSlices(TFOp):
    combine: ClassVar[np.Ufunc | None]

    def meaning(self, resource: Tensor, indices: Tensor, updates: Tensor) -> Sequence[Tensor]:
        resources.assign_variable(resource, scatter(_read(resource), indices, updates, type(self).combine))
        return ()


class _ScattersRows(_ScattersSlices):
    def meaning(self, resource: Tensor, indices: Tensor, updates: Tensor) -> Sequence[Tensor]:
        """One scalar may stand for all the updates."""
        if self.combine is np.divide and updates.data.dtype.kind in "iu" and not updates.data.all():
            raise NotKnown("it divides an integer by zero")
        updates = updates if updates.rank else broadcast_to(updates, indices.dims + _read(resource).dims[1:])
        return super().meaning(resource, expand_dims(indices, -1), updates)


_COMBINERS: dict[str, np.Ufunc | None] = {"Update": None, "Add": np.later.add, "Sub": np.later.subtract}
for _name, _combine in _COMBINERS.items():
    type(f"ResourceScatterNd{_name}", (_ScattersSlices,), {"combine": _combine}, name=f"tf.ResourceScatterNd{_name}")
for _name, _combine in (
    _COMBINERS | {"Mul": np.later.multiply, "Div": np.later.divide, "Min": np.later.minimum, "Max": np.later.maximum}
).items():
    type(f"ResourceScatter{_name}", (_ScattersRows,), {"combine": _combine}, name=f"tf.ResourceScatter{_name}")


class ResourceStridedSliceAssign(TFOp, name="tf.ResourceStridedSliceAssign"):
    def meaning(self, resource: Tensor, begin: Tensor, end: Tensor, strides: Tensor, value: Tensor) -> Sequence[Tensor]:
        masks = SliceMasks(*(getattr(self, f"{each.name}_mask") for each in fields(SliceMasks)))
        resources.assign_variable(resource, strided_update(_read(resource), value, begin, end, strides, masks))
        return ()


class HashTableV2(MakesHandle, name="tf.HashTableV2"):
    key_dtype: Type
    value_dtype: Type
    shared_name: str = ""
    container: str = ""


class MutableHashTableV2(MakesHandle, name="tf.MutableHashTableV2"):
    pass


class _FillsTable(TFOp):
    table_handle: Value
    keys: Value
    values: Value

    keeps_entries: ClassVar[bool] = False

    def meaning(self, table_handle: Tensor, keys: Tensor, values: Tensor) -> Sequence[Tensor]:
        if not self.keeps_entries:
            resources.table_entries(table_handle).clear()
        resources.insert_entries(table_handle, keys, values)
        return ()


class InitializeTableV2(_FillsTable, name="tf.InitializeTableV2"):
    pass


class LookupTableImportV2(_FillsTable, name="tf.LookupTableImportV2"):
    pass


class LookupTableInsertV2(_FillsTable, name="tf.LookupTableInsertV2"):
    keeps_entries = True


class LookupTableFindV2(TFOp, name="tf.LookupTableFindV2"):
    table_handle: Value
    keys: Value
    default_value: Value

    def meaning(self, table_handle: Tensor, keys: Tensor, default_value: Tensor) -> Tensor:
        if default_value.shape is None:
            return default_value
        if default_value.rank:
            raise NotKnown("a default that is no scalar may be one value, or one for each key")
        return resources.look_up(table_handle, keys, default_value)


class LookupTableExportV2(TFOp, name="tf.LookupTableExportV2"):
    table_handle: Value

    def meaning(self, table_handle: Tensor) -> Sequence[Tensor]:
        """In the order of insertion, which is one of those that TensorFlow may give."""
        entries = resources.table_entries(table_handle)
        columns = zip((entries, entries.values()), self.result_types, strict=True)
        return [Tensor.of(np.array(list(each), type.element.dtype), type.element) for each, type in columns]


class LookupTableSizeV2(TFOp, name="tf.LookupTableSizeV2"):
    table_handle: Value

    def meaning(self, table_handle: Tensor) -> Tensor:
        return Tensor.of(len(resources.table_entries(table_handle)), i64) if is_running() else Tensor(i64, ())
