"""Inputs with a default. Each gives its default, until someone names it as an input and so makes it an argument."""

from collections.abc import Iterable

from irtool.analysis.symbols import argument_names, entry_function
from irtool.dialects.func import Func
from irtool.ir import Op, clone


def feed_defaults(function: Func, names: Iterable[object]) -> None:
    """Each tf.PlaceholderWithDefault that one of `names` names becomes an argument, after the others."""
    for op in _named(function, names):
        op.replace_uses(function.body.entry.add_argument(op.type, op.location))
        op.erase()
        function.update_type()
        name = str(op.location.label)
        function.arg_attrs = function.arg_attrs and (*function.arg_attrs, {"tf_saved_model.index_path": (name,)})
        if isinstance(entry := function.attributes.get("tf.entry_function"), dict):
            inputs = ",".join(filter(None, [entry.get("inputs"), name]))
            function.attributes["tf.entry_function"] = entry | {"inputs": inputs}


def with_defaults_fed(module: Op, function: str | None, names: Iterable[object]) -> Op:
    """The same, on a copy of `module` where it would change anything."""
    if (names := list(names)) and _named(entry_function(module, function), names):
        feed_defaults(entry_function(module := clone(module), function), names)
    return module


def _named(function: Func, names: Iterable[object]) -> list[Op]:
    taken = {name for position in range(len(function.arguments)) for name in argument_names(function, position)}
    wanted = {name.removesuffix(":0") for name in names if isinstance(name, str) and name not in taken}
    ops = function.walk() if wanted else ()
    return [op for op in ops if op.op_name == "tf.PlaceholderWithDefault" and op.location.label in wanted]
