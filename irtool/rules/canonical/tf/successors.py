"""Old ops become the newer ones that replaced them."""

from collections.abc import Sequence
from typing import Any

from irtool.dialects import tf
from irtool.dialects.tf_type import StringType, resource
from irtool.ir import Op, TensorType, Value, f32, i32, i64, insert_before, replace
from irtool.rewrite import rule
from irtool.rules.canonical.tf.placement import placed_like, placed_rule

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


def _as(kind: Any, op: Op, *operands: Any) -> Op:
    """An op of `kind` with the attributes of `op`, and with its operands unless others are given."""
    return placed_like(op, kind(*(operands or op.operands), **op.written_fields()))


@rule(on=_RENAMED)
def rename(op: Op) -> Value:
    """The successor takes the same operands."""
    return _as(_RENAMED[type(op)], op)


@rule
def add_numbers(op: tf.Add) -> Value | None:
    """add -> add_v2, which takes no strings"""
    return None if isinstance(op.type.element, StringType) else _as(tf.AddV2, op)


@placed_rule
def multiply_matrices(op: tf.BatchMatMul | tf.BatchMatMulV2) -> Value | None:
    """batch_matmul -> matmul for real matrices, and else batch_matmul_v2 where that cannot broadcast"""
    conjugates = (op.adj_x or op.adj_y) and op.type.element.dtype.kind == "c"
    if op.x.type.rank == op.y.type.rank == 2 and not conjugates:
        return tf.MatMul(op.x, op.y, transpose_a=op.adj_x, transpose_b=op.adj_y)
    is_static = all(type.static_shape is not None for type in op.operand_types)
    return _as(tf.BatchMatMulV2, op) if isinstance(op, tf.BatchMatMul) and is_static else None


@placed_rule
def batch_to_space_nd(op: tf.BatchToSpace) -> Value | None:
    """batch_to_space(x, n) -> batch_to_space_nd(x, [n, n])"""
    if (op.input.type.rank, op.crops.type.rank) != (4, 2):
        return None
    return tf.BatchToSpaceND(op.input, tf.const([op.block_size] * 2, i64), op.crops)


@placed_rule
def concatenate_axis_last(op: tf.Concat) -> Value:
    """concat(axis, xs) -> concat_v2(xs, axis)"""
    return tf.ConcatV2(op.values, op.concat_dim)


@placed_rule
def gather_along_axis(op: tf.Gather) -> Value:
    """gather(x, i) -> gather_v2(x, i, 0)"""
    return tf.GatherV2(op.params, op.indices, tf.const(0, i32))


@placed_rule
def diagonal_as_band(op: tf.MatrixDiag) -> Value | None:
    """matrix_diag(d) -> matrix_diag_v3(d, k = 0, sizes inferred, padded with 0)"""
    if (element := op.diagonal.type.element).dtype.hasobject:
        return None
    inferred = tf.const(-1, i32)
    return tf.MatrixDiagV3(op.diagonal, tf.const(0, i32), inferred, inferred, tf.const(0, element))


@rule
def set_diagonal_as_band(op: tf.MatrixSetDiag | tf.MatrixSetDiagV2) -> Value:
    """matrix_set_diag(x, d) -> matrix_set_diag_v3(x, d, k = 0), and version 2 aligns to the left"""
    if isinstance(op, tf.MatrixSetDiagV2):
        return replace(_as(tf.MatrixSetDiagV3, op), align="LEFT_LEFT")
    return _as(tf.MatrixSetDiagV3, op, *op.operands, tf.const(0, i32))


@rule
def batch_norm_v3(op: tf.FusedBatchNorm) -> Sequence[Value]:
    """Version 3 has one more result, which only its gradient reads."""
    new = tf.FusedBatchNormV3(*op.operands, **op.written_fields()).with_attributes(op.attributes)
    return new.typed(*op.result_types, TensorType(None, f32)).results[:-1]


@rule
def count_suppressed(op: tf.NonMaxSuppressionV3) -> Value:
    """Version 4 also tells how many boxes it kept."""
    return _as(tf.NonMaxSuppressionV4, op).typed(op.type, TensorType((), i32)).results[0]


@rule(on=(tf.XlaReduce, tf.XlaVariadicReduce))
def reduce_lists(op: Op) -> Value:
    """xla_reduce(x, initial) -> xla_variadic_reduce_v2([x], [initial])"""
    return _as(tf.XlaVariadicReduceV2, op, *op.operand_groups())


@rule(on=(tf.HashTable,))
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
