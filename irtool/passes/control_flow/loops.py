"""TensorFlow's loops and branches as TFLite's, and the functions that a .tflite file needs for them."""

from collections.abc import Sequence

from irtool.dialects import tf, tfl
from irtool.dialects.builtin import Module
from irtool.dialects.func import Call, Func, Return, callee_of
from irtool.ir import (
    Block,
    Constant,
    Op,
    Region,
    SymbolRef,
    TensorType,
    Type,
    Value,
    captured_values,
    clone,
    f64,
    i1,
    insert_before,
    place,
)
from irtool.rewrite import register_pass
from irtool.rules.build.tfl import constant


@register_pass("tfl-legalize-tf-while")
def legalize_while(module: Module) -> None:
    """Replace tf.While with tfl.while, and tf.If and tf.Case with tfl.if; likewise their forms with regions."""
    for op in module.walk():
        if lowered := _lowered(op):
            _substitute(op, lowered if lowered.is_typed else lowered.typed(*op.result_types))


def _lowered(op: Op) -> Op | None:
    match op:
        case tf.While():
            regions = [_looping_call(_called(op, name)) for name in (op.cond, op.body)]
            return tfl.While(op.operands, regions[0], regions[1], is_stateless=op.is_stateless)
        case tf.WhileRegion():
            return tfl.While(op.operands, _yielding(op.cond, 1), _yielding(op.body), is_stateless=op.is_stateless)
        case tf.If() | tf.IfRegion():
            return tfl.If(_truth(op.cond), *_branches(op))
        case tf.Case() | tf.CaseRegion() if len(op.bodies()) > 1:
            index, last = op.branch_index, constant(len(op.bodies()) - 1)
            return _bisection(tf.SelectV2(tf.Less(index, constant(0)), last, index), _branches(op), 0, op)
    return None


def _truth(condition: Value) -> Value:
    is_boolean = condition.type.element is i1 and condition.type.rank in (0, None)
    return condition if is_boolean else tf.ToBool(condition).typed(TensorType((), i1))


def _branches(op: tf.Conditional) -> list[Region]:
    bodies = op.bodies()
    return [_yielding(each) if isinstance(each, Region) else _branching_call(op, _called(op, each)) for each in bodies]


def _bisection(index: Value, branches: Sequence[Region], first: int, case: Op) -> Op:
    """Runs the branch `index - first`, or the last one if there is no such branch."""
    middle = len(branches) // 2
    test = insert_before(case, tf.Less(index, constant(first + middle)))
    halves = [
        half[0] if len(half) == 1 else _ending_in(Block(), _bisection(index, half, start, case).results, case)
        for half, start in ((branches[:middle], first), (branches[middle:], first + middle))
    ]
    return tfl.If(test, *halves).typed(*case.result_types)


def _called(op: Op, name: SymbolRef) -> Func:
    function = callee_of(op, name)
    function.sym_visibility = "private"
    return function


def _looping_call(function: Func) -> Region:
    block = Block(function.function_type.inputs)
    return _ending_in(block, _call(function, block.arguments), function)


def _branching_call(op: Op, function: Func) -> Region:
    block = Block()
    arguments = list(map(_cast, op.operands[1:], function.function_type.inputs))
    for argument in arguments:
        place([argument], block, location=op.location)
    return _ending_in(block, list(map(_cast, _call(function, arguments), op.result_types)), op)


def _call(function: Func, arguments: Sequence[Value]) -> Sequence[Value]:
    return Call(function.reference, arguments).typed(*function.function_type.results).results


def _ending_in(block: Block, values: Sequence[Value], origin: Op) -> Region:
    place([tfl.Yield(values)], block, location=origin.location)
    return Region(block)


def _yielding(region: Region, count: int | None = None) -> Region:
    """The blocks of `region`, with the first `count` operands of their terminator in a tfl.yield."""
    terminator = region.entry.terminator
    insert_before(terminator, tfl.Yield(terminator.operands[:count]))
    terminator.erase()
    moved = Region(*region.blocks)
    region.blocks = []
    return moved


def _cast(value: Value, type: Type) -> Value:
    if value.type is type:
        return value
    has_kernel = not type.element.dtype.hasobject and type.element is not f64
    return (tfl.Cast(value) if has_kernel else tf.Cast(value, Truncate=False)).typed(type)


def _substitute(old: Op, new: Op) -> None:
    insert_before(old, new)
    for result, replacement in zip(old.results, new.results, strict=False):
        result.replace_uses(replacement)
    old.erase()


@register_pass("tfl-while-loop-outline")
def outline_loops(module: Module) -> None:
    """Move the regions of each tfl.while into functions. What they use from outside becomes a loop variable."""
    names = {each: set(each.symbols()) for each in module.walk(Module)}
    for loop in _innermost_first(module):
        if captured_values(*loop.regions) or not all(map(_only_calls, loop.regions)):
            home = loop.ancestor(Module) or module
            _outline(loop, home, names[home])


def _innermost_first(module: Module) -> list[tfl.While]:
    def depth(op: Op | None) -> int:
        return 0 if op is None else 1 + depth(op.parent_op)

    return sorted(module.walk(tfl.While), key=depth, reverse=True)


def _only_calls(region: Region) -> bool:
    call, *rest = region.entry.ops
    passes_on = call.operands == tuple(region.entry.arguments) and call.results == region.entry.terminator.operands
    return isinstance(call, Call) and len(rest) == 1 and passes_on


def _outline(loop: tfl.While, module: Module, names: set[str]) -> None:
    for region in loop.regions:
        _sink_constants(region)
    captured = captured_values(*loop.regions)
    extra_types = tuple(value.type for value in captured)
    types = (*loop.cond.entry.argument_types, *extra_types)
    regions = []
    for region, role in ((loop.cond, "cond"), (loop.body, "body")):
        name = _fresh(f"{loop.location.label or loop.op_name}_{role}", names)
        function = _as_function(region, name, captured, types, passes_on=region is loop.body).at(loop.location)
        module.regions[0].entry.append(function)
        regions.append(_looping_call(function))
    outlined = tfl.While((*loop.operands, *captured), regions[0], regions[1], **loop.written_fields())
    _substitute(loop, outlined.with_attributes(loop.attributes).typed(*loop.result_types, *extra_types))


def _fresh(stem: str, taken: set[str]) -> str:
    name = stem
    while name in taken:
        name = f"{stem}_{len(taken)}" if name == stem else f"{name}_"
    taken.add(name)
    return name


def _sink_constants(region: Region) -> None:
    inside = set(region.walk())
    for value in captured_values(region):
        if isinstance(value, Constant):
            region.entry.insert(copy := clone(value), before=region.entry.first_op)
            value.replace_uses(copy, where=inside.__contains__)


def _as_function(region: Region, name: str, captured: Sequence[Value], types: Sequence[Type], passes_on: bool) -> Func:
    """Moves the ops of `region`. With `passes_on`, the function returns the types that it takes."""
    function = Func.declare(name, types, private=True)
    inside, block = set(region.walk()), function.body.entry
    for op in region.entry:
        block.append(op)
    terminator = block.terminator
    for value, argument in zip((*region.entry.arguments, *captured), function.arguments, strict=True):
        inner = argument if value.type is argument.type else _cast(argument, value.type)
        if value.uses:
            place([inner], block, block.first_op, terminator.location)
            value.replace_uses(inner, where=inside.__contains__)
    results = list(terminator.operands)
    if passes_on:
        results = [*map(_cast, results, types), *function.arguments[len(results) :]]
    insert_before(terminator, Return(results))
    terminator.erase()
    function.update_type()
    return function
