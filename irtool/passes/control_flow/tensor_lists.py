"""TFLite has no lists of tensors, so a list whose members have one shape becomes their stack."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat, takewhile
from typing import Any

from irtool.analysis.shapes import Facts, infer, named_shapes
from irtool.analysis.shapes.lattice import TensorList
from irtool.dialects import tf, tfl
from irtool.dialects.func import Func
from irtool.dialects.tf_type import VariantType
from irtool.ir import Op, TensorType, Value, i64, place
from irtool.rewrite import can_retype, erase_dead_ops, ints, register_pass, splat
from irtool.rules.build.tf import (
    Size,
    as_i32,
    as_scalar,
    as_type,
    cast,
    expanded,
    gathered,
    joined,
    padded,
    product,
    scalar_like,
    shape_of,
    size_along,
    sizes_of,
    vector,
)
from irtool.rules.build.tfl import constant

_CARRIERS = (tfl.While, tfl.If, tfl.Yield, tf.WhileRegion, tf.IfRegion, tf.Yield, tf.Identity)


@register_pass("tfl-lower-static-tensor-list")
def lower_tensor_lists(module: Op) -> None:
    """Replace each tensor list with a tensor whose first axis runs over its members.

    Calls must have been inlined, and loops have regions. A function stays as it is unless the shape of the members
    of each of its lists is known where that list is made, or the list is only filled and stacked.
    """
    functions = [each for each in module.walk(Func) if any(map(_is_list, _values_within(each)))]
    facts = infer(module, named_shapes(module, {})) if functions else Facts()
    for function in functions:
        lists = list(filter(_is_list, _values_within(function)))
        can_stack = all(_can_stack(each, facts) and each not in function.arguments for each in lists)
        if can_stack and all(_writes_whole_rows(op, facts) for op in function.walk() if type(op) in _WRITTEN):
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
    if not held.member.shape and any(isinstance(op, tf.TensorListConcatV2) for op in ops):
        return False
    return all(isinstance(op, (*_CARRIERS, *_MAKERS, *_ON_STACKS)) for op in ops)


def _writes_whole_rows(op: Op, facts: Facts) -> bool:
    """Whether what `op` writes has the shape of the members that are there, or else is refused by the list."""
    held: Any = facts[op.operands[0]]
    if held.origins and all(isinstance(origin, _MAKERS) for origin in held.origins):
        return True  # each size is stated for the list, or is that of all that is ever written
    written, wanted = facts[op.operands[_WRITTEN[type(op)]]].shape or (), held.member.shape
    pairs = zip(wanted[::-1], chain(written[::-1], repeat(None)), strict=False)
    return all(isinstance(size, int) or size == other for size, other in pairs)


def _lower(function: Func, lists: list[Value], facts: Facts) -> None:
    held: Any = {handle: facts[handle] for handle in lists}
    sizes = {op: _first_sizes(op, facts) for op in lists if isinstance(op, _MAKERS)}
    unsized = {op for op, each in sizes.items() if None in each}
    growing = [handle for handle in lists if held[handle].origins & unsized]
    if not all(isinstance(op, _OF_EQUAL_MEMBERS) for handle in growing for op in handle.uses):
        return
    growths = {op for handle in growing for op in handle.uses if isinstance(op, tf.TensorListSetItem)}
    for handle in lists:
        handle.type = _stacked_type(held[handle])
    for op in function.walk():
        if op in sizes:
            _substitute(op, [tf.Fill(vector([size or 0 for size in sizes[op]]), scalar_like(0, op))])
        elif lower := _set_unsized_item if op in growths else _ON_STACKS.get(type(op)):
            stacked = lower(op)
            _substitute(op, [stacked] if isinstance(stacked, Value) else stacked)
    erase_dead_ops(function)


def _substitute(op: Op, values: Sequence[Value]) -> None:
    assert op.parent
    for old, new in zip(op.results, values, strict=True):
        if isinstance(new, Op) and not new.is_typed:
            new.typed(old.type)
        fitting = new if can_retype(old, new.type) else as_type(new, old.type)
        place([fitting], op.parent, op, op.location)
        old.replace_uses(fitting)
    op.erase()


def _stacked_type(held: Any) -> TensorType:
    length = held.length if isinstance(held.length, int) else None
    return TensorType((length, *held.member.type.shape), held.member.element)


def _first_sizes(op: Op, facts: Facts) -> list[Size | None]:
    """Of the stack that a new list stands for. Each is static, an earlier value's, stated for the list, or None."""
    held: Any = facts[op]
    stated = op.operands[0]
    sizes: list[Size | None] = [as_i32(op.operands[1]) if isinstance(op, tf.TensorListReserve) else 0]
    for axis, dim in enumerate(held.member.shape):
        holders = ((x, shape.index(dim)) for x in _earlier_values(op) if dim in (shape := facts[x].shape or ()))
        if isinstance(dim, int):
            sizes.append(dim)
        elif holder := next(holders, None):
            sizes.append(size_along(*holder))
        else:
            is_computed = ints(stated) is None and stated.type.rank == 1
            sizes.append(as_i32(gathered(stated, constant(axis))) if is_computed else None)
    return sizes


def _earlier_values(op: Op) -> Iterator[Value]:
    """The ranked tensors that `op` could use, from the function's arguments inward."""
    if op.parent_op and op.parent and not isinstance(op, Func):
        yield from _earlier_values(op.parent_op)
        results = (result for each in takewhile(lambda each: each is not op, op.parent) for result in each.results)
        yield from (value for value in chain(op.parent.arguments, results) if value.type.rank)


def _along_first_axis(first: Value, others: int, stack: Value) -> Value:
    return vector([first, *[others] * ((stack.type.rank or 1) - 1)])


def _grown(stack: Value, *sizes: Size) -> Value:
    """`stack` with zeros at the end of each of its first axes that is shorter than its size."""
    pairs = enumerate(zip(sizes, sizes_of(stack), strict=False))
    return padded(
        stack,
        {
            axis: (0, tf.Sub(tf.Maximum(as_scalar(new), as_scalar(old)), as_scalar(old)))
            for axis, (new, old) in pairs
            if new != old
        },
    )


def _first(stack: Value, count: Value) -> Value:
    return tf.Slice(stack, constant([0] * (stack.type.rank or 0)), _along_first_axis(count, -1, stack))


def _set_item(op: Any, stack: Value | None = None, member: Value | None = None) -> Value:
    stack, index, member = stack or op.input_handle, op.index, member or op.item
    if op.resize_if_index_out_of_bounds:
        stack = _grown(stack, tf.AddV2(index, constant(1)))
    elif stack.type.shape and stack.type.shape[0] == 1 and splat(index) == 0:
        return expanded(member, 0)
    return tf.XlaDynamicUpdateSlice(stack, expanded(member, 0), _along_first_axis(index, 0, stack))


def _set_unsized_item(op: Any) -> Value:
    """The rows start empty and grow to the member's size. The reshape fails, as stacking would, if they are larger."""
    stack = op.input_handle
    open_sizes = zip(sizes_of(stack)[1:], sizes_of(op.item), strict=True)
    stack = _grown(stack, stack.type.shape[0] or 0, *(old if isinstance(old, int) else new for old, new in open_sizes))
    return _set_item(op, stack, tf.Reshape(op.item, vector(sizes_of(stack)[1:])).typed(op.item.type))


def _scatter(op: Op) -> Value:
    stack, members, indices = op.operands
    stack = _grown(stack, tf.AddV2(tf.Max(indices, constant([0])), constant(1)))
    return tf.TensorScatterUpdate(stack, expanded(indices, -1), members)


def _pop(op: Op) -> Sequence[Value]:
    stack = op.operands[0]
    last = tf.Sub(size_along(stack, 0), constant(1))
    return _first(stack, last), gathered(stack, last)


def _concatenate(op: Op) -> Sequence[Value]:
    """The members joined along their first axis, and the length of each."""
    count, length, *rest = sizes_of(op.operands[0])
    whole = tf.Reshape(op.operands[0], vector([product(count, length), *rest]))
    return whole, tf.Fill(vector([count]), cast(as_scalar(length), i64))


def _member_shape(op: Op) -> Value:
    return tf.Slice(shape_of(op.operands[0], op.type.element), constant([1]), constant([-1]))


_MAKERS = (tf.TensorListReserve, tf.EmptyTensorList)

_OF_EQUAL_MEMBERS = (*_CARRIERS, tf.TensorListLength, tf.TensorListSetItem, tf.TensorListStack)
"""What may use a list whose members have no known size: nothing that would let them differ."""
_WRITTEN: dict[type, int] = {tf.TensorListPushBack: 1, tf.TensorListScatterIntoExistingList: 1, tf.TensorListSetItem: 2}
"""Which operand holds the new members."""
_ON_STACKS: dict[type, Callable[[Op], Value | Sequence[Value]]] = {
    tf.TensorListConcatV2: _concatenate,
    tf.TensorListElementShape: _member_shape,
    tf.TensorListFromTensor: lambda op: op.operands[0],
    tf.TensorListGather: lambda op: gathered(op.operands[0], op.operands[1]),
    tf.TensorListGetItem: lambda op: gathered(op.operands[0], op.operands[1]),
    tf.TensorListLength: lambda op: size_along(op.operands[0], 0),
    tf.TensorListPopBack: _pop,
    tf.TensorListPushBack: lambda op: joined([op.operands[0], expanded(op.operands[1], 0)], 0),
    tf.TensorListResize: lambda op: _first(_grown(*op.operands), op.operands[1]),
    tf.TensorListScatterIntoExistingList: _scatter,
    tf.TensorListSetItem: _set_item,
    tf.TensorListStack: lambda op: op.operands[0],
}
