"""One spelling for ops that can be written in several."""

import irtool.lazy_numpy as np
from irtool.dialects import arith, tfl
from irtool.dialects.quant import is_quantized
from irtool.ir import Constant, Elements, Op, Value, i32, i64, replace
from irtool.rewrite import rule
from irtool.rewrite.folding import evaluate_within_budget
from irtool.rules.build.tfl import absent, constant, reshape, transpose
from irtool.rules.query import is_determined, numbers, permutation, scalar
from irtool.semantics import ShapeError
from irtool.symbolic import NotKnown, provably_le

_MAX_TRANSPOSE_RANK = 6
_INDEX_OPERANDS: dict[type[Op], tuple[str, ...]] = {
    tfl.Slice: ("begin", "size"),
    tfl.Pad: ("padding",),
    tfl.PadV2: ("padding",),
}
_OPTIONAL_BIASES: dict[type[Op], str] = {
    tfl.FullyConnected: "bias",
    tfl.LSTM: "projection_bias",
    tfl.UnidirectionalSequenceLSTM: "projection_bias",
}


@rule
def respell_constant(op: tfl.Const) -> Value | None:
    """tfl.pseudo_const -> arith.constant"""
    is_state = "tfl.is_variable" in op.attributes
    return (
        arith.Constant(op.value)
        if isinstance(op.value, Elements) and op.value.type is op.type and not is_state
        else None
    )


@rule
def fold_in_declared_shape(op: tfl.Rank | tfl.FullyConnected) -> Value | None:
    """op(constants) -> constant, where the result is declared with more or fewer axes of one element than it has"""
    shape = op.results[0].type.static_shape
    if shape is None or len(op.results) != 1 or not (op.reads_only_shapes or isinstance(op.operands[0], Constant)):
        return None
    try:
        (result,), budget = evaluate_within_budget(op)
    except (NotKnown, ShapeError):
        return None
    if not result.is_concrete or result.rank == len(shape) or result.element is not op.type.element:
        return None
    fits = result.size == op.type.size and provably_le(result.size, budget)
    return constant(result.data.reshape(shape), result.element) if fits else None


@rule
def merge_reshapes(op: tfl.Reshape) -> Value | None:
    """reshape(reshape(x), s) -> reshape(x, s)"""
    if isinstance(op.input, tfl.Reshape | tfl.Squeeze | tfl.ExpandDims):
        return replace(op, input=op.input.input)
    return None


@rule
def broadcast_to_reshape(op: tfl.BroadcastTo) -> Value | None:
    """broadcast_to(x, s) -> reshape(x, s), if nothing is repeated"""
    if op.type.size is None or op.type.size != op.input.type.size:
        return None
    return tfl.Reshape(op.input, tfl.Cast(op.shape).typed(op.shape.type.with_element(i32)))


@rule
def pack_to_reshape(op: tfl.Pack) -> Value | None:
    """pack(x) -> reshape(x)"""
    if len(op.values) != 1 or op.type.static_shape is None or op.type.element is not op.values[0].type.element:
        return None
    return reshape(op.values[0], op.type.static_shape)


@rule
def cancel_unpack(op: tfl.Pack) -> Value | None:
    """pack(unpack(x)) -> x"""
    source = op.values[0].defining_op if op.values else None
    if not isinstance(source, tfl.Unpack) or source.results != op.operands:
        return None
    rank = source.input.type.rank
    return source.input if op.axis == source.axis or (rank and (op.axis - source.axis) % rank == 0) else None


@rule
def lower_transpose_rank(op: tfl.Transpose) -> Value | None:
    """transpose(x) -> reshape(transpose(x without its unit axes)), for a rank that LiteRT cannot transpose"""
    shape, result = op.input.type.shape, op.type.shape
    if not is_determined(shape) or not is_determined(result) or len(shape) <= _MAX_TRANSPOSE_RANK:
        return None
    kept = [axis for axis, dim in enumerate(shape) if dim != 1]
    if len(kept) > _MAX_TRANSPOSE_RANK or (order := permutation(op)) is None or is_quantized(op.type):
        return None
    squeezed = reshape(op.input, [shape[axis] for axis in kept])
    return reshape(transpose(squeezed, [kept.index(axis) for axis in order if axis in kept]), result)


@rule(on=_INDEX_OPERANDS)
def narrow_indices(op: Op) -> Value | None:
    """op(x, i64 constants) -> op(x, i32 constants)"""
    narrowed = {}
    for name in next(names for kind, names in _INDEX_OPERANDS.items() if isinstance(op, kind)):
        operand = getattr(op, name)
        array = numbers(operand) if operand.type.element is i64 else None
        if array is None or not np.array_equal(array, array.astype(np.int32)):
            return None
        narrowed[name] = constant(array)
    return replace(op, **narrowed)


@rule(on=_OPTIONAL_BIASES)
def drop_zero_bias(op: Op) -> Op | None:
    """op(x, bias = 0) -> op(x, no bias)"""
    name = _OPTIONAL_BIASES[type(op)]
    if scalar(getattr(op, name)) != 0:
        return None
    setattr(op, name, absent())
    return op
