"""`@Composite`: from a Python function to a composition, a `REGISTER_OP` and a registered op."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import update_wrapper
from types import FunctionType
from typing import Any

from irtool import ir
from irtool.composite.arrays import Unchanging, in_kind, viewed_as
from irtool.composite.builder import Builder
from irtool.composite.raw import OpFunction
from irtool.composite.registration import register
from irtool.composite.source import PythonFunction
from irtool.composite.translation import translate_call
from irtool.dialects import tfr
from irtool.dialects.tfr.op_defs import OpDef
from irtool.errors import Error, counted
from irtool.ir import Block, IRError, Region, Type, op_class, verify
from irtool.syntax import print_op

registered: dict[str, "CompositeFunction"] = {}


class Composite:
    """Define the op `tf.NAME` by the function below, whose parameters are `inputs` and then `attrs`.

    Each list holds definitions as TensorFlow's `REGISTER_OP` takes them, such as "x: T" or "axis: int = 0".
    `derived_attrs` are those that the types of the operands and results tell, such as "T: {float, int32}".
    """

    def __init__(
        self,
        name: str,
        inputs: Sequence[str] = (),
        attrs: Sequence[str] = (),
        derived_attrs: Sequence[str] = (),
        outputs: Sequence[str] = (),
    ) -> None:
        if not isinstance(name, str) or not re.fullmatch("[A-Z][A-Za-z0-9]*", name):
            raise Error(f"a composite needs a name of letters and digits that starts with a capital, not {name!r}")
        if (existing := op_class(f"tf.{name}")) and not issubclass(existing, tfr.Composed):
            raise Error(f"there is an op 'tf.{name}' already, so the composite needs another name")
        for texts in (inputs, attrs, derived_attrs, outputs):
            if not isinstance(texts, list | tuple) or not all(isinstance(each, str) for each in texts):
                raise Error(f"inputs, attributes and outputs are lists of strings, not {texts!r}")
        if not outputs:
            raise Error(f"{name} needs at least one output, as in outputs=['y: T']")
        self.definition = definition = OpDef(name, inputs, attrs, derived_attrs, outputs)
        for repeated, count in Counter(each.name for each in definition.parameters + definition.derived_attrs).items():
            if count > 1:
                raise Error(f"{name} defines '{repeated}' twice")

    def __call__(self, function: Callable[..., Any]) -> "CompositeFunction":
        if not isinstance(function, FunctionType):
            raise Error(f"@Composite goes on a plain function, not on {function!r}")
        made = registered[self.definition.name] = CompositeFunction(self.definition, function)
        register(self.definition, made.composition, made.callees)
        return made


class CompositeFunction(OpFunction):
    """Calling it runs the Python body on NumPy arrays. Another composite may call it too."""

    def __init__(self, definition: OpDef, function: FunctionType) -> None:
        super().__init__(definition)
        self.function = function
        self.composition, self.callees = _translate(definition, function)
        update_wrapper(self, function)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        given = self.definition.bind(arguments, keywords)
        for each in self.definition.attrs:
            each.wrap(given[each.name])
        return in_kind(self.function(*viewed_as(Unchanging, list(given.values()))), given.values())

    def tfr_text(self) -> str:
        """The `tfr.func`, after the composites that it calls and with the signatures that they all need."""
        return library_text([self])

    def register_op_text(self) -> str:
        return self.definition.registration()


def library_text(composites: Iterable[CompositeFunction]) -> str:
    """A file for the `library` option of the tfr passes."""
    functions: dict[tfr.Func, None] = {}

    def add(definition: OpDef) -> None:
        if definition.declaration not in functions and (composite := registered.get(definition.name)):
            for callee in composite.callees:
                if callee.name != definition.name:
                    add(callee)
            functions[composite.composition] = None
        functions[definition.declaration] = None

    for each in composites:
        add(each.definition)
    return "".join(map(print_op, sorted(functions, key=lambda function: not function.body.blocks)))


def _translate(definition: OpDef, function: FunctionType) -> tuple[tfr.Func, list[OpDef]]:
    source, declaration = PythonFunction(function), definition.declaration
    inputs, outputs = (
        tuple(map(_without_keys, side))
        for side in (declaration.function_type.inputs, declaration.function_type.results)
    )
    builder = Builder(block := Block(inputs))
    builder.location = place = source.place(source.tree)
    builder.attribute_defs.update(zip(block.arguments[len(definition.inputs) :], definition.attrs, strict=True))
    try:
        _check_parameters(definition, function)
        returned = translate_call(builder, function, *block.arguments)
        terms = [returned] if len(outputs) == 1 else returned
        if returned is None or not isinstance(terms, list | tuple) or len(terms) != len(outputs):
            raise Error(
                f"it must return {counted(len(outputs), 'value')} ({', '.join(x.name for x in definition.outputs)})"
            )
        builder.emit(tfr.Return(list(map(builder.value, terms, outputs))))
    except IRError:
        raise
    except Error as error:
        raise IRError(f"'{function.__name__}' does not fit {definition.name}: {error}", place) from None
    name, type = tfr.function_name(definition.op_name), ir.FunctionType(inputs, outputs)
    verify(composition := tfr.Func(name, type, Region(block), arg_attrs=declaration.arg_attrs).typed().at(place))
    return composition, list(builder.callees)


def _check_parameters(definition: OpDef, function: FunctionType) -> None:
    """They go by position. The names may differ, but not so that two seem swapped."""
    wanted, parameters = [each.name for each in definition.parameters], inspect.signature(function).parameters
    names = [name for name, each in parameters.items() if each.kind <= each.POSITIONAL_OR_KEYWORD]
    is_swapped = any(name != other and name in wanted for name, other in zip(names, wanted, strict=False))
    if is_swapped or not len(names) == len(parameters) == len(wanted):
        raise Error(f"it must take ({', '.join(wanted)})")


def _without_keys(type: Type) -> Type:
    return next((each for each in (tfr.tensor, tfr.tensor_list) if each.is_compatible(type)), type)
