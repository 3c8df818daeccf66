"""TFLite has no lists of tensors, so a list whose members have one shape becomes their stack."""

from collections.abc import Callable, Mapping
from typing import Any

from irtool.analysis.shapes import Facts, infer
from irtool.analysis.shapes.lattice import TensorList
from irtool.dialects import tf, tfl
from irtool.dialects.func import Func
from irtool.dialects.tf_type import VariantType
from irtool.ir import Op, TensorType, Value, place
from irtool.passes.tf_building import as_i32, size_along
from irtool.passes.tfl_terms import constant
from irtool.rewrite import erase_dead_ops, ints, register_pass, splat
from irtool.symbolic import Dim

_CARRIERS = (tfl.While, tfl.If, tfl.Yield, tf.WhileRegion, tf.IfRegion, tf.Yield, tf.Identity)


@register_pass("tfl-lower-static-tensor-list")
def lower_tensor_lists(module: Op) -> None:
    """Replace each tensor list with a tensor whose first axis runs over its members.

    Calls must have been inlined, and loops have regions. A function stays as it is unless the shape of the members
    of each of its lists is known where that list is made.
    """
    functions = [each for each in module.walk(Func) if any(map(_is_list, _values_within(each)))]
    facts = infer(module) if functions else Facts()
    for function in functions:
        lists = list(filter(_is_list, _values_within(function)))
        if all(_can_stack(each, facts) and each not in function.arguments for each in lists):
            _lower(function, lists, facts)


def _is_list(value: Value) -> bool:
    return isinstance(value.type.element, VariantType)


def _values_within(function: Func) -> list[Value]:
    ops = function.walk()
    arguments = [each for op in ops for region in op.regions for block in region.blocks for each in block.arguments]
    return [*arguments, *(result for op in ops for result in op.results)]


def _can_stack(handle: Value, facts: Facts) -> bool:
    held, producer = facts[handle], handle.defining_op
    if not isinstance(held, TensorList) or held.member.shape is None or held.member.element.dtype.hasobject:
        return False
    ops = [*handle.uses, *filter(None, [producer])]
    if any(getattr(op, "resize_if_index_out_of_bounds", False) for op in ops):
        return False
    return all(isinstance(op, (*_CARRIERS, *_MAKERS, *_ON_STACKS)) for op in ops)


def _lower(function: Func, lists: list[Value], facts: Facts) -> None:
    sizes = {dim: (x, axis) for x in function.arguments for axis, dim in enumerate(facts[x].shape or ())}
    stacks: dict[Op, Value | None] = {op: _zeros(op, facts[op], sizes) for op in lists if isinstance(op, _MAKERS)}
    if None in stacks.values():
        return
    for handle in lists:
        handle.type = _stacked_type(facts[handle])
    for op in function.walk():
        if stacked := stacks.get(op) or (type(op) in _ON_STACKS and _ON_STACKS[type(op)](op)):
            if isinstance(stacked, Op) and not stacked.is_typed:
                stacked.typed(op.type)
            assert op.parent
            place([stacked], op.parent, op, op.location)
            op.replace_uses(stacked)
            op.erase()
    erase_dead_ops(function)


def _stacked_type(held: Any) -> TensorType:
    length = held.length if isinstance(held.length, int) else None
    return TensorType((length, *held.member.type.shape), held.member.element)


def _zeros(op: Op, held: Any, argument_sizes: Mapping[Dim, tuple[Value, int]]) -> Value | None:
    """The stack that a new list stands for. A member's size is static, an argument's, or stated for the list."""
    stated = op.operands[0]
    sizes = [as_i32(op.operands[1]) if isinstance(op, tf.TensorListReserve) else constant(0)]
    for axis, dim in enumerate(held.member.shape):
        if isinstance(dim, int):
            sizes.append(constant(dim))
        elif dim in argument_sizes:
            sizes.append(size_along(*argument_sizes[dim]))
        elif ints(stated) is None and stated.type.rank == 1:
            sizes.append(as_i32(tf.GatherV2(stated, constant(axis), constant(0))))
        else:
            return None
    return tf.Fill(tf.Pack(sizes), constant(0, held.member.element)).typed(_stacked_type(held))


def _as_row(member: Value) -> Value:
    return tf.ExpandDims(member, constant(0))


def _set_item(op: Op) -> Value:
    stack, index, member = op.operands
    if stack.type.shape and stack.type.shape[0] == 1 and splat(index) == 0:
        return _as_row(member)
    start = tf.Pack([index, *[constant(0)] * ((stack.type.rank or 1) - 1)])
    return tf.XlaDynamicUpdateSlice(stack, _as_row(member), start)


_MAKERS = (tf.TensorListReserve, tf.EmptyTensorList)

_ON_STACKS: dict[type, Callable[[Op], Value]] = {
    tf.TensorListFromTensor: lambda op: op.operands[0],
    tf.TensorListGather: lambda op: tf.GatherV2(op.operands[0], op.operands[1], constant(0)),
    tf.TensorListGetItem: lambda op: tf.GatherV2(op.operands[0], op.operands[1], constant(0)),
    tf.TensorListLength: lambda op: size_along(op.operands[0], 0),
    tf.TensorListPushBack: lambda op: tf.ConcatV2([op.operands[0], _as_row(op.operands[1])], constant(0)),
    tf.TensorListSetItem: _set_item,
    tf.TensorListStack: lambda op: op.operands[0],
}
