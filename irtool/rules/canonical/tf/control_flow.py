"""A conditional has a choice to make, and a loop carries only the values that change."""

from functools import partial
from typing import Any

from irtool.dialects import tf
from irtool.ir import Value, place
from irtool.rewrite import rule
from irtool.rules.build.regions import Carried, carried, spliced, with_state, without_passed_through
from irtool.rules.build.tf import as_type
from irtool.rules.canonical import examples
from irtool.semantics import Tensor

_loop = partial(examples.loop, "tf.WhileRegion", "tf.Yield")


def _known_choice(op: tf.Conditional) -> int | None:
    selector = Tensor.of_value(op.operands[0])
    return op.choose(selector) if selector.is_concrete and selector.size == 1 else None


@rule(example=examples.TF_BRANCHES)
def call_known_branch(op: tf.If | tf.Case) -> Value | None:
    """if(true, xs) { @f } else { @g } -> call @f(xs)"""
    if (choice := _known_choice(op)) is None:
        return None
    call: Any = tf.PartitionedCall if op.is_stateless else tf.StatefulPartitionedCall
    return call(op.input, op.bodies()[choice], config="", config_proto="", executor_type="")


@rule(example=examples.TF_BRANCHES)
def drop_output_shapes(op: tf.If | tf.Case) -> Value | None:
    """The result types tell them."""
    return None if op.attributes.pop("output_shapes", None) is None else op


@rule(example=examples.TF_BRANCHES)
def take_known_branch(op: tf.IfRegion | tf.CaseRegion) -> list[Value] | None:
    """if true { a } else { b } -> a"""
    if (choice := _known_choice(op)) is None:
        return None
    return list(map(as_type, spliced(op.regions[choice].entry, op), op.result_types))


@rule(example=examples.TF_BRANCHES)
def drop_common_results(op: tf.IfRegion | tf.CaseRegion) -> list[Value] | None:
    """if c { yield x } else { yield x } -> x"""
    return without_passed_through(op)


@rule(example=_loop(unread="tensor<*xi32>"))
def cast_initial_state(op: tf.WhileRegion) -> Value | None:
    """while(x) -> while(cast(x)), where both regions take another type than x has"""
    state = carried(op)
    operands = tuple(
        as_type(each.initial, each.tested.type) if each.tested.type is each.argument.type else each.initial
        for each in state
    )
    if not state or operands == op.operands:
        return None
    assert op.parent
    place(operands, op.parent, op, op.location)
    op.set_operands(operands)
    return op


@rule(example=_loop(forwards=True))
def drop_forwarding(op: tf.WhileRegion) -> Value | None:
    """A condition that hands its arguments to the body as they are need not say so."""
    test = op.cond.entry.terminator
    if not op.input or list(test.operands[1:]) != op.cond.entry.arguments or not _has_idle_state(op):
        return None
    test.set_operands(test.operands[:1])
    return op


@rule(example=_loop())
def capture_invariants(op: tf.WhileRegion) -> Value | None:
    """while(x) { ... yield x } -> the same loop, whose regions and users read x itself"""
    captured = [each.capture() for each in carried(op) if not _forwards(op) and _is_invariant(each)]
    return op if any(captured) else None


@rule(example=_loop())
def drop_unused_state(op: tf.WhileRegion) -> list[Value] | None:
    """while(x, y) -> while(x), if nothing reads y in the loop or after it"""
    state = carried(op)
    kept = [at for at, each in enumerate(state) if each.tested.uses or each.argument.uses or op.results[at].uses]
    return with_state(op, kept) if len(kept) < len(state) and not _forwards(op) else None


def _forwards(loop: tf.WhileRegion) -> bool:
    return len(loop.cond.entry.terminator.operands) > 1


def _has_idle_state(loop: tf.WhileRegion) -> bool:
    return any(_is_invariant(each) or not each.argument.uses for each in carried(loop))


def _is_invariant(state: Carried) -> bool:
    yielded = state.yielded
    while isinstance(yielded, tf.Identity) and yielded is not state.initial:
        yielded = yielded.input
    return yielded in (state.argument, state.initial)
