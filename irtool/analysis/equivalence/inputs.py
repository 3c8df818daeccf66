"""The kinds of input on which a function is tried."""

import math
from collections.abc import Callable, Container, Sequence
from functools import cached_property
from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.samples import random_tensor
from irtool.analysis.symbols import reached_from
from irtool.dialects.quant.types import StoredType, UniformType
from irtool.ir import Array, ComplexType, Constant, FloatType, IndexType, IntegerType, Op, TensorType, Type, i1
from irtool.ir.elements import compact
from irtool.records import record
from irtool.semantics import Tensor

Shape = tuple[int, ...]
_MOST_CONSTANTS = 256
_SPECIAL = (0.0, -0.0, 1.0, -1.0, float("inf"), float("-inf"))


class Constants:
    """The numbers that a function and its callees mention, where its thresholds and its exact cases lie."""

    def __init__(self, root: Op) -> None:
        self.root = root

    @cached_property
    def numbers(self) -> list[Any]:
        found: dict[Any, None] = {}
        for op in (op for each in reached_from(self.root) for op in each.walk()):
            if isinstance(op, Constant):
                if (contents := op.contents) is not None and contents.dtype.kind in "iufV":
                    found |= dict.fromkeys(compact(contents).flat[:8].tolist())
            else:
                found |= dict.fromkeys(each for each in op.written_fields().values() if type(each) is float)
        return [each for each in found if abs(each) < float("inf")][:_MOST_CONSTANTS] or [1, 6]


@record
class Draw:
    """What a kind of input is drawn from."""

    rng: np.random.Generator
    shape: Shape
    constants: Constants

    def normal(self) -> Array:
        return self.rng.standard_normal(self.shape)

    def uniform(self, low: float, high: float) -> Array:
        return self.rng.uniform(low, high, self.shape)

    def whole(self, low: int, high: int) -> Array:
        return self.rng.integers(low, high, self.shape, endpoint=True)

    def among(self, choices: Sequence[Any], dtype: Any = None) -> Array:
        return np.asarray(np.array(choices, dtype)[self.whole(0, len(choices) - 1)], dtype)

    def powers_of_ten(self, low: float, high: float) -> Array:
        return self.among((-1, 1)) * 10 ** self.uniform(low, high)

    def sprinkled(self, choices: Sequence[float], share: float) -> Array:
        return np.where(self.uniform(0, 1) < share, self.among(choices), self.normal())


def _rarely(draw: Draw, choices: Sequence[float]) -> Array:
    """So few that some sums and windows stay clear of them."""
    return draw.sprinkled(choices, min(0.4, 2 / max(math.prod(draw.shape), 1)))


def _near_constants(draw: Draw, element: FloatType) -> Array:
    centres = draw.among(draw.constants.numbers, float) * draw.among((1, 1, -1))
    return centres * (1 + draw.among((0, 0, -1, 1)) * 2.0 ** (1 - element.precision))


def _around_a_constant(draw: Draw, element: FloatType) -> Array:
    """Data that the greatest constant would centre."""
    return max(draw.constants.numbers, key=abs) * draw.rng.choice((1, -1)) + draw.normal()


def _multiples_of_each_other(draw: Draw, element: FloatType) -> Array:
    """All arguments share a factor at each position, so quotients are exact. These have the poorest reciprocals."""
    return np.resize((41, 49, 11, 47, 55, 61, 7, 98, 13, 107, 3), draw.shape) * draw.among((1, 1, 1, 2, 3, -1))


def _scaled(wide: tuple[float, float], narrow: tuple[float, float]) -> Callable[[Draw, FloatType], Array]:
    """Magnitudes between two powers of ten: the first pair for types with the range of f32, the second for others."""
    return lambda draw, element: draw.powers_of_ten(*wide if element.width - element.precision >= 8 else narrow)


# The most telling come first, since a costly function gets only the first few.
FLOATS: dict[str, Callable[[Draw, FloatType], Array]] = {
    "ordinary": lambda draw, _: draw.normal(),
    "large": _scaled((0, 4), (0, 1.3)),
    "whole": lambda draw, _: draw.whole(-3, 3),
    "tiny": _scaled((-12, -4), (-3, -1)),
    "fractional": lambda draw, _: draw.uniform(0.01, 0.99),
    "infinite": lambda draw, _: _rarely(draw, _SPECIAL[-2:]),
    "constant": _near_constants,
    "special": lambda draw, _: draw.sprinkled(_SPECIAL, 0.9),
    "positive": lambda draw, _: 1 + 10 ** draw.uniform(-2, 1.3),
    "half": lambda draw, _: draw.whole(-16, 16) / 2,
    "multiple": lambda draw, _: draw.among(draw.constants.numbers, float) * draw.whole(-64, 64),
    "related": _multiples_of_each_other,
    "centred": _around_a_constant,
    "negative": lambda draw, _: -(10 ** draw.uniform(-1, 2.1)),
    "wide": lambda draw, _: draw.normal() * 8,
    "zero": lambda draw, _: np.zeros(draw.shape),
    "NaN": lambda draw, _: _rarely(draw, (float("nan"),)),
    "pixel": lambda draw, _: draw.whole(0, 255),
    "larger": _scaled((4, 10), (1, 1.5)),
    # Squares of these overflow or underflow by a wide margin, and everyday multiples do not.
    "huge": _scaled((24, 30), (1, 1.5)),
    "minute": _scaled((-30, -24), (-3, -2)),
}


def _extremes(draw: Draw, element: IntegerType | IndexType) -> Array:
    low, high = _bounds(element)
    return draw.among((low, low, low + 1, high - 1, high, high, -1, 0, 1, 2), object)


def _any_width(draw: Draw, element: IntegerType | IndexType) -> Array:
    return draw.rng.integers(-(2**63), 2**63, draw.shape) >> draw.whole(64 - min(element.width, 64), 63)


INTEGERS: dict[str, Callable[[Draw, IntegerType | IndexType], Array]] = {
    # Small, since integers are so often indices and sizes.
    "ordinary": lambda draw, _: draw.whole(0, 3),
    "signed": lambda draw, _: draw.whole(-9, 9),
    "extreme": _extremes,
    "constant": lambda draw, _: draw.among(
        [sign * int(each) + step for each in draw.constants.numbers for sign in (1, -1) for step in (-1, 0, 1)], object
    ),
    "binary": lambda draw, _: draw.whole(0, 1),
    "wide": _any_width,
    "positive": lambda draw, _: draw.whole(1, 100),
    "nonzero": lambda draw, _: draw.whole(1, 7) * draw.among((-1, 1)),
    "one": lambda draw, _: draw.whole(1, 1),
    "zero": lambda draw, _: draw.whole(0, 0),
}


def _bounds(element: IntegerType | IndexType) -> tuple[int, int]:
    width = min(element.width, 64)
    return (0, 2**width - 1) if element.signedness == "u" else (-(2 ** (width - 1)), 2 ** (width - 1) - 1)


def draw_tensor(element: Type, draw: Draw, floats: str, integers: str) -> Tensor:
    """A tensor of the kind that `floats` or `integers` names."""
    if isinstance(element, FloatType):
        with np.errstate(all="ignore"):
            return Tensor.of(np.asarray(FLOATS[floats](draw, element), float), element)
    if isinstance(element, ComplexType) and isinstance(element.part, FloatType):
        kind = floats if floats in ("large", "whole", "tiny", "zero") else "ordinary"  # the rest is left open in C
        return Tensor.of(FLOATS[kind](draw, element.part) + 1j * FLOATS[kind](draw, element.part), element)
    if element is i1:
        return Tensor.of(draw.whole(*{"zero": (0, 0), "one": (1, 1)}.get(integers, (0, 1))), element)
    if isinstance(element, IntegerType | IndexType) and not isinstance(element, StoredType):
        values = np.asarray(INTEGERS[integers](draw, element))
        return Tensor.of(np.asarray(values % 2**64, np.uint64) if values.dtype.hasobject else values, element)
    if isinstance(element, UniformType) and floats in ("fractional", "positive"):
        return Tensor.of(draw.whole(min(max(element.zero_points) + 1, element.bounds[1]), element.bounds[1]), element)
    return random_tensor(TensorType(draw.shape, element), draw.rng)


# For what the types leave open: sizes by axis, and a rank.
_GUESSES = [
    *(((2, 3, 4, 5), 2), ((3,), 4), ((2,), 1), ((1,), 4), ((2, 8, 8, 8), 4), ((4,), 3), ((1,), 0), ((1, 32), 2)),
    *(((1, 32, 32, 3), 4), ((16,), 2), ((1, 64, 64, 64), 3), ((6,), 5), ((1, 224, 224, 3), 4)),
]


def is_open(type: Type) -> bool:
    return isinstance(type, TensorType) and type.static_shape is None


def shape_for(type: Type, sizes: Sequence[int] = (2,), rank: int = 1) -> Shape:
    declared = () if not isinstance(type, TensorType) else [None] * rank if type.shape is None else type.shape
    return tuple([sizes[axis % len(sizes)] if dim is None else dim for axis, dim in enumerate(declared)])


def likely_shapes(types: Sequence[Type]) -> list[tuple[Shape, ...]]:
    """Shapes for all the arguments, of which a function is likely to accept some."""
    guesses = _GUESSES if any(map(is_open, types)) else _GUESSES[:1]
    return list(dict.fromkeys(tuple(shape_for(type, *guess) for type in types) for guess in guesses))


def _open_sizes(types: Sequence[Type], shapes: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
    """Each with its argument's position and its axis."""
    pairs = ((at, axis) for at, shape in enumerate(shapes) for axis in range(len(shape)))
    return [(at, axis) for at, axis in pairs if (declared := types[at].shape) is None or declared[axis] is None]


def shapes_with_ones(types: Sequence[Type], accepted: Sequence[Shape]) -> list[tuple[Shape, ...]]:
    """`accepted` with 1 for each argument's open sizes, and for each such size alone. Last, with no elements."""

    def changed(size: int, positions: Container[int], axes: Container[int] | None = None) -> tuple[Shape, ...]:
        shapes = [list(shape) for shape in accepted]
        for at, axis in _open_sizes(types, accepted):
            if at in positions and (axes is None or axis in axes):
                shapes[at][axis] = size
        return tuple(map(tuple, shapes))

    everyone = range(len(types))
    found = [changed(1, [at]) for at in everyone[:8]]
    found += [changed(1, [at], [axis]) for at in everyone[:4] for axis in range(len(accepted[at]))]
    found += [changed(1, everyone), changed(0, everyone, [0]), changed(0, everyone)]
    return [each for each in dict.fromkeys(found) if each != tuple(accepted)]


def varied_shapes(types: Sequence[Type], accepted: Sequence[Shape], rng: np.random.Generator) -> tuple[Shape, ...]:
    """`accepted` with other open sizes: one alone, all that were equal, or each on its own. 0 and 1 are among them."""
    shapes = [list(shape) for shape in accepted]
    unranked = [shape for shape, type in zip(shapes, types, strict=True) if is_open(type) and type.shape is None]
    if unranked and rng.random() < 0.3:
        shape = unranked[rng.integers(len(unranked))]
        shape[:] = shape[1:] if rng.random() < 0.5 else [2, *shape]
    if sites := [(shapes[at], axis) for at, axis in _open_sizes(types, shapes)]:
        first, at = sites[rng.integers(len(sites))]
        old, manner = first[at], rng.integers(4)
        choices = (0, 1, 1, 1, old + 1, 2 * old)
        size = int(rng.choice(choices))
        for shape, axis in sites:
            if manner == 0:
                shape[axis] = int(rng.choice((1, shape[axis], shape[axis], size)))
            elif (shape is first and axis == at) or (manner == 1 and shape[axis] == old):
                shape[axis] = size
    return tuple(map(tuple, shapes))
