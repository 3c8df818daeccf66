"""Pending stablehlo ops and regions, from which rules build their results and their examples."""

from collections.abc import Callable, Sequence

from irtool.dialects import hlo
from irtool.ir import UNKNOWN, Block, Location, Region, TensorType, Type, Value, f32, place


def body(
    compute: Callable[..., Value | Sequence[Value]], elements: Sequence[Type] = (f32, f32), location: Location = UNKNOWN
) -> Region:
    """The function on scalars that a reduction, a sort or a scatter applies."""
    block = Block(TensorType((), element) for element in elements)
    results = compute(*block.arguments)
    place([hlo.Return([results] if isinstance(results, Value) else results)], block, location=location)
    return Region(block)


def compare(x: Value, direction: str, y: Value | float) -> Value:
    return hlo.Compare(x, y, hlo.ComparisonDirection(direction))


def broadcast(x: Value, axes: Sequence[int], shape: Sequence[int]) -> Value:
    return hlo.BroadcastInDim(x, tuple(axes)).typed(x.type.with_shape(shape))


def reshape(x: Value, *shape: int) -> Value:
    return hlo.Reshape(x).typed(x.type.with_shape(shape))


def shape_with(x: Value, *others: int) -> Value:
    """The size of the first axis of `x`, then `others`, as JAX spells a shape with a symbolic batch."""
    return hlo.Concatenate([reshape(hlo.GetDimensionSize(x, 0), 1), list(others)], 0)
