"""Einstein summation."""

import re
from string import ascii_letters
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.semantics.contraction import widened
from irtool.semantics.elementwise import broadcast_shapes
from irtool.semantics.requirements import count_multiply_accumulates, unify
from irtool.semantics.tensor import Dims, ShapeError, Tensor, derive, product, spell
from irtool.symbolic import Dim, unknown

_TERM = r"[^.,>-]*(?:\.\.\.)?[^.,>-]*"
_EQUATION = re.compile(rf"({_TERM}(?:,{_TERM})*)->({_TERM})")


def einsum(equation: str, *inputs: Tensor) -> Tensor:
    """Only the axes under `...` broadcast. A label that the result repeats makes a diagonal."""
    if not (parts := _EQUATION.fullmatch(equation.replace(" ", ""))):
        raise ShapeError(f'needs an equation like "...ab,bc->...ac", but has "{equation}"')
    terms, output = parts[1].split(","), parts[2]
    if len(terms) != len(inputs):
        raise ShapeError(f'has {len(inputs)} operands, but "{equation}" names {len(terms)}')
    sizes: dict[str, Dim] = {}
    batch = broadcast_shapes(*(_measure(term, x, sizes) for term, x in zip(terms, inputs, strict=True)))
    before, dots, after = output.partition("...")
    if strays := sorted(set(before + after) - sizes.keys()):
        raise ShapeError(f"""has the label '{strays[0]}' only in the result of "{equation}\"""")
    if batch and not dots:
        raise ShapeError(f'needs "..." in the result of "{equation}", to keep the axes {spell(batch)}')
    if len(sizes) > len(ascii_letters):
        raise ShapeError(f"has {len(sizes)} labels, which is past the limit of {len(ascii_letters)}")
    if batch is None and dots:
        return Tensor(inputs[0].element, None)
    shape: Any = (*map(sizes.get, before), *(batch or ()), *map(sizes.get, after))
    if len(inputs) > 1:
        count_multiply_accumulates(product(batch or ()) * product(sizes.values()))

    def kernel(*arrays: Array) -> Any:
        letters = str.maketrans(dict(zip(sizes, ascii_letters, strict=False)))
        once = dots + "".join(dict.fromkeys(before + after))
        sums = np.einsum(f"{parts[1]}->{once}".translate(letters), *map(widened, arrays), optimize=True)
        if not shape:
            return sums
        result = np.zeros(shape, sums.dtype)
        np.einsum(f"{output}->{once}".translate(letters), result)[...] = sums  # a view of the diagonal
        return result

    return derive(inputs[0].element, shape, kernel, *inputs)


def _measure(term: str, x: Tensor, sizes: dict[str, Dim]) -> Dims | None:
    """Note the size of each label of `term`, and give the sizes under its `...`."""
    before, dots, after = term.partition("...")
    labels = before + after
    if dots and x.shape is None:
        sizes.update({label: unknown() for label in labels if label not in sizes})
        return None
    dims = (x if dots and x.rank >= len(labels) else x.with_rank(len(labels), f'the operand "{term}"')).dims
    end = len(dims) - len(after)
    for label, dim in zip(labels, dims[: len(before)] + dims[end:], strict=True):
        sizes[label] = unify(sizes.get(label, dim), dim, f"the sizes labelled '{label}'")
    return dims[len(before) : end]
