"""Primitives that pick elements by an order, which the program may give as a function."""

from collections.abc import Sequence

import irtool.lazy_numpy as np
from irtool.ir import Array, FloatType, Type, i64
from irtool.semantics import bits
from irtool.semantics.combining import Combiner
from irtool.semantics.elementwise import elementwise
from irtool.semantics.reduction import top_k
from irtool.semantics.tensor import Tensor, derive
from irtool.semantics.window import Window
from irtool.symbolic import Dim


def chosen_in_windows(keeps: Combiner | None, x: Tensor, extent: Sequence[int], window: Window) -> Tensor:
    """The flat index of the element that wins each window, or -1 where a window holds only padding.

    `keeps` takes the winner so far and the next element, and says whether the first stays.
    """
    shape = window.output(x.dims, extent)

    def kernel(array: Array) -> Array:
        assert keeps
        flat, best = array.reshape(-1), np.array(-1)
        for _, met in window.taps(np.arange(array.size).reshape(array.shape), extent, -1) if array.size else ():
            stays = keeps(*np.broadcast_arrays(flat[best], flat[met]))[0]
            best = np.where((met < 0) | ((best >= 0) & stays), best, met)
        return best

    return derive(i64, shape, kernel, x) if keeps else Tensor(i64, shape)


def top_k_in_total_order(x: Tensor, k: Dim, index_element: Type) -> tuple[Tensor, Tensor]:
    """As `top_k`, but zeros and NaNs are ordered by their signs."""
    keys = elementwise(bits.total_order, x, element=i64) if isinstance(x.element, FloatType) else x
    indices = top_k(keys, k, index_element)[1]
    return derive(x.element, indices.shape, lambda array, at: np.take_along_axis(array, at, -1), x, indices), indices
