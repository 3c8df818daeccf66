"""The shapes that a user gives to a function's arguments."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from keyword import iskeyword
from typing import TypeAlias

from irtool.analysis.shapes.lattice import contradicts
from irtool.analysis.symbols import argument_position
from irtool.dialects.func import Func
from irtool.errors import Error, UsageError
from irtool.ir import IRError, Op, TensorType, Value
from irtool.limits import MAX_RANK
from irtool.semantics import Dims, Tensor
from irtool.semantics.tensor import spell
from irtool.symbolic import Dim, Expr, is_known, symbol, unknown

ShapeLike: TypeAlias = str | Sequence[int | str | None]
"""`"BxTx32"` or `["B", "T", 32]`. `?` and None leave a size open, and the empty text is a scalar's shape."""

Inputs: TypeAlias = Mapping[int | str, ShapeLike] | Mapping[str, ShapeLike] | Mapping[int, ShapeLike]
"""Shapes by an argument's position, SSA name or signature name."""


def read_shape(shape: ShapeLike) -> Dims:
    sizes = shape
    if isinstance(shape, str):
        # An x beside an underscore is part of a name, such as max_len.
        sizes = re.split("," if "," in shape else "(?<!_)x(?!_)", shape.removesuffix(",")) if shape else []
    if len(sizes) > MAX_RANK:
        raise UsageError(f"a shape of rank {len(sizes)} is past the limit of {MAX_RANK}")
    return tuple(_read_size("?" if size is None else str(size).strip(), shape) for size in sizes)


def _read_size(text: str, shape: ShapeLike) -> Dim:
    if text in ("?", "-1"):
        return unknown()
    if re.fullmatch("[0-9]{1,18}", text):
        return int(text)
    if text.isidentifier() and text.isascii() and not iskeyword(text) and text not in ("min", "max"):
        return symbol(text)
    advice = _advice(shape) or "; write numbers, names or ?, as in Bx224x224x3"
    raise UsageError(f"'{text}' in the shape '{shape}' is no size{advice}")


def _advice(shape: ShapeLike) -> str:
    may_be_split = isinstance(shape, str) and "," not in shape and re.search("[a-z]x|x[a-z]", shape)
    return "; if a name holds an x, put a comma after each size, as in B,maxlen,3" if may_be_split else ""


def given_shapes(function: Func, inputs: Inputs) -> dict[Value, Dims]:
    shapes: dict[Value, Dims] = {}
    for which, shape in inputs.items():
        argument, dims = function.arguments[argument_position(function, which)], read_shape(shape)
        if argument in shapes:
            raise UsageError(f"the argument '{which}' is given a shape twice")
        if not isinstance(argument.type, TensorType):
            raise Error(f"the argument '{which}' of {function.reference} is no tensor, but of type {argument.type}")
        if argument.type.rank not in (None, len(dims)):
            raise Error(
                f"the argument '{which}' of {function.reference} is a {argument.type}, "
                f"but the shape '{shape}' has rank {len(dims)}{_advice(shape)}"
            )
        shapes[argument] = dims
    return shapes


def refining_shapes(function: Func, inputs: Inputs) -> dict[Value, Dims]:
    """`given_shapes`, which must agree with the sizes that the arguments declare."""
    shapes = given_shapes(function, inputs)
    for position, argument in enumerate(function.arguments):
        if contradicts(Tensor(argument.type.element, shapes.get(argument)), argument.type):
            raise IRError(
                f"argument {position} of {function.reference} is a {argument.type}, so it cannot have the shape "
                f"{spell(shapes[argument])}; 'irtool opt --input' changes static sizes",
                function.location,
            )
    return shapes


def named_shapes(module: Op, given: Mapping[Value, Dims], first: Iterable[Func] = ()) -> dict[Value, Dims]:
    """`given`, with a symbol `s0`, `s1`, ... for each size of a function's argument that is still open."""
    taken = {name for dims in given.values() for dim in dims if isinstance(dim, Expr) for name in dim.names}
    fresh = (symbol(name) for number in count() if (name := f"s{number}") not in taken)
    shapes: dict[Value, Dims] = {}
    for function in dict.fromkeys([*first, *module.walk(Func)]):
        for argument in function.arguments if function.body.blocks else ():
            if (dims := given.get(argument, argument.type.shape)) is not None:
                sizes = zip(dims, argument.type.shape or [None] * len(dims), strict=True)
                shapes[argument] = tuple(
                    dim if dim is not None and is_known(dim) else next(fresh) if declared is None else declared
                    for dim, declared in sizes
                )
    return shapes
