"""The user's samples of a function's inputs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import irtool.lazy_numpy as np
from irtool.analysis.symbols import argument_names, argument_position
from irtool.dialects.func import Func
from irtool.errors import Error, counted
from irtool.ir import Array, FloatType, IntegerType, Type, shapes_compatible
from irtool.semantics import Tensor

T = TypeVar("T")
Samples = Sequence[Sequence[Array]]
"""For each run, an array for each argument."""


def read_samples(function: Func, given: Mapping[Any, Any]) -> Samples:
    """`given` has an array for each argument, with a sample in each row. All are checked, and none is copied."""

    def runs(array: Any, type: Type, role: str) -> list[Array]:
        try:
            return _runs(np.asarray(array), type)
        except ValueError as error:
            raise Error(f"the calibration data for {role}, a {type}, {error}") from None

    return runs_of(function, given, "--calibration", "calibration data", runs) or [()]


def runs_of(
    function: Func, given: Mapping[Any, Any], flag: str, noun: str, read: Callable[[Any, Type, str], Sequence[T]]
) -> list[tuple[T, ...]]:
    """For each run, a value of each argument. `read` gets what is `given` for one, its type, and what to call it."""
    arrays = {argument_position(function, which): array for which, array in given.items()}
    if len(arrays) < len(given):
        raise Error(f"an argument has {noun} twice, under two names")
    columns = []
    for position, type in enumerate(function.function_type.inputs):
        role = f"argument {position} ({argument_names(function, position)[0]}) of {function.reference}"
        if position not in arrays:
            raise Error(f"{role} has no {noun}; add {flag} {position}=samples.npy")
        columns.append(read(arrays[position], type, role))
    if len(counts := {len(column) for column in columns}) > 1:
        raise Error(f"there are {min(counts)} samples for one argument and {max(counts)} for another")
    return list(zip(*columns, strict=True))


def _runs(rows: Array, type: Type) -> list[Array]:
    """A row is a whole argument, or one item of its batch."""
    if not rows.size:
        raise ValueError(f"is empty: it has the shape {list(rows.shape)}")
    _check_elements(rows, type.element)
    shape = type.shape
    if rows.ndim and shape is not None and shapes_compatible(rows.shape[1:], shape):
        return list(rows)
    if not rows.ndim or shape == () or not shapes_compatible(rows.shape[1:], shape and shape[1:]):
        wanted = ", ".join(["N", *(str(size or "?") for size in (shape or ())[1:])])
        raise ValueError(f"has the shape {list(rows.shape)}, but N samples have the shape [{wanted}]")
    if len(rows) % (batch := (shape and shape[0]) or 1):
        raise ValueError(f"has {counted(len(rows), 'row')}, which make no whole batches of {batch}")
    return np.split(rows, len(rows) // batch)


def _check_elements(rows: Array, element: Type) -> None:
    is_integer = isinstance(element, IntegerType) and element.width > 1
    if rows.dtype.kind not in ("f" if isinstance(element, FloatType) else "iu" if is_integer else element.dtype.kind):
        raise ValueError(f"holds {rows.dtype}, not {element.dtype}")
    for index, row in enumerate(np.atleast_1d(rows) if rows.dtype.kind in "iuf" else ()):
        with np.errstate(over="ignore"):
            converted = row.astype(element.dtype)
        if not (fits := converted == row if is_integer else np.isfinite(converted)).all():
            place = [index, *np.argwhere(~fits)[0].tolist()]
            raise ValueError(f"holds {row[~fits][0]} at {place}, which is no finite {element.dtype}")


def as_arguments(function: Func, sample: Sequence[Array]) -> list[Tensor]:
    return [Tensor.of(array, type.element) for array, type in zip(sample, function.function_type.inputs, strict=True)]
