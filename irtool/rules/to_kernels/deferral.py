"""LiteRT prepares a branch or a loop's body before it knows whether it will run, and fails if the sizes do not fit.

It stops preparing at the first op whose result's shape it must compute, so such an op goes before one that could fail.
"""

from irtool.dialects import tfl
from irtool.dialects.func import Call, callee_of
from irtool.ir import Block, Op, TensorType, Value, i32, insert_before
from irtool.rewrite import ints, rule
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.requirements import recording
from irtool.symbolic import NotKnown, symbol

_GUARDED_PRODUCT = """
func.func @main(%fits: tensor<i1>, %x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "tfl.if"(%fits) ({
    %scales = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
    %y = tfl.mul(%x, %scales) {fused_activation_function = "NONE"} : (tensor<?xf32>, tensor<3xf32>) -> tensor<3xf32>
    "tfl.yield"(%y) : (tensor<3xf32>) -> ()
  }, {
    "tfl.yield"(%x) : (tensor<?xf32>) -> ()
  }) : (tensor<i1>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
"""


def working_block(loop: tfl.While) -> Block:
    """That of its body, or of the function to which the body leaves all its work."""
    block = loop.body.entry
    if isinstance(call := block.first_op, Call) and call.results == block.terminator.operands:
        return next(iter(callee_of(call, call.callee).body.blocks), block)
    return block


@rule(example=_GUARDED_PRODUCT)
def defer_preparation(op: tfl.If | tfl.While) -> Op | None:
    """f(x) -> f(reshape(x, abs(shape(x)))), where f needs an open size of x to have some value"""
    blocks = [working_block(op)] if isinstance(op, tfl.While) else [b for region in op.regions for b in region.blocks]
    deferred, changed = set[Value](), False
    for step in (step for block in blocks for step in block):
        if not _computes_shape(step) and deferred.isdisjoint(step.operands):
            if (position := _operand_at_risk(step)) is None:
                continue
            x = step.operands[position]
            # The runtime takes a bare shape for a constant.
            sizes = tfl.Abs(tfl.Shape(x).typed(TensorType((x.type.rank,), i32)))
            step.set_operand(position, insert_before(step, tfl.Reshape(x, sizes).typed(x.type)))
            changed = True
        deferred.update(step.results)
    return op if changed else None


def _computes_shape(op: Op) -> bool:
    return isinstance(op, tfl.Reshape) and isinstance(op.shape, tfl.Abs)


def _operand_at_risk(op: Op) -> int | None:
    """An operand with open sizes, if `op` takes only some values of them."""
    position = next((at for at, type in enumerate(op.operand_types) if None in (type.shape or ())), None)
    if position is None or not isinstance(op, tfl.TFLOp) or op.regions:
        return None
    if isinstance(op, tfl.Slice):
        bounds = zip(op.input.type.shape or (), ints(op.begin) or (), ints(op.size) or (), strict=False)
        return position if any(size is None and start + max(count, 0) > 1 for size, start, count in bounds) else None
    try:
        with recording() as record:
            op.evaluate(list(map(_with_symbols, op.operands)))
    except (NotKnown, ShapeError):
        return None
    return position if any(each.is_about_symbols for each in record.requirements) else None


def _with_symbols(x: Value) -> Tensor:
    """One symbol stands for all open sizes. Two that must be equal nearly always are, as two batches are."""
    shape = x.type.shape
    if shape is None or None not in shape:
        return Tensor.of_value(x)
    return Tensor(x.type.element, [symbol("n") if size is None else size for size in shape])
