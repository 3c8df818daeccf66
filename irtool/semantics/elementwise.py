"""Broadcasting, and the primitives that work element by element."""

from collections.abc import Iterable
from functools import reduce
from itertools import zip_longest
from typing import Any

import numpy as np

from irtool import symbolic
from irtool.ir import Array, Type
from irtool.ir.elements import compact
from irtool.semantics.ledger import require_one_of, unify
from irtool.semantics.tensor import Dims, Kernel, ShapeError, Tensor, derive, spell
from irtool.symbolic import Dim, is_known, provably_differ, provably_le

_ON_DIMS: dict[Kernel, Kernel] = {
    **{ufunc: ufunc for ufunc in (np.add, np.subtract, np.multiply, np.negative, np.floor_divide, np.mod, np.square)},
    np.maximum: np.frompyfunc(symbolic.maximum, 2, 1),
    np.minimum: np.frompyfunc(symbolic.minimum, 2, 1),
}


def broadcast_shapes(*shapes: Dims | None) -> Dims | None:
    known = [shape for shape in shapes if shape is not None]
    try:
        columns = zip_longest(*map(reversed, known), fillvalue=1)
        result = tuple([reduce(_broadcast_dims, column) for column in columns])[::-1]
    except ShapeError:
        raise ShapeError(f"cannot broadcast the shapes {' and '.join(map(spell, known))}") from None
    return result if len(known) == len(shapes) else None


def _broadcast_dims(a: Dim, b: Dim) -> Dim:
    if a == b or 1 in (a, b):
        return b if a == 1 else a
    if provably_differ(a, 1) and provably_differ(b, 1):
        return unify(a, b, "sizes")
    for fixed, other in ((a, b), (b, a)):
        if provably_differ(fixed, 1):
            require_one_of(other, fixed, 1)
            return fixed
    positive = is_known(a) and is_known(b) and provably_le(1, a) and provably_le(1, b)
    return symbolic.maximum(a, b) if positive else symbolic.unknown()


def same_shape(shapes: Iterable[Dims | None], what: str = "the operands' shapes") -> Dims | None:
    """The one shape that all of `shapes` describe."""
    known = [shape for shape in shapes if shape is not None]
    try:
        columns = zip(*known, strict=True)
        return tuple([reduce(lambda a, b: unify(a, b, what), column) for column in columns]) if known else None
    except (ValueError, ShapeError):
        raise ShapeError(f"needs {what} to be equal, but they are {' and '.join(map(spell, known))}") from None


def elementwise(kernel: Kernel, *inputs: Tensor, element: Type | None = None) -> Tensor:
    """`kernel` over the broadcast inputs. The result has the first one's element type unless `element` is given."""
    shape = broadcast_shapes(*(each.shape for each in inputs))

    def on_stored(*arrays: Array) -> Any:
        return kernel(*map(compact, arrays))

    return derive(element or inputs[0].element, shape, on_stored, *inputs, on_dims=_ON_DIMS.get(kernel))


def cast(x: Tensor, element: Type) -> Tensor:
    """Convert as C does: floats truncate toward zero, integers wrap, and a complex number gives its real part."""

    def kernel(array: Array) -> Array:
        array = compact(array)
        return array.real if array.dtype.kind == "c" and element.dtype.kind not in "cb" else array

    return derive(element, x.shape, kernel, x, on_dims=kernel if element.dtype.itemsize >= 4 else None)


def clamp(x: Tensor, low: float | None = None, high: float | None = None) -> Tensor:
    def kernel(array: Array) -> Array:
        if array.dtype.kind == "u" and low is not None:
            return np.clip(array, max(low, 0), high)
        return np.clip(array, low, high)

    return elementwise(kernel, x)


def add_bias(x: Tensor, bias: Tensor | None, axis: int = -1) -> Tensor:
    """Add one value for each index along `axis`."""
    if bias is None:
        return x
    if x.shape is None:
        return x.without_contents()
    axis = x.axis(axis)
    channels = unify(x.dims[axis], bias.size, "the channels and the bias's length") if bias.shape else x.dims[axis]
    shape = (*x.dims[:axis], channels, *x.dims[axis + 1 :])
    along_axis = (-1,) + (1,) * (x.rank - axis - 1)
    return derive(x.element, shape, lambda array, b: compact(array) + compact(b.reshape(along_axis)), x, bias)
