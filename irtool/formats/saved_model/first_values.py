"""What variables and tables hold once a model is loaded. Running the ops that load it tells."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from irtool.analysis.interpreter import interpret
from irtool.dialects import func, tf, tf_type
from irtool.errors import Error
from irtool.formats.saved_model.checkpoint import Checkpoint
from irtool.formats.saved_model.vocabularies import read_vocabulary
from irtool.ir import DenseElements, Effects, Op, TensorType, Value, captured_values, clone, insert_before, place
from irtool.rewrite import contents

Resource = tuple[bool, str, str]
"""Whether it is a variable, its container and its name."""


def resource_of(value: Value) -> Resource | None:
    """What `value` is the handle of, if it is the op that makes one by name."""
    if isinstance(value, tf.MakesHandle) and (name := vars(value).get("shared_name")):
        return isinstance(value, tf.VarHandleOp), vars(value).get("container", ""), name
    return None


def handles_in(functions: Iterable[func.Func]) -> dict[Resource, list[Op]]:
    found: dict[Resource, list[Op]] = {}
    for op in (op for function in functions for op in function.walk()):
        if resource := resource_of(op):
            found.setdefault(resource, []).append(op)
    return found


def first_values(
    start: func.Func, served: Sequence[func.Func], folder: Path, assets: Collection[Path]
) -> dict[Resource, list[DenseElements]]:
    """The value of each variable that `served` use, and the keys and values of each table, if `start` sets them."""
    handles, entry = handles_in(served), start.body.entry
    for op in start.walk(tf.InitializeTableFromTextFileV2):
        if resource_of(op.operands[0]) in handles:
            _read_table(op, start, assets)
    written = _keep_writers(start, set(handles))
    checkpoint = cache(partial(Checkpoint, folder / "variables" / "variables"))
    for op in start.walk(tf.RestoreV2):
        _restore(op, checkpoint())
    readers = {resource: _reader(found[0]) for resource, found in handles.items() if resource in written}
    entry.terminator.erase()
    start.returns(*(result for reader in readers.values() for result in reader.results))
    tensors = (DenseElements.of(each.data, each.element) for each in interpret(start, []))
    return {resource: [next(tensors) for _ in reader.results] for resource, reader in readers.items()}


def _reader(handle: Any) -> Op:
    if held := tf_type.held_type(handle.type):
        return tf.ReadVariableOp(clone(handle)).typed(held.with_shape(None))
    elements = handle.key_dtype, handle.value_dtype
    return tf.LookupTableExportV2(clone(handle)).typed(*(TensorType(None, each) for each in elements))


def _keep_writers(function: func.Func, resources: set[Resource]) -> set[Resource]:
    """Erase each op that has no part in what `resources` hold at the end. Gives those that are written."""
    written: set[Resource] = set()
    for op in reversed(function.body.entry.ops[:-1]):
        touched = set(filter(None, map(resource_of, (*op.operands, *captured_values(*op.regions)))))
        writes = op.side_effects() is Effects.WRITES and not resources.isdisjoint(touched)
        if op.is_unused and not writes:
            op.erase()
        else:
            resources |= touched
            written |= touched if writes else set()
    return written


def _restore(op: Op, checkpoint: Checkpoint) -> None:
    names, parts = (contents(each) for each in op.operands[1:])
    if names is None or parts is None or not names.shape == parts.shape == (len(op.results),):
        raise op.error("needs a constant name and slice for each of its results")
    for result, name, part in zip(op.results, names, parts, strict=True):
        if result.uses:
            value = checkpoint.tensor(name, part)
            if value.type.element is not result.type.element:
                raise op.error(f"restores {result.type}, but '{checkpoint.index}' has {value.type}")
            result.replace_uses(insert_before(op, tf.Const(value)))
    op.erase()


def _read_table(op: Any, start: func.Func, assets: Collection[Path]) -> None:
    """Replace the op that fills a table from a file with one that takes the entries."""
    table, path = op.operands[0], _constant_behind(op.operands[1], start)
    if (file := next((each for each in assets if bytes(each) == path), None)) is None:
        raise op.error("reads a file that is none of the model's assets")
    try:
        keys, values = read_vocabulary(file.read_bytes(), op, table.key_dtype, table.value_dtype)
    except OSError as error:
        raise Error(f"cannot read '{file}': {error.strerror}") from None
    except ValueError as error:
        raise Error(f"in '{file}': {error}") from None
    place([tf.LookupTableImportV2(table, tf.Const(keys), tf.Const(values)).typed()], op.parent, op, op.location)
    op.erase()


def _constant_behind(value: Value, function: func.Func) -> Any:
    """TensorFlow 2 keeps the path of an asset in a variable."""
    assigned = {resource_of(op.resource): op.value for op in function.walk(tf.AssignVariableOp)}
    while True:
        if isinstance(value, tf.Identity | tf.Cast | tf.PlaceholderWithDefault):
            value = value.operands[0]
        elif isinstance(value, tf.ReadVariableOp) and resource_of(value.resource) in assigned:
            value = assigned.pop(resource_of(value.resource))
        else:
            return array.item() if (array := contents(value)) is not None and array.size == 1 else None
