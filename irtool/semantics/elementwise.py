"""Broadcasting, and the primitives that work element by element."""

import functools
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import zip_longest
from typing import Any

import irtool.lazy_numpy as np
from irtool import symbolic
from irtool.ir import Array, ComplexType, FloatType, Type, i1, shapes_compatible
from irtool.ir.elements import compact
from irtool.semantics import kernels
from irtool.semantics.requirements import require_one_of, unify
from irtool.semantics.state import is_running
from irtool.semantics.tensor import Dims, Kernel, ShapeError, Tensor, derive, spell
from irtool.symbolic import Dim, NotKnown, is_known, provably_differ, provably_le


@cache
def _approximated() -> set[Kernel]:
    """NumPy's float32 forms of these are an ulp or two off, and by how much depends on the processor."""
    return {
        np.exp,
        np.expm1,
        np.log,
        np.log1p,
        np.sin,
        np.cos,
        np.tan,
        np.sinh,
        np.cosh,
        np.tanh,
        np.power,
        kernels.power,
    }


def _dims_equal(a: Dim, b: Dim) -> bool:
    if a != b and not provably_differ(a, b):
        raise NotKnown(f"it depends on whether {a} == {b}")
    return a == b


def _dim_abs(a: Dim) -> Dim:
    return symbolic.maximum(a, -a)


def _dim_quotient(a: Dim, b: Dim) -> Dim:
    """a / b, toward zero."""
    magnitude = _dim_abs(a) // _dim_abs(b)
    return magnitude if (a >= 0) == (b >= 0) else -magnitude


def _on_each(function: Kernel) -> Kernel:
    return lambda *arrays: np.frompyfunc(function, len(arrays), 1)(*arrays)


@cache
def _on_dims() -> dict[Kernel, Kernel]:
    return {
        **{same: same for same in (np.add, np.subtract, np.multiply, np.negative, np.floor_divide, np.mod, np.square)},
        np.abs: _on_each(_dim_abs),
        np.maximum: _on_each(symbolic.maximum),
        np.minimum: _on_each(symbolic.minimum),
        kernels.add_all: kernels.add_all,
        kernels.clip: _on_each(lambda x, low, high: symbolic.maximum(symbolic.minimum(x, high), low)),
        kernels.divide: _on_each(_dim_quotient),
        kernels.floor_divide: np.floor_divide,
        kernels.floor_mod: np.mod,
        kernels.squared_difference: _on_each(lambda a, b: (a - b) * (a - b)),
        kernels.truncate_divide: _on_each(_dim_quotient),
        kernels.truncate_mod: _on_each(lambda a, b: a - b * _dim_quotient(a, b)),
    }


def broadcast_shapes(*shapes: Dims | None) -> Dims | None:
    known = [shape for shape in shapes if shape is not None]
    try:
        columns = zip_longest(*map(reversed, known), fillvalue=1)
        result = tuple([functools.reduce(_broadcast_dims, column) for column in columns])[::-1]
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
    positive = all(is_known(dim) and not symbolic.is_unwieldy(dim) and provably_le(1, dim) for dim in (a, b))
    return symbolic.maximum(a, b) if positive else symbolic.unknown()


def same_shape(shapes: Iterable[Dims | None], what: str = "the operands' shapes") -> Dims | None:
    """The one shape that all of `shapes` describe."""
    known = [shape for shape in shapes if shape is not None]
    try:
        columns = zip(*known, strict=True)
        return (
            tuple([functools.reduce(lambda a, b: unify(a, b, what), column) for column in columns]) if known else None
        )
    except (ValueError, ShapeError):
        raise ShapeError(f"needs {what} to be equal, but they are {' and '.join(map(spell, known))}") from None


def check_broadcast(operands: Sequence[Type], result: Type) -> None:
    """The ranked operands must broadcast, and to the last axes of the result."""
    if all(each.shape == result.shape for each in operands):
        return
    shape = broadcast_shapes(*(Tensor.of_type(each).shape for each in operands if each.rank is not None))
    wanted = Tensor(result.element, shape).type.shape or ()
    if result.shape is not None and not shapes_compatible(wanted, result.shape[::-1][: len(wanted)][::-1]):
        raise ShapeError(f"broadcasts its operands to {spell(shape)}, but declares {result}")


def _in_double(array: Array) -> Array:
    return compact(array).astype(np.float64) if array.dtype == np.float32 else compact(array)


def elementwise(kernel: Kernel, *inputs: Tensor, element: Type | None = None) -> Tensor:
    """`kernel` over the broadcast inputs. The result has the first one's element type unless `element` is given."""
    shape = broadcast_shapes(*(each.shape for each in inputs))

    folds = not is_running()

    def on_stored(*arrays: Array) -> Any:
        stored = _in_double if folds and kernel in _approximated() else compact
        return kernel(*map(stored, arrays))

    on_dims = _on_dims().get(kernel) if any(each.is_symbolic for each in inputs) else None
    return derive(element or inputs[0].element, shape, on_stored, *inputs, on_dims=on_dims)


def zipwise(kernel: Kernel, *inputs: Tensor, element: Type | None = None) -> Tensor:
    """As `elementwise`, for inputs that must all have one shape."""
    if not inputs:
        raise ShapeError("needs at least one input")
    shape = same_shape(each.shape for each in inputs)
    if not all(each.is_static for each in inputs):
        return Tensor(element or inputs[0].element, shape)
    result = elementwise(kernel, *inputs, element=element)
    return result if not result.element.dtype.hasobject else Tensor(result.element, shape)


def compare(kernel: Kernel, x: Tensor, y: Tensor) -> Tensor:
    """One of NumPy's comparisons. That of dimensions has contents where each outcome is provable."""
    result = elementwise(kernel, x, y, element=i1)
    if x.is_symbolic or y.is_symbolic:
        # Ordering two `Dim`s raises NotKnown of itself where it is not provable, but `==` just gives False.
        equalities: dict[Kernel, Kernel] = {np.equal: _dims_equal, np.not_equal: lambda a, b: not _dims_equal(a, b)}
        on_dims = _on_each(equalities[kernel]) if kernel in equalities else kernel
        with suppress(NotKnown):
            return Tensor.of(on_dims(x.dim_array(), y.dim_array()), i1)
    return result


def select(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """`x` where the condition holds, and `y` elsewhere. All three broadcast."""
    result = elementwise(np.where, condition, x, y, element=x.element)
    if result.is_concrete or not condition.is_concrete or not result.can_hold_dims:
        return result
    chosen = functools.partial(np.where, condition.data)
    return derive(x.element, result.shape, chosen, x, y, on_dims=chosen)


def select_rows(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """As `select`, but only the condition broadcasts: it is a scalar, or a vector along the first axis."""
    shape = same_shape([x.shape, y.shape], "the shapes to choose between")
    if condition.shape is not None and len(condition.shape) > 1:
        shape = same_shape([shape, condition.shape], "the shapes of the condition and the choices")
    elif condition.shape and shape is not None:
        if not shape:
            raise ShapeError(f"needs a scalar condition for scalars, but it has the shape {spell(condition.shape)}")
        shape = (unify(shape[0], condition.dims[0], "the condition's length and the first size"), *shape[1:])
        column = (shape[0],) + (1,) * (len(shape) - 1)
        condition = derive(i1, column, lambda array: array.reshape(column), condition)
    return (
        select(condition, x, y) if condition.is_concrete and x.is_static and y.is_static else Tensor(x.element, shape)
    )


def filled_like(x: Tensor, value: int) -> Tensor:
    """It has contents as soon as the shape of `x` is known. A string's zero is empty."""
    if x.element.dtype.hasobject:
        return derive(x.element, x.shape, lambda _: b"", x)
    return derive(x.element, x.shape, lambda: value)


def cast(x: Tensor, element: Type) -> Tensor:
    """Convert as C does: floats truncate toward zero, integers wrap, and a complex number gives its real part."""
    if x.element is element:
        return x
    if x.element.dtype.hasobject or element.dtype.hasobject:
        return Tensor(element, x.shape)
    if element is i1 and x.is_symbolic:
        return compare(np.not_equal, x, Tensor.of(0, x.element))

    def kernel(array: Array) -> Array:
        array = compact(array)
        if array.dtype.kind == "c" and element.dtype.kind not in "cb":
            array = array.real
        is_truncated = isinstance(x.element, FloatType | ComplexType) and element.dtype.kind in "iu"
        return kernels.float_to_integer(array, element.dtype) if is_truncated else array

    keeps_dims = x.is_symbolic and element.dtype.kind == "i" and element.dtype.itemsize >= 4
    return derive(element, x.shape, kernel, x, on_dims=kernel if keeps_dims else None)


def part_of_complex(kernel: Kernel, x: Tensor) -> Tensor:
    """A real function, such as `np.imag`, of complex numbers."""
    return elementwise(kernel, x, element=x.element.part if isinstance(x.element, ComplexType) else x.element)


def clamp(x: Tensor, low: float | None = None, high: float | None = None) -> Tensor:
    def kernel(array: Array) -> Array:
        if array.dtype.kind == "u" and low is not None:
            return np.clip(array, max(low, 0), high)
        return np.clip(array, low, high)

    if not x.is_symbolic:
        return elementwise(kernel, x)
    for extreme, bound in ((np.maximum, low), (np.minimum, high)):
        x = x if bound is None else elementwise(extreme, x, Tensor.of(bound, x.element))
    return x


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
