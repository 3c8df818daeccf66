"""`custom_call`, and the meanings of the targets that exporters write."""

import re
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Annotated, Any

from irtool.dialects.func import callee_of
from irtool.dialects.hlo.attributes import RngAlgorithm, spelled
from irtool.dialects.hlo.base import HloOp, alike
from irtool.dialects.hlo.bodies import combiner, in_types_of
from irtool.dialects.hlo.random import generate_bits
from irtool.dialects.hlo.syntax import Attributes, spell_rest
from irtool.ir import (
    I32,
    AnyAttribute,
    Effects,
    FunctionType,
    IntegerAttr,
    Region,
    SymbolRef,
    Value,
    create,
    i32,
    op_class,
)
from irtool.ir.kinds import array_of, instance_of
from irtool.semantics import ShapeError, Tensor, TensorOp
from irtool.semantics.combining import fold_windows, sort_by
from irtool.semantics.elementwise import elementwise
from irtool.semantics.selecting import top_k_in_total_order
from irtool.semantics.shaping import reshape
from irtool.semantics.slicing import Span, take_spans
from irtool.semantics.tensor import as_sizes
from irtool.semantics.window import Window
from irtool.symbolic import Dim, NotKnown
from irtool.syntax import CustomSyntax, ParsedOp, Printer, Token

Target = Callable[..., Tensor | Sequence[Tensor]]
"""A meaning: it takes the call, then a tensor for each operand."""

_TARGETS: dict[str, tuple[Target, int | None]] = {}
_HOMES = {"check": "irtool.dialects.check", "lapack": "irtool.dialects.hlo.lapack"}
"""By the first word of their names, the targets that are registered only when one is called."""


class CustomCall(CustomSyntax, HloOp, TensorOp, name="stablehlo.custom_call", results="*results"):
    inputs: Sequence[Value]
    call_target_name: str
    has_side_effect: bool = False
    api_version: I32 = 1
    called_computations: Annotated[tuple[SymbolRef, ...], array_of(instance_of(SymbolRef))] = ()
    backend_config: AnyAttribute = None
    operand_layouts: AnyAttribute = None
    result_layouts: AnyAttribute = None
    output_operand_aliases: tuple[Any, ...] = ()
    result_tilings: AnyAttribute = None

    takes_refined_operands = True

    def side_effects(self) -> Effects:
        return Effects.WRITES if self.has_side_effect else Effects.NONE

    def meaning(self, inputs: Sequence[Tensor]) -> Tensor | Sequence[Tensor]:
        name = self.call_target_name
        if home := _HOMES.get(re.split("[._]", name)[0]):
            import_module(home)
        if name not in _TARGETS:
            raise NotKnown(f"irtool does not know what {SymbolRef(name)} computes")
        meaning, count = _TARGETS[name]
        if "indices_of_shape_operands" in self.attributes:  # each result's shape comes last, though it is implied
            inputs = inputs[: len(inputs) - len(self.results)]
        if count not in (None, len(inputs)):
            raise ShapeError(f"needs {count} operands for {SymbolRef(name)}, but has {len(inputs)}")
        return meaning(self, *inputs)

    def setting(self, name: str) -> Any:
        """An attribute for the target, wherever it is kept. An integer is unwrapped."""
        for holder in (self.backend_config, *map(self.attributes.get, ("mhlo.backend_config", "mhlo.attributes"))):
            if isinstance(holder, dict) and name in holder:
                break
        else:
            holder = self.attributes
        return found.value if isinstance(found := holder.get(name), IntegerAttr) else found

    def number(self, name: str) -> int:
        if not isinstance(found := self.setting(name), int):
            raise ShapeError(f"needs the integer '{name}' for {SymbolRef(self.call_target_name)}")
        return found

    @property
    def computation(self) -> Region:
        if len(self.called_computations) != 1:
            raise ShapeError(f"needs one called computation for {SymbolRef(self.call_target_name)}")
        return callee_of(self, self.called_computations[0]).body

    @classmethod
    def parse(
        cls, op: ParsedOp, callee: SymbolRef, values: list[Token], attributes: Attributes, signature: FunctionType
    ) -> None:
        op.set_signature(values, signature)
        op.add_attributes(attributes, call_target_name=callee.name)

    def print(self, printer: Printer) -> str:
        rest = spell_rest(self, printer, ["call_target_name"])
        return f" {SymbolRef(self.call_target_name)}({printer.values(self.inputs)}){rest}"


def target(*names: str, operands: int | None = None) -> Callable[[Target], Target]:
    """Register the meaning of the custom calls to `names`."""

    def register(meaning: Target) -> Target:
        _TARGETS.update(dict.fromkeys(names, (meaning, operands)))
        return meaning

    return register


@target("mark_tensor", "Sharding", "LayoutConstraint", "annotate_device_placement", "MoveToHost", "MoveToDevice")
def _annotation(call: CustomCall, *values: Tensor) -> Sequence[Tensor]:
    return values


@target("shape_assertion")
def _shape_assertion(call: CustomCall, *operands: Tensor) -> Sequence[Tensor]:
    """In the message, `{0}` stands for the first operand after the condition."""
    if operands and operands[0].is_concrete and not operands[0].item():
        sizes = {f"{{{position}}}": str(x.elements()[0]) for position, x in enumerate(operands[1:]) if x.size == 1}
        message = str(call.setting("error_message") or "a shape is not as it was exported")
        raise ShapeError("fails: " + re.sub(r"\{\d+\}", lambda found: sizes.get(found[0], found[0]), message))
    return []


def _size(x: Tensor) -> Dim:
    return as_sizes(reshape(x, ()).elements())[0]


@target("mhlo.erf", "mhlo.tan", *(f"mhlo.{stem}{h}" for stem in ("acos", "asin") for h in ("", "h")), operands=1)
@target("mhlo.atanh", "mhlo.cosh", "mhlo.sinh", operands=1)
def _function_of_chlo(call: CustomCall, x: Tensor) -> Tensor:
    function: Any = op_class(call.call_target_name.replace("mhlo", "chlo"))
    return elementwise(function.kernel, x)


@target("tf.ResizeBilinear", "tf.ResizeNearestNeighbor", operands=2)
def _smuggled(call: CustomCall, *operands: Tensor) -> Sequence[Tensor]:
    """An op of another dialect, whose attributes the call carries."""
    op: Any = create(call.call_target_name, call.operands, call.result_types, call.attributes, location=call.location)
    return op.evaluate(operands)


@target("mhlo.topk", operands=1)
def _top_k(call: CustomCall, x: Tensor) -> Sequence[Tensor]:
    if call.setting("largest") is False:
        raise NotKnown("irtool knows @mhlo.topk only for the largest elements")
    return top_k_in_total_order(x, call.number("k"), i32)


@target("stablehlo.dynamic_top_k", operands=2)
def _dynamic_top_k(call: CustomCall, x: Tensor, k: Tensor) -> Sequence[Tensor]:
    return top_k_in_total_order(x, _size(k), i32)


def _first_in_order(call: CustomCall, inputs: Sequence[Tensor], k: Dim) -> Sequence[Tensor]:
    """The exact answer is the best of the approximate ones."""
    if call.setting("aggregate_to_topk") is False:
        raise NotKnown("without 'aggregate_to_topk', its results depend on the device")
    inputs = alike(*inputs, what="inputs")
    axis = inputs[0].axis(call.number("reduction_dim"))
    spans = [Span(0, k if each == axis else size) for each, size in enumerate(inputs[0].dims)]
    return [take_spans(x, spans) for x in sort_by(combiner(call.computation, 2 * len(inputs), 1), inputs, axis)]


@target("ApproxTopK", operands=4)
def _approximate_top_k(call: CustomCall, *operands: Tensor) -> Sequence[Tensor]:
    return _first_in_order(call, operands[:2], call.number("top_k"))


@target("stablehlo.dynamic_approx_top_k", operands=5)
def _dynamic_approximate_top_k(call: CustomCall, *operands: Tensor) -> Sequence[Tensor]:
    return _first_in_order(call, operands[:2], _size(operands[4]))


@target("stablehlo.dynamic_reduce_window")
def _dynamic_reduce_window(call: CustomCall, *operands: Tensor) -> Sequence[Tensor]:
    if not (count := len(call.results)) or len(operands) != 2 * count + 5:
        raise ShapeError("needs inputs, initial values and five operands that describe the window")
    body, (extent, strides, spacings, dilations, padding) = call.computation, operands[-5:]
    combine = combiner(body, 2 * count, count)
    inputs, initial = in_types_of(body, alike(*operands[:count])), in_types_of(body, operands[count:-5])
    edges = reshape(padding, (-1, 2)).dim_array().tolist()
    window = Window(strides.ints(), edges, dilations.ints(), spacings.ints(), may_miss=True)
    if not extent.is_concrete:
        return [Tensor(x.element, window.output(x.dims, as_sizes(extent.elements()))) for x in inputs]
    return fold_windows(combine, inputs, initial, extent.ints(), window)


@target("stablehlo.dynamic_rng_bit_generator", operands=2)
def _dynamic_rng_bit_generator(call: CustomCall, state: Tensor, shape: Tensor) -> Sequence[Tensor]:
    kind, algorithm = spelled(RngAlgorithm), call.setting("rng_algorithm")
    if not kind.accepts(algorithm) or len(call.results) != 2:
        raise ShapeError("needs an 'rng_algorithm' and two results")
    like = Tensor(call.result_element(position=1), as_sizes(shape.elements()))
    return generate_bits(kind.unwrap(algorithm), state, like)
