"""What the runtimes make of a trial."""

import os
import signal
import tempfile
from collections.abc import Callable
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

    def first_failure(model: bytes) -> str:
        return next((f"{name}: {why}" for name in _RESOLVERS if (why := _failure(model, name, trial, expected))), "")

    return _in_child(first_failure, trial)


def failure_in_xnnpack(trial: Trial, expected: list[Tensor] | None) -> str:
    def delegation(model: bytes) -> str:
        runtime = Interpreter(model_content=model, num_threads=1)
        runtime.allocate_tensors()
        return "" if any(op["op_name"] == "DELEGATE" for op in runtime._get_ops_details()) else "is not delegated"

    return _in_child(delegation, trial)


def failure_in_micro(trial: Trial, expected: list[Tensor] | None) -> str:
    from tflite_micro.python.tflite_micro import runtime

    def first_result(model: bytes) -> str:
        micro = runtime.Interpreter.from_bytes(model, arena_size=1 << 20)
        for position, argument in enumerate(trial.arguments):
            micro.set_input(np.array(argument.data), position)
        micro.invoke()
        return _difference(
            [micro.get_output(0).reshape(wanted.data.shape) for wanted in (expected or ())[:1]], expected
        )

    return _in_child(first_result, trial)


def _in_child(attempt: Callable[[bytes], str], trial: Trial) -> str:
    """The runtimes abort on some files."""
    with tempfile.TemporaryDirectory() as folder:
        irtool.save(trial.module, path := Path(folder, "op.tflite"))
        model = path.read_bytes()
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            signal.alarm(_SECONDS)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            os.write(writer, attempt(model).encode())
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        failure = pipe.read()
    return "fails or crashes" if os.waitpid(child, 0)[1] else failure


def _failure(model: bytes, resolver: str, trial: Trial, expected: list[Tensor] | None) -> str:
    try:
        results = _run(model, resolver, [each.data for each in trial.arguments])
    except (RuntimeError, ValueError) as error:
        return " ".join(str(error).split())[:160]
    return _difference(results, expected, trial.is_hybrid)


def _difference(results: list[np.ndarray], expected: list[Tensor] | None, is_hybrid: bool = False) -> str:
    for got, wanted in zip(results, expected or (), strict=False):
        if (got.shape, got.dtype) != (wanted.data.shape, wanted.data.dtype):
            return f"gives {got.dtype}{list(got.shape)}, not {wanted.data.dtype}{list(wanted.data.shape)}"
        if not (same := np.asarray(_agree(got, wanted.data, wanted.element, is_hybrid))).all():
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


def _agree(got: np.ndarray, wanted: np.ndarray, element: Type, is_hybrid: bool) -> np.ndarray:
    """Hybrid kernels quantize their input to 8 bits, and each in its own way."""
    if isinstance(element, UniformType):
        return abs(got.astype(int) - wanted.astype(int)) <= 2 ** (element.width - 7)
    if (precision := getattr(getattr(element, "part", element), "precision", None)) is None:
        return got == wanted
    tolerance = 2.0 ** (-5 if is_hybrid else precision // 3 - precision)
    got, wanted = got.astype(np.complex128), wanted.astype(np.complex128)
    size = min(abs(wanted[np.isfinite(wanted)]).max(initial=1), 64)
    # The kernels clamp infinities.
    return np.isclose(got, wanted, tolerance, tolerance * size, equal_nan=True) | np.isinf(wanted) & (abs(got) > 6e4)
