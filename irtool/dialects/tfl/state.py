"""Variables, hash tables and random numbers."""

from dataclasses import KW_ONLY

from irtool.dialects.tfl.base import TFLOp
from irtool.ir import I32, I64, Effects, Type, Value, always


class VarHandle(TFLOp, name="tfl.var_handle", effects=Effects.READS):
    container: str = always("")
    shared_name: str = always("")


class ReadVariable(TFLOp, name="tfl.read_variable", effects=Effects.READS):
    resource_id: Value


class AssignVariable(TFLOp, name="tfl.assign_variable", results="", effects=Effects.WRITES):
    resource_id: Value
    value: Value


class Hashtable(TFLOp, name="tfl.hashtable", effects=Effects.WRITES):
    table_id: I32
    key_dtype: Type
    value_dtype: Type


class HashtableFind(TFLOp, name="tfl.hashtable_find", effects=Effects.WRITES):
    hash_table: Value
    keys: Value
    default_value: Value


class HashtableImport(TFLOp, name="tfl.hashtable_import", results="", effects=Effects.WRITES):
    hash_table: Value
    keys: Value
    values: Value


class HashtableSize(TFLOp, name="tfl.hashtable_size", effects=Effects.WRITES):
    hash_table: Value


class Random(TFLOp, effects=Effects.WRITES):
    _: KW_ONLY
    seed: I64 = 0
    seed2: I64 = 0


class RandomUniform(Random, name="tfl.random_uniform"):
    shape: Value


class RandomStandardNormal(Random, name="tfl.random_standard_normal"):
    shape: Value


class Multinomial(Random, name="tfl.multinomial"):
    logits: Value
    num_samples: Value
