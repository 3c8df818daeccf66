"""TensorFlow 2 spells the parts of a loop or a branch as functions. As regions, they can use the values around them."""

from collections.abc import Callable, Sequence

from irtool.dialects import tf
from irtool.dialects.builtin import Module
from irtool.dialects.func import callee_of
from irtool.ir import Block, Op, Region, SymbolRef, TensorType, Value, i1, insert_before, place
from irtool.rewrite import register_pass

_PREDICATE = TensorType((), i1)


@register_pass("tf-functional-control-flow-to-regions")
def to_regions(module: Module) -> None:
    """Replace tf.If, tf.Case and tf.While with their forms with regions, each of which calls its function."""
    for op in module.walk():
        if replacement := _with_regions(op):
            insert_before(op, replacement.typed(*op.result_types))
            for old, new in zip(op.results, replacement.results, strict=True):
                old.replace_uses(new)
            op.erase()


def _with_regions(op: Op) -> Op | None:
    match op:
        case tf.If():
            then, otherwise = (_calling(op, each, Block(), op.input) for each in op.bodies())
            return tf.IfRegion(_truth(op.cond), then, otherwise, is_stateless=op.is_stateless)
        case tf.Case():
            branches = [_calling(op, each, Block(), op.input) for each in op.bodies()]
            return tf.CaseRegion(op.branch_index, branches, is_stateless=op.is_stateless)
        case tf.While():
            test, step = (Block(callee_of(op, each).function_type.inputs) for each in (op.cond, op.body))
            cond, body = (
                _calling(op, op.cond, test, test.arguments, _truth),
                _calling(op, op.body, step, step.arguments),
            )
            return tf.WhileRegion(op.input, cond, body, op.is_stateless, op.parallel_iterations, op.shape_invariant)
    return None


def _truth(condition: Value) -> Value:
    return condition if condition.type is _PREDICATE else tf.ToBool(condition).typed(_PREDICATE)


def _calling(
    op: Op, name: SymbolRef, block: Block, arguments: Sequence[Value], finish: Callable[[Value], Value] = lambda x: x
) -> Region:
    call = tf.LegacyCall(arguments, name).typed(*callee_of(op, name).function_type.results)
    place([call, tf.Yield(list(map(finish, call.results)))], block, location=op.location)
    return Region(block)
