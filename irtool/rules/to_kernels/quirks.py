"""Programs that are valid, but that LiteRT refuses or gets wrong."""

from collections.abc import Mapping

from irtool.dialects import tfl
from irtool.dialects.tf_type import HandleType
from irtool.ir import BlockArgument, Constant, Op, TensorType, Value, i32, insert_before
from irtool.rewrite import rule
from irtool.rules.build.tfl import constant, shape_operand
from irtool.rules.query import is_determined
from irtool.rules.to_kernels.deferral import working_block

_VIEWS = (tfl.Reshape, tfl.Squeeze, tfl.ExpandDims, tfl.Bitcast)
_IN_PLACE = (tfl.Add, tfl.Sub, tfl.Mul, tfl.Div, tfl.Softmax, tfl.DynamicUpdateSlice)

_SWAPPING_LOOP = """
func.func @main(%a: tensor<i1>, %b: tensor<i1>) -> (tensor<i1>, tensor<i1>) {
  %0:2 = "tfl.while"(%a, %b) ({
  ^bb0(%x: tensor<i1>, %y: tensor<i1>):
    "tfl.yield"(%y) : (tensor<i1>) -> ()
  }, {
  ^bb0(%x: tensor<i1>, %y: tensor<i1>):
    %no = arith.constant dense<false> : tensor<i1>
    "tfl.yield"(%no, %x) : (tensor<i1>, tensor<i1>) -> ()
  }) : (tensor<i1>, tensor<i1>) -> (tensor<i1>, tensor<i1>)
  return %0#0, %0#1 : tensor<i1>, tensor<i1>
}
"""
_REPEATING_BRANCH = """
func.func @main(%c: tensor<i1>, %x: tensor<f32>, %y: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0:2 = "tfl.if"(%c) ({
    "tfl.yield"(%x, %x) : (tensor<f32>, tensor<f32>) -> ()
  }, {
    "tfl.yield"(%x, %y) : (tensor<f32>, tensor<f32>) -> ()
  }) : (tensor<i1>) -> (tensor<f32>, tensor<f32>)
  return %0#0, %0#1 : tensor<f32>, tensor<f32>
}
"""


@rule(example=_SWAPPING_LOOP)
def copy_moved_state(op: tfl.While) -> Value | None:
    """yield f(y), x -> yield f(y), copy(x), since the kernel overwrites x before it moves it"""
    block = working_block(op)
    end = block.terminator
    moved = [
        position
        for position, value in enumerate(end.operands)
        if isinstance(value, BlockArgument) and value.block is block and value.position != position
    ]
    return op if _copy_operands(end, moved) else None


@rule(example=_REPEATING_BRANCH)
def copy_repeated_results(op: tfl.If) -> Value | None:
    """yield x, x -> yield x, copy(x), since the kernel fills only one of the two"""
    ends = [region.entry.terminator for region in op.regions if region.blocks]
    copied = [_copy_operands(end, [n for n, x in enumerate(end.operands) if x in end.operands[:n]]) for end in ends]
    return op if any(copied) else None


@rule(on=_IN_PLACE, example=lambda x: (tfl.Mul(tfl.Reshape(y := tfl.Add(tfl.Neg(x), x), [6]), 3), tfl.Abs(y)))
def copy_before_overwriting(op: Op, order: Mapping[Op, int]) -> Value | None:
    """y = a + b; reshape(y) * c; ... y ... -> the same with a copy of reshape(y)

    The runtime lets all four share the buffer of `a`, since it counts only the readers of `a` and of reshape(y).
    """
    for position, view in enumerate(op.operands):
        if not isinstance(view, _VIEWS) or not view.has_one_use or not view.type.rank:
            continue
        may_fit = view.type.size != 1 and (view.type.size is None or op.type.size in (None, view.type.size))
        readers = (user for user in view.operands[0].uses if user is not view)
        is_read_later = any(isinstance(user, _VIEWS) or order.get(user, 0) >= order[op] for user in readers)
        if may_fit and is_read_later and _borrows_buffer(view.operands[0]):
            rank = view.type.rank or 0
            op.set_operand(position, tfl.Slice(view, constant([0] * rank), constant([-1] * rank)).typed(view.type))
            return op
    return None


def _borrows_buffer(value: Value) -> bool:
    if not isinstance(value, (*_VIEWS, *_IN_PLACE)):
        return False
    return any(each.has_one_use and not isinstance(each, Constant | BlockArgument) for each in value.operands)


def _copy_operands(end: Op, positions: list[int]) -> bool:
    positions = [each for each in positions if not isinstance(end.operands[each].type.element, HandleType)]
    for position in positions:
        x, shape = end.operands[position], end.operands[position].type.shape
        sizes = (
            constant(shape_operand(shape))
            if is_determined(shape)
            else tfl.Shape(x).typed(TensorType((x.type.rank,), i32))
        )
        end.set_operand(position, insert_before(end, tfl.Reshape(x, sizes).typed(x.type)))
    return bool(positions)
