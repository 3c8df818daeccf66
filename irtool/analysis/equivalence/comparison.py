"""Compares two tensors, each element within a tolerance of its own."""

import irtool.lazy_numpy as np
from irtool.dialects.quant import UniformType
from irtool.ir import Array, ComplexType, FloatType, Type
from irtool.semantics import Tensor
from irtool.semantics.tensor import spell

_MARGIN = 4
"""How many times further than any disturbed run of the source a result may stray."""


def float_part(element: Type) -> FloatType | None:
    part = element.part if isinstance(element, ComplexType) else element
    return part if isinstance(part, FloatType) else None


def rounding_error(element: FloatType) -> float:
    """The relative error that one op is allowed. Narrow types have few digits to spare."""
    return 2.0**-element.precision * (32 if element.width >= 32 else 2)


def least_normal(element: FloatType) -> float:
    return 2.0 ** (2 - 2 ** (element.width - element.precision - 1))


def distance(a: Tensor, b: Tensor) -> Array:
    """For each element: 0 where they are alike, and infinite where no rounding leads from one to the other."""
    x, y = _numbers(a), _numbers(b)
    if x.dtype.kind not in "fc" or y.dtype.kind not in "fc":
        return np.where(x == y, 0, np.inf)
    with np.errstate(all="ignore"):
        gaps = np.asarray(np.abs(x - y))
        if np.isfinite(gaps).all():
            return gaps
        # C leaves open which parts of a complex number that is not finite are infinite, and which are NaN.
        is_void = (lambda z: ~np.isfinite(z)) if x.dtype.kind == "c" else np.isnan
        return np.where((x == y) | (is_void(x) & is_void(y)), 0, np.where(np.isnan(gaps), np.inf, gaps))


def tensor_difference(expected: Tensor, actual: Tensor, spread: Array | float = 0.0) -> str | None:
    """How `actual` differs by more than rounding explains. `spread` is how far rounding moves each element."""
    if expected.shape != actual.shape:
        return None if np.all(spread == np.inf) and np.size(spread) else _other_shape(expected, actual)
    if expected.element is actual.element and np.array_equal(expected.data, actual.data):
        return None
    if (kinds := {_numbers(each).dtype.kind in "fc" for each in (expected, actual)}) == {True, False}:
        return f"has elements of type {actual.element} instead of {expected.element}"
    gaps = distance(expected, actual)
    wrong = gaps > _MARGIN * spread + (_last_digits(expected, actual) if True in kinds else 0)
    if not wrong.any():
        return None
    at = np.unravel_index(np.where(wrong, gaps, -1).argmax(), gaps.shape)
    got, wanted = (_spelled(_numbers(each)[at]) for each in (actual, expected))
    others = f", and {wrong.sum() - 1} more of its {wrong.size} elements differ" if wrong.sum() > 1 else ""
    return f"is {got} instead of {wanted}{f' at {list(map(int, at))}' if at else ''}{others}"


def _other_shape(expected: Tensor, actual: Tensor) -> str:
    return f"has the shape {spell(actual.shape)} instead of {spell(expected.shape)}"


def _last_digits(expected: Tensor, actual: Tensor) -> Array | float:
    """What rounding the result itself may cost."""
    elements = (expected.element, actual.element)
    if steps := [max(each.scales) for each in elements if isinstance(each, UniformType)]:
        return 1.001 * max(steps)
    part = float_part(expected.element)
    assert part
    sizes = np.abs(_numbers(expected))
    return np.where(np.isfinite(sizes), sizes, 0) * (2 * rounding_error(part)) + least_normal(part)


def _numbers(tensor: Tensor) -> Array:
    element, array = tensor.element, tensor.data
    if isinstance(element, UniformType):
        return np.asarray(element.real(array))
    return array.astype(np.float32) if isinstance(element, FloatType) and element.width < 32 else array


def _spelled(number: object) -> str:
    return str(number)[:60]
