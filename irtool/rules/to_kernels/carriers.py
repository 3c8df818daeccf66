"""An op whose kernel lacks its element type runs on a carrier: another type that holds the elements meanwhile.

A wider type carries any op. What else will do depends on what the op needs of its elements: only their bits, their
residues, or their order.
"""

from collections.abc import Callable, Iterator, Sequence

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.tfl.array_base import MovesElements
from irtool.ir import (
    FloatType,
    IntegerType,
    Op,
    Type,
    Value,
    bf16,
    f16,
    f32,
    f64,
    i1,
    i8,
    i16,
    i32,
    i64,
    ui8,
    ui16,
    ui32,
    ui64,
)
from irtool.records import record
from irtool.rewrite import contents, rule
from irtool.rules.build.tfl import constant
from irtool.rules.to_kernels.bounds import (
    ends_of,
    holds_only,
    integer_bounds,
    is_integer,
    lies_within,
    magnitude,
    range_of,
)
from irtool.rules.to_kernels.building import (
    acts_as,
    bitcast,
    cast,
    data_element,
    data_positions,
    in_element,
    with_operands,
)
from irtool.semantics.tensor_op import NUMERIC_TYPES
from irtool.targets import litert
from irtool.targets.kernel import named_operands, named_results
from irtool.targets.litert.stablehlo import has_general_body

MOVES = (
    *(MovesElements, tfl.Select, tfl.SelectV2, tfl.OneHot, tfl.SparseToDense),
    *(tfl.EmbeddingLookup, tfl.ResizeNearestNeighbor),
)
_WRAPS = (
    *(tfl.Add, tfl.Sub, tfl.Mul, tfl.Neg, tfl.SquaredDifference, tfl.AddN, tfl.BitwiseXor),
    *(tfl.Sum, tfl.ReduceProd, tfl.Cumsum, tfl.ScatterNd),
    *(tfl.SegmentSum, tfl.UnsortedSegmentSum, tfl.UnsortedSegmentProd),
)
_TELLS_APART = (tfl.Equal, tfl.NotEqual, tfl.Unique, tfl.Where)
_FINDS_LEAST = (tfl.ReduceMin, tfl.ArgMin, tfl.UnsortedSegmentMin)
_ORDERS = (
    *(tfl.Comparison, tfl.Maximum, tfl.Minimum, tfl.TopKV2, tfl.MaxPool2D),
    *(tfl.ReduceMax, tfl.ArgMax, tfl.UnsortedSegmentMax, *_FINDS_LEAST),
)
_WRITTEN_OUT_IN_I64 = (tfl.Div, tfl.FloorDiv, tfl.Pow, tfl.ArgMax, tfl.ArgMin)
"""Other rules write these with i64 ops that have kernels."""

_WIDER: dict[Type, tuple[Type, ...]] = {
    **dict.fromkeys((i1, i8, ui8, i16, ui16), (i32, i64)),
    **dict.fromkeys((i32, ui32), (i64,)),
    **dict.fromkeys((f16, bf16), (f32,)),
}
_OF_BYTES = {1: i8, 2: i16, 4: i32, 8: i64}
_WHOLE_IN_F32 = 1 << 24
_FEW_WEIGHTS = 64


@record
class _Carrier:
    element: Type
    load: Callable[[Value], Value]
    unload: Callable[[Value], Value]


@rule(
    example=(
        lambda x="2x3xui8": tfl.Add(x, x),
        lambda x="2x3xbf16": tfl.Exp(x),
        lambda x="2x3xui16": tfl.Concatenation([x, x], 0),
        lambda x="2x3xui64", y="3xui64": tfl.Less(x, y),
        lambda x="2x3xf64", y="3xf64": tfl.LessEqual(x, y),
        lambda x="?x3xf64": tfl.ReduceMin(x, [0], False),
        lambda x="4xi8", ids="4xi32": tfl.UnsortedSegmentMax(x, ids, np.int32(3)),
    )
)
def carry(op: Op) -> Sequence[Value] | None:
    """op(x) -> unload(op(load(x)))"""
    if not litert.exceeds(op, litert.Limit.ELEMENT) or isinstance(op, tfl.Cast | tfl.Quantize | tfl.Dequantize):
        return None
    if op.regions and has_general_body(op):
        return None
    element, (operands, results) = data_element(op), data_positions(op)
    if not isinstance(element, NUMERIC_TYPES):
        return None
    carriers = list(_carriers(op, element, [op.operands[position] for position in operands]))
    usable = [each for each in carriers if litert.takes(type(op), each.element)]
    usable += [each for each in carriers if each.element is i64 and isinstance(op, _WRITTEN_OUT_IN_I64)]
    if not usable:
        return None
    carrier = usable[0]
    loaded = {value: carrier.load(value) for value in (op.operands[position] for position in operands)}
    carried = in_element(op, {position: loaded[op.operands[position]] for position in operands}, carrier.element)
    if element is f64 and isinstance(op, tfl.Comparison):
        return [_unless_unordered(op, carried)]
    return [
        carrier.unload(_within_type(op, each, carrier)) if position in results else each
        for position, each in enumerate(carried.results)
    ]


def _carriers(op: Op, element: Type, operands: Sequence[Value]) -> Iterator[_Carrier]:
    """The cheapest first."""

    def by_cast(carrier: Type, load: Callable[[Value, Type], Value] = widened) -> _Carrier:
        return _Carrier(carrier, lambda x: load(x, carrier), lambda x: cast(x, element))

    kind = acts_as(op)
    if element is i1 and not issubclass(kind, MOVES + _WRAPS + _TELLS_APART + _ORDERS):
        return
    same_width = _OF_BYTES.get(element.dtype.itemsize) if getattr(element, "width", 8) >= 8 else None
    if same_width and same_width is not element:
        is_whole = is_integer(element)
        if issubclass(kind, MOVES) or (is_whole and same_width.width >= 32 and issubclass(kind, _WRAPS + _TELLS_APART)):
            yield _Carrier(same_width, lambda x: bitcast(x, same_width), lambda x: bitcast(x, element))
    for wider in _WIDER.get(element, ()):
        yield by_cast(wider, _widened_residue if issubclass(kind, _WRAPS) else widened)
    if isinstance(element, IntegerType) and not issubclass(kind, (*_WRAPS, tfl.Pow, tfl.RightShift)):
        reach = max(map(magnitude, operands), default=1 << 64)
        if reach < 1 << 31 and element is not i32:
            yield by_cast(i32, cast)
        if reach <= _WHOLE_IN_F32 and issubclass(kind, MOVES + _ORDERS):
            yield by_cast(f32, cast)
    if element is f64 and issubclass(kind, MOVES + _ORDERS) and all(holds_only(each, f32) for each in operands):
        yield by_cast(f32, cast)
    if element in (ui32, ui64) and issubclass(kind, _ORDERS):
        signed = _OF_BYTES[element.dtype.itemsize]
        least = constant(range_of(signed)[0], signed)
        yield _Carrier(
            signed, lambda x: tfl.Add(bitcast(x, signed), least), lambda x: bitcast(tfl.Add(x, least), element)
        )
    if element is f64 and issubclass(kind, _ORDERS) and not issubclass(kind, tfl.Maximum | tfl.Minimum):
        yield _Carrier(i64, lambda x: _ordered_bits(x, op), lambda x: bitcast(_mirror_negatives(x), f64))


def widened(x: Value, element: Type) -> Value:
    if x.type.element is f16 and element is f32 and (array := contents(x)) is not None and array.size > _FEW_WEIGHTS:
        return tfl.Dequantize(x).typed(x.type.with_element(f32))  # keeps the file small
    if isinstance(x, tfl.Cast) and x.input.type.element is element and holds_only(x.input, x.type.element):
        return x.input
    return cast(x, element)


def _widened_residue(x: Value, element: Type) -> Value:
    """What was just narrowed need not have been, if the result will be narrowed again."""
    was_narrowed = isinstance(x, tfl.Cast) and x.input.type.element is element and is_integer(x.type.element)
    return x.operands[0] if was_narrowed and isinstance(x, Op) else widened(x, element)


def _mirror_negatives(bits: Value) -> Value:
    """Between a float's sign and magnitude, and the two's complement of the same order. It is its own inverse."""
    return tfl.Select(tfl.Less(bits, 0), tfl.Sub(constant(range_of(i64)[0], i64), bits), bits)


def _is_number(x: Value) -> Value:
    return tfl.Equal(narrow := cast(x, f32), narrow)


def _ordered_bits(x: Value, op: Op) -> Value:
    """Integers in the order of the floats. A NaN goes to the end that `op` looks for, so that it is not lost."""
    keys = _mirror_negatives(bitcast(x, i64))
    if isinstance(op, tfl.Comparison):
        return keys
    return tfl.SelectV2(
        _is_number(x), keys, constant(range_of(i64)[1] * (-1 if isinstance(op, _FINDS_LEAST) else 1), i64)
    )


def _unless_unordered(op: tfl.Comparison, compared: Value) -> Value:
    known = [each for each in dict.fromkeys(op.operands) if (array := contents(each)) is None or np.isnan(array).any()]
    for each in known:
        is_number = _is_number(each)
        is_unequal = isinstance(op, tfl.NotEqual)
        compared = (
            tfl.LogicalOr(compared, tfl.LogicalNot(is_number)) if is_unequal else tfl.LogicalAnd(compared, is_number)
        )
    return compared


def _within_type(op: Op, result: Value, carrier: _Carrier) -> Value:
    """The extreme of no elements is an end of the carrier, and must become that of the op's own type."""
    is_segmented = isinstance(op, tfl.UnsortedSegmentMax | tfl.UnsortedSegmentMin)
    if not is_segmented and not (isinstance(op, tfl.ReduceMax | tfl.ReduceMin) and not op.input.type.size):
        return result
    element = op.type.element
    least, greatest = ends_of(element, finite=is_segmented)
    if isinstance(op, _FINDS_LEAST):
        return tfl.Minimum(result, carrier.load(constant(greatest, element)))
    return tfl.Maximum(result, carrier.load(constant(least, element)))


@rule(example=lambda x="2x3xf16", y="3x2xf16": tfl.BatchMatMul(x, y).typed(x.type.with_shape((2, 2)).with_element(f32)))
def multiply_in_widest_type(op: tfl.BatchMatMul) -> Value | None:
    """A product of one kind of number in several widths is computed in the widest."""
    elements = [type.element for type in (op.type, *op.operand_types)]
    is_one_kind = all(map(is_integer, elements)) or all(isinstance(each, FloatType) for each in elements)
    if not is_one_kind or data_element(op) or not litert.exceeds(op, litert.Limit.ELEMENT):
        return None
    widest = max(elements, key=lambda each: each.dtype.itemsize)
    widest = f32 if widest in (f16, bf16) else widest
    return cast(in_element(op, {at: widened(x, widest) for at, x in enumerate(op.operands)}, widest), op.type.element)


@rule(
    example=(
        lambda x: tfl.Sum(x, constant([1], i64), False),
        lambda x="4xf32", ids="3xui8": tfl.Gather(x, ids, 0),
        lambda x="4xf32", y="2xf32", at="1xui64": tfl.DynamicUpdateSlice(x, y, at),
        lambda x: tfl.ArgMax(x, np.int32(1)).typed(x.type.with_shape((2,)).with_element(ui8)),
    )
)
def cast_indices(op: Op) -> Sequence[Value] | None:
    """Axes, sizes and indices get a type that the kernel takes, whether it reads them or gives them."""
    if not litert.exceeds(op, litert.Limit.INDEX) or isinstance(op, tfl.Cast | tfl.Quantize):
        return None
    kernel, clamps = litert.KERNELS[op.op_name], isinstance(op, tfl.StridedSlice | tfl.DynamicUpdateSlice | tfl.OneHot)

    def wanted(name: str, value: Value) -> Type:
        element, allowed = value.type.element, (kernel.allowed(name) or "").split()
        choices = [each for each in (i32, i64) if str(each) in allowed]
        if str(element) in allowed or not choices or not isinstance(element, IntegerType):
            return element
        return choices[0] if holds_only(value, choices[0]) else choices[-1]

    operands = [_as_index(value, wanted(name, value), clamps) for name, value in named_operands(op)]
    types = [value.type.with_element(wanted(name, value)) for name, value in named_results(op)]
    if (*operands, *types) == (*op.operands, *op.result_types):
        return None
    results = with_operands(op, dict(enumerate(operands)), types).results
    return [cast(new, old.element) for new, old in zip(results, op.result_types, strict=True)]


def _as_index(x: Value, element: Type, clamps: bool) -> Value:
    """Where the op has an answer for an index that is out of range, it must stay out of range."""
    if clamps and x.type.element is not element and not lies_within(integer_bounds(x), range_of(element)):
        (least, greatest), own = range_of(element), x.type.element
        if (array := contents(x)) is not None:
            return constant(np.clip(array.astype(object), least, greatest), element)
        x = tfl.Minimum(x, constant(greatest, own))
        x = tfl.Maximum(x, constant(least, own)) if range_of(own)[0] < least else x
    return cast(x, element)
