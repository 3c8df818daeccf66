"""What is known of a value, and how a primitive makes its result."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array, Constant, IndexType, IntegerType, TensorType, Type, Value
from irtool.ir.elements import compact, spread, wrap_to_width
from irtool.ir.types import element_of_dtype
from irtool.lazy_numpy import ArrayLike
from irtool.limits import MAX_LISTED_INTEGERS, MAX_RANK, MAX_RUN_ELEMENTS
from irtool.symbolic import Dim, Expr, NotKnown, is_known, may_wrap, provably_le, unknown, unknown_integer

Dims = tuple[Dim, ...]
Kernel = Callable[..., Any]

MAX_SYMBOLIC_ELEMENTS = 64
"""An integer tensor up to this size may hold dimensions, as the result of a shape computation does."""


class ShapeError(Exception):
    """The operands provably do not fit the op. The message goes on from the op's name."""


class Tensor:
    """An element type, a shape in `Dim`s (None if unranked), and the contents where they are known.

    Contents are computed when first asked for, so a question about shapes costs no arithmetic.
    """

    __slots__ = ("_contents", "_guesses", "element", "is_symbolic", "shape")

    def __init__(
        self, element: Type, shape: Iterable[Dim] | None, contents: Array | Callable[[], Any] | None = None
    ) -> None:
        self.element = element
        self.shape = None if shape is None else tuple([dim if isinstance(dim, Expr) else int(dim) for dim in shape])
        self.is_symbolic = False
        self._contents = contents
        self._guesses: Array | None = None

    @staticmethod
    def of(values: ArrayLike, element: Type | None = None) -> Tensor:
        array = np.asarray(values)
        element = element or element_of_dtype(array.dtype)
        return Tensor(element, array.shape, _converted(array, element))

    @staticmethod
    def of_dims(dims: Any, element: Type) -> Tensor:
        """An integer tensor of a `Dim`, or of (nested) sequences of them."""
        array = np.array(dims, object)
        if not any(isinstance(dim, Expr) for dim in array.flat):
            return Tensor.of(np.array(array % 2**64, np.uint64).astype(np.int64), element)
        tensor = Tensor(element, array.shape, array)
        tensor.is_symbolic = True
        return tensor

    @staticmethod
    def of_type(type: Type) -> Tensor:
        shape = type.shape if isinstance(type, TensorType) else ()
        return Tensor(type.element, None if shape is None else [unknown() if dim is None else dim for dim in shape])

    @staticmethod
    def of_value(value: Value) -> Tensor:
        """What the value's type tells, and its contents if it is a constant."""
        if isinstance(value, Constant) and (contents := value.contents) is not None:
            return Tensor(value.type.element, contents.shape, contents)
        return Tensor.of_type(value.type)

    # Shape

    @property
    def type(self) -> TensorType:
        shape = None if self.shape is None else tuple([None if isinstance(d, Expr) else d for d in self.shape])
        return TensorType(shape, self.element)

    @property
    def dims(self) -> Dims:
        if self.shape is None:
            raise NotKnown("the rank of an operand is not known")
        return self.shape

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def size(self) -> Dim:
        return product(self.dims)

    @property
    def is_static(self) -> bool:
        return self.shape is not None and Expr not in map(type, self.shape)

    def with_rank(self, rank: int, role: str = "an operand") -> Tensor:
        """This tensor, which must have `rank` if it has any."""
        if self.shape is None:
            if rank > MAX_RANK:
                raise ShapeError(f"needs {role} of rank {rank}, which is past the limit of {MAX_RANK}")
            return Tensor(self.element, [unknown() for _ in range(rank)])
        if len(self.shape) != rank:
            raise ShapeError(f"needs {role} of rank {rank}, but it has the shape {spell(self.shape)}")
        return self

    def axis(self, axis: int, spare: int = 0) -> int:
        """`axis` counted from the front, in a rank that is `spare` larger than this one's."""
        rank = self.rank + spare
        if not -rank <= axis < rank:
            raise ShapeError(f"needs an axis in [{-rank}, {rank}) for the shape {spell(self.dims)}, but has {axis}")
        return axis % rank

    # Contents

    @property
    def is_concrete(self) -> bool:
        return self._contents is not None and not self.is_symbolic

    @property
    def data(self) -> Array:
        if self._contents is None or self.is_symbolic:
            raise NotKnown("it depends on data")
        if callable(self._contents):
            affordable(self.dims)
            with np.errstate(all="ignore"):
                array = np.asarray(self._contents(), object if self.element.dtype.hasobject else None)
                stored = _converted(compact(array), self.element)
            assert array.ndim == 0 or array.ndim == self.rank, f"a kernel gave {array.shape} for {self.shape}"
            self._contents = spread(stored, self.dims)  # type: ignore[arg-type]
        return self._contents

    @property
    def is_splat(self) -> bool:
        """Whether the contents are known and stored as one element."""
        return self.is_concrete and compact(self.data).size == 1

    def ints(self) -> tuple[int, ...]:
        return tuple(map(int, self._integers().reshape(-1).tolist()))

    def _integers(self) -> Array:
        """The contents of an operand that holds sizes, axes or indices."""
        if self.is_concrete and not provably_le(self.size, MAX_LISTED_INTEGERS):
            raise NotKnown(f"an operand lists more than {MAX_LISTED_INTEGERS} sizes, axes or indices")
        if self.data.dtype.kind not in "iub":
            raise ShapeError(f"needs integers as sizes, axes and indices, but has a {self.type}")
        return self.data

    def item(self) -> Any:
        """The one element, as a Python value."""
        if self.data.size != 1:
            raise ShapeError(f"needs a single value, but has a tensor of the shape {spell(self.dims)}")
        return self.data.item()

    def index(self) -> int:
        """The one element, which must be an integer."""
        self._integers()
        return int(self.item())

    @property
    def can_hold_dims(self) -> bool:
        is_integer = isinstance(self.element, IndexType | IntegerType) and self.element.width >= 16
        return is_integer and self.is_static and provably_le(self.size, MAX_SYMBOLIC_ELEMENTS)

    def dim_array(self) -> Array:
        """The elements as `Dim`s. Each that is not known is an unknown of its own."""
        if self.is_symbolic:
            return self._contents  # type: ignore[return-value]
        if self.is_concrete:
            return self._integers().astype(object)
        if not self.can_hold_dims:
            raise NotKnown("the length of a shape operand is not known")
        if self._guesses is None:
            guesses: Any = [unknown_integer(_limits(self.element)) for _ in range(self.type.size or 0)]
            self._guesses = np.array(guesses, object).reshape(self.type.static_shape)
        return self._guesses

    def elements(self) -> Dims:
        return tuple(self.dim_array().flat)

    def without_contents(self) -> Tensor:
        return Tensor(self.element, self.shape)

    def settled(self) -> Tensor:
        """This tensor with no computation pending: small contents are computed, and large ones forgotten."""
        if not callable(self._contents):
            return self
        if provably_le(self.size, MAX_SYMBOLIC_ELEMENTS):
            with suppress(NotKnown):  # as for a division by zero
                return Tensor(self.element, self.shape, self.data)
        return self.without_contents()

    def __repr__(self) -> str:
        return f"Tensor({self.element}, {spell(self.shape)})"


def derive(
    element: Type, shape: Iterable[Dim] | None, kernel: Kernel, *inputs: Tensor, on_dims: Kernel | None = None
) -> Tensor:
    """A primitive's result. It has contents, from `kernel` on the inputs' arrays, when all the inputs have.

    `on_dims` is the kernel for arrays of `Dim`s, if the primitive may be part of a shape computation.
    A kernel may return any array that broadcasts to the shape, of any dtype that converts to the element's.
    """
    result = Tensor(element, shape)
    if result.is_static and all(each.is_concrete for each in inputs):
        result._contents = lambda: _computed(kernel, inputs)
    elif on_dims and result.can_hold_dims and all(each.can_hold_dims for each in inputs):
        try:
            dims = np.broadcast_to(on_dims(*(each.dim_array() for each in inputs)), result.type.static_shape or ())
            return Tensor.of_dims(_wrapped(dims, element, inputs), element)
        except (NotKnown, ZeroDivisionError):
            pass
    return result


def _limits(element: Type) -> tuple[int, int]:
    assert isinstance(element, IndexType | IntegerType)
    half = 1 << element.width - 1
    return (0, 2 * half - 1) if element.signedness == "u" else (-half, half - 1)


def _wrapped(dims: Array, element: Type, inputs: Sequence[Tensor]) -> Array:
    """`dims` as integers of type `element` hold them. One that may overflow is no longer known."""
    low, high = limits = _limits(element)
    # Sizes that are only combined with each other, as in the product of a shape, make a size again.
    greatest_factor = math.inf if len(inputs) == 1 else math.isqrt(2 * high)

    def held(dim: Dim) -> Dim:
        if not isinstance(dim, Expr):
            return (int(dim) - low) % (high - low + 1) + low
        if not may_wrap(dim, limits, greatest_factor):
            return dim
        is_copy = any(x.element is element and dim in x.elements() for x in inputs)
        return dim if is_copy else unknown_integer(limits)

    return np.array([held(dim) for dim in dims.flat], object).reshape(dims.shape)


def _computed(kernel: Kernel, inputs: Sequence[Tensor]) -> Any:
    arrays = [each.data for each in inputs]
    try:
        return kernel(*arrays)
    except Exception as error:
        blame_elements(error, inputs)
        raise


def blame_elements(error: Exception, inputs: Sequence[Tensor]) -> None:
    """Raise NotKnown if `error` says that some arithmetic is not defined for the elements, which verifiers allow."""
    if not isinstance(error, TypeError | ValueError | AttributeError):
        return
    elements = dict.fromkeys(each.element for each in inputs if each.is_concrete)
    odd_kinds = "bcO" if isinstance(error, TypeError) else "O"  # booleans, complex numbers and strings
    if "ufunc" in str(error) or any(each.dtype.kind in odd_kinds for each in elements):
        raise NotKnown(f"it is not defined for elements of {' and '.join(map(str, elements))}") from error


def rearrange(shape: Iterable[Dim] | None, kernel: Kernel, *sources: Tensor) -> Tensor:
    """The result of a primitive whose every element is one of the sources'. A splat stays a splat."""

    def sparing_splats(*arrays: Array) -> Any:
        stored = [compact(array) for array in arrays]
        if all(each.size == 1 and each.tobytes() == stored[0].tobytes() for each in stored):
            return stored[0].reshape(())
        return kernel(*arrays)

    return derive(sources[0].element, shape, sparing_splats, *sources, on_dims=kernel)


def affordable(shape: Iterable[Any]) -> tuple[int, ...]:
    """The shape of an array that a kernel is about to build, unless it is too large."""
    sizes = tuple(map(int, shape))
    if len(sizes) > MAX_RANK:
        raise NotKnown(f"rank {len(sizes)} is past the limit of {MAX_RANK}")
    if math.prod(filter(None, sizes)) > MAX_RUN_ELEMENTS:
        raise NotKnown(f"it takes an array of {spell(sizes)}, which is past the limit of {MAX_RUN_ELEMENTS} elements")
    return sizes


def as_sizes(dims: Iterable[Dim]) -> Dims:
    """The elements of a shape operand as the sizes of a result."""
    dims = tuple(dims)
    if any(provably_le(dim, -1) for dim in dims):
        raise ShapeError(f"would have a negative size in the shape {spell(dims)}")
    return tuple(dim if is_known(dim) or provably_le(0, dim) else unknown() for dim in dims)


def product(dims: Iterable[Dim]) -> Dim:
    return math.prod(dims)


def spell(shape: Iterable[Dim] | None) -> str:
    return "*" if shape is None else f"[{', '.join(str(dim) if is_known(dim) else '?' for dim in shape)}]"


def _converted(array: Array, element: Type) -> Array:
    return wrap_to_width(array.astype(element.dtype, copy=False), element)
