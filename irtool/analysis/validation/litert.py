"""Checks that LiteRT computes from a written model what irtool computes from its module."""

import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.equivalence import CannotCompareError, Trial, record_trials
from irtool.analysis.equivalence.rounding import DisturbedRun
from irtool.analysis.equivalence.runs import Run
from irtool.analysis.equivalence.tolerance import Tolerance
from irtool.analysis.equivalence.trials import describe
from irtool.analysis.interpreter import CannotRunError, interpret
from irtool.analysis.validation.samples import UserSamples
from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import UniformType
from irtool.dialects.tfl.custom import DETECTION, TRANSPOSE_BIAS, detector_of
from irtool.errors import counted
from irtool.ir import (
    UNKNOWN,
    Array,
    Constant,
    Diagnostic,
    FloatType,
    IntegerType,
    IRError,
    Op,
    SymbolTable,
    Value,
    report,
)
from irtool.progress import showing
from irtool.semantics import Tensor
from irtool.semantics.tensor import spell

_KERNELS = {"AUTO": "its default delegate", "BUILTIN_WITHOUT_DEFAULT_DELEGATES": "its builtin kernels"}
_BEYOND_THE_KERNELS = ("infinite", "special", "NaN", "larger", "huge", "minute")
_SECONDS = 300
_VAST = 1e6
"""Past this, as when an extreme integer is cast, fast kernels such as that of sin give up."""
_MOST_STEPS = 2.0**31
"""The quantize kernel makes an i32 of a float before it clips it."""
_ABSOLUTE = 1 / 8
"""Fast kernels approximate functions such as tanh to a few units in the last place of a number of this size."""


def check_in_litert(
    path: Path, module: Op, samples: Mapping[Any, Any] | None, function: str | None, source: Op | None = None
) -> None:
    """Run the model at `path`, which was written from `module`. Its folder is free for scratch files.

    `source` is the module before it was lowered. An input on which that fails is not tried.
    """
    given = UserSamples.read(module, samples, function)
    calls = [
        _Call(entry, signature, trial)
        for entry, signature in _entries(module)
        for trial in _trials(entry, given, source)
    ]
    needs_delegate = any(op.custom_code == TRANSPOSE_BIAS for op in module.walk(tfl.Custom))
    tried = ["AUTO"] if needs_delegate else list(_KERNELS)
    jobs = [(call, kernels) for kernels in tried for call in calls]
    with showing("running the model in LiteRT"):
        answers = _ask_litert(path, [(str(path), kernels, *call.request) for call, kernels in jobs])
        for (call, kernels), answer in zip(jobs, answers, strict=False):
            if found := call.fault_in(answer):
                where = f"LiteRT, on {_KERNELS[kernels]},"
                raise IRError(f"{where} {found}, {describe(call.trial)}", call.function.location)
    caveat = "; of random results, only the shapes" if any(call.is_random for call in calls) else ""
    on = " and on ".join(_KERNELS[each] for each in tried)
    report(Diagnostic("remark", f"LiteRT agrees for {counted(len(calls), 'input')}, on {on}{caveat}", UNKNOWN))


def _entries(module: Op) -> Iterator[tuple[Func, str | None]]:
    """What LiteRT can call: the first subgraph, and the others by their signatures."""
    functions = module.walk(Func)
    first = min(functions, key=lambda each: (each.sym_name != "main", not each.is_public))
    yield first, None
    for function in functions:
        if function is not first and (keys := function.attributes.get("tf_saved_model.exported_names")):
            yield function, str(keys[0])


def _trials(function: Func, given: UserSamples, source: Op | None) -> list[Trial]:
    try:
        trials = record_trials(function, given.of(function), rounds=1, copy=False)
    except (CannotRunError, CannotCompareError) as error:
        why = error.diagnostics[0].message if isinstance(error, IRError) else error
        raise IRError(f"could not validate {function.reference} in LiteRT: {why}", function.location) from None
    given.check_all_ran(function, trials)
    for event in trials[0].run.stand_ins.events:
        if not event.is_random:
            message = f"could not validate {function.reference} in LiteRT: irtool cannot run '{event.op.op_name}'"
            raise IRError(message, event.op.location)
    if not (trials := [each for each in trials if not _leaves_slots_unset(function, each)]):
        why = "on each input tried, its detector leaves some results unset; give one with more objects as a --sample"
        raise IRError(f"could not validate {function.reference} in LiteRT: {why}", function.location)
    usual = [
        trial
        for trial in trials
        if trial.inputs.floats not in _BEYOND_THE_KERNELS and all(x.size != 0 for x in trial.arguments)
    ]
    original = source.lookup(function.sym_name) if isinstance(source, SymbolTable) else None
    return [trial for trial in usual if not (isinstance(original, Func) and _fails(original, trial))] or trials[:1]


def _leaves_slots_unset(function: Func, trial: Trial) -> bool:
    """Past the boxes that it has found, LiteRT's detector gives whatever its memory held."""
    detectors = [op for op in function.walk(tfl.Custom) if op.custom_code == DETECTION and op.meaning]
    found: dict[Value, Tensor] = {}
    if detectors:
        wanted = {op.results[3] for op in detectors}
        interpret(
            function, trial.arguments, lambda value, tensor: found.update({value: tensor} if value in wanted else {})
        )
    return any(
        found[op.results[3]].item() < detector_of(op).max_detections for op in detectors if op.results[3] in found
    )


def _fails(original: Func, trial: Trial) -> bool:
    """Only integers, such as an index out of range, are worth the run."""
    if not trial.fits(original) or not any(isinstance(x.element, IntegerType) for x in trial.arguments):
        return False
    try:
        Run(trial.inputs).call(original)
    except CannotRunError:
        return True
    return False


def _ask_litert(model: Path, jobs: Sequence[Any]) -> list[Any]:
    """The answer to each job, up to one on which the process died. A failure is a text."""
    jobs_path, answers_path = model.with_name("jobs"), model.with_name("answers")
    jobs_path.write_bytes(pickle.dumps(jobs))
    answers_path.touch()
    command = [sys.executable, "-P", Path(__file__).with_name("litert_process.py"), jobs_path, answers_path]
    try:
        ended = subprocess.run(list(map(str, command)), capture_output=True, errors="replace", timeout=_SECONDS)
        last_words = ended.stderr.strip().rpartition("\n")[2] or f"it ended with the status {ended.returncode:#x}"
        death = f"it crashed ({signal.strsignal(-ended.returncode)})" if ended.returncode < 0 else last_words
    except subprocess.TimeoutExpired:
        death = f"it was still running after {_SECONDS} seconds"
    answers = []
    with answers_path.open("rb") as file, suppress(EOFError, pickle.UnpicklingError):
        while True:
            answers.append(pickle.load(file))
    return [*answers, death]


@dataclass
class _Call:
    function: Func
    signature: str | None
    trial: Trial

    @property
    def is_random(self) -> bool:
        return bool(self.trial.run.stand_ins.events)

    @cached_property
    def request(self) -> tuple[str | None, dict[Any, Array], int]:
        names = self._names(self.function.arg_attrs, len(self.trial.arguments))
        arguments = {name: np.array(x.data, order="C") for name, x in zip(names, self.trial.arguments, strict=True)}
        return self.signature, arguments, 2 if self.trial.run.has_state else 1

    def _names(self, attributes: Sequence[Mapping[str, Any]] | None, count: int) -> Sequence[Any]:
        if self.signature is None:
            return range(count)
        return [str(each["tf_saved_model.index_path"][0]) for each in attributes or ()]

    def fault_in(self, answer: str | list[dict[Any, Array]]) -> str | None:
        name = self.function.reference
        if isinstance(answer, str):
            return f"cannot run {name}: {answer.rstrip('.')}"
        seen = {}
        for results, suffix in zip(answer, ("", " of a second call"), strict=False):
            for position, key in enumerate(self._names(self.function.res_attrs, len(self.trial.results))):
                label, array = f"result {position}{suffix}", results[key]
                if (expected := self.trial.run.seen.get(label)) is None:
                    continue
                if array.shape != expected.shape and (self.is_random or not array.size * expected.data.size):
                    return f"gives {label} of {name} the shape {list(array.shape)} instead of {spell(expected.shape)}"
                seen[label] = _as_result(array, expected)
        inputs, events = self.trial.inputs, self.trial.run.stand_ins.events
        tolerance = Tolerance(self.function, self.trial.run, lambda number: _DeviceRun(inputs, events, {}, number))
        if self.is_random or not (found := tolerance.departure(seen)):
            return None
        watch = _WatchedRun(inputs, events)
        watch.call(self.function)
        return None if watch.left_the_finite else f"computes {name} otherwise than irtool: {found}"


def _as_result(array: Array, expected: Tensor) -> Tensor:
    """Kernels clamp an infinity to the greatest finite number."""
    if array.dtype.kind == "f" and array.shape == expected.shape:
        is_clamped = np.isinf(expected.data) & (array == np.sign(expected.data) * np.finfo(array.dtype).max)
        array = np.where(is_clamped, expected.data, array)
    return Tensor.of(array, expected.element)


class _WatchedRun(Run):
    """Notes whether a NaN or an infinity arises, since what the kernels make of those is their own affair."""

    left_the_finite = False

    def compute(self, op: Op, operands: list[Tensor], values: dict[Value, Tensor]) -> Sequence[Tensor]:
        results = super().compute(op, operands, values)
        if operands and op.next_op and any(not isinstance(each, Constant) for each in op.operands):
            made = [x.data for x in results if isinstance(x.element, FloatType) and x.is_concrete]
            given = [x.data for x in operands if isinstance(x.element, FloatType)]
            overflows = any(np.isinf(each).any() for each in made) and all(np.isfinite(each).all() for each in given)
            is_vast = self.inputs.integers in ("extreme", "wide") and any((abs(each) > _VAST).any() for each in made)
            if isinstance(op, tfl.Quantize) and isinstance(grid := op.type.element, UniformType):
                overflows |= any((abs(each) >= _MOST_STEPS * min(grid.scales)).any() for each in given)
            self.left_the_finite |= overflows or is_vast or any(np.isnan(each).any() for each in made)
        return results


class _DeviceRun(DisturbedRun):
    """Disturbed as fast kernels are: they approximate, round quantized results otherwise, and quantize on the fly."""

    def compute(self, op: Op, operands: list[Tensor], values: dict[Value, Tensor]) -> Sequence[Tensor]:
        is_quantized = [isinstance(x.element, UniformType) for x in operands]
        if any(is_quantized[1:]) and isinstance(operands[0].element, FloatType):
            step = np.abs(operands[0].data).max(initial=0) / 127
            operands = [
                Tensor.of(operands[0].data + step * self.noise(operands[0].data.shape), operands[0].element),
                *operands[1:],
            ]
        results = super().compute(op, operands, values)
        return [self._approximated(x) for x in results] if operands else results

    def _approximated(self, x: Tensor) -> Tensor:
        if isinstance(element := x.element, UniformType) and x.is_concrete:
            noise = self.noise(x.data.shape)
            steps = np.sign(noise) * (np.abs(noise) > 0.75)
            return Tensor.of(np.clip(x.data + steps, *element.bounds), element)
        return self.disturbed(x, np.asarray(_ABSOLUTE, np.float32))
