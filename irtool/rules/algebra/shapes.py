"""The canonical way to give a tensor another shape: one reshape."""

from typing import Annotated

from irtool.rewrite import equation
from irtool.rewrite.equations import Anything, Like, Sides
from irtool.rules.algebra.ops import Reshape


@equation(dialects="tf tfl")
def merge_reshapes(
    x: Anything, first: Annotated[Anything, Like("1xi32")], last: Annotated[Anything, Like("1xi32")]
) -> Sides:
    return Reshape(Reshape(x, first), last), Reshape(x, last)
