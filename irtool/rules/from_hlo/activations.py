"""Activations that LiteRT has a kernel for, however an exporter has spelled them out.

JAX and PyTorch write GELU as some 65 ops of an approximation that differs between versions. So no spelling is matched:
a function of one tensor is run, and is replaced if it agrees with the activation throughout.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import irtool.lazy_numpy as np
from irtool.dialects import hlo, tfl
from irtool.ir import Array, Op, Value, f32
from irtool.rewrite import rule
from irtool.rules.build.hlo import compare
from irtool.rules.hlo.query import computation, run, uniform
from irtool.semantics import Tensor
from irtool.symbolic import NotKnown

_MOST_OPS = 128
_TOLERANCE = 2e-6
"""Some roundings of a float. The two forms of GELU differ by 5e-4."""


@rule(example=lambda x="f32": hlo.Multiply(x, hlo.Divide(hlo.Clamp(0.0, hlo.Add(x, 3.0), 6.0), 6.0)))
def recognize_gated_activation(op: hlo.Multiply | hlo.Divide) -> Value | None:
    """x * gate(x) -> gelu(x) or hard_swish(x)"""
    for x in dict.fromkeys(_factors(op, 3)):
        if found := _equal_of(op, x, [tfl.Gelu(x, False), tfl.Gelu(x, True), tfl.HardSwish(x)]):
            return found
    return None


@rule(example=lambda x="f32": hlo.Select(compare(x, "GT", 0.0), x, hlo.ExponentialMinusOne(x)))
def recognize_exponential_unit(op: hlo.Select) -> Value | None:
    """x > 0 ? x : exp(x) - 1 -> elu(x)"""
    return next(filter(None, (_equal_of(op, x, [tfl.Elu(x)]) for x in (op.on_true, op.on_false))), None)


def _factors(op: Op, depth: int) -> Iterator[Value]:
    for operand in op.operands:
        yield operand
        if depth and isinstance(operand, hlo.Multiply | hlo.Divide):
            yield from _factors(operand, depth - 1)


def _equal_of(root: Op, x: Value, activations: Sequence[tfl.TFLOp]) -> Value | None:
    """The one of `activations` that computes what `root` does from `x`."""
    if root.type.element is not f32 or x.type is not root.type or uniform(x) is not None:
        return None
    found = computation(root, lambda each: each is x or not isinstance(each, hlo.Elementwise), _MOST_OPS)
    if found is None or len(ops := found[1]) < 3:
        return None
    constants = {each: uniform(each) for each in found[0] if each is not x}
    if None in constants.values() or any(isinstance(op, hlo.BitcastConvert) or _tests_equality(op) for op in ops):
        return None
    # A function that changes somewhere between the usual points has a constant that says where.
    near = np.array([sign * number for number in constants.values() for sign in (1, -1)], np.float32)
    near = near[abs(near) < 1e30]
    everywhere = np.concatenate([_points(), near, np.nextafter(near, np.inf), np.nextafter(near, -np.inf)])
    for points in (np.array([-1.5, 0.75], np.float32), everywhere):
        known = {each: Tensor.of(np.broadcast_to(n, points.shape), each.type.element) for each, n in constants.items()}
        try:
            values = run(ops, known | {x: Tensor.of(points)})
        except NotKnown:
            return None
        if not (activations := [each for each in activations if _agrees(each, points, values)]):
            return None
    return activations[0]


def _tests_equality(op: Op) -> bool:
    """Such a test could single out a value that is not tried."""
    return isinstance(op, hlo.Compare) and op.comparison_direction in ("EQ", "NE") and op.lhs is not op.rhs


def _agrees(activation: tfl.TFLOp, points: Array, values: Array) -> bool:
    expected = activation.evaluate([Tensor.of(points)])[0].data
    cancelled = _TOLERANCE * np.fmin(abs(points), 8)  # as in 1 + erf(x), far below zero
    return bool(np.isclose(values, expected, _TOLERANCE, cancelled + 1e-37, equal_nan=True).all())


@cache
def _points() -> Array:
    sizes = np.concatenate([np.arange(0, 12, 1 / 256), np.geomspace(1e-30, 1e30, 1024), [np.inf, np.nan]])
    return np.concatenate([sizes, -sizes]).astype(np.float32)
