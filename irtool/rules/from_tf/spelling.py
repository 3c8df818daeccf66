"""What gains nothing, and only gives the lowering the text that upstream's has."""

from irtool.dialects import tf, tfl
from irtool.ir import Elements, Op, Value, i32, insert_before, none, ui32
from irtool.rewrite import rule
from irtool.rules.build.tf import cast, transpose
from irtool.rules.from_tf.query import are_distinct


@rule(example=lambda x: tf.Mul(x, 2))
def prepared_constant(op: tf.Const) -> Value | None:
    """tf.Const -> tfl.pseudo_const"""
    return tfl.Const(op.value) if isinstance(op.value, Elements) and op.value.type is op.type else None


@rule(example=lambda x, y="3x4xf32": tf.MatMul(x, y))
def weights_by_rows(op: tf.MatMul) -> Value | None:
    """a @ b -> a @ transpose(transpose(b)), with the outer transpose as the op's attribute"""
    a, b = op.operands
    if (op.transpose_b and not op.transpose_a) or {a.type.rank, b.type.rank} - {2, None}:
        return None
    a, b = transpose(a, (1, 0)) if op.transpose_a else a, b if op.transpose_b else transpose(b, (1, 0))
    return tf.MatMul(a, b, transpose_a=False, transpose_b=True)


@rule(example=lambda x="3xui32": tf.AddV2(x, x))
def add_as_signed(op: tf.AddV2) -> Value | None:
    """Sums wrap alike with and without a sign."""
    return cast(tf.AddV2(*(cast(x, i32) for x in op.operands)), ui32) if op.type.element is ui32 else None


@rule(example=lambda x, new: tf.TensorScatterAdd(x, [[1], [0]], new))
def add_at_distinct_indices(op: tf.TensorScatterAdd) -> Value | None:
    """x[indices] += updates -> x[indices] = updates + x[indices], where no index can occur twice"""
    x, indices, updates = op.operands
    if not are_distinct(indices) or op.ignores_bad_indices:
        return None
    present = tf.GatherNd(x, indices, bad_indices_policy="").typed(updates.type)
    return tf.TensorScatterUpdate(x, indices, tf.Add(updates, present), bad_indices_policy="")


def absent_ahead_of(op: Op) -> Value:
    """An absent operand that comes before the other new ops, not in the order of the operands."""
    return insert_before(op, tfl.NoValue().typed(none))
