"""Matrix products and convolutions."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from dataclasses import replace as changed
from typing import Annotated, Any

from irtool.dialects.hlo.attributes import (
    ConvDimensions,
    DotDimensions,
    Edges,
    Flags,
    Numbers,
    Precision,
    Precisions,
    read_algorithm,
    spelled,
)
from irtool.dialects.hlo.base import Computes, Operand, distinct_axes
from irtool.dialects.hlo.syntax import (
    Attributes,
    Clause,
    Listed,
    Parts,
    flag,
    list_of,
    number,
    numbers,
    read_clauses,
    set_fields,
    spell_clauses,
    spell_rest,
)
from irtool.dialects.quant import is_quantized
from irtool.ir import I64, FunctionType, OpaqueAttr, Type
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.contraction import dot_general
from irtool.semantics.requirements import divide_evenly, unify
from irtool.semantics.shaping import reshape, reverse
from irtool.semantics.tensor import spell
from irtool.semantics.window import Window, conv, relayout
from irtool.syntax import CustomSyntax, ParsedOp, Printer, Token

_PRECISION = Clause("precision", "precision_config", list_of(Precision.read))


class _Product(Computes):
    lhs: Operand
    rhs: Operand
    _: KW_ONLY
    precision_config: Precisions | None = None

    converts = True

    def _accumulated_in(self, lhs: Tensor, rhs: Tensor) -> Type:
        """The declared element type, which may be wider than the operands'."""
        element = self.result_element(lhs.element)
        return lhs.element if is_quantized(element) else element


class Dot(Listed, _Product, name="stablehlo.dot"):
    clauses = (_PRECISION,)

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        if not {lhs.rank, rhs.rank} <= {1, 2}:
            raise ShapeError(f"needs vectors or matrices, but has {spell(lhs.shape)} and {spell(rhs.shape)}")
        return dot_general(lhs, rhs, ([lhs.rank - 1], [0]), element=self._accumulated_in(lhs, rhs))


def _algorithm(setting: Any) -> OpaqueAttr:
    if not isinstance(setting, Token):
        raise ValueError("expected <...>")
    return read_algorithm("#stablehlo.dot_algorithm", setting.text[1:-1])


class DotGeneral(Listed, _Product, name="stablehlo.dot_general"):
    dot_dimension_numbers: Annotated[DotDimensions, spelled(DotDimensions)]
    algorithm: OpaqueAttr | None = None

    clauses = (
        Clause("batching_dims", "batching", list_of(numbers, 2)),
        Clause("contracting_dims", "contracting", list_of(numbers, 2)),
        _PRECISION,
        Clause("algorithm", "algorithm", _algorithm),
    )

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        axes = self.dot_dimension_numbers
        for x, batching, contracting in zip((lhs, rhs), axes.batching, axes.contracting, strict=True):
            distinct_axes(batching + contracting, x.rank, "dot_dimension_numbers")
        return dot_general(lhs, rhs, axes.contracting, axes.batching, self._accumulated_in(lhs, rhs))

    @classmethod
    def read_parts(cls, op: ParsedOp, parts: Parts) -> dict[str, Any]:
        values = super().read_parts(op, parts)
        axes = DotDimensions(*values.pop("batching", ((), ())), *values.pop("contracting", ((), ())))
        return values | {"dot_dimension_numbers": axes}

    def spell_parts(self, operands: list[str]) -> list[str]:
        axes = self.dot_dimension_numbers
        pairs = {"batching_dims": axes.batching} if any(axes.batching) else {}
        pairs["contracting_dims"] = axes.contracting
        parts = [f"{keyword} = {list(left)} x {list(right)}" for keyword, (left, right) in pairs.items()]
        algorithm = [f"algorithm = <{self.algorithm.text.partition('<')[2]}"] if self.algorithm else []
        return [*operands, *parts, *spell_clauses(self, [_PRECISION]), *algorithm]

    def fields_in_parts(self) -> Sequence[str]:
        return list(self.signature.attributes)


class _Convolves(_Product):
    dimension_numbers: Annotated[ConvDimensions, spelled(ConvDimensions)]
    feature_group_count: I64
    batch_group_count: I64
    _: KW_ONLY
    window_strides: Numbers | None = None
    lhs_dilation: Numbers | None = None
    rhs_dilation: Numbers | None = None
    window_reversal: Flags | None = None

    @property
    def window(self) -> Window:
        """With an entry of each kind for each spatial axis, in the order of their numbers."""
        ones = (1,) * len(self.dimension_numbers.spatial)
        return Window(
            self.window_strides or ones, ((0, 0),) * len(ones), self.rhs_dilation or ones, self.lhs_dilation or ones
        )

    def _convolve(self, lhs: Tensor, rhs: Tensor, window: Window) -> Tensor:
        layouts, spatial = self.dimension_numbers, self.dimension_numbers.spatial
        groups = self.feature_group_count, self.batch_group_count
        if min(groups) != 1:
            raise ShapeError(f"needs positive counts of feature and batch groups, one of them 1, but has {groups}")
        if self.window_reversal and len(self.window_reversal) != len(spatial):
            raise ShapeError(f"needs an entry of 'window_reversal' for each of {len(spatial)} spatial axes")
        x = relayout(lhs.with_rank(len(spatial) + 2, "an input"), layouts.input, f"b{spatial}f")
        kernel = relayout(rhs.with_rank(len(spatial) + 2, "a kernel"), layouts.kernel, f"{spatial}io")
        unify(x.dims[-1], kernel.dims[-2] * groups[0], "the input's features and those of the kernel in all groups")
        if groups[1] > 1:  # each part of the batch becomes a group of features
            batch = divide_evenly(x.dims[0], groups[1], "the batch")
            parts = relayout(reshape(x, (groups[1], batch, *x.dims[1:])), f"gb{spatial}f", f"b{spatial}gf")
            x = reshape(parts, (batch, *x.dims[1:-1], groups[1] * x.dims[-1]))
        if flipped := [axis for axis, is_flipped in enumerate(self.window_reversal or ()) if is_flipped]:
            kernel = reverse(kernel, flipped)
        y = conv(x, kernel, changed(window, may_miss=True), f"N{spatial}C,{spatial}IO", self._accumulated_in(lhs, rhs))
        return relayout(y, f"b{spatial}f", layouts.output)


_WINDOW = (
    Clause("stride", "window_strides"),
    Clause("pad", "padding", list_of(list_of(number, 2))),
    Clause("lhs_dilate", "lhs_dilation"),
    Clause("rhs_dilate", "rhs_dilation"),
    Clause("reverse", "window_reversal", list_of(flag)),
)


class Convolution(CustomSyntax, _Convolves, name="stablehlo.convolution"):
    padding: Edges | None = None

    @property
    def window(self) -> Window:
        return changed(super().window, padding=self.padding) if self.padding else super().window

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        return self._convolve(lhs, rhs, self.window)

    @classmethod
    def parse(
        cls,
        op: ParsedOp,
        values: list[Token],
        layouts: Token,
        window: Parts | None,
        attributes: Attributes,
        signature: FunctionType,
    ) -> None:
        op.set_signature(values, signature)
        op.add_attributes(attributes)
        set_fields(
            cls, op, dimension_numbers=ConvDimensions.read(layouts.text), **read_clauses(op, _WINDOW, window or ())
        )

    def print(self, printer: Printer) -> str:
        window = ", ".join(spell_clauses(self, _WINDOW))
        rest = spell_rest(self, printer, ["dimension_numbers", *(clause.field for clause in _WINDOW)])
        return f"({printer.values(self.operands)}) dim_numbers = {self.dimension_numbers}, window = {{{window}}}{rest}"


class DynamicConv(_Convolves, name="stablehlo.dynamic_conv"):
    d_padding: Operand

    def meaning(self, lhs: Tensor, rhs: Tensor, d_padding: Tensor) -> Tensor:
        edges = reshape(d_padding, (-1, 2)).dim_array().tolist()
        return self._convolve(lhs, rhs, changed(self.window, padding=edges))
