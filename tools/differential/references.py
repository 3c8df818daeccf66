"""Running an instance on TensorFlow or on LiteRT's reference kernels."""

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np

import irtool
from irtool.ir import Shape, Type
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


def _run_tensorflow(instance: Instance) -> list[np.ndarray]:
    from tools.differential import tensorflow_calls

    return tensorflow_calls.run(instance.module(instance.types), [each.data for each in instance.arguments])


def _infer_by_tensorflow(instance: Instance, types: Sequence[Type]) -> list[Shape | None]:
    from tools.differential import tensorflow_calls

    return tensorflow_calls.infer(instance.module(types))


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
        return [
            np.empty(each["shape"], each["dtype"])
            if 0 in each["shape"]
            else np.asarray(interpreter.get_tensor(each["index"]))
            for each in interpreter.get_output_details()
        ]
    except (RuntimeError, ValueError) as error:
        raise RefusedError(str(error)) from None


REFERENCES = {
    "tf": Reference("tensorflow", _run_tensorflow, _infer_by_tensorflow),
    "tfl": Reference("ai_edge_litert.interpreter", _run_litert),
}
