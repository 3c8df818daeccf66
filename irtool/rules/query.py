"""The questions that rules ask about constants, shapes and uses."""

from functools import cache
from math import inf
from typing import Any, TypeAlias, TypeGuard, TypeVar

import irtool.lazy_numpy as np
from irtool.analysis.symbols import references_in
from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.dialects.tfl import Activation
from irtool.ir import Array, FloatType, IntegerType, Op, Symbol, Terminator, Value, f32, f64, i1, none
from irtool.ir.elements import compact
from irtool.ir.types import Shape, broadcasts_into
from irtool.rewrite import contents, ints, splat

AnOp = TypeVar("AnOp", bound=Op)

MAX_BROADCAST_RANK = 4
"""As upstream's, the rules make no broadcast past this rank, which not every runtime and delegate takes."""


def is_plain(value: Value, kind: type[AnOp]) -> TypeGuard[AnOp]:
    """Whether `value` is an op of `kind` with no fused activation."""
    return isinstance(value, kind) and getattr(value, "fused_activation_function", Activation.NONE) is Activation.NONE


def used_once(op: Op) -> bool:
    """Whether its one user could absorb `op`. A user in another block could not: it may be in a loop."""
    return op.has_one_use and next(iter(op.uses)).parent is op.parent


def is_float(value: Value) -> bool:
    return isinstance(value.type.element, FloatType)


def is_ranked(value: Value) -> bool:
    return value.type.rank is not None


def is_static(value: Value) -> bool:
    return value.type.static_shape is not None


def has_no_zero(array: Array) -> bool:
    return bool(compact(array).all())


def is_absent(operand: Value) -> bool:
    return operand.type.element is none


def numbers(value: Value) -> Array | None:
    """The elements of a constant that is not quantized."""
    array = contents(value)
    return None if array is None or is_quantized(value.type) else array


def scalar(value: Value, beside: Value | None = None) -> Any:
    """The number that fills a constant that is not quantized, provided that it does not enlarge `beside`."""
    number = splat(value)
    if number is None or is_quantized(value.type):
        return None
    return number if beside is None or broadcasts_into(value.type.shape, beside.type.shape) else None


def keeps_type(op: Op) -> bool:
    return op.type is op.operands[0].type


def has_result_shape(operand: Value, op: Op) -> bool:
    """Whether the other operands of a broadcasting `op` provably do not enlarge `operand`."""
    shape = operand.type.shape
    if operand.type.static_shape is not None and shape == op.type.shape:
        return True
    return all(other is operand or broadcasts_into(other.type.shape, shape) for other in op.operands)


def can_broadcast(*values: Value) -> bool:
    return all(value.type.rank is not None and value.type.rank <= MAX_BROADCAST_RANK for value in values)


def is_determined(shape: Shape | None) -> TypeGuard[Shape]:
    """Whether the number of elements settles what `shape` leaves open, so that a constant can ask for that shape."""
    return shape is not None and (None not in shape or (shape.count(None) == 1 and 0 not in shape))


def without_leading_ones(shape: Shape) -> Shape:
    return shape[next((axis for axis, dim in enumerate(shape) if dim != 1), len(shape)) :]


def permutation(value: Value) -> tuple[int, ...] | None:
    """The order of axes, if `value` is a transpose by a constant."""
    if not isinstance(value, tfl.Transpose) or (axes := ints(value.perm)) is None:
        return None
    order = tuple(axis + len(axes) if axis < 0 else axis for axis in axes)
    return order if sorted(order) == list(range(len(order))) and value.input.type.rank in (None, len(order)) else None


def is_in_order(axes: Array) -> bool:
    """Whether a transpose by `axes` moves nothing."""
    return axes.ndim == 1 and all(axis in (at, at - len(axes)) for at, axis in enumerate(axes.tolist()))


def last_two_swapped(rank: int) -> tuple[int, ...]:
    return (*range(rank - 2), rank - 1, rank - 2)


# What a value can be. These questions go by `stem`, so that they hold for every dialect and import none.

Bounds: TypeAlias = tuple[float, float]

ACTIVATION_BOUNDS: dict[Activation, Bounds] = {
    Activation.NONE: (-inf, inf),
    Activation.RELU: (0, inf),
    Activation.RELU6: (0, 6),
    Activation.RELU_N1_TO_1: (-1, 1),
}
_RANGES: dict[str, Bounds] = {"relu": (0, inf), "relu6": (0, 6), "relun1to1": (-1, 1), "relu0to1": (0, 1)}
_FLOAT_RANGES: dict[str, Bounds] = {
    **dict.fromkeys(("abs", "square", "squareddifference", "exp", "sqrt"), (0, inf)),
    **dict.fromkeys(("logistic", "sigmoid", "softmax"), (0, 1)),
    **dict.fromkeys(("tanh", "sin", "cos"), (-1, 1)),
}
_MOVES = {"reshape", "transpose", "squeeze", "expanddims", "slice", "stridedslice", "tile", "broadcastto", "identity"}
_PRODUCTS = ("conv", "depthwiseconv", "transposeconv", "fullyconnected", "matmul", "batchmatmul", "einsum", "dot")
_SMOOTH = {"exp", "tanh", "logistic", "sigmoid", "softmax", "logsoftmax", "erf", "gelu", "sin", "cos"}
_STEPS = ("floor", "ceil", "round", "rint", "sign", "mod", "remainder", "truncate", "range", "cast", "convert")
_NAN_PAST_AN_EDGE = {"sqrt", "rsqrt", "log", "log1p", "pow", "power", "acos", "asin", "acosh", "atanh"}
_FARTHEST = 256
"""How many ops a question follows a value through, before it gives the cautious answer."""


def stem(op: Op) -> str:
    """What an op's name is in any dialect: `floordiv` for both tf.FloorDiv and tfl.floor_div."""
    return _stem(op.op_name)


@cache
def _stem(op_name: str) -> str:
    dialect, _, name = op_name.partition(".")
    return name.replace("_", "").lower() if dialect in ("tf", "tfl", "stablehlo", "mhlo", "chlo") else ""


def bounds(value: Value, depth: int = 6) -> Bounds:
    """The least and the greatest that an element can be, if it is a number and not NaN."""
    element = value.type.element
    if not isinstance(element, FloatType | IntegerType):
        return -inf, inf
    if (array := contents(value)) is not None and array.size and ((array := compact(array)) == array).all():
        return array.min().item(), array.max().item()
    low, high = _computed_bounds(value, depth - 1) if depth and isinstance(value, Op) else (-inf, inf)
    if isinstance(element, FloatType):
        greatest = 2.0 ** (127 if element.width >= 32 else 3 if element.width < 16 else 15)
        return (min(low, greatest) if low >= -greatest else -inf), (max(high, -greatest) if high <= greatest else inf)
    least = 0 if element.signedness == "u" or element is i1 else -(1 << element.width - 1)
    greatest = least + (1 << element.width) - 1
    return (low, high) if least <= low and high <= greatest else (least, greatest)  # integers wrap


def _computed_bounds(op: Op, depth: int) -> Bounds:
    def operand(position: int = 0) -> Bounds:
        return bounds(op.operands[position], depth)

    found: Bounds = (-inf, inf)
    match name := stem(op):
        case _ if name in _MOVES:
            found = operand()
        case _ if name in _RANGES:
            found = clamped(operand(), _RANGES[name])
        case _ if name in _FLOAT_RANGES and is_float(op):
            found = _FLOAT_RANGES[name]
        case "cast" if isinstance(op.operands[0].type.element, IntegerType) and op.type.element is not i1:
            found = operand()
        case "maximum" | "minimum":
            pick = max if name == "maximum" else min
            found = pick((a := operand(0))[0], (b := operand(1))[0]), pick(a[1], b[1])
        case "add" | "addv2" if (a := operand(0))[0] > -inf and (b := operand(1))[0] > -inf:
            found = a[0] + b[0], a[1] + b[1]
        case "mul" if is_float(op) and op.operands[0] is op.operands[1]:
            found = 0, inf
        case "mul" | "div" | "realdiv" if is_float(op) and operand(1)[0] > 0 and operand()[0] >= 0:
            found = 0, inf
        case "sum" | "mean" if is_float(op) and operand()[0] >= 0:
            found = 0, inf
        case "floormod" if (divisor := operand(1))[0] > 0:
            found = 0, divisor[1] - (not is_float(op))
        case "shape" | "size":
            found = 0, (1 << 31) - 1
        case "argmax" | "argmin" if (shape := op.operands[0].type.shape) and (axes := ints(op.operands[1])):
            found = 0, (shape[axes[0] % len(shape)] or 1 << 31) - 1
    activation = getattr(op, "fused_activation_function", Activation.NONE)
    return clamped(found, ACTIVATION_BOUNDS[activation]) if activation in ACTIVATION_BOUNDS else (-inf, inf)


def clamped(inner: Bounds, outer: Bounds) -> Bounds:
    """The bounds of what lies within `inner`, once it is clamped to `outer`."""
    low, high = (min(max(bound, outer[0]), outer[1]) for bound in inner)
    return low, high


def lies_within(value: Value, low: float, high: float = inf) -> bool:
    least, greatest = bounds(value)
    return low <= least and greatest <= high


def has_safe_exponential(value: Value) -> bool:
    """Whether exp(value), and the quotient of two such, can neither overflow nor underflow."""
    limit = 40 if value.type.element in (f32, f64) else 2
    return lies_within(value, -limit, limit)


def is_finite(value: Value) -> bool:
    """Whether it provably holds neither NaN nor an infinity."""
    if isinstance(value.type.element, IntegerType) or is_quantized(value.type):
        return True
    if (array := contents(value)) is not None:
        return not array.dtype.hasobject and bool(np.isfinite(compact(array)).all())
    if not isinstance(value, Op) or stem(value) not in ("cast", "dequantize") or not is_float(value):
        return False
    source, element = value.operands[0], value.type.element
    return element in (f32, f64) and source.type.element not in (f64, element) and is_finite(source)


def must_stay_exact(value: Value) -> bool:
    """Whether it may reach an op such as a floor, a cast or a comparison, where a last digit makes a whole step."""
    reached = list(value.uses)
    seen = set(reached)
    for op in reached:
        if getattr(op, "reads_only_shapes", False) or stem(op) in _SMOOTH or has_trained_weights(op):
            continue
        if isinstance(op, Terminator) and _leaves_program(op):
            continue
        if len(reached) > _FARTHEST or not _is_continuous(op):
            return True
        reached += (users := [user for result in op.results for user in result.uses if user not in seen])
        seen.update(users)
    return False


def _is_continuous(op: Op) -> bool:
    if not getattr(op, "meaning", None) or op.regions or not op.results or not all(map(is_float, op.results)):
        return False
    if (name := stem(op)) in _NAN_PAST_AN_EDGE:
        return not name.startswith("a") and lies_within(op.operands[0], 0)
    return bool(name) and not name.startswith(_STEPS) and "quant" not in name and not any(references_in(op))


def has_trained_weights(op: Op) -> bool:
    """Whether `op` sums products with constants that have too many digits for the sums to be exact."""
    for weights in op.operands if stem(op).startswith(_PRODUCTS) else ():
        while isinstance(weights, Op) and stem(weights) in ("dequantize", "transpose", "reshape", "cast"):
            weights = weights.operands[0]
        if is_quantized(weights.type):
            return True
        if is_float(weights) and (array := contents(weights)) is not None and array.ndim > 1:
            sample = array.flat[:: max(array.size // _FARTHEST, 1)].astype(np.float64)
            if (np.modf(sample * 256)[0] != 0).any():
                return True
    return False


def _leaves_program(end: Op) -> bool:
    function = end.parent_op
    if not isinstance(function, Symbol) or not function.is_public or end.successors:
        return False
    is_alone = not function.previous_op and not function.next_op
    return is_alone or function.reference not in references_in(function.parent_op)
