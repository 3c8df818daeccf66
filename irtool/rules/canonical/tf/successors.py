"""Old ops become the newer ones that replaced them."""

from collections.abc import Sequence
from typing import Annotated, Any

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.dialects.tf_type import StringType, resource
from irtool.ir import Op, TensorType, Value, f32, i32, i64, insert_before
from irtool.rewrite import equation, rule
from irtool.rewrite.equations import Anything, Captured, Like, Sides, Unquantized, constant, where
from irtool.rules.canonical import examples
from irtool.rules.canonical.tf.placement import placed_like

_TABLE_USERS = {
    tf.InitializeTableFromTextFile: tf.InitializeTableFromTextFileV2,
    tf.LookupTableFind: tf.LookupTableFindV2,
    tf.LookupTableSize: tf.LookupTableSizeV2,
}
_RENAMED = {
    tf.BiasAddV1: tf.BiasAdd,
    tf.QuantizeAndDequantizeV2: tf.QuantizeAndDequantizeV4,
    tf.Variable: tf.VariableV2,
    tf.XlaConv: tf.XlaConvV2,
}
Matrix = Annotated[Anything, Like("3x3xf32")]
Vector = Annotated[Anything, Like("3xf32")]
Index = Annotated[Anything, Like("i32")]


def _as(kind: Any, op: Op, *operands: Any) -> Op:
    """An op of `kind` with the attributes of `op`, and with its operands unless others are given."""
    return placed_like(op, kind(*(operands or op.operands), **op.written_fields()))


@rule(on=_RENAMED, example=lambda x, bias="3xf32": tf.BiasAddV1(x, bias))
def rename(op: Op) -> Value:
    """The successor takes the same operands."""
    return _as(_RENAMED[type(op)], op)


def _holds_strings(x: Value) -> bool:
    return isinstance(x.type.element, StringType)


@equation
def add_numbers(x: Anything, y: Anything) -> Sides:
    return tf.Add(x, y), tf.AddV2(x, y), ~where(_holds_strings, x)


@rule(example=lambda x, y="2x3x3xf32": (tf.BatchMatMulV2(x, x, adj_y=True), tf.BatchMatMul(y, y)))
def multiply_matrices(op: tf.BatchMatMul | tf.BatchMatMulV2) -> Value | None:
    """batch_matmul -> matmul for real matrices, and else batch_matmul_v2 where that cannot broadcast"""
    conjugates = (op.adj_x or op.adj_y) and op.type.element.dtype.kind == "c"
    if op.x.type.rank == op.y.type.rank == 2 and not conjugates:
        return tf.MatMul(op.x, op.y, transpose_a=op.adj_x, transpose_b=op.adj_y)
    is_static = all(type.static_shape is not None for type in op.operand_types)
    return _as(tf.BatchMatMulV2, op) if isinstance(op, tf.BatchMatMul) and is_static else None


@equation(example=lambda x="4x1x2x3xf32": tf.BatchToSpace(x, [[0, 0], [0, 1]], 2))
def batch_to_space_nd(x: Anything, crops: Anything, n: Captured) -> Sides:
    new = tf.BatchToSpaceND(x, constant([n, n], like=i64), crops)
    return tf.BatchToSpace(x, crops, n), new, x.type.rank == 4, crops.type.rank == 2


@equation(example=lambda x, y: tf.Concat(np.int32(1), [x, y]))
def concatenate_axis_last(axis: Index, parts: Captured) -> Sides:
    return tf.Concat(axis, parts), tf.ConcatV2(parts, axis)


@equation
def gather_along_axis(x: Matrix, indices: Index, validates: Captured) -> Sides:
    return tf.Gather(x, indices, validate_indices=validates), tf.GatherV2(x, indices, constant(0, like=i32))


@equation
def diagonal_as_band(diagonal: Unquantized) -> Sides:
    main, inferred = constant(0, like=i32), constant(-1, like=i32)
    return tf.MatrixDiag(diagonal), tf.MatrixDiagV3(diagonal, main, inferred, inferred, constant(0, like=diagonal))


@equation
def set_diagonal_as_band(x: Matrix, diagonal: Vector) -> Sides:
    return tf.MatrixSetDiag(x, diagonal), tf.MatrixSetDiagV3(x, diagonal, constant(0, like=i32))


@equation
def align_band_left(x: Matrix, band: Vector, k: Index) -> Sides:
    return tf.MatrixSetDiagV2(x, band, k), tf.MatrixSetDiagV3(x, band, k, align="LEFT_LEFT")


@rule(example=lambda x="1x2x2x3xf32", c="3xf32": tf.FusedBatchNorm(x, c, c, c, c).results[0])
def batch_norm_v3(op: tf.FusedBatchNorm) -> Sequence[Value]:
    """Version 3 has one more result, which only its gradient reads."""
    new = tf.FusedBatchNormV3(*op.operands, **op.written_fields()).with_attributes(op.attributes)
    return new.typed(*op.result_types, TensorType(None, f32)).results[:-1]


@rule(example=lambda boxes="3x4xf32", scores="3xf32": tf.NonMaxSuppressionV3(boxes, scores, np.int32(2), 0.5, 0.0))
def count_suppressed(op: tf.NonMaxSuppressionV3) -> Value:
    """Version 4 also tells how many boxes it kept."""
    return _as(tf.NonMaxSuppressionV4, op).typed(op.type, TensorType((), i32)).results[0]


@rule(on=(tf.XlaReduce, tf.XlaVariadicReduce), example=examples.OLD_OPS)
def reduce_lists(op: Op) -> Value:
    """xla_reduce(x, initial) -> xla_variadic_reduce_v2([x], [initial])"""
    return _as(tf.XlaVariadicReduceV2, op, *op.operand_groups())


@rule(on=(tf.HashTable,), example=examples.OLD_OPS)
def table_as_resource(op: Op) -> Value | None:
    """A table named by a string becomes a resource, if each of its users has a version that takes one."""
    if not op.uses or not all(type(user) in _TABLE_USERS and op not in user.operands[1:] for user in op.uses):
        return None
    handle = insert_before(op, _as(tf.HashTableV2, op).typed(TensorType((), resource)))
    for user in op.users:
        new = _as(_TABLE_USERS[type(user)], user, handle, *user.operands[1:]).typed(*user.result_types)
        for old, result in zip(user.results, insert_before(user, new).results, strict=True):
            old.replace_uses(result)
        user.erase()
    return op
