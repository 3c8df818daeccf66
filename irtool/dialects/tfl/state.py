"""Variables, hash tables and random numbers."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import ClassVar

import irtool.lazy_numpy as np
from irtool.dialects.tf_type import held_type
from irtool.dialects.tfl.base import TFLOp
from irtool.ir import I32, I64, Effects, Type, Value, always, f32, i64
from irtool.semantics import Tensor, resources
from irtool.semantics.state import is_running
from irtool.semantics.tensor import as_sizes


class VarHandle(TFLOp, name="tfl.var_handle", effects=Effects.READS):
    container: str = always("")
    shared_name: str = always("")

    def meaning(self) -> Tensor:
        return resources.handle(self.type, f"{self.container}/{self.shared_name}")


class ReadVariable(TFLOp, name="tfl.read_variable", effects=Effects.READS):
    resource_id: Value

    on_stored_values = True

    def meaning(self, resource_id: Tensor) -> Tensor:
        return resources.read_variable(resource_id, held_type(resource_id.element))


class AssignVariable(TFLOp, name="tfl.assign_variable", results="", effects=Effects.WRITES):
    resource_id: Value
    value: Value

    on_stored_values = True

    def meaning(self, resource_id: Tensor, value: Tensor) -> Sequence[Tensor]:
        resources.assign_variable(resource_id, value)
        return ()


class Hashtable(TFLOp, name="tfl.hashtable", effects=Effects.WRITES):
    table_id: I32
    key_dtype: Type
    value_dtype: Type

    def meaning(self) -> Tensor:
        return resources.handle(self.type, str(self.table_id))


class HashtableFind(TFLOp, name="tfl.hashtable_find", effects=Effects.WRITES):
    hash_table: Value
    keys: Value
    default_value: Value

    def meaning(self, hash_table: Tensor, keys: Tensor, default_value: Tensor) -> Tensor:
        return resources.look_up(hash_table, keys, default_value)


class HashtableImport(TFLOp, name="tfl.hashtable_import", results="", effects=Effects.WRITES):
    hash_table: Value
    keys: Value
    values: Value

    def meaning(self, hash_table: Tensor, keys: Tensor, values: Tensor) -> Sequence[Tensor]:
        """LiteRT fills a table once, and ignores later imports."""
        if not resources.table_entries(hash_table):
            resources.insert_entries(hash_table, keys, values)
        return ()


class HashtableSize(TFLOp, name="tfl.hashtable_size", effects=Effects.WRITES):
    hash_table: Value

    def meaning(self, hash_table: Tensor) -> Tensor:
        """LiteRT gives a vector of one element, where a converted model declares a scalar."""
        shape = self.type.static_shape if self.is_typed and self.type.size == 1 else (1,)
        size = np.full(shape or (), len(resources.table_entries(hash_table)), np.int64) if is_running() else None
        return Tensor(i64, shape, size)


class Random(TFLOp, effects=Effects.WRITES):
    """Its meaning tells the result's shape, and draws no numbers."""

    _: KW_ONLY
    seed: I64 = 0
    seed2: I64 = 0

    only_shapes: ClassVar[bool] = True


class _RandomOfShape(Random):
    shape: Value

    def meaning(self, shape: Tensor) -> Tensor:
        return Tensor(self.result_element(f32), as_sizes(shape.elements()))


class RandomUniform(_RandomOfShape, name="tfl.random_uniform"):
    pass


class RandomStandardNormal(_RandomOfShape, name="tfl.random_standard_normal"):
    pass


class Multinomial(Random, name="tfl.multinomial"):
    logits: Value
    num_samples: Value

    def meaning(self, logits: Tensor, num_samples: Tensor) -> Tensor:
        batch, _ = logits.with_rank(2, "logits").dims
        return Tensor(self.result_element(i64), (batch, *as_sizes(num_samples.elements())))
