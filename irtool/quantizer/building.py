"""Turns the float model into the quantized one that a plan describes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import Quantizable, is_quantized
from irtool.ir import UNIT, Array, Constant, Op, Value, clone, f16, f32, insert_after, insert_before, replace
from irtool.ir.locations import NameLocation
from irtool.passes.quantization import model
from irtool.passes.quantization.query import STAYS_FLOAT, dequantize, is_real, stored_constant
from irtool.quantizer.rounding import Rounded
from irtool.quantizer.weights import Precision, Weights, is_lookup, replace_constant, weight_positions
from irtool.rewrite import apply_rules
from irtool.rewrite.pipeline import parse_steps
from irtool.rules.build.tfl import constant
from irtool.targets import litert

_ORIGIN = "irtool.layer"


@dataclass(frozen=True)
class Plan:
    """It speaks of the ops and values of the float model."""

    weights: Mapping[Weights, Rounded]
    float_ops: Collection[Op] = ()
    """Their activations stay float, and those of their constants that are not among `weights`."""
    unrounded_inputs: Collection[Op] = ()
    """The layers among them that do not even quantize their input as they run."""
    activation_bits: int | None = None
    ranges: Mapping[Value, tuple[float, float]] = field(default_factory=dict)
    ends: str = "float"
    entries: Collection[Func] = ()
    """The functions whose inputs and outputs get the type `ends`."""
    halves_the_rest: bool = False


@dataclass(frozen=True)
class Built:
    module: Op
    functions: Mapping[Func, Func]
    """For each function of the float model."""
    origins: Mapping[Op, Op]
    """For each op that stands for one of the float model, that one."""
    results: dict[Func, dict[int, list[Array]]] = field(default_factory=dict)
    """Of the samples that have been run, for each function of the float model."""


def build_copy(module: Op, plan: Plan) -> Built:
    def run(copy: Op, *passes: str) -> None:
        for step in parse_steps(passes):
            step.run(copy)

    return build(module, plan, clone(module), run)


def build(module: Op, plan: Plan, target: Op, run: Callable[..., object]) -> Built:
    """Rewrites `target`, which is `module` or a copy of it. `run` runs passes on its first argument."""
    sources = module.walk()
    twins = dict(zip(sources, target.walk(), strict=True))
    values = {old: new for op in sources for old, new in zip(_values(op), _values(twins[op]), strict=True)}
    for number, op in enumerate(sources):
        if isinstance(op, tfl.TFLOp) and not isinstance(op, Constant | tfl.Yield | tfl.Quantize | tfl.Dequantize):
            twins[op].attributes[_ORIGIN] = str(number)
    ranges = {values[value]: ends for value, ends in plan.ranges.items()}
    unrounded = {twins[op] for op in plan.unrounded_inputs}
    for weights, rounded in plan.weights.items():
        _store(weights, rounded, twins, ranges)
        if rounded.precision is Precision.WEIGHT_ONLY:
            unrounded.update(twins[op] for op in weights.ops)
    for op in plan.float_ops:
        twins[op].attributes[STAYS_FLOAT] = UNIT
    if plan.activation_bits:
        _pad_with_least(target, ranges)
        model.record_ranges(ranges)
        run(target, *model.integer_passes(plan.activation_bits, float_ends=plan.ends == "float"))
    if plan.halves_the_rest:
        run(target, "tfl-prepare-quantize-dynamic-range=enable-float16-quantization=true")
    origins = {}
    for op in target.walk():
        op.attributes.pop(STAYS_FLOAT, None)
        if _ORIGIN in op.attributes:
            origins[op] = sources[int(op.attributes.pop(_ORIGIN))]
        elif isinstance(op, tfl.Quantize) and is_quantized(op.input.type) and ";" in (name := op.location.label or ""):
            op.location = NameLocation(name.partition(";")[0])  # it need not repeat all the parts of a fused op
        if op not in unrounded:
            _take_integer_weights(op)
    functions: dict[Func, Func] = {op: twins[op] for op in sources if isinstance(op, Func)}  # type: ignore[misc]
    for function in plan.entries if plan.ends == "uint8" else ():
        model.make_ends_unsigned(functions[function])
    apply_rules(target, [], hoist=False)
    return Built(target, functions, origins)


def _values(op: Op) -> list[Value]:
    return [*op.results, *(each for region in op.regions for block in region.blocks for each in block.arguments)]


def _store(weights: Weights, rounded: Rounded, twins: dict[Op, Op], ranges: dict[Value, tuple[float, float]]) -> None:
    made: dict[Value, Op] = {}
    for source, position in weights.uses:
        op = twins[source]
        if (old := op.operands[position]) not in made:
            assert isinstance(old, Op)
            made[old] = insert_after(old, dequantize(stored_form_of(rounded)))
        real = made[old]
        op.set_operand(position, real)
        if source in rounded.biases:
            assert isinstance(op, tfl.Affine)
            replace_constant(op, op.operand_positions("bias")[0], constant(rounded.biases[source], f32))
        if isinstance(op, tfl.EmbeddingLookup) and rounded.element is not f16:
            op.set_operand(position, real.operands[0])
            op.attributes[STAYS_FLOAT] = UNIT
        elif is_lookup(op):
            picking = replace(op).typed(op.type.with_element(rounded.element))
            picking.set_operand(position, real.operands[0])
            if litert.runs(picking):
                op.replace_uses(insert_before(op, dequantize(picking)))
                ranges.pop(op, None)
                op.erase()


def stored_form_of(rounded: Rounded) -> Value:
    """A pending constant."""
    if rounded.element is f16:
        return constant(rounded.stored, f16)
    return stored_constant(rounded.stored, rounded.element)  # type: ignore[arg-type]


def pads_for_a_maximum(op: Op | None) -> bool:
    """Whether it pads with what no window of a max pool picks, so that the least stored integer does as well."""
    if not isinstance(op, tfl.PadV2) or not isinstance(op.constant_values, Constant) or not is_real(op):
        return False
    fill, edges = op.constant_values.contents, getattr(op.padding, "contents", None)
    if fill is None or edges is None or edges.shape != (4, 2) or not (fill < -1e30).all() or edges[[0, 3]].any():
        return False
    return all(
        isinstance(pool, tfl.MaxPool2D)
        and (edges[1:3].max(1) < (pool.filter_height, pool.filter_width)).all()
        and pool.padding == "VALID"
        for pool in op.users
    )


def _pad_with_least(module: Op, ranges: dict[Value, tuple[float, float]]) -> None:
    for op in module.walk(tfl.PadV2):
        if pads_for_a_maximum(op) and STAYS_FLOAT not in op.attributes and op.input in ranges:
            ranges[op] = ranges[op.input]
            least = np.full(op.constant_values.type.static_shape or (), min(ranges[op][0], 0))
            replace_constant(op, 2, constant(least, f32))


def _take_integer_weights(op: Op) -> None:
    """A layer with float activations reads its weights as they are stored, if LiteRT computes that rightly."""
    if not isinstance(op, Quantizable) or not op.has_hybrid_kernel or is_lookup(op) or not is_real(op.results[0]):
        return
    reals = {position: op.operands[position] for position in weight_positions(op)}
    stored = {
        at: x.input for at, x in reals.items() if isinstance(x, tfl.Dequantize) and isinstance(x.input, tfl.QConst)
    }
    if len(stored) < len(reals) or not all(is_quantized(x.type) for x in stored.values()):
        return
    hybrid = replace(op).typed(*op.result_types)
    hybrid.set_operands(stored.get(at, x) for at, x in enumerate(op.operands))
    if litert.runs(hybrid):
        op.set_operands(hybrid.operands)
        if "asymmetric_quantize_inputs" in op.signature.fields:
            op.asymmetric_quantize_inputs = True  # type: ignore[attr-defined]
