"""Cutting a part out of a model."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from irtool.analysis.names import find_value, tensor_name, value_names
from irtool.analysis.symbols import DEFAULT_SIGNATURE, argument_names, entry_function, references_in
from irtool.api.opt import opt
from irtool.dialects import builtin
from irtool.dialects.func import Func, dictionaries
from irtool.errors import Error
from irtool.formats.extras import is_from_model_file
from irtool.formats.signatures import Ends, Signature, named_after, set_signatures, signatures_of
from irtool.ir import (
    UNIT,
    Block,
    BlockArgument,
    Diagnostic,
    Effects,
    Op,
    Region,
    Terminator,
    Value,
    clone,
    report,
    resolve,
    verify,
)
from irtool.ir.editing import captured_values, defining_block
from irtool.ir.locations import NameLocation

_OF_ENDS = "TFLITE_METADATA"


def extract(module: Op, inputs: Sequence[str] = (), outputs: Sequence[str] = (), *, function: str | None = None) -> Op:
    """A new module whose `@main` computes the values or tensors named `outputs` from those named `inputs`.

    Without `outputs` it gives the function's results. It also takes each argument of the function that it needs.
    """
    module = clone(module)
    whole = entry_function(module, function)
    is_first = whole is module.walk(Func)[0]
    if any(op.op_name == "tf_executor.graph" for op in whole.body.entry):
        opt(module, "tf-executor-to-functional-conversion")
    starts = list(dict.fromkeys(_outer_value(whole, name) for name in inputs))
    ends = [_outer_value(whole, name) for name in outputs] or list(whole.returned)
    needed = _sources(ends, starts)
    _check_cut(whole, starts, needed)
    starts += [each for each in whole.arguments if each in needed and each not in starts]

    part = Func.declare("main", [each.type for each in starts]).at(whole.location)
    copies: dict[Value, Value] = dict(zip(starts, part.arguments, strict=True))
    for value, argument in zip(starts, part.arguments, strict=True):
        is_input = isinstance(value, BlockArgument) and tensor_name(value)
        argument.location = value.location if is_input else NameLocation(_name(whole, value))  # type: ignore[attr-defined]
    makers = {value.defining_op for value in needed if value not in copies}
    has_state = any(op and op.side_effects() is not Effects.NONE for op in makers)
    for op in whole.body.entry:
        sets_state = not op.results and not isinstance(op, Terminator) and needed.issuperset(op.operands)
        if op in makers or (has_state and sets_state):
            part.body.entry.append(clone(op, copies))
            copies.update(
                (value, argument) for value, argument in zip(starts, part.arguments, strict=True) if value in op.results
            )
    part.returns(*(copies[each] for each in ends))
    names = {
        key: ",".join(_name(whole, each) for each in values) for key, values in (("inputs", starts), ("outputs", ends))
    }
    part.attributes["tf.entry_function"] = names
    result = _module_of(part, whole, module)
    if signatures_of(whole) or is_from_model_file(module):
        _carry_signature(part, whole, starts, ends)
    if [*starts, *ends] != [*whole.arguments, *whole.returned] or not is_first:
        _drop_description_of_ends(result)
    verify(result)
    return result


def _carry_signature(part: Func, whole: Func, starts: Sequence[Value], ends: Sequence[Value]) -> None:
    """The inputs and outputs that the whole has too keep their names, and the others are named after their tensors."""
    known = next(iter(signatures_of(whole)), Signature(DEFAULT_SIGNATURE, (), ()))

    def paths(named: Ends, theirs: Sequence[Value], ours: Sequence[Value]) -> Any:
        names = {
            theirs[at]: {"tf_saved_model.index_path": (name,)} for name, at in reversed(named) if isinstance(at, int)
        }
        return dictionaries([names.get(each) for each in ours])

    part.arg_attrs, part.res_attrs = (
        paths(known.inputs, whole.arguments, starts),
        paths(known.outputs, whole.returned, ends),
    )
    set_signatures(part, [named_after(part, known.key)])
    assert part.parent_op
    part.parent_op.attributes["tf_saved_model.semantics"] = UNIT


def _drop_description_of_ends(module: Op) -> None:
    if isinstance(metadata := module.attributes.get("tfl.metadata"), dict) and _OF_ENDS in metadata:
        module.attributes["tfl.metadata"] = {key: value for key, value in metadata.items() if key != _OF_ENDS}
        report(Diagnostic("warning", f"dropped the metadata '{_OF_ENDS}', which describes the ends of the whole model"))


def _outer_value(function: Func, name: str) -> Value:
    if defining_block(value := find_value(function, name)) is not function.body.entry:
        raise Error(f"{name} lies within a region, and a model can be cut only between its outermost ops")
    return value


def _name(function: Func, value: Value) -> str:
    if isinstance(value, BlockArgument):
        return tensor_name(value) or argument_names(function, value.position)[0]
    return tensor_name(value) or value_names(function).get(value, "result").lstrip("%")


def _inputs_of(value: Value) -> list[Value]:
    return [*op.operands, *captured_values(*op.regions)] if (op := value.defining_op) else []


def _sources(values: Iterable[Value], stops: Sequence[Value] = ()) -> set[Value]:
    """`values` and what they are computed from, as far back as `stops`."""
    found = set(pending := list(values))
    while pending:
        if (value := pending.pop()) not in stops:
            pending += (fresh := set(_inputs_of(value)) - found)
            found |= fresh
    return found


def _check_cut(function: Func, starts: Sequence[Value], needed: set[Value]) -> None:
    for start in starts:
        if start not in needed:
            raise Error(f"the outputs do not depend on '{_name(function, start)}'")
    before = _sources(each for start in starts for each in _inputs_of(start)) - set(starts)
    varying: set[Value] = {each for each in function.arguments if each in before}
    for op in function.body.entry:
        if op.results and not varying.isdisjoint(_inputs_of(op.results[0])):
            varying.update(each for each in op.results if each in before)
    crossing = [
        value
        for op in function.body.entry
        for result in op.results[:1]
        if result in needed and result not in before and result not in starts
        for value in _inputs_of(result)
        if value in varying
    ]
    if crossing:
        listed = ", ".join(f"'{_name(function, each)}'" for each in list(dict.fromkeys(crossing))[:8])
        raise Error(f"the outputs also need {listed}, from before the cut; name that as an input too")


def _module_of(part: Func, whole: Func, module: Op) -> Op:
    called = list(_called(part, whole))
    if any(getattr(each, "sym_name", None) == "main" for each in called):
        part.sym_name = "extracted"
    for each in called:
        if isinstance(each, Func):
            each.sym_visibility, each.arg_attrs, each.res_attrs = "private", None, None
            each.attributes.pop("tf_saved_model.exported_names", None)
    result = builtin.Module(Region(Block(ops=[part, *called]))).typed().with_attributes(module.attributes)
    result.attributes.pop("tf_saved_model.semantics", None)
    return result.at(module.location)


def _called(part: Func, whole: Func) -> Iterator[Op]:
    seen: set[Op] = set()
    pending: list[Op] = [part]
    while pending:
        for reference in references_in(pending.pop()):
            if (target := resolve(reference, whole)) and target not in seen:
                seen.add(target)
                pending.append(target)
                yield target
