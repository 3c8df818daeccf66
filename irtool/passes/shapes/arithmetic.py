"""Uses symbolic shapes to remove the ops that a model with dynamic sizes spends on computing them."""

from collections import ChainMap
from collections.abc import Hashable
from itertools import zip_longest

from irtool.analysis.shapes import Facts
from irtool.dialects import tf, tfl
from irtool.dialects.quant import is_quantized
from irtool.ir import Block, Constant, DenseElements, Isolated, Op, Value, i32, insert_before, place
from irtool.passes.shapes.inference import fold_shape_computations
from irtool.rewrite import can_retype, erase_dead_ops, register_pass
from irtool.rules.build.tfl import constant, shape_operand
from irtool.rules.query import can_broadcast, is_determined
from irtool.rules.tfl.broadcasts import broadcasts

_RESHAPES = (tf.Reshape, tfl.Reshape)
_KEEP_IF_SAME_SHAPE = (*_RESHAPES, tf.BroadcastTo, tfl.BroadcastTo, tf.Tile, tfl.Tile)


@register_pass("simplify-shape-arithmetic")
def simplify_shape_arithmetic(module: Op) -> None:
    """Compute each symbolic size only once, and not at all where a constant will do.

    A reshape or broadcast that provably keeps its operand's shape is removed, and so is one that the elementwise op
    after it would do by itself.
    """
    _simplify_within(module, fold_shape_computations(module), ChainMap())
    erase_dead_ops(module)


def _simplify_within(owner: Op, facts: Facts, outer: ChainMap[Hashable, Value]) -> None:
    for region in owner.regions:
        for block in region.blocks:
            _simplify_block(block, facts, ChainMap() if isinstance(owner, Isolated) else outer.new_child())


def _simplify_block(block: Block, facts: Facts, known: ChainMap[Hashable, Value]) -> None:
    for op in block:
        if op.regions:
            _simplify_within(op, facts, known)
        if isinstance(op, _KEEP_IF_SAME_SHAPE):
            _simplify_reshaping(op, facts)
        elif broadcasts(op) or isinstance(op, tfl.SelectV2):
            _broadcast_implicitly(op, facts)
        for result in op.results:
            if result.uses and (tensor := facts.tensors.get(result)) and tensor.is_symbolic:
                first = known.setdefault((result.type, tensor.shape, tensor.elements()), result)
                result.replace_uses(first)


def _simplify_reshaping(op: Op, facts: Facts) -> None:
    x, shape = op.operands
    if facts[op].shape is not None and facts[op].shape == facts[x].shape and can_retype(op, x.type):
        op.replace_uses(x)
    elif isinstance(op, _RESHAPES) and not isinstance(shape, Constant) and is_determined(op.type.shape):
        op.set_operand(1, insert_before(op, tfl.Const(DenseElements.of(shape_operand(op.type.shape), i32))))


def _broadcast_implicitly(op: Op, facts: Facts) -> None:
    """x + fill(shape, c) -> x + c, where the other operands give the result its shape"""
    for position, operand in enumerate(op.operands):
        if (source := _repeated(operand)) is None or not can_broadcast(source, op):
            continue
        operands = [*op.operands[:position], source, *op.operands[position + 1 :]]
        shapes = [facts[each].shape for each in (op, *operands)]
        columns = zip_longest(*(reversed(shape or ()) for shape in shapes))
        if None not in shapes and all(size in sizes for size, *sizes in columns):
            assert op.parent
            place([source], op.parent, op, op.location)
            op.set_operand(position, source)


def _repeated(value: Value) -> Value | None:
    if is_quantized(value.type):
        return None
    if isinstance(value, tfl.ZerosLike):
        return constant(0, value.type.element)
    return (
        value.operands[1]
        if isinstance(value, tfl.Fill)
        else value.input
        if isinstance(value, tfl.BroadcastTo)
        else None
    )
