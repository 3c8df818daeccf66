"""The arrays that a composite's Python body computes on, and the lists and tuples that hold them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from irtool.ir import Array


class Unchanging(np.ndarray):
    """An array within a composite's body. `x += 1` makes a new one, as it does in the composition."""

    __iadd__, __isub__, __imul__ = np.ndarray.__add__, np.ndarray.__sub__, np.ndarray.__mul__
    __itruediv__, __ifloordiv__, __imod__ = np.ndarray.__truediv__, np.ndarray.__floordiv__, np.ndarray.__mod__
    __ipow__, __imatmul__ = np.ndarray.__pow__, np.ndarray.__matmul__
    __iand__, __ior__ = np.ndarray.__and__, np.ndarray.__or__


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


def regrouped(like: Sequence[Any], members: Iterable[Any]) -> Any:
    """A list, tuple or named tuple, as `like` is."""
    return getattr(type(like), "_make", type(like))(members)
