"""Running an instance on TensorFlow or on LiteRT's reference kernels."""

import inspect
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import irtool
from irtool.dialects.tf_type import ShapeAttr
from irtool.ir import Shape, Type
from irtool.semantics import Tensor
from tools.differential.generators import Fixed
from tools.differential.instances import Instance

_WRONG_REFERENCE_KERNELS = {"tfl.local_response_normalization"}
"""LiteRT's reference kernel disagrees with its optimized one and with TensorFlow, so the optimized one is used."""


class RefusedError(Exception):
    """The reference has no kernel for the instance, or holds it invalid."""


@dataclass(frozen=True)
class Reference:
    module: str
    run: Callable[[Instance], list[np.ndarray]]
    infer: Callable[[Instance, Sequence[Type]], list[Shape | None]] | None = None

    def load(self) -> bool:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        # TensorFlow's own kernels are the reference, and not their replacements from oneDNN.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
        try:
            import_module(self.module)
        except ImportError:
            return False
        return True


def _plain(attribute: Any) -> Any:
    if isinstance(attribute, Type | ShapeAttr):
        return attribute.dtype if isinstance(attribute, Type) else attribute.shape
    if isinstance(attribute, tuple | list):
        return list(map(_plain, attribute))
    return attribute.value if isinstance(attribute, Enum) else attribute


def _call_raw_op(instance: Instance, argument: Callable[[Tensor], Any]) -> list[Any]:
    import tensorflow as tf
    from tensorflow.python.framework import op_def_registry

    name = instance.op_name.removeprefix("tf.")
    definition = op_def_registry.get(name)
    operands = instance.map_operands(lambda x: tf.constant(x.tensor.data) if isinstance(x, Fixed) else argument(x))
    keywords = {field.removesuffix("_"): _plain(value) for field, value in instance.use.fields.items()}
    # What the IR says by its results, TensorFlow takes as attributes.
    settled = {name for each in definition.input_arg for name in (each.type_attr, each.number_attr)} | {""}
    for output, result in zip(definition.output_arg, instance.results, strict=False):
        derived = {output.type_attr: tf.as_dtype(result.element.dtype), output.number_attr: len(instance.results)}
        keywords = {key: value for key, value in derived.items() if key not in settled} | keywords
    # Python's names for some operands and attributes are not the op's own.
    function = getattr(tf.raw_ops, name)
    parameters = list(inspect.signature(function).parameters)
    renamed = iter(each for each in parameters[len(operands) :] if each not in {a.name for a in definition.attr})
    keywords = {key if key in parameters else next(renamed): value for key, value in keywords.items()}
    try:
        return list(tf.nest.flatten(function(**dict(zip(parameters, operands, strict=False)), **keywords)))
    except (tf.errors.OpError, ValueError, TypeError) as error:
        raise RefusedError(str(error)) from None


def _run_tensorflow(instance: Instance) -> list[np.ndarray]:
    import tensorflow as tf

    results = _call_raw_op(instance, lambda x: tf.constant(x.data))
    return [np.asarray(each.numpy(), each.dtype.as_numpy_dtype) for each in results]


def _infer_by_tensorflow(instance: Instance, types: Sequence[Type]) -> list[Shape | None]:
    import tensorflow as tf

    remaining = iter(types)
    with tf.Graph().as_default():
        results = _call_raw_op(instance, lambda x: tf.compat.v1.placeholder(x.element.dtype, next(remaining).shape))
    return [None if each.shape.rank is None else tuple(each.shape) for each in results]


def _run_litert(instance: Instance) -> list[np.ndarray]:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    with tempfile.TemporaryDirectory() as folder:
        irtool.save(instance.module(instance.types), path := Path(folder, "op.tflite"))
        model = path.read_bytes()
    is_wrong = instance.op_name in _WRONG_REFERENCE_KERNELS
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES if is_wrong else OpResolverType.BUILTIN_REF
    try:
        interpreter = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
        interpreter.allocate_tensors()
        for details, argument in zip(interpreter.get_input_details(), instance.arguments, strict=True):
            interpreter.set_tensor(details["index"], np.array(argument.data))
        interpreter.invoke()
        return [np.asarray(interpreter.get_tensor(details["index"])) for details in interpreter.get_output_details()]
    except (RuntimeError, ValueError) as error:
        raise RefusedError(str(error)) from None


REFERENCES = {
    "tf": Reference("tensorflow", _run_tensorflow, _infer_by_tensorflow),
    "tfl": Reference("ai_edge_litert.interpreter", _run_litert),
}
