"""What LiteRT makes of a trial."""

import os
import signal
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

import irtool
from irtool.dialects.quant import UniformType
from irtool.ir import Type
from irtool.semantics import Tensor
from tools.kernel_sweep.trial import Trial

_RESOLVERS = {"builtin": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES, "default": OpResolverType.AUTO}
_SECONDS = 20


def failure_in_litert(trial: Trial, expected: list[Tensor] | None) -> str:
    """How LiteRT fails or differs from `expected`, with or without its default delegate. Empty if it does neither."""
    with tempfile.TemporaryDirectory() as folder:
        irtool.save(trial.module, path := Path(folder, "op.tflite"))
        model = path.read_bytes()
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:  # LiteRT aborts on some files
        try:
            signal.alarm(_SECONDS)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            failures = (f"{name}: {why}" for name in _RESOLVERS if (why := _failure(model, name, trial, expected)))
            os.write(writer, next(failures, "").encode())
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        failure = pipe.read()
    return "crashes" if os.waitpid(child, 0)[1] else failure


def _failure(model: bytes, resolver: str, trial: Trial, expected: list[Tensor] | None) -> str:
    try:
        results = _run(model, resolver, [each.data for each in trial.arguments])
    except (RuntimeError, ValueError) as error:
        return " ".join(str(error).split())[:160]
    for got, wanted in zip(results, expected or (), strict=False):
        if (got.shape, got.dtype) != (wanted.data.shape, wanted.data.dtype):
            return f"gives {got.dtype}{list(got.shape)}, not {wanted.data.dtype}{list(wanted.data.shape)}"
        if not (same := np.asarray(_agree(got, wanted.data, wanted.element))).all():
            return f"gives {got[~same][0]}, not {wanted.data[~same][0]}"
    return ""


def _run(model: bytes, resolver: str, arguments: list[np.ndarray]) -> list[np.ndarray]:
    runtime = Interpreter(model_content=model, experimental_op_resolver_type=_RESOLVERS[resolver], num_threads=1)
    inputs = list(zip(runtime.get_input_details(), arguments, strict=True))
    for detail, array in inputs:
        runtime.resize_tensor_input(detail["index"], np.array(array.shape, np.int32))
    runtime.allocate_tensors()
    for detail, array in inputs:
        runtime.set_tensor(detail["index"], np.array(array))
    runtime.invoke()
    return [
        runtime.get_tensor(each["index"]) if each["shape"].all() else np.zeros(each["shape"], each["dtype"])
        for each in runtime.get_output_details()
    ]


def _agree(got: np.ndarray, wanted: np.ndarray, element: Type) -> np.ndarray:
    if isinstance(element, UniformType):
        return abs(got.astype(int) - wanted.astype(int)) <= 2 ** (element.width - 7)
    if (precision := getattr(getattr(element, "part", element), "precision", None)) is None:
        return got == wanted
    tolerance = 2.0 ** (precision // 3 - precision)
    got, wanted = got.astype(np.complex128), wanted.astype(np.complex128)
    size = min(abs(wanted[np.isfinite(wanted)]).max(initial=1), 64)
    # The kernels clamp infinities.
    return np.isclose(got, wanted, tolerance, tolerance * size, equal_nan=True) | np.isinf(wanted) & (abs(got) > 6e4)
