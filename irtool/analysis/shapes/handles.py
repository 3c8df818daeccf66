"""Shape rules for what lies behind a handle: the members of a tensor list, and the value of a variable."""

from collections.abc import Hashable, Iterable
from functools import reduce
from typing import Any

from irtool.analysis.shapes.lattice import TensorList, contradicts, join, meet
from irtool.analysis.shapes.rules import Context, shape_rule
from irtool.dialects.tf_type import HandleType
from irtool.ir import Op, Value, i32, i64
from irtool.semantics import Dims, ShapeError, Tensor
from irtool.semantics.elementwise import same_shape
from irtool.semantics.shaping import shape_of
from irtool.symbolic import Dim, NotKnown, provably_le, unknown


def lose_track(tensors: Iterable[Tensor], context: Context) -> None:
    """The lists among `tensors` go where anything may be written to them."""
    for tensor in tensors:
        if isinstance(tensor, TensorList):
            _note_write(tensor, Tensor(tensor.member.element, None), context)


@shape_rule("tf.Identity", "tf.IdentityN", "tf.StopGradient", "tf.Snapshot", "tf.Cast", "tf.ZerosLike")
def _same_handle(op: Op, operands: list[Tensor], context: Context) -> list[Tensor] | None:
    return operands if any(isinstance(each.element, HandleType) for each in operands) else None


@shape_rule("tf.TPUReplicatedInput")
def _replicated_handle(op: Op, operands: list[Tensor], context: Context) -> list[Tensor] | None:
    lose_track(operands, context)
    if not operands or not isinstance(op.type.element, HandleType):
        return None
    return [reduce(join, (each.without_contents() for each in operands))]


def _held(handle: Tensor) -> Tensor | None:
    if isinstance(handle, TensorList):
        return handle.member
    subtypes = handle.element.subtypes if isinstance(handle.element, HandleType) else ()
    return Tensor.of_type(subtypes[0]) if len(subtypes) == 1 else None


# Tensor lists


def _as_list(handle: Tensor, written: Tensor | None = None) -> TensorList:
    """What is `written` to a list tells at least the element type of its members."""
    if isinstance(handle, TensorList):
        return handle
    if (member := _held(handle) or (written and Tensor(written.element, None))) is None:
        raise NotKnown("the type of the list's members is not known")
    return TensorList(member, unknown(), frozenset())


def _size(dim: Dim) -> Dim:
    """-1 stands for an unknown size."""
    return dim if provably_le(0, dim) else unknown()


def _count(scalar: Tensor) -> Dim:
    return _size(scalar.elements()[0]) if scalar.shape == () and scalar.can_hold_dims else unknown()


def _stated_shape(operand: Tensor) -> Dims | None:
    return tuple(map(_size, operand.elements())) if operand.can_hold_dims and operand.rank == 1 else None


def _member_shape(handle: Tensor, stated: Tensor) -> Dims | None:
    member = _held(handle)
    return same_shape([member.shape if member else None, _stated_shape(stated)], "the shapes of the list's members")


def _row(tensor: Tensor) -> Tensor:
    return Tensor(tensor.element, tensor.shape[1:] if tensor.shape else None)


def _note_write(handle: TensorList, member: Tensor, context: Context) -> None:
    for origin in handle.origins:
        context.observe(origin, member.without_contents())


def _new_list(op: Op, stated: Tensor, length: Dim, context: Context) -> TensorList:
    """Its members have the shape that is stated for them, and what all that are ever written have in common."""
    if (member := _held(Tensor.of_type(op.type))) is None:
        raise NotKnown("the type of the list's members is not known")
    shape, written = _stated_shape(stated), context.assume(op)
    try:
        shape = same_shape([shape, written.shape if written else None])
    except ShapeError:
        raise ShapeError("makes a list whose members have another shape than it states") from None
    return TensorList(Tensor(member.element, shape), length, frozenset([op]))


def _with_length(handle: TensorList, length: Dim) -> TensorList:
    return TensorList(handle.member, length, handle.origins)


@shape_rule("tf.EmptyTensorList", "tf.TensorListReserve")
def _reserve(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    return [_new_list(op, operands[0], 0 if op.op_name == "tf.EmptyTensorList" else _count(operands[1]), context)]


@shape_rule("tf.TensorListFromTensor")
def _from_tensor(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    rows, stated = operands
    context.observe(op, _row(rows))
    return [_new_list(op, stated, rows.shape[0] if rows.shape else unknown(), context)]


@shape_rule("tf.TensorListPushBack")
def _push(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands[1:], context)
    _note_write(handle := _as_list(*operands), operands[1], context)
    return [_with_length(handle, handle.length + 1)]


@shape_rule("tf.TensorListSetItem")
def _set(op: Any, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands[1:], context)
    _note_write(handle := _as_list(operands[0], operands[2]), operands[2], context)
    return [_with_length(handle, unknown()) if op.resize_if_index_out_of_bounds else handle]


@shape_rule("tf.TensorListScatterIntoExistingList")
def _scatter(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    _note_write(handle := _as_list(*operands[:2]), _row(operands[1]), context)
    return [_with_length(handle, unknown())]


@shape_rule("tf.TensorListResize")
def _resize(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    return [_with_length(_as_list(operands[0]), _count(operands[1]))]


@shape_rule("tf.TensorListPopBack")
def _pop(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    handle = _as_list(operands[0])
    return [_with_length(handle, _size(handle.length - 1)), Tensor(handle.member.element, _member_shape(*operands))]


@shape_rule("tf.TensorListGetItem")
def _get(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    return [Tensor(op.type.element, _member_shape(operands[0], operands[2]))]


def _stacked(op: Op, count: Dim, shape: Dims | None) -> list[Tensor]:
    return [Tensor(op.type.element, None if shape is None else (count, *shape))]


@shape_rule("tf.TensorListStack")
def _stack(op: Any, operands: list[Tensor], context: Context) -> list[Tensor]:
    count = op.num_elements if op.num_elements >= 0 else getattr(operands[0], "length", unknown())
    return _stacked(op, count, _member_shape(*operands))


@shape_rule("tf.TensorListGather")
def _gather(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    handle, indices, stated = operands
    return _stacked(op, indices.with_rank(1, "indices").dims[0], _member_shape(handle, stated))


@shape_rule("tf.TensorListConcatV2")
def _concatenate(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    shape = _member_shape(*operands[:2])
    joined = (unknown(), *shape[1:]) if shape else None
    return [Tensor(op.results[0].type.element, joined), Tensor(i64, [unknown()])]


@shape_rule("tf.TensorListLength")
def _length(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    return [Tensor.of_dims(getattr(operands[0], "length", unknown()), i32)]


@shape_rule("tf.TensorListElementShape")
def _element_shape(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    if stated := stated_element_shape(op, operands[0]):
        return [Tensor(op.type.element, context.known(stated).shape)]
    lose_track(operands, context)  # a fold of this op would read the refined type, and so change its result
    member = _held(Tensor.of_type(op.operands[0].type))
    return [Tensor(op.type.element, [member.rank])] if member and member.shape is not None else []


def stated_element_shape(reader: Op, handle: Tensor) -> Value | None:
    """The operand that the list was created with, if `reader` can use it."""
    if not isinstance(handle, TensorList) or len(handle.origins) != 1:
        return None
    (origin,) = handle.origins
    holder = origin.parent_op
    if not holder or not holder.contains(reader) or len(holder.regions) > 1:
        return None
    return origin.operands[1 if origin.op_name == "tf.TensorListFromTensor" else 0]


# Variables

_READS = ("tf.ReadVariableOp", "tfl.read_variable")
_ASSIGNMENTS = ("tf.AssignVariableOp", "tfl.assign_variable")
_HANDLES = ("tf.VarHandleOp", "tfl.var_handle")


def _variable(handle: Any) -> Hashable:
    return (handle.container, handle.shared_name) if handle.shared_name else handle


@shape_rule(*_HANDLES)
def _handle(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    """A variable holds what is assigned to it; if nothing is, what its reads declare."""
    variable, declared = _variable(op), op.type.element
    if not isinstance(declared, HandleType):
        return []
    for user in op.uses:
        if user.op_name in _READS:
            context.observe((variable, "read"), Tensor.of_type(user.type))
        elif user.op_name not in _ASSIGNMENTS or user.operands[0] is not op:
            context.observe(variable, Tensor(declared, None))
    assigned, read = context.assume(variable), context.assume((variable, "read"))
    value = assigned or read
    return [Tensor(type(declared)((value.type,)) if value and value.shape is not None else declared, ())]


@shape_rule(*_ASSIGNMENTS)
def _assign(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands, context)
    if (handle := op.operands[0].defining_op) and handle.op_name in _HANDLES:
        context.observe(_variable(handle), Tensor.of_type(operands[1].type))  # a symbol lasts for only one call
    return []


@shape_rule(*_READS)
def _read(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    if (value := _held(operands[0])) is None:
        raise NotKnown("the variable's type does not say what it holds")
    return [value]


@shape_rule("tf.VariableShape")
def _variable_shape(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    return [shape_of(_held(operands[0]) or Tensor(op.type.element, None), op.type.element)]


@shape_rule("tf.Restore", "tf.RestoreV2")
def _restore(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    """A restored tensor has the shape of the variable that it is assigned to."""
    results = []
    for result in op.results:
        tensor, aliases = Tensor(result.type.element, None), [result]
        for user in (user for alias in aliases for user in alias.uses):
            if user.op_name in ("tf.Cast", "tf.Identity"):
                aliases.append(user)
            elif user.op_name in _ASSIGNMENTS and (held := _held(Tensor.of_type(user.operands[0].type))):
                type = result.type.with_shape(held.type.shape)
                tensor = tensor if contradicts(tensor, type) else meet(tensor, type)
        results.append(tensor)
    return results
