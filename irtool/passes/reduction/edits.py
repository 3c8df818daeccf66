"""The edits that take ops, values and attributes out of a program."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from irtool.analysis.symbols import references_in
from irtool.dialects import arith
from irtool.dialects.func import Func
from irtool.errors import Error
from irtool.ir import (
    Constant,
    DenseElements,
    Op,
    Region,
    Symbol,
    TensorType,
    Terminator,
    Value,
    insert_before,
    none,
)
from irtool.ir.locations import UNKNOWN, Place
from irtool.rewrite import is_dead, run_steps
from irtool.rules.build.regions import spliced
from irtool.semantics.tensor_op import NUMERIC_TYPES

_INTERFACE_ATTRIBUTES = ("tf.entry_function", "tf_saved_model.exported_names")


@dataclass(frozen=True)
class Edit:
    places: Callable[[Op], Sequence[Any]]
    """Where it could be made. For a copy of a program, it lists the same places in the same order."""
    apply: Callable[[Op, Sequence[Any]], None]


def _entry_functions(module: Op) -> list[Func]:
    """Those that nothing calls, whose arguments and results are therefore free to change."""
    named = {each.name for each in references_in(module)}
    return [each for each in module.walk(Func) if each.body.blocks and each.sym_name not in named]


def _change_interface(function: Func) -> None:
    """What named the old arguments and results goes."""
    function.update_type()
    function.arg_attrs = function.res_attrs = None
    for name in _INTERFACE_ATTRIBUTES:
        function.attributes.pop(name, None)


def _erase_unused(values: Iterable[Value]) -> None:
    pending = list(values)
    while pending:
        if (op := pending.pop().defining_op) and op.parent and is_dead(op):
            pending += [operand for each in op.walk() for operand in each.operands]
            op.erase()


def _erase(module: Op, ops: Sequence[Op]) -> None:
    for op in ops:
        op.erase()


def _drop_results(module: Op, places: Sequence[tuple[Func, int]]) -> None:
    for function, position in reversed(places):
        end = function.body.entry.terminator
        dropped = end.operands[position]
        end.set_operands(end.operands[:position] + end.operands[position + 1 :])
        _erase_unused([dropped])
        _change_interface(function)


def _results(module: Op) -> list[tuple[Func, int]]:
    """A function's only result stays: `_cut` takes the op that makes it."""
    functions = [each for each in _entry_functions(module) if len(each.body.blocks) == 1]
    return [(each, position) for each in functions for position in range(len(each.returned)) if each.returned[1:]]


def _cut(module: Op, ops: Sequence[Op]) -> None:
    """What the ops gave becomes an argument, or else zeros. What only they used becomes a result, and so stays."""
    entries, changed = set(_entry_functions(module)), set[Func]()
    used = [operand for op in ops for each in op.walk() for operand in each.operands]
    for op in reversed(ops):
        function = op.ancestor(Func)
        for result in (each for each in op.results if each.uses and op.parent):
            if function in entries and function:
                result.replace_uses(function.body.entry.add_argument(result.type))
                changed.add(function)
            else:
                result.replace_uses(insert_before(op, _zeros(result)))
        op.erase()
    _erase_unused(each for each in used if isinstance(each, Constant) or each.type is none)
    for value in dict.fromkeys(used):
        if (producer := value.defining_op) and producer.is_unused and value.type is not none:
            owner = producer.parent_op
            if isinstance(owner, Func) and owner in entries and len(owner.body.blocks) == 1:
                owner.body.entry.terminator.set_operands([*owner.returned, value])
                changed.add(owner)
    for function in changed:
        _forget_passed_through(function)


def _forget_passed_through(function: Func) -> None:
    block = function.body.entry
    if len(function.body.blocks) == 1:
        block.terminator.set_operands(each for each in function.returned if each.defining_op)
    block.arguments = [each for each in block.arguments if each.uses]
    _change_interface(function)


def _zeros(value: Value) -> Op:
    type = value.type
    if not isinstance(type, TensorType) or type.static_shape is None or not isinstance(type.element, NUMERIC_TYPES):
        raise Error("no constant has this type")
    return arith.Constant(DenseElements(type, 0))


def _computing_ops(module: Op) -> list[Op]:
    ops = (op for function in module.walk(Func) for op in function.walk()[1:])
    return [op for op in ops if not isinstance(op, Constant | Terminator) and none not in op.result_types[:1]]


def _stand_in(result: Value, op: Op) -> Value | None:
    operands = sorted(op.operands, key=lambda each: isinstance(each, Constant))
    return next((each for each in operands if each.type is result.type), None)


def _bypassable(module: Op) -> list[Op]:
    return [op for op in _computing_ops(module) if op.results and all(_stand_in(each, op) for each in op.results)]


def _bypass(module: Op, ops: Sequence[Op]) -> None:
    for op in ops:
        if op.parent:
            for result in op.results:
                result.replace_uses(_stand_in(result, op) or result)
            op.erase()
            _erase_unused(op.operands)


def _regions(module: Op) -> list[Region]:
    return [region for op in _computing_ops(module) for region in op.regions if len(region.blocks) == 1]


def _unwrap(module: Op, regions: Sequence[Region]) -> None:
    """An op gives way to one run of a region: a loop to its body, a conditional to a branch."""
    for region in regions:
        op, block = region.parent, region.entry
        if not op or not op.parent or not block.last_op or block.terminator.operand_types != op.result_types:
            continue
        passed = op.operands[len(op.operands) - len(block.arguments) :]
        if tuple(each.type for each in passed) == block.argument_types:
            for argument, value in zip(block.arguments, passed, strict=True):
                argument.replace_uses(value)
            for result, value in zip(op.results, spliced(block, op), strict=True):
                result.replace_uses(value)
            op.erase()
            _erase_unused(op.operands)


def _drop_unused_arguments(module: Op, functions: Sequence[Func]) -> None:
    for function in functions:
        _forget_passed_through(function)


def _weights(module: Op) -> list[Op]:
    values = ((op, vars(op).get("value")) for op in module.walk(Constant))
    return [op for op, value in values if isinstance(value, DenseElements) and value.type.size and not value.is_splat]


def _make_splats(module: Op, constants: Sequence[Any]) -> None:
    for op in constants:
        op.value = DenseElements(op.value.type, op.value.array.flat[:1].reshape(()))


def _drop_attributes(module: Op, places: Sequence[tuple[Op, str]]) -> None:
    for op, name in places:
        del op.attributes[name]


def located_ops(module: Op) -> list[Op]:
    """Those with a location that tells more than where they stood in the text."""
    ops = module.walk()
    return [op for op in ops if (op.location.given if isinstance(op.location, Place) else op.location.label)]


def _drop_locations(module: Op, ops: Sequence[Op]) -> None:
    for op in ops:
        op.location = UNKNOWN


def _passes(applies: Callable[[Op], bool], *steps: str) -> Edit:
    return Edit(lambda module: [module] * applies(module), lambda module, _: run_steps(module, steps))


def _has_graph(module: Op) -> bool:
    return any(op.op_name == "tf_executor.graph" for op in module.walk())


EDITS = [
    _passes(_has_graph, "tf-executor-graph-pruning", "tf-executor-to-functional-conversion"),
    Edit(lambda module: module.walk(Symbol), _erase),
    Edit(_results, _drop_results),
    Edit(_computing_ops, _cut),
    Edit(_bypassable, _bypass),
    Edit(_regions, _unwrap),
    _passes(lambda module: len(module.walk(Func)) > 1, "inline=default-pipeline="),
    Edit(lambda module: [op for op in module.walk(Constant) if op.ancestor(Func)], _cut),
    Edit(_entry_functions, _drop_unused_arguments),
    Edit(_weights, _make_splats),
    Edit(lambda module: [(op, name) for op in module.walk() for name in op.attributes], _drop_attributes),
    Edit(located_ops, _drop_locations),
]
