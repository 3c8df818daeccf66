"""Runs a function on samples: in LiteRT where that is quicker, and else in irtool's interpreter."""

import math
import mmap
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

import irtool.lazy_numpy as np
from irtool.analysis.calibration import Samples
from irtool.analysis.interpreter import Interpreter
from irtool.dialects import tfl
from irtool.dialects.builtin import Module
from irtool.dialects.func import Func
from irtool.dialects.quant import UniformType
from irtool.errors import Error
from irtool.ir import Array, Block, Constant, Effects, Op, Region, TensorType, Value, clone, f32, place
from irtool.limits import MAX_LOOP_ITERATIONS
from irtool.passes.tfl.kernels import avoid_kernel_quirks
from irtool.rules.build.tfl import fused
from irtool.semantics import Tensor
from irtool.semantics.control import ControlFlow
from irtool.semantics.state import fresh_state
from irtool.targets import litert

Watcher = Callable[[Value, Array], None]
"""The array is valid only during the call."""
Disturbances = Mapping[Value, Array]
"""What to add to each value, before its users get it."""

_WORTH_A_PROCESS = 5e9
_WORK_OF_AN_OP = 3e6
_WORK_OF_AN_ELEMENT = 50


def work_of(function: Func, sample: Sequence[Array]) -> float:
    """Roughly what one run costs, in multiply-accumulates. Unlike a clock, it makes the same choices every time."""
    guess = max((size for array in sample for size in array.shape), default=1)

    def size(value: Value) -> int:
        return math.prod(each or (guess if axis else 1) for axis, each in enumerate(value.type.shape or ()))

    def work(op: Op) -> float:
        depth = size(op.filter) / ((op.results[0].type.shape or [1])[-1] or 1) if isinstance(op, tfl.Affine) else 0
        return _WORK_OF_AN_OP + sum(map(size, op.results)) * (_WORK_OF_AN_ELEMENT + depth)

    return sum(work(op) for op in function.walk() if not isinstance(op, Constant))


class Runner:
    """Runs one function in the interpreter. Arguments and results are real numbers, however they are stored."""

    def __init__(self, function: Func, watched: Sequence[Value] = (), disturbed: Sequence[Value] = ()) -> None:
        self.function, self.watched, self.disturbed = function, dict.fromkeys(watched), disturbed

    def run(
        self, sample: Sequence[Array], watcher: Watcher | None = None, added: Disturbances | None = None
    ) -> list[Array]:
        types = self.function.function_type
        elements = [type.element for type in types.inputs]
        arguments = [
            Tensor.of(element.stored(np.asarray(x)) if isinstance(element, UniformType) else x, element)
            for x, element in zip(sample, elements, strict=True)
        ]
        return [
            type.element.real(x) if isinstance(type.element, UniformType) else x
            for x, type in zip(self._run(arguments, watcher, added or {}), types.results, strict=True)
        ]

    def _run(self, arguments: list[Tensor], watcher: Watcher | None, added: Disturbances) -> list[Array]:
        def observe(value: Value, tensor: Tensor) -> None:
            if watcher and value in self.watched:
                watcher(value, tensor.data)

        with fresh_state():
            return [each.data for each in _Disturbed(observe, added).run(self.function.body, arguments, {})]


class _Disturbed(Interpreter):
    def __init__(self, observe: Callable[[Value, Tensor], None], added: Disturbances) -> None:
        super().__init__(observe, MAX_LOOP_ITERATIONS)
        self.added = added

    def evaluate(self, op: Op, operands: list[Tensor], values: dict[Value, Tensor]) -> Sequence[Tensor]:
        results = list(super().evaluate(op, operands, values))
        for position, value in enumerate(op.results):
            if value in self.added:
                results[position] = Tensor.of(results[position].data + self.added[value], f32)
        return results


class _Process:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        command = [sys.executable, "-P", Path(__file__).with_name("litert_process.py"), folder / "results"]
        with (folder / "log").open("wb") as log:
            self.child: Any = subprocess.Popen(
                list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
            )
        self.mapped: Any = b""
        self.loads = 0

    def load(self, module: Op) -> None:
        from irtool.formats.tflite import Settings, export_module, write_model

        last, self.loads = self.folder / f"{self.loads}.tflite", self.loads + 1
        path = self.folder / f"{self.loads}.tflite"
        with path.open("wb") as file:
            write_model(*export_module(module, Settings()), file)
        self._ask(str(path))
        last.unlink(missing_ok=True)  # only now, since Windows keeps a file that is mapped

    def run(self, arguments: Mapping[int, Array]) -> list[Array]:
        """The results are valid until the next run."""
        layout = self._ask({position: np.array(array, order="C") for position, array in arguments.items()})
        if (path := self.folder / "results").stat().st_size > len(self.mapped):
            with path.open("rb") as file:
                self.mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return [np.ndarray(shape, dtype, self.mapped, start) for start, shape, dtype in layout]

    def _ask(self, request: object) -> Any:
        try:
            pickle.dump(request, self.child.stdin)
            self.child.stdin.flush()
            answer = pickle.load(self.child.stdout)
        except (EOFError, BrokenPipeError):
            last_words = (self.folder / "log").read_text(errors="replace").strip().rpartition("\n")[2]
            answer = f"it ended with the status {self.child.wait()}, after '{last_words}'"
        if isinstance(answer, str):
            raise Error(f"LiteRT cannot run the model on the samples: {answer.rstrip('.')}")
        return answer

    def close(self) -> None:
        self.mapped = b""
        self.child.kill()
        with suppress(BrokenPipeError):
            self.child.communicate()


class _LiteRTRunner(Runner):
    """Its model gives each watched value as a further result, and takes what disturbs a value as a further argument."""

    def __init__(self, process: _Process, function: Func, watched: Sequence[Value], disturbed: Sequence[Value]) -> None:
        super().__init__(function, watched, disturbed)
        self.process, self.stale = process, set(disturbed)
        self.slots = {value: len(function.arguments) + at for at, value in enumerate(disturbed)}
        copy = Func.declare("main", [value.type for value in (*function.arguments, *disturbed)])
        twins: dict[Value, Value] = dict(zip(function.arguments, copy.arguments, strict=False))
        for op in function.body.entry.ops[:-1]:
            copy.body.entry.append(clone(op, twins))
            for value in filter(self.slots.__contains__, op.results):
                twins[value] = total = tfl.Add(
                    twins[value], copy.arguments[self.slots[value]], **fused(tfl.Activation.NONE)
                ).typed(value.type)
                place([total], copy.body.entry, location=op.location)
        # An argument is known here, so LiteRT need not give it back.
        self.given = list(dict.fromkeys(x for x in (*function.returned, *watched) if x not in function.arguments))
        copy.returns(*(twins[value] for value in self.given))
        module = Module(Region(Block((), [copy]))).typed()
        avoid_kernel_quirks(copy)
        process.load(module)

    def _run(self, arguments: list[Tensor], watcher: Watcher | None, added: Disturbances) -> list[Array]:
        given = {position: each.data for position, each in enumerate(arguments)}
        arrays: dict[Value, Array] = dict(zip(self.function.arguments, given.values(), strict=True))
        for value in self.stale:
            given[self.slots[value]] = np.zeros([size or 1 for size in value.type.shape or ()], np.float32)
        given |= {self.slots[value]: np.asarray(array, np.float32) for value, array in added.items()}
        self.stale = set(added)
        arrays |= zip(self.given, self.process.run(given), strict=True)
        for value in self.watched if watcher else ():
            watcher(value, arrays[value])  # type: ignore[misc]
        return [np.array(arrays[value]) for value in self.function.returned]


class Engine:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.process: _Process | None = None

    def load(
        self, function: Func, samples: Samples, watched: Sequence[Value] = (), disturbed: Sequence[Value] = ()
    ) -> Runner:
        """A runner for `function`, which takes the place of the last one. `samples` are those that it is for."""
        is_worth_it = self.process or work_of(function, samples[0]) * len(samples) > _WORTH_A_PROCESS
        if not (is_worth_it and _suits_litert(function) and find_spec("ai_edge_litert")):
            return Runner(function, watched, disturbed)
        self.process = self.process or _Process(self.folder)
        own = {*function.arguments, *(value for op in function.body.entry for value in op.results)}
        within = [value for value in watched if value in own]
        return _LiteRTRunner(self.process, function, within, disturbed)


def _suits_litert(function: Func) -> bool:
    """LiteRT shows nothing of what happens within a loop, and would carry state from one sample to the next."""
    ends = (*function.arguments, *function.returned)
    return all(isinstance(x.type, TensorType) and x.type.element.dtype.kind in "fiub" for x in ends) and not any(
        isinstance(op, ControlFlow | tfl.Custom | tfl.Recurrent)
        or op.regions
        or op.side_effects() is not Effects.NONE
        or not litert.runs(op)
        for op in function.body.entry.ops[:-1]
    )


@contextmanager
def started_engine() -> Iterator[Engine]:
    # The products are many and small, so further threads would only spin between them.
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1, "blas"):
        engine = Engine(Path(folder))
        try:
            yield engine
        finally:
            if engine.process:
                engine.process.close()
