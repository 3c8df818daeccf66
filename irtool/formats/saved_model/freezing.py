"""A variable that is only read becomes a constant. The other variables and the tables get an initializer."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from irtool.dialects import func, tf, tfl
from irtool.errors import Error
from irtool.formats.saved_model.first_values import Resource, handles_in
from irtool.ir import Block, DenseElements, Op, Value, clone, i32, insert_before, place

_INITIALIZER = "__initialize"

# Each op that only reads a variable, as it would be written for the variable's value.
_READS: dict[type[Op], Callable[[Any, Value], Op]] = {
    tf.ReadVariableOp: lambda op, x: tf.Identity(x),
    tf.ResourceGather: lambda op, x: tf.GatherV2(x, op.indices, tf.const(op.batch_dims, i32), batch_dims=op.batch_dims),
    tf.ResourceGatherNd: lambda op, x: tf.GatherNd(x, op.operands[1]),
    tf.VariableShape: lambda op, x: tf.Shape(x),
}
_TABLE_READS = (tf.LookupTableFindV2, tf.LookupTableSizeV2, tf.LookupTableExportV2)


def settle_state(module: Op, served: Sequence[func.Func], values: Mapping[Resource, Sequence[DenseElements]]) -> None:
    initializer, stateful = func.Func.declare(_INITIALIZER, [], private=True), set()
    for resource, handles in handles_in(served).items():
        is_variable, _, name = resource
        if resource in values:
            _answer_checks(handles)
        users = [user for handle in handles for user in handle.uses]
        is_constant = all(map(_only_reads, users))
        if resource not in values:
            if is_constant and users and not isinstance(handles[0], tf.MutableHashTableV2):
                raise Error(f"nothing gives the {'variable' if is_variable else 'table'} '{name}' a value")
        elif is_variable and is_constant:
            for handle in handles:
                _freeze(handle, *values[resource])
        else:
            handles = list(map(_as_constant_table, handles)) if is_constant else handles
            fill: Any = tf.AssignVariableOp if is_variable else tf.LookupTableImportV2
            filling = fill(clone(handles[0]), *map(tf.Const, values[resource])).typed()
            place([filling], initializer.body.entry, location=handles[0].location)
            stateful |= {handle.ancestor(func.Func) for handle in handles}
            for handle in handles:
                _make_in_each_block(handle)
    is_in_callee = any(function and not function.is_public for function in stateful)
    for function in served:
        if function.is_public and (is_in_callee or function in stateful):
            place([tfl.CallOnce(_INITIALIZER).typed()], function.body.entry, function.body.entry.first_op)
    if stateful:
        module.regions[0].entry.append(initializer.returns())


def _only_reads(op: Op) -> bool:
    return isinstance(op, (*_READS, *_TABLE_READS)) and getattr(op, "batch_dims", 0) >= 0


def _substitute(old: Op, new: Op) -> Op:
    old.replace_uses(insert_before(old, new.typed(old.type)))
    old.erase()
    return new


def _answer_checks(handles: Sequence[Op]) -> None:
    for user in [user for handle in handles for user in handle.uses]:
        if isinstance(user, tf.VarIsInitializedOp):
            _substitute(user, tf.Identity(tf.const(True)))
        elif isinstance(user, tf.DisableCopyOnRead):
            user.erase()


def _freeze(handle: Op, value: DenseElements) -> None:
    constant = insert_before(handle, tf.Const(value))
    for user in handle.users:
        _substitute(user, _READS[type(user)](user, constant))
    handle.erase()


def _as_constant_table(handle: Any) -> Op:
    fields = {name: getattr(handle, name) for name in ("key_dtype", "value_dtype", "container", "shared_name")}
    return _substitute(handle, tf.HashTableV2(**fields))


def _make_in_each_block(handle: Op) -> None:
    """A region that makes its own handle need not be given one, which a loop or a branch on a device could not be."""
    copies: dict[Block | None, Op] = {}
    for user in handle.users:
        if user.parent and user.parent is not handle.parent:
            if user.parent not in copies:
                user.parent.insert(copies.setdefault(user.parent, clone(handle)), user.parent.first_op)
            user.set_operands(copies[user.parent] if each is handle else each for each in user.operands)
    if not handle.uses:
        handle.erase()
