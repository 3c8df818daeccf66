"""The custom calls and the shardings that exporters write for what ordinary ops can say."""

from collections.abc import Sequence

from irtool.dialects import chlo, hlo, sdy
from irtool.ir import Op, Value, clone_region, insert_before, op_class
from irtool.rewrite import rule
from irtool.rules.build.tf import sliced

_ANNOTATIONS = {
    "mark_tensor",
    "Sharding",
    "LayoutConstraint",
    "annotate_device_placement",
    "MoveToHost",
    "MoveToDevice",
}

_SHARDED = """
sdy.mesh @mesh = <["a"=2]>
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = sdy.sharding_constraint %x <@mesh, [{"a"}]> : tensor<4xf32>
  return %0 : tensor<4xf32>
}"""
_APPROXIMATION = """
!f = tensor<f32>
!i = tensor<i32>
func.func @main(%x: tensor<5xf32>, %i: tensor<5xi32>, %f: !f, %n: !i) -> (tensor<2xf32>, tensor<2xi32>) {
  %0:2 = stablehlo.custom_call @ApproxTopK(%x, %i, %f, %n)
    {called_computations = [@greater], mhlo.backend_config = {reduction_dim = 0, top_k = 2}}
    : (tensor<5xf32>, tensor<5xi32>, !f, !i) -> (tensor<2xf32>, tensor<2xi32>)
  return %0#0, %0#1 : tensor<2xf32>, tensor<2xi32>
}
func.func private @greater(%a: !f, %b: !f, %i: !i, %j: !i) -> tensor<i1> {
  %0 = stablehlo.compare GT, %a, %b : (!f, !f) -> tensor<i1>
  return %0 : tensor<i1>
}"""


@rule(example=lambda x: hlo.CustomCall([x], "Sharding").typed(x.type))
def drop_annotation(op: hlo.CustomCall) -> Sequence[Value] | None:
    """custom_call @Sharding(x) -> x, and likewise for mark_tensor and the others that only tell about x"""
    return op.inputs if op.call_target_name in _ANNOTATIONS and len(op.inputs) == len(op.results) else None


@rule(example=_SHARDED)
def drop_sharding(op: sdy.Placement | sdy.Mesh) -> Sequence[Value]:
    """sharding_constraint(x) -> x, and a mesh -> nothing, since a model runs on one device"""
    return op.operands


@rule(example=lambda x: hlo.CustomCall([x], "mhlo.erf").typed(x.type))
def call_by_name(op: hlo.CustomCall) -> Op | None:
    """custom_call @mhlo.erf(x) -> chlo.erf(x), and likewise for top_k and the other functions"""
    dialect, _, name = op.call_target_name.partition(".")
    if dialect != "mhlo" or len(op.inputs) != 1:
        return None
    if name == "topk":
        return (
            chlo.TopK(*op.inputs, k)
            if isinstance(k := op.setting("k"), int) and op.setting("largest") is not False
            else None
        )
    kind = op_class(f"chlo.{name}")
    return kind(*op.inputs) if kind and issubclass(kind, chlo.Function) and len(kind.signature.operands) == 1 else None


@rule(example=_APPROXIMATION)
def exact_top_k(op: hlo.CustomCall) -> Sequence[Value] | None:
    """custom_call @ApproxTopK(x, i) -> the first k of sort(x, i), which is as good an approximation as any"""
    if op.call_target_name != "ApproxTopK" or len(op.inputs) < 4 or len(op.results) != 2:
        return None
    axis, sizes = op.setting("reduction_dim"), op.results[0].type.shape
    if op.setting("aggregate_to_topk") is False or not isinstance(axis, int) or not sizes or not sizes[axis]:
        return None
    comparator = clone_region(op.computation)
    end = comparator.entry.terminator
    insert_before(end, hlo.Return(end.operands))
    end.erase()
    ordered = hlo.Sort(op.inputs[:2], comparator, axis, is_stable=True).typed(*op.operand_types[:2])
    return [sliced(x, axis, 0, sizes[axis]) for x in ordered.results]
