"""Whether a function still gives the results that it gave."""

from collections.abc import Sequence
from dataclasses import dataclass

import irtool.lazy_numpy as np
from irtool.analysis.interpreter import CannotRunError, RunFaultError, interpret
from irtool.analysis.samples import random_tensor
from irtool.dialects.func import Func
from irtool.dialects.quant import UniformType
from irtool.errors import Error
from irtool.ir import Array, ComplexType, FloatType, Type, none, shapes_compatible
from irtool.semantics import Tensor
from irtool.semantics.tensor import spell

_TRIALS = 2
_ITERATIONS = 1000
# For what the argument types leave open: sizes by axis, and a rank. The first few that the function accepts are used.
_GUESSES = [((2, 3, 4, 5), 2), ((3,), 4), ((2,), 1), ((1,), 4), ((2, 8, 8, 8), 4), ((4,), 3), ((1,), 0), ((1, 32), 2)]
_MOST_INPUT_ELEMENTS = 1 << 24


@dataclass(frozen=True)
class Trial:
    arguments: Sequence[Tensor]
    results: Sequence[Tensor]


def record_trials(function: Func) -> list[Trial]:
    """What `function` gives on seeded inputs. Raises the first error if it runs on none of them."""
    types = function.function_type.inputs
    if sum(type.size or 0 for type in types) > _MOST_INPUT_ELEMENTS:
        raise Error(f"its inputs hold more than {_MOST_INPUT_ELEMENTS} elements")
    if not function.function_type.results:
        raise Error("it has no results to compare")
    trials: list[Trial] = []
    errors: list[Error] = []
    for seed, (sizes, rank) in enumerate(_GUESSES if types else _GUESSES[:1]):
        rng = np.random.default_rng(seed)
        arguments = [random_tensor(type, rng, sizes, rank) for type in types]
        try:
            trials.append(Trial(arguments, interpret(function, arguments, iterations=_ITERATIONS)))
        except CannotRunError as error:
            errors.append(error)
        if len(trials) == _TRIALS:
            break
    if not trials:
        raise errors[0]
    return trials


def difference(function: Func, trials: Sequence[Trial]) -> str | None:
    """How `function` departs from `trials`, if it does. Raises Error where they cannot be compared."""
    fitting = [trial for trial in trials if _fits(trial.arguments, function.function_type.inputs)]
    if not fitting:
        raise Error("the pass changed its arguments")
    for trial in fitting:
        try:
            results = interpret(function, trial.arguments, iterations=_ITERATIONS)
        except RunFaultError as error:
            return f"it no longer runs, since {error.diagnostics[0].message}"
        if len(results) != len(trial.results):
            return f"it gives {len(results)} results instead of {len(trial.results)}"
        for position, pair in enumerate(zip(trial.results, results, strict=True)):
            if found := tensor_difference(*pair):
                return f"result {position} {found}"
    return None


def tensor_difference(expected: Tensor, actual: Tensor) -> str | None:
    """How `actual` differs by more than rounding explains, if it does."""
    if expected.element is none or actual.element is none:
        return None
    if expected.shape != actual.shape:
        return f"has the shape {spell(actual.shape)} instead of {spell(expected.shape)}"
    if expected.element.dtype.hasobject or actual.element.dtype.hasobject:
        return None if np.array_equal(expected.data, actual.data) else "has other elements"
    if expected.element is actual.element and np.array_equal(expected.data, actual.data):
        return None
    wanted, got = _real(expected), _real(actual)
    with np.errstate(all="ignore"):
        alike = (wanted == got) | (np.isnan(wanted) & np.isnan(got))
        errors = np.where(alike, 0, np.nan_to_num(np.abs(wanted - got), nan=np.inf, posinf=np.inf))
        magnitude = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    if errors.max(initial=0) <= max(_tolerance(each.element, magnitude) for each in (expected, actual)):
        return None
    at = np.unravel_index(errors.argmax(), errors.shape)
    return f"is off by up to {errors[at]:.6g}: {got[at]:.6g} instead of {wanted[at]:.6g} at {list(map(int, at))}"


def _fits(arguments: Sequence[Tensor], types: Sequence[Type]) -> bool:
    return len(arguments) == len(types) and all(
        each.element is type.element and shapes_compatible(each.type.shape, type.shape)
        for each, type in zip(arguments, types, strict=True)
    )


def _real(tensor: Tensor) -> Array:
    element, array = tensor.element, tensor.data
    if isinstance(element, UniformType):
        return element.real(array)
    return array.astype(np.clongdouble if array.dtype.kind == "c" else np.longdouble)


def _tolerance(element: Type, magnitude: float) -> float:
    match element:
        case UniformType():
            return 1.001 * max(element.scales)
        case FloatType(precision=bits) | ComplexType(part=FloatType(precision=bits)):
            # Half the digits: a rewrite may add in another order, and sums cancel.
            return 2 ** (-bits / 2) * max(magnitude, 1e-3)
    return 0
