"""A signature's samples, what each is used for, and the error of a quantized model on them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.calibration import Samples, read_samples
from irtool.analysis.symbols import argument_position, entry_function, references_in
from irtool.dialects.func import Func
from irtool.errors import Error
from irtool.formats.signatures import signatures_of
from irtool.ir import Array, Op
from irtool.quantizer.engines import work_of

LEAST_SIGNAL = 1e-5
"""Smaller values, such as the mean of a centered tensor, are mostly f32's own rounding."""
_FEWEST_TO_SPLIT = 4
_MOST_HELD_OUT = 64
_MOST_PROBING = 16
_MOST_COMPARED = 96
_WORK_OF_CHECKING = 3e10


@dataclass(eq=False)
class Trial:
    """The samples of one signature. A sample is referred to by its index."""

    function: Func
    samples: Samples
    probes: bool = False
    """Whether to set some aside on which to choose among the roundings."""
    expected: dict[int, list[Array]] = field(default_factory=dict)
    """The float model's results for the samples that are `compared`."""

    @cached_property
    def _shuffled(self) -> list[int]:
        """A file often lists its samples class by class."""
        return np.random.default_rng(0).permutation(len(self.samples)).tolist()

    @cached_property
    def held_out(self) -> list[int]:
        """Those to which no weight is fitted, and which choose nothing but when to stop."""
        return self._shuffled[: min(len(self.samples) // _FEWEST_TO_SPLIT, _MOST_HELD_OUT)]

    @cached_property
    def _set_aside(self) -> list[int]:
        count = min(len(self.samples) // 6, _MOST_PROBING) if self.probes else 0
        return self._shuffled[len(self.held_out) :][:count]

    @cached_property
    def fitted(self) -> list[int]:
        return self._shuffled[len(self.held_out) + len(self._set_aside) :]

    @property
    def judged(self) -> list[int]:
        return self.held_out or self.compared

    @property
    def probing(self) -> list[int]:
        return self._set_aside or self.fitted[:_MOST_PROBING]

    @property
    def compared(self) -> list[int]:
        """The held-out ones come first."""
        return self._shuffled[:_MOST_COMPARED]

    @property
    def checked(self) -> list[int]:
        """As many of those as it is quick to run."""
        return self.affordable(self.compared, _WORK_OF_CHECKING, len(self.judged))

    @cached_property
    def work(self) -> float:
        return work_of(self.function, self.samples[0])

    def affordable(self, indices: list[int], work: float, least: int = 1) -> list[int]:
        return indices[: max(least, int(work / self.work))]

    @property
    def name(self) -> str:
        return next((each.key for each in signatures_of(self.function)), self.function.sym_name)


def entry_points(module: Op) -> list[Func]:
    called = {reference.name for reference in references_in(module)}
    return [each for each in module.walk(Func) if each.body.blocks and each.is_public and each.sym_name not in called]


def read_trials(module: Op, given: Mapping[Any, Any], function: str | None, *, probes: bool) -> list[Trial]:
    """A key is WHICH, or SIGNATURE/WHICH. Without `function`, a bare one serves each signature that it fits."""
    entries = entry_points(module)
    names = {name: each for each in entries for name in (each.sym_name, *(x.key for x in signatures_of(each)))}
    own: dict[Func, dict[Any, Any]] = {}
    bare = {}
    for key, array in given.items():
        signature, _, which = str(key).partition("/")
        if which and signature in names and not any(_has_argument(each, key) for each in entries):
            own.setdefault(names[signature], {})[which] = array
        else:
            bare[key] = array
    samples = {each: read_samples(each, arrays) for each, arrays in own.items()}
    takers = [entry_function(module, function)] if function or len(entries) < 2 else entries
    failures, used = [], set()
    for each in (each for each in takers if bare and each not in samples):
        arrays = {key: array for key, array in bare.items() if len(takers) == 1 or _has_argument(each, key)}
        try:
            samples[each] = read_samples(each, arrays)
            used |= set(arrays)
        except Error as error:
            failures += [error] if arrays else []
    if unused := [key for key in bare if key not in used]:
        raise failures[0] if failures else Error(f"no signature is left to take the calibration data '{unused[0]}'")
    return [Trial(each, samples[each], probes) for each in module.walk(Func) if each in samples]


def _has_argument(function: Func, which: Any) -> bool:
    try:
        argument_position(function, which)
    except Error:
        return False
    return True


@dataclass(frozen=True)
class Deviation:
    """How far one result is from the float model's."""

    squares: Array
    """For each sample, the sum of the squared differences."""
    signal: Array
    """Likewise of the float model's values."""

    @staticmethod
    def between(expected: Sequence[Array], actual: Sequence[Array]) -> "Deviation":
        return Deviation(*np.array(list(map(_sums, expected, actual)), np.float64).T)

    @property
    def relative(self) -> float:
        """The relative RMS error. It is infinite if a number became NaN or infinite."""
        return math.sqrt(self.squares.sum() / self.signal.sum())

    @property
    def bound(self) -> float:
        """`relative` and two standard errors more, since other samples will differ from these."""
        if (count := len(self.squares)) < 2 or not math.isfinite(self.relative):
            return self.relative
        spread = np.std(self.squares - self.relative**2 * self.signal, ddof=1) * math.sqrt(count) / self.signal.sum()
        return math.sqrt(self.relative**2 + 2 * spread)


def _sums(expected: Array, actual: Array) -> tuple[float, float]:
    """Integers are ids as often as amounts, so each that differs counts as wholly wrong."""
    if expected.dtype.kind in "iubOSU":
        differing = np.count_nonzero(expected != actual) if expected.shape == actual.shape else max(expected.size, 1)
        return int(differing), max(expected.size, 1)
    finite = np.isfinite(expected)  # a mask's infinities are left out
    wanted = expected[finite].astype(np.result_type(expected, np.float64))
    signal = np.vdot(wanted, wanted).real or max(wanted.size, 1) * LEAST_SIGNAL**2
    if expected.shape != actual.shape:  # as when a threshold lets one more box pass
        return signal, signal
    errors = actual[finite] - wanted
    return np.vdot(errors, errors).real if np.isfinite(errors).all() else math.inf, signal


def deviations(trial: Trial, results: Mapping[int, Sequence[Array]]) -> list[Deviation]:
    """For each result of the function, over the samples that `results` has."""
    return [
        Deviation.between([trial.expected[index][at] for index in results], [each[at] for each in results.values()])
        for at in range(len(trial.function.returned))
    ]
