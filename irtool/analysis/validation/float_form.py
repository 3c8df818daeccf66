"""A quantized program as it would be without rounding, so that a pass that changes the rounding can be validated."""

from collections import defaultdict

import irtool.lazy_numpy as np
from irtool.dialects import arith, tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import UniformType
from irtool.ir import Array, Constant, DenseElements, FloatType, Op, Type, Value, clone, insert_before


def in_floats(root: Op, original: Op) -> Op:
    """A copy of `root` on floats, with no conversions.

    Where a constant that `original` lacks is the correct rounding of one that it has, it gets those digits back. So
    the copies of a program before and after a pass agree unless the pass did more than round, or rounded wrongly.
    """
    copy, sources = clone(root), _Sources(original)
    for constant in copy.walk(Constant):
        if (values := sources.real_contents(constant)) is not None:
            element = _real_type((constant.users[0] if _is_widened(constant) else constant).type).element
            constant.replace_uses(insert_before(constant, arith.Constant(DenseElements.of(values, element))))
            constant.erase()
    for op in copy.walk():
        arguments = [argument for region in op.regions for block in region.blocks for argument in block.arguments]
        for value in (*arguments, *op.results):
            value.type = _real_type(value.type)
    for op in copy.walk():
        if (
            isinstance(op, tfl.Quantize | tfl.Dequantize | tfl.NumericVerify)
            and op.input.type.element is op.type.element
        ):
            op.replace_uses(op.input)
            op.erase()
        elif isinstance(op, Func) and op.body.blocks:
            op.update_type()
    return copy


def _real_type(type: Type) -> Type:
    return type.with_element(type.element.expressed) if isinstance(type.element, UniformType) else type


def _is_widened(constant: Value) -> bool:
    """Whether it is a narrow float that is only there to be dequantized."""
    is_float = isinstance(constant.type.element, FloatType)
    return is_float and bool(constant.uses) and all(isinstance(user, tfl.Dequantize) for user in constant.uses)


class _Sources:
    def __init__(self, original: Op) -> None:
        self.known = set[object]()
        self.floats: dict[tuple[int, ...], list[Array]] = defaultdict(list)
        for constant in original.walk(Constant):
            if (values := constant.contents) is not None:
                self.known.add((constant.type, vars(constant)["value"]))
                if isinstance(element := constant.type.element, FloatType) and values.size:
                    self.floats[values.shape].append(values)
                elif isinstance(element, UniformType) and element.fits(values.shape) and values.size:
                    self.floats[values.shape].append(element.real(values))

    def real_contents(self, constant: Constant) -> Array | None:
        """What a constant that holds rounded numbers stands for."""
        stored, element = constant.contents, constant.type.element
        if stored is None or not (
            element.fits(stored.shape) if isinstance(element, UniformType) else _is_widened(constant)
        ):
            return None
        real = element.real(stored) if isinstance(element, UniformType) else stored.astype(np.float64)
        if (constant.type, vars(constant)["value"]) in self.known:
            return real
        matches = (each for each in self.floats[stored.shape] if np.array_equal(_rounded(each, element), real))
        return min(matches, key=lambda each: np.abs(each - real).max(), default=real)


def _rounded(values: Array, element: Type) -> Array:
    with np.errstate(over="ignore"):
        return (
            element.real(element.stored(values)) if isinstance(element, UniformType) else values.astype(element.dtype)
        )
