"""Loops and branches. Their regions may go on using values from outside, as tf's do."""

from irtool.dialects import hlo, tf
from irtool.ir import Effects, Op, Region, insert_before
from irtool.rewrite import rule


@rule
def loop(op: hlo.While) -> Op:
    """while -> WhileRegion"""
    is_stateless = op.side_effects() is Effects.NONE
    varies = any(type.static_shape is None for type in op.result_types)
    return tf.WhileRegion(op.values, *_taken_regions(op), is_stateless=is_stateless, shape_invariant=varies or None)


@rule
def branch(op: hlo.If | hlo.Case) -> Op:
    """if -> IfRegion, and case -> CaseRegion"""
    is_stateless = op.side_effects() is Effects.NONE
    if isinstance(op, hlo.If):
        return tf.IfRegion(op.pred, *_taken_regions(op), is_stateless=is_stateless)
    return tf.CaseRegion(op.index, _taken_regions(op), is_stateless=is_stateless)


def _taken_regions(op: Op) -> list[Region]:
    regions, op.regions = op.regions, ()
    for end in (region.entry.terminator for region in regions):
        insert_before(end, tf.Yield(end.operands))
        end.erase()
    return list(regions)
