"""Seeded inputs for a function whose own are not given."""

from collections.abc import Sequence

import irtool.lazy_numpy as np
from irtool.dialects.quant.types import StoredType
from irtool.dialects.tf_type import StringType
from irtool.errors import Error
from irtool.ir import ComplexType, FloatType, IndexType, IntegerType, TensorType, Type, none
from irtool.limits import MAX_RUN_ELEMENTS
from irtool.semantics import Tensor
from irtool.semantics.tensor import product


def random_tensor(type: Type, rng: np.random.Generator, sizes: Sequence[int] = (2,), rank: int = 2) -> Tensor:
    """A tensor of `type`. An axis of unknown size takes its turn of `sizes`, and an unranked type takes `rank`."""
    element = type.element
    if element is none:
        return Tensor(none, ())
    declared = () if not isinstance(type, TensorType) else [None] * rank if type.shape is None else type.shape
    shape = [sizes[axis % len(sizes)] if dim is None else dim for axis, dim in enumerate(declared)]
    if product(shape) > MAX_RUN_ELEMENTS:
        raise Error(f"{type} is past the limit of {MAX_RUN_ELEMENTS} elements")
    match element:
        case FloatType():
            return Tensor.of(rng.standard_normal(shape, np.float32), element)
        case ComplexType():
            return Tensor.of(rng.standard_normal(shape) + 1j * rng.standard_normal(shape), element)
        case StoredType():
            return Tensor.of(rng.integers(*element.bounds, shape, endpoint=True), element)
        case IntegerType() | IndexType():
            # Small, since integers are so often indices and sizes.
            return Tensor.of(rng.integers(0, 2 if element.width == 1 else max(*sizes, 2), shape), element)
        case StringType():
            return Tensor.of(rng.choice(np.array([b"", b"a", b"bc"], object), shape), element)
    raise Error(f"irtool makes no random values of type {type}")
