"""Comparing two programs."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import irtool.lazy_numpy as np
from irtool import formats
from irtool.analysis.arrays import as_tensor
from irtool.analysis.difference import litert_tensors
from irtool.analysis.difference.structure import Change, attribute_changes, changes
from irtool.analysis.difference.values import Gap, Run, gaps, paired_positions
from irtool.analysis.interpreter import interpret
from irtool.analysis.names import tensor_name
from irtool.analysis.samples import random_tensor
from irtool.analysis.symbols import argument_names, argument_position, entry_function
from irtool.api.run import with_marks_followed
from irtool.dialects.func import Func
from irtool.dialects.quant import UniformType
from irtool.errors import Error, UsageError
from irtool.formats.extras import extras_of
from irtool.ir import Array, Constant, Diagnostic, FloatType, IRError, Op, Type, Value, none, shapes_compatible
from irtool.semantics import Tensor

RUNTIMES = ("irtool", "litert")
_SECONDS = 300


def diff(first: Op, second: Op) -> list[Change]:
    """How `second` differs in structure from `first`; empty if they are the same.

    Each change has a `kind` (added, removed or changed), a `scope`, a `subject` and `details`.
    """
    found = changes(first, second)
    if details := tuple(attribute_changes(*(extras_of(each).get("attachments", {}) for each in (first, second)))):
        found.insert(0, Change("changed", "module", "its attached files", details))
    return found


def diff_values(
    first: Op,
    second: Op,
    inputs: Mapping[Any, Any] | None = None,
    *,
    function: str | None = None,
    shapes: Mapping[Any, Iterable[int]] | None = None,
    seed: int = 0,
    tolerance: float = 1e-4,
    runtimes: Sequence[str] = ("irtool", "irtool"),
) -> list[Gap]:
    """Run both on the same inputs, and measure each pair of tensors, the results last.

    `inputs`, `shapes` and `seed` are those of `run`, for `first`. `runtimes` says for each side whether "irtool" or
    "litert" runs it. Each gap has a `name`, the two `ops`, the relative RMS `error`, the `largest` difference, and
    tells whether it `differs` by more than `tolerance` and whether it `is_result`.
    """
    if len(runtimes) != 2 or not set(runtimes) <= set(RUNTIMES):
        raise UsageError("--runtime is litert, irtool, or one for each side, as in litert,irtool")
    first, second = with_marks_followed(first), with_marks_followed(second)
    functions = entry_function(first, function), entry_function(second, function)
    counts = [(len(each.arguments), len(each.returned)) for each in functions]
    if counts[0] != counts[1]:
        takes = (f"{arguments} and gives {results}" for arguments, results in counts)
        raise Error("the two cannot be run alike: one takes {} values, and the other takes {}".format(*takes))
    arguments = _same_arguments(*functions, inputs or {}, shapes or {}, np.random.default_rng(seed))
    runs = []
    for side, module, entry, given, runtime in zip("AB", (first, second), functions, arguments, runtimes, strict=True):
        try:
            runs.append(_run_in_litert(module, entry, given) if runtime == "litert" else _interpret(entry, given))
        except IRError as error:
            advice = "; `irtool convert` makes a model that it takes" * (runtime == "litert")
            error.diagnostics[1:] = [Diagnostic("note", f"so {side} cannot be run in {runtime}{advice}")]
            raise
    return gaps(runs[0], runs[1], tolerance)


def _same_arguments(
    first: Func, second: Func, inputs: Mapping[Any, Any], shapes: Mapping[Any, Iterable[int]], rng: Any
) -> tuple[list[Tensor], list[Tensor]]:
    given = {argument_position(first, which): array for which, array in inputs.items()}
    sizes = {argument_position(first, which): tuple(dims) for which, dims in shapes.items()}
    names = [[{*argument_names(each, n)[:-1][:1]} for n in range(len(each.arguments))] for each in (first, second)]
    these, those = [], {}
    for position, other in enumerate(paired_positions(*names)):
        a, b, role = first.arguments[position].type, second.arguments[other].type, f"argument {position}"
        if not shapes_compatible(a.shape, b.shape) or not shapes_compatible(sizes.get(position), a.shape):
            raise Error(f"{role} is a {a} and a {b}, which no one input fits")
        if position in given:
            array = np.asarray(given[position])
            real = array if array.dtype.kind == "f" else _real(as_tensor(array, a, role).data, a)
        else:
            # Drawn on the quantized side, if there is one, where it is then exact.
            type = b if isinstance(b.element, UniformType) and not isinstance(a.element, UniformType) else a
            known = a.shape or b.shape if None in (a.shape, b.shape) else map(_known_size, a.shape or (), b.shape or ())
            real = _real(random_tensor(type.with_shape(sizes.get(position, known)), rng, (1,)).data, type)
        these.append(_as_argument(real, a, role))
        those[other] = _as_argument(real, b, role)
    return these, [those[position] for position in sorted(those)]


def _known_size(a: int | None, b: int | None) -> int | None:
    return b if a is None else a


def _real(stored: Array, type: Type) -> Array:
    return type.element.real(stored) if isinstance(type.element, UniformType) else stored


def _as_argument(real: Array, type: Type, role: str) -> Tensor:
    if isinstance(type.element, UniformType):
        return as_tensor(type.element.stored(real), type, role)
    if isinstance(type.element, FloatType) and real.dtype.kind in "fV" and shapes_compatible(real.shape, type.shape):
        return Tensor.of(real, type.element)
    return as_tensor(real, type, role)


def _interpret(function: Func, arguments: list[Tensor]) -> Run:
    values: dict[Value, Array] = {}

    def keep(value: Value, tensor: Tensor) -> None:
        if not isinstance(value, Constant) and tensor.element is not none and not tensor.element.dtype.hasobject:
            values[value] = _real(tensor.data, tensor.type)

    return Run(function, values, [_real(each.data, each.type) for each in interpret(function, arguments, keep)])


def _run_in_litert(module: Op, function: Func, arguments: list[Tensor]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        formats.save(module, model := Path(folder, "model.tflite"))
        written = formats.load(model).walk(Func)[0]
        if function is not min(module.walk(Func), key=lambda each: (each.sym_name != "main", not each.is_public)):
            raise Error(f"--runtime litert runs a model's first function, and {function.reference} is another")
        exchange = Path(folder, "tensors")
        exchange.write_bytes(pickle.dumps([np.array(each.data, order="C") for each in arguments]))
        command = [sys.executable, "-P", litert_tensors.__file__, str(model), str(exchange)]
        try:
            ended = subprocess.run(command, capture_output=True, errors="replace", timeout=_SECONDS)
        except subprocess.TimeoutExpired:
            raise Error(f"LiteRT was still running after {_SECONDS} seconds") from None
        if ended.returncode:
            why = ended.stderr.strip().rpartition("\n")[2] if ended.returncode == 1 else "it crashed"
            raise Error(f"LiteRT cannot run the model: {why}")
        results, named = pickle.loads(exchange.read_bytes())
    computed = (result for op in written.body.entry if not isinstance(op, Constant) for result in op.results)
    values = {each: _real(named[name], each.type) for each in computed if (name := tensor_name(each)) in named}
    return Run(
        written, values, [_real(array, each.type) for array, each in zip(results, written.returned, strict=True)]
    )
