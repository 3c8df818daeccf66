"""Finding functions, their arguments, and what refers to them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from irtool.dialects.func import Func
from irtool.dialects.tf_type import FuncAttr
from irtool.errors import Error, counted, did_you_mean
from irtool.ir import Op, SymbolRef, resolve

DEFAULT_SIGNATURE = "serving_default"
EXPORTED_NAMES = "tf_saved_model.exported_names"
_MAY_REFER = (SymbolRef, FuncAttr, dict, tuple, list)


def references_in(root: Op) -> Iterator[SymbolRef]:
    """Each symbol that `root`, or an op within it, names."""
    for op in root.walk() if root.regions else (root,):
        held = vars(op)
        for name in op.signature.attribute_names:
            if isinstance(field := held.get(name), _MAY_REFER):
                yield from _references(field)
        for entries in op.attributes, held.get("properties"):
            if entries:
                yield from _references(entries)
        if isinstance(initializer := held.get("session_init_function"), str):
            yield SymbolRef(initializer)


def reached_from(root: Op) -> list[Op]:
    """`root`, and each symbol that it names, at first hand or through others."""
    reached, seen = [root], {root}
    for user in reached:
        for reference in references_in(user):
            if (named := resolve(reference, user)) and named not in seen:
                seen.add(named)
                reached.append(named)
    return reached


def _references(attribute: Any) -> Iterator[SymbolRef]:
    if isinstance(attribute, SymbolRef):
        yield attribute
    elif isinstance(attribute, (dict, tuple, list)):
        for member in attribute.values() if isinstance(attribute, dict) else attribute:
            if isinstance(member, _MAY_REFER):
                yield from _references(member)
    elif isinstance(attribute, FuncAttr):
        yield from _references([attribute.name, attribute.attributes])


def entry_function(module: Op, name: str | None = None) -> Func:
    """The function or signature `name`; without one, `@main`, the default signature or the only public function."""
    defined = [each for each in module.walk(Func) if each.body.blocks]
    functions = {key: each for each in defined for key in _signature_keys(each)} | {f.sym_name: f for f in defined}
    if name is not None:
        if (name := name.removeprefix("@")) not in functions:
            raise Error(f"there is no function @{name}{did_you_mean(name, functions)}")
        return functions[name]
    candidates = [each for each in defined if each.is_public] or defined
    if default := functions.get("main") or functions.get(DEFAULT_SIGNATURE):
        return default
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise Error("there is no function with a body")
    listed = ", ".join(str(each.reference) for each in candidates[:8]) + (", ..." if candidates[8:] else "")
    raise Error(f"there is no @main; choose one of {listed} with --function")


def _signature_keys(function: Func) -> list[str]:
    keys = function.attributes.get(EXPORTED_NAMES)
    return [key for key in keys if isinstance(key, str)] if isinstance(keys, tuple) else []


def entry_tensors(function: Func, side: str) -> Sequence[str]:
    """The names that `tf.entry_function` lists as its "inputs" or its "outputs"."""
    entry = function.attributes.get("tf.entry_function")
    return _split_names(str(entry.get(side, ""))) if isinstance(entry, dict) else ()


@lru_cache(maxsize=8)
def _split_names(names: str) -> tuple[str, ...]:
    return tuple(names.split(","))


def argument_names(function: Func, position: int) -> list[str]:
    """What an argument is called: in the model's signature, as a tensor, and in the text."""
    argument = function.arguments[position]
    path = function.argument_attributes(position).get("tf_saved_model.index_path", ())
    tensors = entry_tensors(function, "inputs")
    names = [*path, *tensors[position : position + 1], argument.location.label, argument.ssa_name or f"%arg{position}"]
    return list(dict.fromkeys(name for name in names if name and isinstance(name, str)))


def argument_position(function: Func, which: int | str) -> int:
    """`which` is a position, an SSA name or a signature name."""
    count = len(function.arguments)
    names = {name: position for position in reversed(range(count)) for name in argument_names(function, position)}
    names = {name.removesuffix(":0") + end: at for name, at in names.items() for end in ("", ":0")} | names
    names |= {str(position): position for position in range(count)}
    if str(which) not in names:
        known = ", ".join(argument_names(function, position)[0] for position in range(count))
        advice = f"; it has {counted(count, 'argument')}{known and f' ({known})'}"
        raise Error(f"{function.reference} has no argument '{which}'{advice}")
    return names[str(which)]
