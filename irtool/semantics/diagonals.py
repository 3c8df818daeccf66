"""Primitives on the diagonals of a batch of matrices."""

from typing import Any, NamedTuple

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.semantics.elementwise import same_shape
from irtool.semantics.shaping import broadcast_to, reshape, single, zero
from irtool.semantics.tensor import Dims, ShapeError, Tensor, derive, product, rearrange, spell
from irtool.symbolic import Dim, is_known, maximum, minimum, provably_differ, provably_le, unknown


class Band(NamedTuple):
    """The diagonals from `low` to `high`, packed into rows of one length with the highest first.

    `align` says at which end of its row a shorter diagonal stands: above the main one, and then below it.
    """

    low: int = 0
    high: int = 0
    align: str = "LEFT_LEFT"

    @staticmethod
    def of(k: Tensor, align: str) -> "Band | None":
        """The band that an operand of one or two offsets names, if they are known."""
        if not k.is_concrete:
            return None
        if k.size not in (1, 2) or k.ints()[0] > k.ints()[-1]:
            raise ShapeError(f"needs one diagonal, or the lowest and then the highest, but has {list(k.ints()[:8])}")
        return Band(k.ints()[0], k.ints()[-1], align)

    @property
    def stacked(self) -> Dims:
        """The axis that counts the diagonals. A single diagonal has none."""
        return () if self.low == self.high else (self.high - self.low + 1,)

    def require_within(self, dims: Dims) -> None:
        rows, columns = dims[-2:]
        if (self.low and provably_le(rows, -self.low)) or (self.high and provably_le(columns, self.high)):
            raise ShapeError(f"names the diagonals {self.low} to {self.high} of a matrix of {spell(dims[-2:])}")

    def packed_shape(self, dims: Dims) -> Dims:
        rows, columns = dims[-2:]
        return (*dims[:-2], *self.stacked, minimum(rows + min(self.high, 0), columns - max(self.low, 0)))

    def places(self, rows: int, columns: int, length: int) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """An index of the band's elements in the matrices, and one of the same elements in the packed diagonals."""
        offset, step = np.arange(self.high, self.low - 1, -1)[:, None], np.arange(length)
        own_length = np.minimum(rows + np.minimum(offset, 0), columns - np.maximum(offset, 0))
        above, below = (side == "RIGHT" for side in self.align.split("_"))
        step = step - np.where(offset >= 0, above, below) * (length - own_length)
        packed = np.nonzero((step >= 0) & (step < own_length))
        row, column = step - np.minimum(offset, 0), step + np.maximum(offset, 0)
        return (..., row[packed], column[packed]), (..., *(packed if self.stacked else packed[1:]))


MAIN = Band()


def get_diagonals(x: Tensor, band: Band | None, padding: Tensor) -> Tensor:
    if band is None:
        return Tensor(x.element, None)
    band.require_within(matrix_dims(x))
    shape: Any = band.packed_shape(x.dims)

    def kernel(array: Array, filler: Array) -> Array:
        in_matrix, in_packed = band.places(array.shape[-2], array.shape[-1], shape[-1])
        packed = np.full(shape, filler, array.dtype)
        packed[in_packed] = array[in_matrix]
        return packed

    return rearrange(shape, kernel, x, single(padding, "the padding value"))


def set_diagonals(x: Tensor, diagonals: Tensor, band: Band | None = MAIN) -> Tensor:
    if band is None or (x.shape is None and diagonals.shape is None):
        return x.without_contents()
    x = x.with_rank(diagonals.rank + 1 - len(band.stacked)) if x.shape is None else x
    band.require_within(matrix_dims(x))
    return _with_diagonals(x, diagonals, band)


def _with_diagonals(x: Tensor, diagonals: Tensor, band: Band) -> Tensor:
    packed = same_shape([diagonals.shape, band.packed_shape(x.dims)], "the given and the needed diagonals") or ()

    def kernel(array: Array, new: Array) -> Array:
        in_matrix, in_packed = band.places(array.shape[-2], array.shape[-1], new.shape[-1])
        array = array.copy()
        array[in_matrix] = new[in_packed]
        return array

    return rearrange((*packed[: x.rank - 2], *x.dims[-2:]), kernel, x, diagonals)


def from_diagonals(
    diagonals: Tensor, band: Band | None = MAIN, rows: Dim = -1, columns: Dim = -1, padding: Tensor | None = None
) -> Tensor:
    """Matrices of `padding` (or zero) with `diagonals`. A size of -1 is the least that fits; two make a square."""
    if band is None or diagonals.shape is None:
        return Tensor(diagonals.element, None)
    if diagonals.rank <= len(band.stacked):
        raise ShapeError(f"needs diagonals of rank {len(band.stacked) + 1} at least, but has {spell(diagonals.dims)}")
    length = diagonals.dims[-1]
    least = length - min(band.high, 0), length + max(band.low, 0)
    if rows == columns == -1:
        rows = columns = maximum(*least)
    sizes = [
        fitting if size == -1 else size if is_known(size) or provably_differ(size, -1) else unknown()
        for size, fitting in zip((rows, columns), least, strict=True)
    ]
    filler = single(padding, "the padding value") if padding else zero(diagonals.element)
    return _with_diagonals(broadcast_to(filler, (*diagonals.dims[: -1 - len(band.stacked)], *sizes)), diagonals, band)


def band_part(x: Tensor, below: Dim, above: Dim) -> Tensor:
    """Keep so many diagonals `below` and `above` the main one, or all where negative. Zero the rest."""
    if x.shape is None:
        return x
    for count, size in zip((below, above), matrix_dims(x)[-2:], strict=True):
        if provably_le(size + 1, count):
            raise ShapeError(f"cannot keep {count} diagonals of a matrix of {spell(x.dims[-2:])}")
    if not (isinstance(below, int) and isinstance(above, int)):
        return x.without_contents()

    def kernel(array: Array, nothing: Array) -> Array:
        offset = np.arange(array.shape[-1]) - np.arange(array.shape[-2])[:, None]
        return np.where(((below < 0) | (-offset <= below)) & ((above < 0) | (offset <= above)), array, nothing)

    return derive(x.element, x.shape, kernel, x, zero(x.element))


def tensor_from_diagonal(x: Tensor) -> Tensor:
    """A tensor of twice the rank, with `x[i]` at `[i, i]`."""
    return reshape(from_diagonals(reshape(x, [x.size])), x.dims * 2)


def tensor_diagonal(x: Tensor) -> Tensor:
    """The inverse of `tensor_from_diagonal`."""
    half = same_shape([x.dims[: x.rank // 2], x.dims[x.rank // 2 :]], "the halves of the shape") or ()
    return reshape(get_diagonals(reshape(x, [product(half)] * 2), MAIN, zero(x.element)), half)


def matrix_dims(x: Tensor) -> Dims:
    if x.rank < 2:
        raise ShapeError(f"needs an input of rank 2 at least, but it has the shape {spell(x.dims)}")
    return x.dims
