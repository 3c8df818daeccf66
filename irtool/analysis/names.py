"""What the user calls a value: its name in the text, or its tensor's name in the model."""

from irtool.analysis.symbols import argument_names, entry_tensors
from irtool.dialects.func import Func
from irtool.errors import Error, did_you_mean
from irtool.ir import BlockArgument, Op, Value
from irtool.ir.editing import result_position
from irtool.ir.locations import FusedLocation
from irtool.syntax import Wraps
from irtool.syntax.naming import Names


def value_names(function: Func) -> dict[Value, str]:
    """Each value's name in the file that was read, or as it would be printed if the file was no text."""
    ops = function.walk()
    values: list[Value] = list(function.arguments)
    for op in ops[1:]:
        values += [*op.results, *(each for region in op.regions for block in region.blocks for each in block.arguments)]
    if any(value.ssa_name for value in values):
        return {value: value.ssa_name for value in values if value.ssa_name}
    printed = Names(function, generic=False).values
    return {value: printed[value] for value in values}


def as_written(value: Value) -> Value:
    """The text shows no results of an op that an island wraps: the island's stand for them."""
    op = value.defining_op
    if op and isinstance(island := op.parent_op, Wraps) and island.wrapped is op:
        return island.results[result_position(value)]
    return value


def tensor_name(value: Value) -> str | None:
    """The name that the model gives to the tensor, which the location keeps."""
    if isinstance(value, BlockArgument):
        return value.location.label
    op = value.defining_op
    assert op
    position, written = result_position(value), op.location.written
    if isinstance(written, FusedLocation) and len(written.parts) == len(op.results):
        return written.parts[position].label
    return f"{written.label}:{position}" if written.label and position else written.label


def result_names(function: Func, position: int) -> list[str]:
    """What a result is called: in the model's signature, and as a tensor."""
    path = function.result_attributes(position).get("tf_saved_model.index_path", ())
    tensors = entry_tensors(function, "outputs")
    return [name for name in (*path, *tensors[position : position + 1]) if name and isinstance(name, str)]


def find_value(function: Func, name: str) -> Value:
    """The value of that name. One in the function's own blocks goes before one in a nested region."""
    known: dict[str, Value] = {}
    named = sorted(value_names(function).items(), key=lambda pair: _owner(pair[0]) is not function)
    for value, spelling in named:
        known.setdefault(spelling, value)
    for position, argument in enumerate(function.arguments):
        for spelling in argument_names(function, position):
            known.setdefault(spelling, argument)
    for position, result in enumerate(function.returned):
        for spelling in result_names(function, position):
            known.setdefault(spelling, result)
    # Ops that a pass made of one share its name, and the last of them gives the tensor.
    known = {label: value for value, _ in named if (label := tensor_name(value))} | known
    for spelling in (name, f"{name}:0", name.removesuffix(":0"), f"{name}#0", name.removesuffix("#0")):
        if spelling in known:
            return known[spelling]
    raise Error(f"{function.reference} has no value or tensor '{name}'{did_you_mean(name, known)}")


def _owner(value: Value) -> Op | None:
    if isinstance(value, BlockArgument):
        return value.block.parent_op
    return value.defining_op.parent_op if value.defining_op else None
