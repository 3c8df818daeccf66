"""The tf ops whose tfl counterparts take other operands, or fit only for some values of them."""

import zlib
from collections.abc import Sequence
from typing import Any

from irtool.dialects import arith, tf, tfl
from irtool.ir import DenseElements, Elements, IntegerAttr, Op, UnknownOp, Value
from irtool.rewrite import rule, splat
from irtool.rules.build.tf import reshaped, transposed
from irtool.rules.build.tfl import constant

_NONE = tfl.Activation.NONE


@rule(retypes=True)
def tf_constant(op: tf.Const) -> Value:
    is_plain = isinstance(op.value, DenseElements) and op.value.type is op.type and not op.type.element.dtype.hasobject
    return arith.Constant(op.value) if is_plain else tfl.Const(op.value).typed(op.type)


@rule
def plain_constant(op: tfl.Const) -> Value | None:
    is_plain = isinstance(op.value, Elements) and op.contents is not None and not op.type.element.dtype.hasobject
    return arith.Constant(op.value) if is_plain and op.value.type is op.type else None


@rule
def fully_connected(op: tf.MatMul) -> Value | None:
    """a @ b -> fully_connected(a, transpose(b))"""
    rows, columns = op.operands
    if not {rows.type.rank, columns.type.rank} <= {None, 2}:
        return None
    rows = transposed(rows, (1, 0)) if op.transpose_a else rows
    columns = columns if op.transpose_b else transposed(columns, (1, 0))
    return tfl.FullyConnected(
        rows, columns, tfl.NoValue(), keep_num_dims=False, weights_format="DEFAULT", fused_activation_function=_NONE
    )


@rule
def concatenation(op: tf.ConcatV2) -> Value | None:
    axis = splat(op.operands[-1])
    return None if axis is None else tfl.Concatenation(op.operands[:-1], axis, fused_activation_function=_NONE)


@rule
def gather(op: tf.GatherV2) -> Value | None:
    params, indices, axis = op.operands
    return None if splat(axis) is None else tfl.Gather(params, indices, splat(axis), op.batch_dims)


@rule
def select(op: tf.SelectV2) -> Value:
    """Operands of one shape need no kernel that broadcasts."""
    shapes = {type.static_shape for type in op.operand_types}
    return (tfl.Select if len(shapes) == 1 and None not in shapes else tfl.SelectV2)(*op.operands)


@rule(on=(tf.MatrixDiagV2, tf.MatrixDiagV3))
def main_diagonal(op: Op) -> Value | None:
    diagonal, *options = op.operands
    return tfl.MatrixDiag(diagonal) if list(map(splat, options)) == [0, -1, -1, 0] else None


@rule(on=(tf.MatrixSetDiagV2, tf.MatrixSetDiagV3))
def set_main_diagonal(op: Op) -> Value | None:
    matrix, diagonal, which = op.operands
    return tfl.MatrixSetDiag(matrix, diagonal) if splat(which) == 0 else None


@rule
def exact_top_k(op: tf.ApproxTopK) -> Op | None:
    """The exact answer is as good an approximation as any."""
    x = op.operands[0]
    is_last_axis = op.reduction_dimension in (-1, (x.type.rank or 0) - 1)
    return tfl.TopKV2(x, constant(op.k)) if op.is_max_k and op.aggregate_to_topk and is_last_axis else None


@rule(on=(tf.NonMaxSuppressionV4, tf.NonMaxSuppressionV5))
def suppress_boxes(op: Any) -> Sequence[Value]:
    """TFLite always pads its selection, so the padding is cut off where TensorFlow adds none."""
    kind = tfl.NonMaxSuppressionV5 if isinstance(op, tf.NonMaxSuppressionV5) else tfl.NonMaxSuppressionV4
    *selections, count = kind(*op.operands).typed(*op.result_types).results
    if not op.pad_to_max_output_size:
        start, length = constant([0]), reshaped(count, [1])
        selections = [tfl.Slice(each, start, length).typed(each.type) for each in selections]
    return [*selections, count]


@rule
def hashtable(op: tf.HashTableV2) -> Value | None:
    """Tables are shared by name in TensorFlow, and by number in TFLite."""
    if not op.shared_name:
        return None
    return tfl.Hashtable(zlib.crc32(op.shared_name.encode()) >> 1, op.key_dtype, op.value_dtype)


_FUSED_LAYERS: dict[str, type[Op]] = {
    "tf.UnidirectionalSequenceLstm": tfl.UnidirectionalSequenceLSTM,
    "tf.UnidirectionalSequenceRnn": tfl.UnidirectionalSequenceRNN,
}


@rule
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
