"""The canonical way to give a tensor another shape: one reshape."""

from typing import Annotated

from irtool.rewrite import equation
from irtool.rewrite.equations import Anything, Like, Sides
from irtool.rules.algebra.ops import Reshape

Sizes = Annotated[Anything, Like("1xi32")]


@equation(dialects="tf tfl")
def merge_reshapes(x: Anything, first: Sizes, last: Sizes) -> Sides:
    return Reshape(Reshape(x, first), last), Reshape(x, last)
