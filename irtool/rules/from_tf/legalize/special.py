"""The tf ops whose tfl counterparts take other operands, or fit only for some values of them."""

import zlib
from collections.abc import Sequence

from irtool.dialects import arith, tf, tfl
from irtool.dialects.tf_type import resource, string
from irtool.ir import DenseElements, IntegerAttr, Op, TensorType, UnknownOp, Value, i64
from irtool.rewrite import equation, rule, splat
from irtool.rewrite.equations import Anything, Captured, Sides, Splat
from irtool.rules.build.tf import transpose
from irtool.rules.build.tfl import constant


@rule(retypes=True, example=lambda x: tf.Mul(x, 2))
def tf_constant(op: tf.Const) -> Value:
    """tf.Const -> arith.constant, or tfl.pseudo_const for what that cannot hold"""
    is_plain = isinstance(op.value, DenseElements) and op.value.type is op.type and not op.type.element.dtype.hasobject
    return arith.Constant(op.value) if is_plain else tfl.Const(op.value).typed(op.type)


@rule(example=lambda x, y="2x4xf32": tf.MatMul(x, y, transpose_a=True))
def fully_connected(op: tf.MatMul) -> Value | None:
    """a @ b -> fully_connected(a, transpose(b))"""
    rows, columns = op.operands
    if not {rows.type.rank, columns.type.rank} <= {None, 2}:
        return None
    rows = transpose(rows, (1, 0)) if op.transpose_a else rows
    columns = columns if op.transpose_b else transpose(columns, (1, 0))
    return tfl.FullyConnected(rows, columns, tfl.NoValue(), keep_num_dims=False, weights_format="DEFAULT")


@rule(example=lambda x, y: tf.ConcatV2([x, y], constant(-1)))
def concatenation(op: tf.ConcatV2) -> Value | None:
    """The axis must be a constant, since it becomes an attribute."""
    axis = splat(op.operands[-1])
    return None if axis is None else tfl.Concatenation(op.operands[:-1], axis)


@equation(example=lambda x: tf.GatherV2(x, [[2], [0]], constant(1), 1))
def gather(x: Anything, indices: Anything, axis: Splat, shared: Captured) -> Sides:
    return tf.GatherV2(x, indices, axis, shared), tfl.Gather(x, indices, axis, shared)


@rule(example=lambda x, y: tf.SelectV2(tf.Less(x, 0), x, y))
def select(op: tf.SelectV2) -> Value:
    """Operands of one shape need no kernel that broadcasts."""
    shapes = {type.static_shape for type in op.operand_types}
    return (tfl.Select if len(shapes) == 1 and None not in shapes else tfl.SelectV2)(*op.operands)


@rule(on=(tf.MatrixDiagV2, tf.MatrixDiagV3), example=lambda x: tf.MatrixDiagV3(x, *map(constant, (0, -1, -1)), 0.0))
def main_diagonal(op: Op) -> Value | None:
    """TFLite makes only square matrices, with zeros beside the main diagonal."""
    diagonal, *options = op.operands
    return tfl.MatrixDiag(diagonal) if list(map(splat, options)) == [0, -1, -1, 0] else None


@rule(on=(tf.MatrixSetDiagV2, tf.MatrixSetDiagV3), example=lambda x, y="2xf32": tf.MatrixSetDiagV3(x, y, constant(0)))
def set_main_diagonal(op: Op) -> Value | None:
    """TFLite sets only the main diagonal."""
    matrix, diagonal, which = op.operands
    return tfl.MatrixSetDiag(matrix, diagonal) if splat(which) == 0 else None


@rule(example=lambda x: tf.ApproxTopK(x, k=2).typed(*tf.TopKV2(x, constant(2)).result_types).results)
def exact_top_k(op: tf.ApproxTopK) -> Op | None:
    """The exact answer is as good an approximation as any."""
    x = op.operands[0]
    is_last_axis = op.reduction_dimension in (-1, (x.type.rank or 0) - 1)
    return tfl.TopKV2(x, constant(op.k)) if op.is_max_k and op.aggregate_to_topk and is_last_axis else None


@rule(
    example=lambda: tf.LookupTableSizeV2(
        tf.HashTableV2(shared_name="words", key_dtype=i64, value_dtype=string).typed(TensorType((), resource))
    )
)
def hashtable(op: tf.HashTableV2) -> Value | None:
    """Tables are shared by name in TensorFlow, and by number in TFLite."""
    if not op.shared_name:
        return None
    return tfl.Hashtable(zlib.crc32(op.shared_name.encode()) >> 1, op.key_dtype, op.value_dtype)


_FUSED_LAYERS: dict[str, type[Op]] = {
    "tf.UnidirectionalSequenceLstm": tfl.UnidirectionalSequenceLSTM,
    "tf.UnidirectionalSequenceRnn": tfl.UnidirectionalSequenceRNN,
}


@rule(
    example="""
    func.func @main(%x: tensor<2x1x3xf32>, %w: tensor<3x3xf32>, %b: tensor<3xf32>, %h: tensor<1x3xf32>)
        -> tensor<2x1x3xf32> {
      %y = "tf.UnidirectionalSequenceRnn"(%x, %w, %w, %b, %h) {_tflite_input_indices = [0, 1, 2, 3, 4]}
        : (tensor<2x1x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<3xf32>, tensor<1x3xf32>) -> tensor<2x1x3xf32>
      return %y : tensor<2x1x3xf32>
    }"""
)
def fused_layer(op: UnknownOp) -> Sequence[Value] | None:
    """A recurrent layer that its author marked for fusion. Only the listed operands and the last result are real."""
    kind, listed = _FUSED_LAYERS.get(op.op_name), op.attributes.get("_tflite_input_indices")
    if kind is None or not isinstance(listed, tuple) or not op.results or any(each.uses for each in op.results[:-1]):
        return None
    given = {each.value for each in listed if isinstance(each, IntegerAttr)} & set(range(len(op.operands)))
    absent = tfl.NoValue()
    operands = [op.operands[i] if i in given else absent for i in range(len(kind.signature.operands))]
    clips = {name: 0.0 for name in ("cell_clip", "proj_clip") if name in kind.signature.attributes}
    layer = kind(*operands, time_major=True, fused_activation_function=tfl.Activation.TANH, **clips)
    return [layer.typed(op.results[-1].type)] * len(op.results)
