"""Shape rules for TensorFlow 1 control flow, whose nodes pass tensors on."""

from functools import reduce

from irtool.analysis.shapes.handles import lose_track
from irtool.analysis.shapes.lattice import join
from irtool.analysis.shapes.rules import Context, shape_rule
from irtool.ir import Op, TensorType, i32
from irtool.semantics import Tensor


@shape_rule(*(f"tf_executor.{name}" for name in ("Enter", "Exit", "LoopCond", "Switch", "_SwitchN")))
def _forward(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    return [operands[0]] * (len(op.results) - 1)


@shape_rule("tf_executor.Merge")
def _merge(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    data = [tensor for tensor, type in zip(operands, op.operand_types, strict=True) if isinstance(type, TensorType)]
    lose_track(data, context)
    return [reduce(join, data), Tensor(i32, ())] if data else []


@shape_rule("tf_executor.NextIteration.Source")
def _source(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    fed = context.assume(op)
    return [fed] if fed else []


@shape_rule("tf_executor.NextIteration.Sink")
def _sink(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands, context)
    context.observe(op.operands[0].defining_op, operands[1])
    return []
