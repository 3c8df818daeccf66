"""A function of tf ops as calls into TensorFlow. Importing this module imports TensorFlow."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import Enum
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_library, op_def_registry, test_util

from irtool.dialects.func import Func, callee_of
from irtool.dialects.tf_type import ShapeAttr
from irtool.ir import Constant, Op, Shape, SymbolRef, Type, Value
from irtool.ir.attributes import to_bytes
from irtool.ir.op import from_group
from tools.differential.references import RefusedError

_OLDEST_GRAPH_VERSION = 8

tf.get_logger().setLevel("ERROR")


def run(module: Op, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
    """By TensorFlow's own kernels where it has them for the CPU, and else, as for most ops in NCHW, by XLA."""
    function = module.walk(Func)[0]
    *ops, _ = function.body.entry
    definitions = list(map(_definition, ops))

    def call(*arguments: Any) -> list[Any]:
        return _call(function, *map(tf.convert_to_tensor, arguments))

    with _refusals():
        if any(each.deprecation.version for each in definitions):
            with _old_graph() as graph, tf.compat.v1.Session(graph=graph) as session:
                return list(map(np.asarray, session.run(call(*arrays))))
        results = None
        if not any(map(_ignores_dilations, ops)):
            with suppress(tf.errors.NotFoundError, tf.errors.UnimplementedError, tf.errors.InvalidArgumentError):
                is_public = all(hasattr(tf.raw_ops, each.name) for each in definitions)
                results = (call if is_public else tf.function(call, autograph=False))(*arrays)
        if results is None:
            results = tf.function(call, autograph=False, jit_compile=True)(*arrays)
    return [np.asarray(each.numpy(), each.dtype.as_numpy_dtype) for each in results]


def infer(module: Op) -> list[Shape | None]:
    function = module.walk(Func)[0]
    with _refusals(), _old_graph():
        types = function.function_type.inputs
        results = _call(function, *(tf.compat.v1.placeholder(_dtype(each), each.shape) for each in types))
    return [None if each.shape.rank is None else tuple(each.shape) for each in results]


def _ignores_dilations(op: Op) -> bool:
    """TensorFlow's depthwise kernels for the CPU silently do."""
    return getattr(op, "is_depthwise", False) and max(getattr(op, "dilations", ())) > 1


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except (tf.errors.OpError, ValueError, TypeError) as error:
        raise RefusedError(str(error)) from None


@contextmanager
def _old_graph() -> Iterator[Any]:
    """One that may still hold the ops that TensorFlow has retired."""
    with tf.Graph().as_default() as graph:
        test_util.set_producer_version(graph, _OLDEST_GRAPH_VERSION)
        yield graph


def _definition(op: Op) -> Any:
    return op_def_registry.get(op.op_name.removeprefix("tf."))


def _dtype(type: Type) -> Any:
    name = str(type.element)
    return tf.as_dtype(name.removeprefix("!tf_type.").partition("<")[0] if "!" in name else type.element.dtype)


def _call(function: Func, *arguments: Any) -> list[Any]:
    values: dict[Value, Any] = dict(zip(function.arguments, arguments, strict=True))
    *ops, end = function.body.entry
    for op in ops:
        results = [tf.constant(op.contents)] if isinstance(op, Constant) else _apply(op, values)
        values |= zip(op.results, results, strict=False)
    return [values[each] for each in end.operands]


def _apply(op: Op, values: dict[Value, Any]) -> list[Any]:
    definition = _definition(op)
    groups = zip(op.signature.operands, op.operand_groups(), strict=True)
    operands = [from_group(field, [values[each] for each in group]) for field, group in groups]
    given = {name.removesuffix("_"): each for name, each in (op.attributes | op.written_fields()).items()}
    attributes = _told_by_results(op, definition) | {name: _plain(each, op) for name, each in given.items()}
    taken = {each.name for each in definition.attr} - _told_by_operands(definition)
    attributes = {name: each for name, each in attributes.items() if name in taken}
    names = [each.name for each in definition.input_arg]
    if hasattr(tf.raw_ops, definition.name):
        # Python's names for some operands and attributes are not the op's own.
        function = getattr(tf.raw_ops, definition.name)
        names = list(inspect.signature(function).parameters)
        renamed = iter(each for each in names[len(operands) :] if each not in {a.name for a in definition.attr})
        attributes = {name if name in names else next(renamed): each for name, each in attributes.items()}
    else:
        function = partial(op_def_library.apply_op, definition.name, name="private")
        defaulted = {each.name for each in definition.attr if each.HasField("default_value")} & taken
        attributes = dict.fromkeys(defaulted) | attributes
    return list(tf.nest.flatten(function(**dict(zip(names, operands, strict=False)), **attributes)))


def _told_by_operands(definition: Any) -> set[str]:
    return {name for each in definition.input_arg for name in (each.type_attr, each.number_attr, each.type_list_attr)}


def _told_by_results(op: Op, definition: Any) -> dict[str, Any]:
    """What the IR says by its results, TensorFlow takes as attributes."""
    told: dict[str, Any] = {}
    for output, group in zip(definition.output_arg, op.result_groups(), strict=True):
        dtypes = [_dtype(each.type) for each in group]
        told |= {output.type_attr: dtypes[0], output.number_attr: len(group), output.type_list_attr: dtypes}
    return told


def _plain(attribute: Any, user: Op) -> Any:
    match attribute:
        case Type():
            return _dtype(attribute)
        case ShapeAttr():
            return attribute.shape
        case SymbolRef():
            callee: Any = callee_of(user, attribute)
            specs = [tf.TensorSpec(each.shape, _dtype(each)) for each in callee.function_type.inputs]
            return tf.function(lambda *values: _call(callee, *values), autograph=False).get_concrete_function(*specs)
        case tuple() | list():
            return [_plain(each, user) for each in attribute]
        case Enum():
            return attribute.value
        case str():
            return to_bytes(attribute)
    return attribute
