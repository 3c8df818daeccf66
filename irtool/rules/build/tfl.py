"""Pending tfl ops, from which rules build their results."""

from collections.abc import Iterable, Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import arith, tfl
from irtool.dialects.permutation import rearranged_type
from irtool.errors import Error
from irtool.ir import Array, DenseElements, Type, Value, i32, none
from irtool.ir.elements import compact
from irtool.lazy_numpy import ArrayLike


def constant(values: ArrayLike, element: Type = i32) -> Value:
    elements = _elements(values, element)
    return arith.Constant(elements).typed(elements.type)


def pseudo_constant(values: ArrayLike, element: Type = i32) -> Value:
    """A constant in the spelling that upstream gives those of a few rules. Canonicalization respells it."""
    elements = _elements(values, element)
    return tfl.Const(elements).typed(elements.type)


def _elements(values: ArrayLike, element: Type) -> DenseElements:
    array = np.asarray(values)
    if element is i32 and array.dtype.kind in "iuO" and (greatest := compact(array).max(initial=0)) >= 1 << 31:
        raise Error(f"a size or index of {greatest} is past the 32 bits that TFLite has for it")
    return DenseElements.of(array, element)


def absent() -> Value:
    return tfl.NoValue(True).typed(none)


def fused(activation: Any) -> dict[str, Any]:
    """The attribute that gives an op an activation, as in `Add(x, y, **fused(act))`."""
    return {"fused_activation_function": activation}


def fully_connected(x: Value, weights: Any, bias: Any = None, keep_num_dims: bool = True, **options: Any) -> Value:
    return tfl.FullyConnected(x, weights, absent() if bias is None else bias, keep_num_dims, "DEFAULT", **options)


def shape_operand(shape: Iterable[int | None]) -> Array:
    return np.array([-1 if dim is None else dim for dim in shape], np.int64)


def reshape(x: Value, shape: Iterable[int | None]) -> Value:
    """`x` in a determined `shape`."""
    type = x.type.with_shape(shape := tuple(shape))
    return x if type is x.type else tfl.Reshape(x, constant(shape_operand(shape))).typed(type)


def transpose(x: Value, order: Sequence[int]) -> Value:
    if list(order) == sorted(order):
        return x
    return tfl.Transpose(x, constant(order)).typed(rearranged_type(x.type, order))
