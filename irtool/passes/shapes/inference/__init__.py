"""Writes what shape analysis finds into a program: as types, and as constants."""

from collections.abc import Sequence

from irtool.analysis.shapes import Facts, Inference
from irtool.analysis.shapes.inference import MAX_ROUNDS
from irtool.analysis.shapes.inputs import refining_shapes
from irtool.analysis.shapes.kept import keep, run_or_recall
from irtool.analysis.shapes.lattice import TensorList, join, meet
from irtool.analysis.symbols import entry_function
from irtool.dialects import tf
from irtool.dialects.func import Func
from irtool.errors import Error, counted
from irtool.ir import Commutative, Constant, DenseElements, Effects, Op, TensorType, Value, place
from irtool.passes.shapes.inference.retyping import retype
from irtool.rewrite import register_pass
from irtool.rewrite.driver import erase_dead_ops
from irtool.rules.spelling import move_constants_last
from irtool.semantics import ControlFlow, Dims, Loop, Tensor, TensorOp

__all__ = ["fold_shape_computations"]


@register_pass("tf-shape-inference")
def shape_inference(
    module: Op,
    *,
    input_arg_shapes: str | None = None,
    max_iterations: int = MAX_ROUNDS,
    keep_shape_invariants: bool = True,
) -> None:
    """Refine the types of values and functions by what the ops, calls and loops imply.

    `input-arg-shapes` gives the shapes of the main function's arguments, as in 1,96,96,3:?,10. There `?` leaves a
    size as it is, and `*` a whole argument. `max-iterations` limits the rounds in which shapes flow backward, as
    from the writes to a tensor list. A loop marked `shape_invariant` keeps the open sizes that it declares,
    unless `keep-shape-invariants` is false.
    """
    entries = [entry_function(module)] if input_arg_shapes else []
    shapes = _checked_shapes(entries[0], input_arg_shapes) if input_arg_shapes else {}
    inference = (_KeepsInvariants if keep_shape_invariants else Inference)(module, shapes, closed=True, checks=False)
    is_plain = not (shapes or keep_shape_invariants) and max_iterations == MAX_ROUNDS
    ops = module.walk()
    if is_open := not _is_static(ops):
        facts = run_or_recall(module, inference) if is_plain else inference.run(max_iterations, entries)
        retype(facts, fixed=shapes.keys())
    for op in module.walk(Commutative):
        if isinstance(op, tf.TFOp):
            move_constants_last(op)  # as upstream, which tries to fold each op
    if is_open and is_plain and module.walk() == ops:  # a new cast would have no facts
        keep(module, inference)


def _is_static(ops: Sequence[Op]) -> bool:
    """Whether the types leave nothing to infer."""
    blocks = (block for op in ops for region in op.regions for block in region.blocks)
    types = {result.type for op in ops for result in op.results}.union(*(block.argument_types for block in blocks))
    return all(
        not isinstance(type, TensorType) or (type.size is not None and not type.element.dtype.hasobject)
        for type in types
    ) and not any(name.startswith("tf._XlaRecvAtHost") for name in {op.op_name for op in ops})


class _KeepsInvariants(Inference):
    def first_state(self, loop: Loop, operands: list[Tensor]) -> list[Tensor]:
        """`shape_invariant` says that the state may take any shape that the results' types allow."""
        if not getattr(loop, "shape_invariant", False):
            return super().first_state(loop, operands)
        return [
            x if isinstance(x, TensorList) else join(x, Tensor(x.element, Tensor.of_type(type).shape))
            for x, type in zip(operands, loop.result_types, strict=True)
        ]

    def next_state(self, loop: Loop, state: list[Tensor], given: list[Tensor]) -> list[Tensor]:
        """`shape_invariant` also says that the state has those types where nothing is known of what the body gives."""
        if not getattr(loop, "shape_invariant", False):
            return given
        return [meet(x, type) if x.shape is None else x for x, type in zip(given, loop.result_types, strict=True)]


def _checked_shapes(function: Func, option: str) -> dict[Value, Dims]:
    if len(listed := option.split(":")) != len(function.arguments):
        has = f"{function.reference} has {counted(len(function.arguments), 'argument')}"
        raise Error(f"'input-arg-shapes' lists {counted(len(listed), 'shape')}, but {has}")
    return refining_shapes(function, {position: shape for position, shape in enumerate(listed) if shape != "*"})


def fold_shape_computations(module: Op) -> Facts:
    """Replace each small integer tensor that the types decide by a constant, and erase what that leaves unused.

    The facts that it gives still hold.
    """
    ops = module.walk()
    computed = {result.type for op in ops if not isinstance(op, Constant) for result in op.results}
    if _is_static(ops) and not any(Tensor.of_type(type).can_hold_dims for type in computed):
        erase_dead_ops(module)
        return Facts()
    facts = run_or_recall(module, Inference(module, {}, checks=False))
    for op in module.walk(TensorOp):
        if isinstance(op, Constant | ControlFlow) or op.side_effects() is not Effects.NONE or not op.parent:
            continue
        for result in op.results:
            tensor = facts[result]
            decided = result.uses and tensor.can_hold_dims and tensor.is_concrete
            if decided and (constant := op.constant(DenseElements(tensor.type, tensor.data), result.type)):
                place([constant], op.parent, op, op.location)
                result.replace_uses(constant)
    erase_dead_ops(module)
    return facts
