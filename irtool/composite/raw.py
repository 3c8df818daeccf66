"""TensorFlow's ops as Python functions on NumPy arrays, which compute by the ops' meanings."""

from collections import namedtuple
from collections.abc import Sequence
from functools import cache
from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.interpreter import interpret
from irtool.composite.arrays import in_kind
from irtool.dialects import tf, tf_type
from irtool.dialects.func import Func
from irtool.dialects.tfr.op_defs import ArgumentDef, OpDef, raw_op_def, raw_op_names
from irtool.errors import Error, did_you_mean
from irtool.ir import Array, DenseElements, Type, f32, i32, i64, verify
from irtool.ir.types import element_of_dtype
from irtool.passes.tfr.raise_to_tf import instantiate


class OpFunction:
    """Stands for a tf op. A composition that calls it gets a `tfr.call`."""

    def __init__(self, definition: OpDef) -> None:
        self.definition = definition

    def __repr__(self) -> str:
        return f"<{self.definition.op_name}({', '.join(each.name for each in self.definition.parameters)})>"


class RawOp(OpFunction):
    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        definition = self.definition
        given = definition.bind(arguments, keywords)
        groups = [(each, members_of(each, given[each.name])) for each in definition.inputs]
        arrays = {each.key: x for each, group in groups for x in group if isinstance(x, np.ndarray)}

        def constant(x: Any, input: ArgumentDef) -> tf.Const:
            sibling = arrays.get(input.key) if takes_sibling_type(input) and not isinstance(x, np.ndarray) else None
            return tf.Const(as_elements(x, literal_element(definition, input, x if sibling is None else sibling)))

        operands = [[constant(x, each) for x in group] for each, group in groups]
        attributes = {each.name: each.wrap(given[each.name]) for each in definition.attrs}
        op, results = instantiate(definition.declaration, operands, attributes)
        verify(function := Func.declare("main", []).returns(*op.results))
        computed = dict(zip(op.results, interpret(function, []), strict=True))
        outputs: list[Any] = [[np.array(computed[each].data) for each in group] for group in results]
        outputs = [x if each.is_list else x[0] for each, x in zip(definition.outputs, outputs, strict=True)]
        return in_kind(bundle(definition, outputs), given.values())


class _RawOps:
    """Each of TensorFlow's ops under its own name, such as `raw_ops.Conv2D`."""

    def __getattr__(self, name: str) -> RawOp:
        if (definition := raw_op_def(name)) is None:
            raise AttributeError(f"there is no raw op '{name}'{did_you_mean(name, raw_op_names())}")
        return RawOp(definition)

    def __dir__(self) -> list[str]:
        return raw_op_names()


raw_ops = _RawOps()


def bundle(definition: OpDef, outputs: Sequence[Any]) -> Any:
    """What a call gives: the one output, or a named tuple of several."""
    return outputs[0] if len(outputs) == 1 else _outputs_type(definition)(*outputs)


@cache
def _outputs_type(definition: OpDef) -> Any:
    return namedtuple(definition.name, [each.name for each in definition.outputs], rename=True)


def members_of(input: ArgumentDef, given: Any) -> Sequence[Any]:
    if input.is_list and not isinstance(given, list | tuple):
        raise Error(f"'{input.name}' must be a list of tensors")
    return given if input.is_list else [given]


def takes_sibling_type(input: ArgumentDef) -> bool:
    """Whether a literal for `input` gets the type of a tensor with the same key, as the 2 does in Mul(x, 2)."""
    return isinstance(input.element, str) and (not input.is_list or input.length is not None)


def literal_element(definition: OpDef, input: ArgumentDef, literal: Any) -> Type:
    """The element type that a Python value gets as an input of an op: as in TensorFlow, 32 bits by default."""
    if isinstance(input.element, Type):
        return input.element
    array = _numeric_or_text(literal)
    if isinstance(literal, np.ndarray | np.generic) or array.dtype.kind not in "if":
        return own_element(array)
    default = definition.all_attrs[input.element].default
    if isinstance(default, Type) and (default.dtype.kind == array.dtype.kind or not array.size):
        return default
    if array.dtype.kind == "f" and array.size:
        return f32
    return i32 if np.array_equal(array, array.astype(np.int32)) else i64


def own_element(array: Array) -> Type:
    return tf_type.string if array.dtype.kind in "SUO" else element_of_dtype(array.dtype)


def as_elements(literal: Any, element: Type) -> DenseElements:
    array = _numeric_or_text(literal)
    if (array.dtype.kind in "SUO") != (element is tf_type.string):
        raise Error(f"{literal!r} is no tensor of {element}")
    return DenseElements.of(array.astype(bytes).astype(object) if element is tf_type.string else array, element)


def _numeric_or_text(literal: Any) -> Array:
    try:
        array = np.asarray(literal)
        if array.dtype.kind == "U":
            return np.char.encode(array)
        if not array.dtype.hasobject or all(isinstance(each, bytes) for each in array.flat):
            return array
    except ValueError:
        pass
    raise Error(f"{literal!r} is no tensor")
