"""Ops that apply a body across the elements of their inputs."""

from collections.abc import Sequence
from typing import Any

from irtool.dialects.hlo.attributes import Edges, Numbers
from irtool.dialects.hlo.base import Computes, Operand, alike, distinct_axes
from irtool.dialects.hlo.bodies import AppliesBody, combiner, in_types_of
from irtool.dialects.hlo.syntax import Attributes, Clause, read_clauses, set_fields, spell_clauses, spell_rest
from irtool.ir import I64, Commutative, FunctionType, Region
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.blocks import Blocks, scatter_blocks
from irtool.semantics.combining import Combiner, derive_each, fold_axes, fold_windows, sort_by
from irtool.semantics.selecting import chosen_in_windows
from irtool.semantics.shaping import broadcast_to, reshape
from irtool.semantics.window import Window
from irtool.syntax import CustomSyntax, ParsedArgument, ParsedBlock, ParsedOp, Printer, Token

_ACROSS = (Clause("dimensions", "dimensions"),)


def _in_step(inputs: Sequence[Tensor]) -> list[Tensor]:
    if not inputs:
        raise ShapeError("needs at least one input")
    return alike(*inputs, what="inputs")


class _Folds(AppliesBody):
    inputs: Sequence[Operand]
    init_values: Sequence[Operand]
    body: Region

    def _prepared(
        self, inputs: Sequence[Tensor], initial: Sequence[Tensor]
    ) -> tuple[Combiner | None, list[Tensor], list[Tensor]]:
        inputs, scalars = _in_step(inputs), [each.with_rank(0, "initial values") for each in initial]
        combine = self.combiner(2 * len(inputs), len(inputs))
        return combine, self.in_body_types(inputs), self.in_body_types(scalars)


class Reduce(CustomSyntax, _Folds, name="stablehlo.reduce", equal_groups=True):
    dimensions: Numbers

    def meaning(self, inputs: Sequence[Tensor], init_values: Sequence[Tensor]) -> Sequence[Tensor]:
        combine, inputs, initial = self._prepared(inputs, init_values)
        return fold_axes(combine, inputs, initial, distinct_axes(self.dimensions, inputs[0].rank, "dimensions"))

    @classmethod
    def parse(
        cls,
        op: ParsedOp,
        pairs: list[Token],
        applied: str | None,
        across: list[Any],
        attributes: Attributes,
        signature: FunctionType,
        reducer: list[Any] | None,
    ) -> None:
        op.set_signature(pairs[::2] + pairs[1::2], signature)
        op.add_attributes(attributes)
        set_fields(cls, op, **read_clauses(op, _ACROSS, [across]))
        if reducer and not applied and all(len(pair) == 2 for pair in reducer[:-1]):
            op.add_region(reducer[-1], [pair[side] for side in (0, 1) for pair in reducer[:-1]])
        elif applied and not reducer and len(pairs) == 2:
            scalar, names = signature.inputs[0].with_shape(()), ["%(left)", "%(right)"]
            arguments = [ParsedArgument(Token("VALUE", name, op.offset), scalar) for name in names]
            step = ParsedOp(applied, op.offset, [("%(result)", 1)], names, [scalar] * 2, [scalar])
            end = ParsedOp(op.name.replace("reduce", "return"), op.offset, (), ["%(result)"], [scalar])
            op.add_region([ParsedBlock(ops=[step, end])], arguments)
        else:
            raise ValueError(
                f"'{op.name}' either applies an op to one input, or has a reducer with two arguments for each"
            )

    def print(self, printer: Printer) -> str:
        pairs = zip(map(printer.value, self.inputs), map(printer.value, self.init_values), strict=True)
        head = ", ".join(f"({input} init: {initial})" for input, initial in pairs)
        tail = f" across {spell_clauses(self, _ACROSS)[0]}{spell_rest(self, printer, ['dimensions'])}"
        op, scalar = self.applied(), self.inputs[0].type.with_shape(())
        is_plain = (
            isinstance(op, Commutative) and op.is_mhlo == self.is_mhlo and {op.type, *op.operand_types} == {scalar}
        )
        # The short form has no place for the locations in which a model file's subgraph keeps its extras.
        has_extras = getattr(self.body.entry.terminator.location.written, "metadata", None) is not None
        if op and is_plain and not (has_extras and printer.options.debug_info):
            return f"{head} applies {op.op_name}{tail}"
        arguments, count = [printer.argument(each) for each in self.body.entry.arguments], len(self.inputs)
        reducer = "".join(f"({arguments[i]}, {arguments[count + i]}) " for i in range(count))
        return f"{head}{tail}\n{printer.indent} reducer{reducer} {printer.region(self.body, show_arguments=False)}"


class ReduceWindow(_Folds, name="stablehlo.reduce_window", equal_groups=True):
    window_dimensions: Numbers
    window_strides: Numbers | None = None
    base_dilations: Numbers | None = None
    window_dilations: Numbers | None = None
    padding: Edges | None = None

    @property
    def window(self) -> Window:
        ones = (1,) * len(self.window_dimensions)
        padding = self.padding or ((0, 0),) * len(ones)
        return Window(
            self.window_strides or ones,
            padding,
            self.window_dilations or ones,
            self.base_dilations or ones,
            may_miss=True,
        )

    def meaning(self, inputs: Sequence[Tensor], init_values: Sequence[Tensor]) -> Sequence[Tensor]:
        return fold_windows(*self._prepared(inputs, init_values), self.window_dimensions, self.window)


class SelectAndScatter(Computes, name="stablehlo.select_and_scatter"):
    """Each window picks an element by `select`, and `scatter` combines the window's `source` into that place."""

    operand: Operand
    source: Operand
    init_value: Operand
    select: Region
    scatter: Region
    window_dimensions: Numbers | None = None
    window_strides: Numbers | None = None
    padding: Edges | None = None

    converts = True

    def meaning(self, operand: Tensor, source: Tensor, init_value: Tensor) -> Tensor:
        ones = (1,) * operand.rank
        window = Window(self.window_strides or ones, self.padding or ((0, 0),) * len(ones), may_miss=True)
        keeps, combine = combiner(self.select, 2, 1), combiner(self.scatter, 2, 1)
        places = chosen_in_windows(keeps, operand, self.window_dimensions or ones, window)
        places, source = alike(places, *in_types_of(self.scatter, [source]), what="windows and its source")
        (initial,) = in_types_of(self.scatter, [init_value.with_rank(0, "an initial value")])
        flat, blocks = broadcast_to(initial, [operand.size]), Blocks((), (0,), (), (), (0,), places.rank)
        return reshape(scatter_blocks(combine, [flat], places, [source], blocks)[0], operand.dims)


class Sort(AppliesBody, name="stablehlo.sort"):
    inputs: Sequence[Operand]
    comparator: Region
    dimension: I64 = -1
    is_stable: bool = False

    def meaning(self, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
        inputs = _in_step(inputs)
        return sort_by(self.combiner(2 * len(inputs), 1), inputs, inputs[0].axis(self.dimension))


class Map(AppliesBody, name="stablehlo.map"):
    inputs: Sequence[Operand]
    computation: Region
    dimensions: Numbers

    def meaning(self, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
        inputs, apply = _in_step(inputs), self.combiner(len(inputs), 1)
        kernel = apply and (lambda: apply(*(each.data for each in inputs)))
        return derive_each(self.in_body_types(inputs[:1]), inputs[0].dims, kernel, *inputs)
