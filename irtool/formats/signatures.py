"""A model's signatures: the names by which an application calls a function and finds its inputs and outputs.

The IR has attributes for one set of names. Their order, and any further names, are extras of the function.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from irtool.analysis.names import result_names
from irtool.analysis.symbols import DEFAULT_SIGNATURE, EXPORTED_NAMES, argument_names, references_in
from irtool.dialects.func import Func, dictionaries
from irtool.errors import Error, did_you_mean
from irtool.formats.extras import extras_of, is_from_model_file, update_extras
from irtool.ir import UNIT, IntegerAttr, Op
from irtool.records import record

_PATH = "tf_saved_model.index_path"
Ends = tuple[tuple[str, int | str], ...]
"""Names, each with a position among the arguments or results, or else with the name of some other tensor."""


@record
class Signature:
    key: str
    inputs: Ends
    outputs: Ends


def signatures_of(function: Func) -> list[Signature]:
    stated = _stated(function)
    match extras_of(function).get("signatures"):
        case (tuple(original), derived) if derived == _attribute(stated):
            return [_signature(function, each) for each in original]
    return stated


def set_signatures(function: Func, signatures: Sequence[Signature]) -> None:
    def with_paths(held: Sequence[dict[str, Any]], ends: Ends) -> Any:
        paths = {position: {_PATH: (name,)} for name, position in reversed(ends)}
        others = ({key: value for key, value in each.items() if key != _PATH} for each in held)
        return dictionaries([each | paths.get(position, {}) for position, each in enumerate(others)])

    type, first = function.function_type, signatures[0]
    function.attributes[EXPORTED_NAMES] = tuple(each.key for each in signatures)
    function.arg_attrs = with_paths(function.arg_attrs or [{}] * len(type.inputs), first.inputs)
    function.res_attrs = with_paths(function.res_attrs or [{}] * len(type.results), first.outputs)
    stated = _stated(function)
    update_extras(function, signatures=stated != list(signatures) and (_attribute(signatures), _attribute(stated)))


def default_signatures(module: Op) -> dict[Func, Signature]:
    """If it has no signature, one for each public function that nothing calls, with the names that the source has."""
    functions = [each for each in module.walk(Func) if each.body.blocks]
    if any(map(signatures_of, functions)):
        return {}
    called = {each.name for each in references_in(module)}
    entries = [each for each in functions if each.is_public and each.sym_name not in called]
    names = {each.sym_name for each in entries}
    default = None if DEFAULT_SIGNATURE in names else "main" if len(entries) > 1 else next(iter(names), None)
    return {
        each: named_after(each, DEFAULT_SIGNATURE if each.sym_name == default else each.sym_name) for each in entries
    }


def add_default_signatures(module: Op) -> None:
    for function, signature in default_signatures(module).items():
        set_signatures(function, [signature])
        module.attributes["tf_saved_model.semantics"] = UNIT


def named_after(function: Func, key: str) -> Signature:
    def result(position: int) -> list[str]:
        # JAX tells the path to each result, such as result['logits'].
        path = re.findall(r"\['([^']+)'\]|\.(\w+)", str(function.result_attributes(position).get("jax.result_info")))
        in_text = function.returned[position].ssa_name or ""
        return [*result_names(function, position), "_".join(map("".join, path)), in_text.partition("#")[0]]

    arguments = (argument_names(function, position) for position in range(len(function.arguments)))
    return Signature(
        key, _distinct(arguments, "input"), _distinct(map(result, range(len(function.returned))), "output")
    )


def _distinct(candidates: Iterable[Sequence[str]], stem: str) -> Ends:
    ends: dict[str, int] = {}
    for position, names in enumerate(candidates):
        plain = (each.removeprefix("%").removesuffix(":0") for each in names)
        name = next((each for each in plain if each and not each.isdigit() and each not in ends), f"{stem}_{position}")
        while name in ends:
            name += "_"
        ends[name] = position
    return tuple(ends.items())


def rename(module: Op, keys: Mapping[str, str], inputs: Mapping[str, str], outputs: Mapping[str, str]) -> None:
    """Each maps old names to new ones. `KEY/NAME` is an input or output of one signature alone."""
    held = {function: signatures_of(function) for function in module.walk(Func)}
    signatures = [each for group in held.values() for each in group]
    _require_known(keys, [each.key for each in signatures], "signature")
    for noun, wanted in (("input", inputs), ("output", outputs)):
        ends = [(each.key, name) for each in signatures for name, _ in getattr(each, f"{noun}s")]
        _require_known(wanted, [name for _, name in ends], noun, [f"{key}/{name}" for key, name in ends])
    _require_distinct([keys.get(each.key, each.key) for each in signatures], "signatures")

    def renamed(key: str, ends: Ends, names: Mapping[str, str], noun: str) -> Ends:
        ends = tuple((names.get(f"{key}/{name}", names.get(name, name)), where) for name, where in ends)
        _require_distinct([name for name, _ in ends], f"{noun} of the signature '{key}'")
        return ends

    for function, group in held.items():
        for position, each in enumerate(group):
            ends_of = (
                renamed(each.key, each.inputs, inputs, "inputs"),
                renamed(each.key, each.outputs, outputs, "outputs"),
            )
            group[position] = Signature(keys.get(each.key, each.key), *ends_of)
        if group:
            set_signatures(function, group)
    if isinstance(order := extras_of(module).get("signature_keys"), tuple):
        update_extras(module, signature_keys=tuple(keys.get(each, each) for each in order))


def _require_known(wanted: Mapping[str, str], known: list[str], noun: str, qualified: Sequence[str] = ()) -> None:
    for old, new in wanted.items():
        if old not in known and old not in qualified:
            advice = did_you_mean(old, known) or f"; it has {', '.join(dict.fromkeys(known)) or 'none'}"
            raise Error(f"the model has no {noun} '{old}'{advice}")
        if not new:
            raise Error(f"the {noun} '{old}' needs a new name")


def _require_distinct(names: list[str], what: str) -> None:
    if twice := [name for name in names if names.count(name) > 1]:
        raise Error(f"two {what} would be named '{twice[0]}'")


def by_name(signature: Signature) -> Signature:
    """In the order that upstream's exporter writes."""
    inputs, outputs = (tuple(sorted(ends, key=lambda end: end[0])) for ends in (signature.inputs, signature.outputs))
    return replace(signature, inputs=inputs, outputs=outputs)


def _stated(function: Func) -> list[Signature]:
    """What the attributes say. A model file most often lists names in their own order, and a program in its own."""

    def ends(attributes: Sequence[dict[str, Any]] | None) -> Ends:
        paths = enumerate(each.get(_PATH) for each in attributes or ())
        return tuple((str(path[0]), position) for position, path in paths if isinstance(path, tuple) and path)

    keys, module = function.attributes.get(EXPORTED_NAMES), function.parent_op
    stated = [
        Signature(str(key), ends(function.arg_attrs), ends(function.res_attrs))
        for key in (keys if isinstance(keys, tuple) else ())
    ]
    return list(map(by_name, stated)) if module is None or is_from_model_file(module) else stated


def _attribute(signatures: Sequence[Signature]) -> tuple[Any, ...]:
    def ends(given: Ends) -> tuple[Any, ...]:
        return tuple((name, IntegerAttr(where) if isinstance(where, int) else where) for name, where in given)

    return tuple((each.key, ends(each.inputs), ends(each.outputs)) for each in signatures)


def _signature(function: Func, attribute: Any) -> Signature:
    try:
        key, *sides = attribute
        inputs, outputs = (tuple((str(name), getattr(at, "value", at)) for name, at in side) for side in sides)
    except (TypeError, ValueError):
        raise function.error("has signatures in its location that irtool did not write") from None
    return Signature(str(key), inputs, outputs)
