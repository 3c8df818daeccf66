"""Brings convolutions, and the ops that follow them, from channels-first to channels-last."""

from irtool.dialects import hlo
from irtool.dialects.permutation import inverse, rearranged_type
from irtool.ir import Constant, Op, Value, replace
from irtool.rewrite import rule
from irtool.rules.build.hlo import body
from irtool.rules.hlo.query import has_quantized


@rule(example=lambda x="1x2x4xf32", w="3x2x2xf32": hlo.Convolution(x, w, hlo.ConvDimensions("bf0", "oi0", "bf0"), 1, 1))
def convolve_channels_last(op: hlo.Convolution) -> Value | None:
    """conv[NCHW, OIHW](x, w) -> transpose(conv[NHWC, HWIO](transpose(x), transpose(w)))"""
    old, spatial = op.dimension_numbers, op.dimension_numbers.spatial
    if not spatial or old != hlo.ConvDimensions(f"bf{spatial}", f"oi{spatial}", f"bf{spatial}") or has_quantized(op):
        return None
    new = hlo.ConvDimensions(f"b{spatial}f", f"{spatial}io", f"b{spatial}f")
    transpose = op.sibling(hlo.Transpose)
    x = transpose(op.lhs, tuple(map(old.input.index, new.input)))
    kernel = transpose(op.rhs, tuple(map(old.kernel.index, new.kernel)))
    return _then_transposed(op, replace(op, lhs=x, rhs=kernel, dimension_numbers=new), _to_first(len(old.output)))


@rule(example=lambda x="1x1x2xf32": hlo.Add(hlo.Transpose(x, (0, 2, 1)), [[[1.0], [2.0]]]))
def defer_past_elementwise(op: hlo.Binary) -> Value | None:
    """transpose(x) op c -> transpose(x op transpose(c)), for a constant c"""
    source = op.rhs.operand if isinstance(op.rhs, hlo.BroadcastInDim) else op.rhs
    if not (transpose := _from_channels_last(op.lhs)) or not isinstance(source, Constant) or has_quantized(op):
        return None
    constant = op.sibling(hlo.Transpose)(op.rhs, inverse(transpose.permutation))
    return _then_transposed(op, replace(op, lhs=transpose.operand, rhs=constant), transpose.permutation)


@rule(
    example=lambda x="1x4x2xf32": hlo.ReduceWindow([hlo.Transpose(x, (0, 2, 1))], [0.0], body(hlo.Maximum), (1, 1, 2))
)
def defer_past_max_pool(op: hlo.ReduceWindow) -> Value | None:
    """max_pool(transpose(x)) -> transpose(max_pool(x)), without padding"""
    if not isinstance(op.applied(), hlo.Maximum) or op.padding is not None or has_quantized(op):
        return None
    if not (transpose := _from_channels_last(op.inputs[0])):
        return None
    axes = inverse(transpose.permutation)
    lists = {name: tuple(each[axis] for axis in axes) for name, each in op.written_fields().items() if each}
    return _then_transposed(op, replace(op, inputs=[transpose.operand], **lists), transpose.permutation)


def _to_first(rank: int) -> tuple[int, ...]:
    return (0, rank - 1, *range(1, rank - 1))


def _from_channels_last(value: Value) -> hlo.Transpose | None:
    if isinstance(value, hlo.Transpose) and (rank := len(value.permutation)) > 2:
        return value if value.permutation == _to_first(rank) else None
    return None


def _then_transposed(op: hlo.HloOp, moved: Op, permutation: tuple[int, ...]) -> Value:
    """What replaces `op`, given the op that computes the same before `permutation`."""
    return op.sibling(hlo.Transpose)(moved.typed(rearranged_type(op.type, inverse(permutation))), permutation)
