"""Loops and branches. Their regions may go on using values from outside, as tf's do."""

from irtool.dialects import hlo, tf
from irtool.ir import Effects, Op, Region, i1, insert_before
from irtool.rewrite import rule
from irtool.rules.build.hlo import body

_HALVING = """
func.func @main(%x: tensor<i32>) -> tensor<i32> {
  %two = stablehlo.constant dense<2> : tensor<i32>
  %0 = stablehlo.while(%n = %x) : tensor<i32> cond {
    %more = stablehlo.compare GT, %n, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %half = stablehlo.divide %n, %two : tensor<i32>
    stablehlo.return %half : tensor<i32>
  }
  return %0 : tensor<i32>
}"""


@rule(example=_HALVING)
def loop(op: hlo.While) -> Op:
    """while -> WhileRegion"""
    is_stateless = op.side_effects() is Effects.NONE
    varies = any(type.static_shape is None for type in op.result_types)
    cond, step = _taken_regions(op)
    return tf.WhileRegion(op.values, cond, step, is_stateless=is_stateless, shape_invariant=varies or None)


@rule(example=lambda n="i32", x="f32": hlo.Case(n, [body(lambda: hlo.Abs(x), ()), body(lambda: x, ())]).typed(x.type))
def branch(op: hlo.If | hlo.Case) -> Op:
    """if -> IfRegion, and case -> CaseRegion, or IfRegion where the index is a boolean, as in JAX's cond"""
    is_stateless = op.side_effects() is Effects.NONE
    match op.operands[0], _taken_regions(op):
        case choice, [first, second] if isinstance(op, hlo.If):
            return tf.IfRegion(choice, first, second, is_stateless=is_stateless)
        case tf.Cast(choice), [first, second] if choice.type.element is i1:
            return tf.IfRegion(choice, second, first, is_stateless=is_stateless)
        case index, regions:
            return tf.CaseRegion(index, regions, is_stateless=is_stateless)


def _taken_regions(op: Op) -> list[Region]:
    regions, op.regions = op.regions, ()
    for end in (region.entry.terminator for region in regions):
        insert_before(end, tf.Yield(end.operands))
        end.erase()
    return list(regions)
