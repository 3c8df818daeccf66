"""Gives a function's arguments other shapes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from irtool.analysis.defaults import feed_defaults
from irtool.analysis.shapes import Inference, given_shapes
from irtool.analysis.shapes.inputs import Inputs
from irtool.analysis.shapes.lattice import meet_types
from irtool.analysis.symbols import entry_function
from irtool.dialects.func import Func
from irtool.errors import UsageError
from irtool.ir import IRError, Op, Value, clone, verify
from irtool.passes.shapes.inference import fold_shape_computations
from irtool.passes.shapes.inference.retyping import retype
from irtool.passes.shapes.resize.images import has_image_resize
from irtool.passes.shapes.resize.planning import Plan, reject_contradictions
from irtool.passes.shapes.resize.samples import check_samples_stay_apart
from irtool.rewrite import register_pass
from irtool.semantics import Dims, Tensor

__all__ = ["resize"]


@register_pass("resize-inputs")
def resize_inputs(module: Op, *, inputs: Sequence[str] = (), function: str | None = None) -> None:
    """Give a function new input shapes, infer every type anew, and fold the shape computations that this decides.

    `inputs` is like 0=4x224x224x3,1=?x10. Constants that baked an old size in, such as a reshape's, are updated.
    """
    if not inputs or not all("=" in each for each in inputs):
        raise UsageError("the pass 'resize-inputs' needs the option 'inputs', as in inputs=0=4x224x224x3,1=?x10")
    resize(module, {which: shape for which, _, shape in (each.partition("=") for each in inputs)}, function)


def resize(module: Op, inputs: Inputs, function: str | None = None) -> None:
    """Give arguments the shapes `inputs`, as in `{0: "4x224x224x3"}`, where `?` or a name makes a size dynamic.

    If an op prevents that, the error names it and `module` is as it was.
    """
    entry = entry_function(module, function)
    feed_defaults(entry, inputs)
    shapes = given_shapes(entry, inputs)
    wanted = {argument: Tensor(argument.type.element, dims).type for argument, dims in shapes.items()}
    if all(meet_types(argument.type, type).shape == type.shape for argument, type in wanted.items()):
        facts = Inference(module, shapes, closed=True).run(entries=[entry])
        reject_contradictions(facts)
        retype(facts, fixed=shapes.keys())
    else:
        plan = _plan(module, entry, shapes)
        if plan.may_mix_samples():
            _try_on_a_copy(module, plan)
        plan.apply()
    fold_shape_computations(module)
    verify(module)


def _plan(module: Op, entry: Func, shapes: Mapping[Value, Dims]) -> Plan:
    """An upsampling keeps its factor, unless what follows it takes only its old size."""
    try:
        return Plan(module, entry, shapes)
    except IRError:
        if has_image_resize(module):
            with suppress(IRError):
                return Plan(module, entry, shapes, keeps_factors=False)
        raise


def _try_on_a_copy(module: Op, plan: Plan) -> None:
    copies: dict[Value, Value] = {}
    copy = clone(module, copies)
    entry = copy.walk(Func)[module.walk(Func).index(plan.entry)]
    doubled = {copies[argument]: dims for argument, dims in plan.old_shapes(batches=2).items()}
    Plan(copy, entry, doubled, plan.keeps_factors).apply()
    check_samples_stay_apart(plan, entry, copies)
