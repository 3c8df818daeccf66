"""The chlo dialect: the functions and the broadcasting ops that stablehlo spells out in several steps."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, ClassVar

import irtool.lazy_numpy as np
from irtool.dialects import hlo
from irtool.dialects.hlo.attributes import (
    ComparisonDirection,
    ComparisonType,
    Numbers,
    Precision,
    RaggedDotDimensions,
    spelled_in,
)
from irtool.dialects.hlo.base import Computes, Operand, distinct_axes, require_one_element
from irtool.dialects.hlo.bodies import is_straight, run_straight
from irtool.dialects.hlo.elementwise import Inexact, Integers, Reals
from irtool.dialects.hlo.syntax import Attributes, spell_rest
from irtool.ir import (
    I64,
    AnyAttribute,
    Array,
    DenseArray,
    FloatAttr,
    FunctionType,
    IntegerAttr,
    Region,
    TensorOf,
    Type,
    Value,
    i1,
    i32,
)
from irtool.ir.kinds import array_of, dense_array
from irtool.ir.types import spell_results, spell_types
from irtool.semantics import ShapeError, Tensor, TensorOp, kernels, shaping, special
from irtool.semantics.contraction import dot_general
from irtool.semantics.elementwise import broadcast_shapes, elementwise, same_shape, select
from irtool.semantics.selecting import top_k_in_total_order
from irtool.semantics.slicing import unstack
from irtool.semantics.state import is_running
from irtool.semantics.tensor import derive, spell
from irtool.symbolic import NotKnown
from irtool.syntax import CustomSyntax, ParsedOp, ParsedRegion, Printer, Token


class _Written(CustomSyntax):
    """`name %a, %b : A, B -> C`, by the rule `CHLO_OP`."""

    @classmethod
    def parse(
        cls, op: ParsedOp, values: list[Token], attributes: Attributes, types: list[Type], result: Type | None
    ) -> None:
        signature = FunctionType(tuple(types), (result,)) if result else types[0]
        if not isinstance(signature, FunctionType):
            raise ValueError(f"'{op.name}' needs its types as operands -> result")
        op.set_signature(values, signature)
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str | None:
        return f" {printer.values(self.operands)}{spell_rest(self, printer, (), self.spell_types(printer))}"

    def spell_types(self, printer: Printer) -> str:
        return f"{spell_types(self.operand_types)} -> {self.type}"


class Function(_Written, hlo.Elementwise):  # type: ignore[misc]
    """A function of each element, or of each pair of them."""


class _OfInexact(Function):
    operand: Inexact


class _OfReal(Function):
    operand: Reals


class Acos(_OfInexact, name="chlo.acos"):
    kernel = np.later.arccos


class Acosh(_OfInexact, name="chlo.acosh"):
    kernel = np.later.arccosh


class Asin(_OfInexact, name="chlo.asin"):
    kernel = np.later.arcsin


class Asinh(_OfInexact, name="chlo.asinh"):
    kernel = np.later.arcsinh


class Atan(_OfInexact, name="chlo.atan"):
    kernel = np.later.arctan


class Atanh(_OfInexact, name="chlo.atanh"):
    kernel = np.later.arctanh


class Cosh(_OfInexact, name="chlo.cosh"):
    kernel = np.later.cosh


class Sinh(_OfInexact, name="chlo.sinh"):
    kernel = np.later.sinh


class Tan(_OfInexact, name="chlo.tan"):
    kernel = np.later.tan


class AsinAcosKernel(_OfInexact, name="chlo._asin_acos_kernel"):
    """The w for which asin(z) is atan2(z.real, w.real) + i copysign(w.imag, z.imag)."""

    @staticmethod
    def kernel(z: Array) -> Array:
        z = z.astype(np.complex128)
        return kernels.make_complex((np.sqrt(1 - z) * np.sqrt(1 + z)).real, abs(np.arcsin(z).imag))


class Conj(_OfInexact, name="chlo.conj"):
    kernel = np.later.conjugate


class Square(Function, name="chlo.square"):
    operand: Operand

    kernel = np.later.square


class BesselI1e(_OfReal, name="chlo.bessel_i1e"):
    kernel = special.bessel_i1e


class Digamma(_OfReal, name="chlo.digamma"):
    kernel = staticmethod(lambda x: np.where(x == 0, np.nan, special.digamma(x)))


class Lgamma(_OfReal, name="chlo.lgamma"):
    kernel = kernels.lgamma


class Erf(_OfReal, name="chlo.erf"):
    kernel = kernels.erf


class Erfc(_OfReal, name="chlo.erfc"):
    kernel = kernels.erfc


class ErfInv(_OfReal, name="chlo.erf_inv"):
    kernel = special.erfinv


class _Tests(_OfReal):
    def element_for(self, operand: Type) -> Type:
        return i1


class IsInf(_Tests, name="chlo.is_inf"):
    kernel = np.later.isinf


class IsNegInf(_Tests, name="chlo.is_neg_inf"):
    kernel = staticmethod(lambda x: np.isinf(x) & (x < 0))


class IsPosInf(_Tests, name="chlo.is_pos_inf"):
    kernel = staticmethod(lambda x: np.isinf(x) & (x > 0))


class NextAfter(Function, name="chlo.next_after"):
    x: Reals
    y: Reals

    kernel = np.later.nextafter


class Polygamma(Function, name="chlo.polygamma"):
    n: Reals
    x: Reals

    kernel = special.polygamma


class Zeta(Function, name="chlo.zeta"):
    x: Reals
    q: Reals

    kernel = special.zeta


class Mulhi(Function, name="chlo.mulhi"):
    """The high half of the product."""

    lhs: Integers
    rhs: Integers

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        require_one_element(lhs, rhs)
        width = getattr(lhs.element, "width", 0)
        return elementwise(lambda x, y: x.astype(object) * y.astype(object) >> width, *hlo.alike(lhs, rhs))


class Constant(hlo.Constant, name="chlo.constant"):
    def result_name(self) -> None:
        return None


class ConstantLike(Computes, name="chlo.constant_like"):
    """`value` in the shape of the operand."""

    operand: Operand
    value: AnyAttribute

    reads_only_shapes = True

    def meaning(self, operand: Tensor) -> Tensor:
        if not isinstance(self.value, bool | IntegerAttr | FloatAttr):
            return Tensor(self.result_element(operand.element), operand.shape)
        number, element = (self.value, i1) if isinstance(self.value, bool) else (self.value.value, self.value.type)
        return derive(element, operand.shape, lambda: number)


# Broadcasting


class _Broadcasts(_Written, Computes):
    def spell_types(self, printer: Printer) -> str:
        return printer.signature(self)


class BroadcastBinary(_Broadcasts):
    """`plain`, after broadcasting as NumPy does. `broadcast_dimensions` may place the axes of the lesser rank."""

    lhs: Operand
    rhs: Operand
    _: KW_ONLY
    broadcast_dimensions: Numbers | None = None

    plain: ClassVar[Any]

    def on_equal_shapes(self, lhs: Value, rhs: Value) -> hlo.Elementwise:
        """A pending op that computes the same of operands which have been broadcast."""
        return self.plain(lhs, rhs)

    def meaning(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        lhs, rhs = self._lifted(lhs, rhs), self._lifted(rhs, lhs)
        shape = broadcast_shapes(lhs.shape, rhs.shape)
        operands = (Tensor(x.element, None) if shape is None else shaping.broadcast_to(x, shape) for x in (lhs, rhs))
        return self.on_equal_shapes(self.lhs, self.rhs).evaluate(list(operands))[0]

    def _lifted(self, x: Tensor, other: Tensor) -> Tensor:
        if (axes := self.broadcast_dimensions) is None or x.rank >= other.rank:
            return x
        if len(distinct_axes(axes, other.rank, "broadcast_dimensions")) != x.rank or sorted(axes) != list(axes):
            raise ShapeError(f"needs {x.rank} ascending 'broadcast_dimensions', but has {spell(axes)}")
        return shaping.reshape(x, [x.dims[axes.index(axis)] if axis in axes else 1 for axis in range(other.rank)])


class BroadcastCompare(BroadcastBinary, name="chlo.broadcast_compare"):
    comparison_direction: Annotated[ComparisonDirection, spelled_in("chlo", ComparisonDirection)]
    compare_type: Annotated[ComparisonType, spelled_in("chlo", ComparisonType)] | None = None

    def on_equal_shapes(self, lhs: Value, rhs: Value) -> hlo.Elementwise:
        return hlo.Compare(lhs, rhs, self.comparison_direction, self.compare_type)


def _declare_broadcasting(plain: type[hlo.Elementwise]) -> None:
    name = f"chlo.broadcast_{plain.op_name.partition('.')[2]}"
    type(f"Broadcast{plain.__name__}", (BroadcastBinary,), {"plain": plain}, name=name)


for _plain in (
    *(hlo.Add, hlo.Subtract, hlo.Multiply, hlo.Divide, hlo.Remainder, hlo.Power, hlo.Maximum, hlo.Minimum, hlo.Atan2),
    *(hlo.And, hlo.Or, hlo.Xor, hlo.ShiftLeft, hlo.ShiftRightArithmetic, hlo.ShiftRightLogical, hlo.Complex),
    *(NextAfter, Polygamma, Zeta),
):
    _declare_broadcasting(_plain)


class BroadcastSelect(_Broadcasts, name="chlo.broadcast_select"):
    pred: Annotated[Value, TensorOf(i1)]
    on_true: Operand
    on_false: Operand

    def meaning(self, pred: Tensor, on_true: Tensor, on_false: Tensor) -> Tensor:
        require_one_element(on_true, on_false)
        return select(pred, on_true, on_false)


# Whole axes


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
