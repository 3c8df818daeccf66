"""The questions that the rules on hlo ops ask."""

from collections.abc import Callable, Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import hlo
from irtool.dialects.quant import is_quantized
from irtool.ir import Array, IRError, Op, Value, i32, i64, shapes_compatible, verify
from irtool.ir.elements import compact
from irtool.limits import MAX_RUN_ELEMENTS
from irtool.rewrite.driver import pending_ops
from irtool.rules.query import scalar
from irtool.semantics import Dims, ShapeError, Tensor, TensorOp
from irtool.semantics.window import Padding, Window
from irtool.symbolic import Dim, NotKnown, provably_le

Broadcasting = hlo.BroadcastInDim | hlo.DynamicBroadcastInDim

_MOST_STEPS = 6
"""How far back from a value to look for the constants that it is computed from."""


def dims(value: Value) -> Dims:
    """The sizes of a ranked value, with an unknown of its own for each `?`."""
    return Tensor.of_type(value.type).dims


def has_quantized(op: Op) -> bool:
    return any(map(is_quantized, (*op.operand_types, *op.result_types)))


def is_shape_assertion(op: Op) -> bool:
    return isinstance(op, hlo.CustomCall) and op.call_target_name == "shape_assertion" and bool(op.operands)


def constant_pattern(value: Value) -> Array | None:
    """An array of the value's rank that broadcasts to it, if a few hlo ops compute it from constants."""
    try:
        if isinstance(value, Broadcasting) and value.type.rank is not None:
            axes = value.broadcast_dimensions
            added = [axis for axis in range(value.type.rank) if axis not in axes]
            return np.expand_dims(compact(_evaluated(value.operand).data).transpose(np.argsort(axes)), added)
        return compact(_evaluated(value).data)
    except (NotKnown, ShapeError):
        return None


def uniform(value: Value) -> Any:
    """The one number that fills a constant or a broadcast of one, else None."""
    while isinstance(value, Broadcasting):
        value = value.operand
    return scalar(value)


def counts_along(value: Value, axis: int) -> bool:
    """Whether each element is its own index along `axis`."""
    if isinstance(value, hlo.Iota | hlo.DynamicIota):
        return value.iota_dimension == axis and value.type.element in (i32, i64)
    if (pattern := constant_pattern(value)) is None or pattern.dtype.kind not in "iu":
        return False
    count = (value.type.shape or ())[axis]
    return pattern.size == pattern.shape[axis] == count and bool((pattern.ravel() == np.arange(count)).all())


def computation(root: Value, is_input: Callable[[Value], bool], limit: int) -> tuple[list[Value], list[Op]] | None:
    """The inputs that `root` is computed from, and the ops in between, in order.

    None if it takes over `limit` ops, or needs a block argument that is no input.
    """
    inputs, ops, seen, stack = list[Value](), list[Op](), set[Value](), [(root, False)]
    while stack:
        value, is_ready = stack.pop()
        if is_ready:
            ops.append(value.defining_op)  # type: ignore[arg-type]
        elif value not in seen:
            seen.add(value)
            if is_input(value):
                inputs.append(value)
            elif value.defining_op is None or len(seen) - len(inputs) > limit:
                return None
            else:
                stack += [(value, True), *((operand, False) for operand in value.defining_op.operands)]
    return inputs, ops


def run(ops: Sequence[Op], known: dict[Value, Tensor]) -> Array:
    """The last op's result, given the inputs. Raises NotKnown if an op cannot be run."""
    last_user = {operand: op for op in ops for operand in op.operands}
    for op in ops:
        if not isinstance(op, TensorOp):
            raise NotKnown(f"'{op.op_name}' has no rule")
        results = op.evaluate([known[operand] for operand in op.operands])
        known.update(zip(op.results, results, strict=True))
        last = results[0].data  # computed now, so that nothing recurses along the chain
        for operand in op.operands:
            if last_user[operand] is op:
                known.pop(operand, None)
    return last


def _evaluated(value: Value, steps: int = _MOST_STEPS) -> Tensor:
    if is_quantized(value.type) or not provably_le(value.type.size or 0, MAX_RUN_ELEMENTS):
        raise NotKnown("it is no plain constant")
    if isinstance(value, hlo.Computes) and steps:
        return value.evaluate([_evaluated(operand, steps - 1) for operand in value.operands])[0]
    if not (tensor := Tensor.of_value(value)).is_concrete:
        raise NotKnown("it depends on data")
    return tensor


def implicit_padding(window: Window, sizes: Sequence[Dim], extent: Sequence[Dim]) -> Padding | None:
    """VALID or SAME, if one of them provably puts the windows where `window` does."""

    def placement(window: Window) -> object:
        return [low for low, _ in window.edges(sizes, extent)], window.output(sizes, extent)

    for padding in (Padding.VALID, Padding.SAME):
        try:
            if placement(Window(window.strides, padding, window.dilations)) == placement(window):
                return padding
        except ShapeError:
            continue
    return None


def is_sound(*values: Value) -> bool:
    """Whether none of the pending ops that `values` need has a fault."""
    return not any(map(fault_of, pending_ops(values)))


def fault_of(op: Op) -> str | None:
    """Why a new op does not take its operands' types, or does not give the shape that it declares."""
    try:
        if not op.regions:
            verify(op)
        inferred = op.evaluate_locally() if isinstance(op, TensorOp) else []
    except NotKnown:
        return None
    except (IRError, ShapeError) as error:
        return str(error)
    for tensor, type in zip(inferred, op.result_types, strict=False):
        if not shapes_compatible(tensor.type.shape, type.shape):
            return f"'{op.op_name}' gives {tensor.type}, but declares {type}"
    return None
