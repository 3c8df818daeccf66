"""Writes what shape analysis finds into a program: as types, and as constants."""

from irtool.analysis.shapes import Inference, given_shapes, infer
from irtool.analysis.shapes.inference import MAX_ROUNDS
from irtool.analysis.shapes.inputs import Inputs
from irtool.analysis.shapes.lattice import contradicts
from irtool.analysis.symbols import entry_function
from irtool.dialects.func import Func
from irtool.errors import Error, counted
from irtool.ir import Constant, DenseElements, Effects, IRError, Op, Value, place
from irtool.passes.shape_inference.retyping import retype
from irtool.rewrite import register_pass
from irtool.rewrite.driver import erase_dead_ops
from irtool.semantics import ControlFlow, Dims, Tensor, TensorOp
from irtool.semantics.tensor import spell

__all__ = ["fold_shape_computations", "refine_types"]


@register_pass("tf-shape-inference")
def shape_inference(module: Op, *, input_arg_shapes: str | None = None, max_iterations: int = MAX_ROUNDS) -> None:
    """Refine the types of values and functions by what the ops, calls and loops imply.

    `input-arg-shapes` gives the shapes of the main function's arguments, as in 1,96,96,3:?,10. There `?` leaves a
    size as it is, and `*` a whole argument. `max-iterations` limits the rounds in which shapes flow backward, as
    from the writes to a tensor list.
    """
    inputs = {}
    if input_arg_shapes:
        function, shapes = entry_function(module), input_arg_shapes.split(":")
        if len(shapes) != len(function.arguments):
            has = f"{function.reference} has {counted(len(function.arguments), 'argument')}"
            raise Error(f"'input-arg-shapes' lists {counted(len(shapes), 'shape')}, but {has}")
        inputs = {position: shape for position, shape in enumerate(shapes) if shape != "*"}
    refine_types(module, inputs, rounds=max_iterations)


def refine_types(
    module: Op, inputs: Inputs | None = None, function: str | None = None, *, rounds: int = MAX_ROUNDS
) -> None:
    """Make every type as precise as is provable. `inputs` fill in sizes that the function's arguments leave open."""
    entries = [entry_function(module, function)] if inputs else []
    shapes = _checked_shapes(entries[0], inputs) if inputs else {}
    retype(Inference(module, shapes, closed=True).run(rounds, entries), fixed=shapes.keys())


def _checked_shapes(function: Func, inputs: Inputs) -> dict[Value, Dims]:
    shapes = given_shapes(function, inputs)
    for position, argument in enumerate(function.arguments):
        if contradicts(Tensor(argument.type.element, shapes.get(argument)), argument.type):
            raise IRError(
                f"argument {position} of {function.reference} is a {argument.type}, so it cannot have the shape "
                f"{spell(shapes[argument])}; the pass 'resize-inputs' changes static sizes",
                function.location,
            )
    return shapes


def fold_shape_computations(module: Op) -> None:
    """Replace each small integer tensor that the types decide by a constant, and erase what that leaves unused."""
    facts = infer(module)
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
