"""Changes the type in which a quantized model takes its inputs and gives its outputs, keeping their real numbers."""

from dataclasses import replace

from irtool.analysis.symbols import entry_function, references_in
from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import UniformType
from irtool.errors import Error
from irtool.ir import BlockArgument, Diagnostic, FloatType, Op, Type, Value, f32, insert_before, report, verify

_Conversion = tfl.Quantize | tfl.Dequantize


def set_io_type(module: Op, io_type: str, function: str | None = None) -> None:
    """`io_type` is "float", "int8" or "uint8". It is set for `function`, or else for every entry point."""
    called = {reference.name for reference in references_in(module)}
    entries = [each for each in module.walk(Func) if each.is_public and each.sym_name not in called]
    entries = [entry_function(module, function)] if function else entries
    ends = [outcome for entry in entries for outcome in _set_ends(entry, io_type)]
    unchanged = [f"{name} stays {element}" for name, element, is_set in ends if not is_set]
    if len(unchanged) == len(ends) and io_type != "float":
        raise Error(f"--io-type {io_type} needs a model that computes in 8 bits at its ends; add --quantize int8")
    for message in unchanged:
        report(Diagnostic("warning", f"{message}, since no op of 8 bits is at that end"))
    verify(module)


def _set_ends(entry: Func, io_type: str) -> list[tuple[str, Type, bool]]:
    """For each end that holds real numbers: its name, the type that it had, and whether it is now as wanted."""
    end = entry.body.blocks[-1].terminator
    outcomes = [
        (f"input {position} of {entry.reference}", each.type.element, _set_argument(each, io_type))
        for position, each in enumerate(entry.arguments)
        if _holds_reals(each)
    ]
    outcomes += [
        (f"output {position} of {entry.reference}", each.type.element, _set_result(end, position, io_type))
        for position, each in enumerate(end.operands)
        if _holds_reals(each)
    ]
    entry.update_type()
    return outcomes


def _holds_reals(value: Value) -> bool:
    return isinstance(value.type.element, FloatType | UniformType)


def _wanted(inner: Type, io_type: str) -> Type | None:
    """The element type of an end whose values the ops hold as `inner`."""
    if io_type == "float":
        return f32 if isinstance(inner, UniformType) else inner
    if not isinstance(inner, UniformType) or inner.width != 8 or inner.axis is not None:
        return None
    if inner.signed == (io_type == "int8"):
        return inner
    shift = 128 if inner.signed else -128
    bounds = (inner.bounds[0] + shift, inner.bounds[1] + shift)
    return replace(
        inner, signed=not inner.signed, bounds=bounds, zero_points=(inner.zero_points[0] + shift,), prefix=""
    )


def _converted(value: Value, element: Type) -> Value:
    type = value.type.with_element(element)
    return (tfl.Quantize(value, type) if isinstance(element, UniformType) else tfl.Dequantize(value)).typed(type)


def _only_converts(op: object, outer: Value, inner: Value) -> bool:
    """Whether `op` is there just to give `outer` another type than `inner` has, and not another scale."""
    ends = (_wanted(inner.type.element, each) for each in ("float", "int8", "uint8"))
    element = outer.type.element
    return (
        isinstance(op, _Conversion)
        and isinstance(inner.type.element, UniformType)
        and any(_alike(element, each) for each in ends)
    )


def _alike(a: Type, b: Type | None) -> bool:
    if isinstance(a, UniformType) and isinstance(b, UniformType):
        return (a.storage, a.scales, a.zero_points) == (b.storage, b.scales, b.zero_points)
    return a is b


def _set_argument(argument: BlockArgument, io_type: str) -> bool:
    users = [each for each in argument.users if not isinstance(each, tfl.Shape)]
    adaptor = users[0] if len(users) == 1 and len(users[0].results) == 1 else None
    adaptor = adaptor if adaptor and _only_converts(adaptor, argument, adaptor) else None
    inner = (adaptor or argument).type.element
    if (wanted := _wanted(inner, io_type)) is None or _alike(argument.type.element, wanted):
        return wanted is not None
    argument.type = argument.type.with_element(inner)
    if adaptor:
        adaptor.replace_uses(argument)
        adaptor.erase()
    if wanted is not inner:
        readers, argument.type = set(argument.users), argument.type.with_element(wanted)
        assert argument.block.first_op
        argument.block.insert(converted := _converted(argument, inner), argument.block.first_op)  # type: ignore[arg-type]
        argument.replace_uses(converted, where=readers.__contains__)
    return True


def _set_result(end: Op, position: int, io_type: str) -> bool:
    result = end.operands[position]
    adaptor = result if isinstance(result, _Conversion) and _only_converts(result, result, result.input) else None
    inner = adaptor.input if adaptor else result
    if (wanted := _wanted(inner.type.element, io_type)) is None or _alike(result.type.element, wanted):
        return wanted is not None
    end.set_operand(position, inner if wanted is inner.type.element else insert_before(end, _converted(inner, wanted)))  # type: ignore[type-var]
    if adaptor and adaptor.is_unused:
        adaptor.erase()
    return True
