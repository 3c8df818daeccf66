"""The arrays that a composite's Python body computes on, and the lists and tuples that hold them."""

from collections.abc import Iterable
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array


class Unchanging(np.ndarray):
    """An array within a composite's body. `x += 1` makes a new one, as it does in the composition."""

    def _decline(self, other: Any) -> Any:
        return NotImplemented

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = _decline
    __ipow__ = __imatmul__ = __iand__ = __ior__ = _decline


def viewed_as(kind: type[Array], given: Any) -> Any:
    """`given`, with each array in it seen as a `kind`."""
    if isinstance(given, list | tuple):
        return regrouped(given, (viewed_as(kind, each) for each in given))
    return given.view(kind) if isinstance(given, np.ndarray) else given


def in_kind(results: Any, arguments: Iterable[Any]) -> Any:
    """Only a call from within a body gives `Unchanging` arrays."""
    is_within = any(isinstance(each, Unchanging) for each in leaves(list(arguments)))
    return viewed_as(Unchanging if is_within else np.ndarray, results)


def leaves(given: Any) -> list[Any]:
    return [leaf for each in given for leaf in leaves(each)] if isinstance(given, list | tuple) else [given]


def regrouped(like: Any, members: Iterable[Any]) -> Any:
    """A list, tuple or named tuple, as `like` is."""
    return getattr(type(like), "_make", type(like))(members)
