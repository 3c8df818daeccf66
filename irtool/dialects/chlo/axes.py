"""Ops that work along a whole axis."""

from collections.abc import Sequence
from typing import Annotated

import irtool.lazy_numpy as np
from irtool.dialects.hlo.attributes import (
    Precision,
    RaggedDotDimensions,
    spelled_in,
)
from irtool.dialects.hlo.base import Computes, Operand, distinct_axes
from irtool.dialects.hlo.bodies import is_straight, run_straight
from irtool.dialects.hlo.elementwise import Integers
from irtool.dialects.hlo.syntax import Attributes, spell_rest
from irtool.ir import (
    I64,
    Array,
    DenseArray,
    FunctionType,
    IntegerAttr,
    Region,
    Type,
    i32,
)
from irtool.ir.kinds import array_of, dense_array
from irtool.ir.types import spell_results
from irtool.semantics import ShapeError, Tensor, TensorOp, shaping
from irtool.semantics.contraction import dot_general
from irtool.semantics.elementwise import same_shape
from irtool.semantics.selecting import top_k_in_total_order
from irtool.semantics.slicing import unstack
from irtool.semantics.state import is_running
from irtool.semantics.tensor import derive
from irtool.symbolic import NotKnown
from irtool.syntax import CustomSyntax, ParsedOp, ParsedRegion, Printer, Token


class TopK(CustomSyntax, Computes, name="chlo.top_k", results="values indices"):
    operand: Operand
    k: I64
    is_stable: bool = True

    def meaning(self, operand: Tensor) -> Sequence[Tensor]:
        return top_k_in_total_order(operand, self.k, i32)

    @classmethod
    def parse(
        cls,
        op: ParsedOp,
        value: Token,
        k: int,
        is_stable: bool | None,
        attributes: Attributes,
        type: Type,
        results: list[Type],
    ) -> None:
        op.set_signature([value], FunctionType((type,), tuple(results)))
        op.add_attributes(attributes, k=IntegerAttr(k), is_stable=is_stable)

    def print(self, printer: Printer) -> str:
        types = f"{self.operand.type} -> {spell_results(self.result_types)}"
        rest = spell_rest(self, printer, ["k", "is_stable"], types)
        return f"({printer.value(self.operand)}, k = {self.k}{'' if self.is_stable else ', is_stable = false'}){rest}"


class RaggedDot(Computes, name="chlo.ragged_dot"):
    """A product in which one axis of `lhs` is cut into groups of `group_sizes`.

    If the axis is free, each group has its own `rhs`. If it is contracted, each has its own result.
    """

    lhs: Operand
    rhs: Operand
    group_sizes: Integers
    ragged_dot_dimension_numbers: Annotated[RaggedDotDimensions, spelled_in("chlo", RaggedDotDimensions)]
    precision_config: Annotated[tuple[Precision, ...], array_of(spelled_in("chlo", Precision))] | None = None

    converts = True

    def meaning(self, lhs: Tensor, rhs: Tensor, sizes: Tensor) -> Tensor:
        axes, element = self.ragged_dot_dimension_numbers, self.result_element(lhs.element)
        batch, contracted, grouped = (
            axes.lhs_batching_dimensions,
            axes.lhs_contracting_dimensions,
            axes.rhs_group_dimensions,
        )
        distinct_axes(batch + contracted, lhs.rank, "ragged_dot_dimension_numbers")
        distinct_axes(axes.batching[1] + axes.contracting[1] + grouped, rhs.rank, "ragged_dot_dimension_numbers")
        ragged = distinct_axes(axes.lhs_ragged_dimensions, lhs.rank, "lhs_ragged_dimensions")
        if len(ragged) != 1 or len(grouped) != (ragged[0] not in batch + contracted) or not sizes.rank:
            raise ShapeError("needs one ragged axis, sizes for its groups, and a group axis just if that one is free")
        if ragged[0] in batch:
            return dot_general(lhs, rhs, axes.contracting, axes.batching, element)
        peers = [axis for axis in range(lhs.rank) if axis not in batch + contracted] if grouped else contracted
        masked = _by_group(
            lhs, sizes, [*batch, *peers[: peers.index(ragged[0])]][: lhs.rank * (sizes.rank > 1)], ragged[0]
        )
        if grouped:
            pairs = (*contracted, lhs.rank), (*axes.contracting[1], *grouped)
            return dot_general(masked, rhs, pairs, axes.batching, element)
        product = dot_general(masked, rhs, axes.contracting, axes.batching, element)
        group_axis = lhs.rank - len(contracted)
        return shaping.transpose(product, sorted(range(product.rank), key=lambda axis: axis != group_axis))


def _by_group(x: Tensor, sizes: Tensor, leading: Sequence[int], ragged: int) -> Tensor:
    """`x` with a last axis of groups, each zero outside its part. `sizes` may vary along the axes `leading`."""
    same_shape([sizes.dims[:-1], tuple(x.dims[axis] for axis in leading)], "the leading sizes of lhs and its groups")

    def kernel(array: Array, counts: Array) -> Array:
        ends, place = counts.cumsum(-1)[..., None, :], np.arange(array.shape[ragged])[:, None]
        inside = (ends - counts[..., None, :] <= place) & (place < ends)
        inside = inside.reshape(inside.shape + (1,) * (array.ndim + 1 - inside.ndim))
        inside = np.moveaxis(inside, range(len(leading) + 2), [*leading, ragged, array.ndim])
        return np.where(inside, array[..., None], np.zeros((), array.dtype))

    return derive(x.element, (*x.dims, sizes.dims[-1]), kernel, x, sizes)


class Scan(CustomSyntax, Computes, name="chlo.scan", results="*results"):
    """The body takes a slice of each input, then the carries. It gives the same of the outputs."""

    inputs: Sequence[Operand]
    inits: Sequence[Operand]
    body: Region
    dimension: I64
    is_reverse: bool = False
    is_associative: bool | None = None
    scan_dim_size: I64 | None = None
    resultSegmentSizes_: Annotated[tuple[int, ...], dense_array(i32)] | None = None

    def meaning(self, inputs: Sequence[Tensor], carries: Sequence[Tensor]) -> Sequence[Tensor]:
        axis, count = self.dimension, len(self.results) - len(carries)
        takes, gives = len(self.operands), len(self.results)
        if len(self.body.blocks) != 1 or count < 0:
            raise ShapeError("needs a body of one block, and a result for each carry")
        if (len(self.body.entry.arguments), len(self.body.entry.terminator.operands)) != (takes, gives):
            raise ShapeError(f"needs a body that takes {takes} values and returns {gives}")
        lengths = [(x.dims[distinct_axes([axis], x.rank, "dimension")[0]],) for x in inputs]
        stated = None if self.scan_dim_size is None else (self.scan_dim_size,)
        (length,) = same_shape([*lengths, stated], "the lengths of the scanned axes") or (None,)
        is_known = all(x.is_concrete for x in (*inputs, *carries)) and is_running()
        if not (
            is_known
            and isinstance(length, int)
            and length
            and is_straight(self.body, lambda op: isinstance(op, TensorOp))
        ):
            ends = [Tensor.of_type(type) for type in self.body.entry.terminator.operand_types]
            if length is None:
                raise NotKnown("nothing tells the length of the scanned axis")
            return [*(Tensor(x.element, (*x.dims[:axis], length, *x.dims[axis:])) for x in ends[:count]), *ends[count:]]
        slices, steps, order = [unstack(x, axis, length) for x in inputs], [], -1 if self.is_reverse else 1
        for step in range(length)[::order]:
            steps.append(run_straight(self.body, [*(each[step] for each in slices), *carries]))
            carries = steps[-1][count:]
        return [*(shaping.stack([step[i] for step in steps[::order]], axis) for i in range(count)), *carries]

    @classmethod
    def parse(
        cls,
        op: ParsedOp,
        inputs: list[Token],
        inits: list[Token],
        dimension: int,
        attributes: Attributes,
        body: ParsedRegion,
        signature: FunctionType,
    ) -> None:
        op.set_signature(inputs + inits, signature)
        op.add_attributes(
            attributes,
            dimension=IntegerAttr(dimension),
            operandSegmentSizes=DenseArray(i32, (len(inputs), len(inits))),
            resultSegmentSizes=DenseArray(i32, (len(signature.results) - len(inits), len(inits))),
        )
        op.add_region(body)

    def print(self, printer: Printer) -> str:
        hidden = ["dimension", "operandSegmentSizes", "resultSegmentSizes", *["is_reverse"] * (not self.is_reverse)]
        head = f"({printer.values(self.inputs)}) inits ({printer.values(self.inits)}) dimension={self.dimension} "
        attributes = printer.attributes(self, hidden, "attributes")
        return f"{head}{attributes} {printer.region(self.body)} : {printer.signature(self)}"
