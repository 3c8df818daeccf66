"""For each op, how to build a typical use of it in any element type and rank. A suffix names another form."""

from collections.abc import Callable
from functools import partial

import numpy as np

from irtool.dialects import hlo, tfl
from irtool.ir import Block, Op, Region, TensorType, Type, Value, f32, i16, i32, i64, place
from irtool.rules.build.tfl import constant as c
from irtool.semantics.window import Padding
from tools.kernel_sweep.trial import ELEMENTS, Trial

Probe = Callable[[Trial], Op]
PROBES: dict[str, Probe] = {}
RANKS: dict[str, range] = {}
_PLAIN = {"fused_activation_function": tfl.Activation.NONE}
_STEPS = {"padding": Padding.SAME, "stride_h": 1, "stride_w": 2}
_WINDOW = {**_STEPS, "dilation_h_factor": 1, "dilation_w_factor": 1}
_VOLUME = {**_WINDOW, "stride_d": 1, "dilation_d_factor": 1, **_PLAIN}
_IMAGE = (1, 4, 6, 4)


def probe(name: str, build: Probe, ranks: range | int = range(10)) -> None:
    PROBES[name], RANKS[name] = build, range(ranks, ranks + 1) if isinstance(ranks, int) else ranks


def each(kinds: str, build: Callable[[type[Op], Trial], Op], ranks: range | int = range(10), form: str = "") -> None:
    for kind in (getattr(tfl, name) for name in kinds.split()):
        make = partial(kind, **_PLAIN) if issubclass(kind, tfl.FusesActivation) else kind
        probe(kind.op_name + (form and f":{form}"), partial(build, make), ranks)


def binary(kinds: str, build: Callable[..., Op]) -> None:
    each(kinds, lambda kind, t: build(kind, t, t.shape, t.shape))
    each(kinds, lambda kind, t: build(kind, t, t.alternate(0), t.alternate(1)), range(1, 10), "broadcast")
    each(kinds, lambda kind, t: build(kind, t, t.shape, ()), range(1, 10), "scalar")


def activations(kinds: str, build: Callable[..., Op], rank: int) -> None:
    for fused in list(tfl.Activation)[1:]:
        each(kinds, lambda kind, t, fused=fused: build(partial(kind, fused_activation_function=fused), t), rank, fused)


_RANKED = range(1, 10)
_MATRICES = range(2, 10)

# Element by element
each(
    "Abs Ceil Cos Floor LogicalNot Neg Round Sign Sin Square ZerosLike Relu Relu6 ReluN1To1 Relu0To1 Elu HardSwish Gelu"
    " Real Imag ComplexAbs",
    lambda kind, t: kind(t.x()),
)
each("Tanh Logistic", lambda kind, t: t.in_range(kind(t.x())))
each("Exp", lambda kind, t: kind(t.x(low=-2, high=1)))
each("Log Sqrt Rsqrt", lambda kind, t: kind(t.x(low=0.5)))
each("LeakyRelu", lambda kind, t: kind(t.x(), 0.25))
each("PRelu", lambda kind, t: kind(t.x(), t.stored(t.alternate(t.rank % 2)[1:])), _RANKED)
each("Bucketize", lambda kind, t: kind(t.x(), (-1.0, 0.5, 2.0)))
each("FakeQuant", lambda kind, t: kind(t.x(), -2.0, 2.0, 8, False))
each("AddN", lambda kind, t: kind([t.x(), t.x(), t.x()]))
binary(
    "Add Sub Mul Maximum Minimum SquaredDifference LogicalAnd LogicalOr Atan2 BitwiseXor Equal NotEqual Less LessEqual"
    " Greater GreaterEqual",
    lambda kind, t, a, b: kind(t.x(a), t.x(b)),
)
binary("Div FloorDiv FloorMod", lambda kind, t, a, b: kind(t.x(a), t.divisor(b)))
binary("Pow", lambda kind, t, a, b: kind(t.x(a, low=0.5, high=12), t.x(b, low=0)))
binary("RightShift", lambda kind, t, a, b: kind(t.x(a), t.x(b, low=0, high=8)))
binary("SelectV2", lambda kind, t, a, b: kind(t.flags(b), t.x(a), t.x(b)))
each("Select", lambda kind, t: kind(t.flags(), t.x(), t.x()))
each("Select", lambda kind, t: kind(t.flags(t.shape[:1]), t.x(), t.x()), _RANKED, "rows")
activations("Add Sub Mul Div", lambda kind, t: kind(t.x(), t.divisor()), 2)
for _name, _other in ELEMENTS.items():
    if not _name.startswith("q"):

        def _cast(kind: type[Op], t: Trial, other: Type = _other) -> Op:
            is_truncated = t.element.dtype.kind not in "biu" and other.dtype.kind in "iu"
            return t.giving(
                kind(t.x(low=0 if other.dtype.kind == "u" else -100, high=100) if is_truncated else t.x()), other
            )

        each("Cast", _cast, 2, _name)
        each("Bitcast", lambda kind, t, other=_other: t.giving(kind(t.x()), other), 2, _name)

# Along axes
each("Softmax", lambda kind, t: t.in_range(kind(t.x(), 1.0)), _RANKED)
each("LogSoftmax L2Normalization", lambda kind, t: t.in_range(kind(t.x())), _RANKED)
activations("L2Normalization", lambda kind, t: t.in_range(kind(t.x())), 2)
_REDUCTIONS = "Sum Mean ReduceProd ReduceMax ReduceMin ReduceAll ReduceAny"
each(_REDUCTIONS, lambda kind, t: kind(t.x(), c(list(range(t.rank))[1::2]), False))
each(_REDUCTIONS, lambda kind, t: kind(t.x(), c([0], i64), True), 2, "i64")
each(_REDUCTIONS.replace("Mean", ""), lambda kind, t: kind(t.x((0, 2)), c([0]), False), 2, "empty")
each("ArgMax ArgMin", lambda kind, t: t.giving(kind(t.x(), c(t.rank // 2)), i32), _RANKED)
each("ArgMax ArgMin", lambda kind, t: t.giving(kind(t.x(), c(0, i64)), i64), 2, "i64")
each("Cumsum", lambda kind, t: kind(t.x(), c(t.rank // 2), reverse=True), _RANKED)
each("TopKV2", lambda kind, t: kind(t.x(), c(3)), _RANKED)
each("Where", lambda kind, t: kind(t.x()))
each("Unique", lambda kind, t: kind(t.x([9])), 1)
each("SegmentSum", lambda kind, t: kind(t.x((3, *t.shape[1:])), t.given([0, 0, 2])), _RANKED)
each(
    "UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum",
    lambda kind, t: kind(t.x((4, *t.shape[1:])), t.given([1, 0, 1, -1]), c(2)),
    _RANKED,
)

# Shapes and movement
each("Shape Rank", lambda kind, t: kind(t.x()))
each("BroadcastArgs", lambda kind, t: kind(t.given([2, 1], t.element), t.given([3], t.element)), 1)
each("Range", lambda kind, t: kind(t.x((), 0, 1), t.x((), 3, 4), t.x((), 1, 2)), 1)
each("Reshape", lambda kind, t: kind(t.x(), c(t.shape[::-1])))
each("Reshape", lambda kind, t: kind(t.x([int(np.prod(t.shape))]), t.given(t.shape)), _RANKED, "computed")
each("Reshape", lambda kind, t: kind(t.x(), c([-1], i64)), 2, "i64")
each("ExpandDims", lambda kind, t: kind(t.x(), c(0)))
each("Squeeze", lambda kind, t: kind(t.x(t.alternate(0)), (0,)), _RANKED)
each("Transpose", lambda kind, t: kind(t.x(), c(list(range(t.rank))[::-1])))
each("ReverseV2", lambda kind, t: kind(t.x(), c([t.rank // 2][: t.rank])))
each("ReverseV2", lambda kind, t: kind(t.x(), c([0, -1])), _MATRICES, "ends")
each("ReverseV2", lambda kind, t: kind(t.x(), c([])), 2, "none")
each("ReverseSequence", lambda kind, t: kind(t.x(), t.given([2, 1, 2][: t.shape[0]]), t.rank - 1, 0), _MATRICES)
each("BroadcastTo", lambda kind, t: kind(t.x(t.alternate(0)), c(t.shape)))
each("Fill", lambda kind, t: kind(t.given(t.shape), t.x(())))
each("Tile", lambda kind, t: kind(t.x(), c([1 + axis % 2 for axis in range(t.rank)])))
each("Slice", lambda kind, t: kind(t.x(), c([1] * t.rank), c([-1] * t.rank)))
each("Slice", lambda kind, t: kind(t.x(), t.given([1] * t.rank, i64), c([1] * t.rank, i64)), _RANKED, "computed")


def _strided(kind: type[Op], t: Trial, count: int, indices: Type = i32, **masks: int) -> Op:
    fields = dict.fromkeys(("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"), 0) | masks
    strides = [1 if axis % 2 == 0 else -1 for axis in range(count)]
    ends = [9 * stride for stride in strides]
    return kind(t.x(), t.given([1] * count, indices), c(ends, indices), c(strides, indices), **fields, offset=False)


each("StridedSlice", lambda kind, t: _strided(kind, t, t.rank))
each("StridedSlice", lambda kind, t: _strided(kind, t, 2, i64), 2, "i64")
each("StridedSlice", lambda kind, t: _strided(kind, t, 1, shrink_axis_mask=1), _RANKED, "shrink")
each("StridedSlice", lambda kind, t: _strided(kind, t, 2, new_axis_mask=1), _RANKED, "new_axis")
each("StridedSlice", lambda kind, t: _strided(kind, t, 3, ellipsis_mask=1, shrink_axis_mask=4), _MATRICES, "ellipsis")
each(
    "StridedSlice",
    lambda kind, t: kind(t.x(), c([1] * t.rank), c(t.shape), c([1] * t.rank), 0, 0, 0, 0, 0, False),
    _RANKED,
    "constant",
)
each("StridedSlice", lambda kind, t: kind(t.x(), c([0, 1]), c([2, 4]), c([1, 2]), 1, 0, 0, 0, 0, False), 2, "stepping")
each("Fill", lambda kind, t: kind(c(t.shape), t.x(())), 3, "constant")
each("Split", lambda kind, t: kind(c(-1), t.x(), 2), _RANKED)
each("SplitV", lambda kind, t: kind(t.x(), c([1, -1]), c(0), 2), _RANKED)
each("Unpack", lambda kind, t: kind(t.x(), 4, -1), _RANKED)
each("Pack", lambda kind, t: kind([t.x(), t.x()], 2, t.rank // 2))
each("Concatenation", lambda kind, t: kind([t.x(), t.x()], t.rank // 2), _RANKED)
activations("Concatenation", lambda kind, t: kind([t.x(), t.x()], 0), 2)
each("DynamicUpdateSlice", lambda kind, t: kind(t.x(), t.x(t.alternate(0)), t.given([1] * t.rank)))


def _margins(t: Trial, element: Type = i32) -> Value:
    return c(np.array([[axis % 2, 1 - axis % 2] for axis in range(t.rank)]).reshape(-1, 2), element)


each("Pad", lambda kind, t: kind(t.x(), _margins(t)))
each("Pad", lambda kind, t: kind(t.x(), _margins(t, i64)), 2, "i64")
each("PadV2", lambda kind, t: kind(t.x(), _margins(t), t.x(())))
each("MirrorPad", lambda kind, t: kind(t.x(), _margins(t), tfl.MirrorPadMode.REFLECT))
each("Dilate", lambda kind, t: kind(t.x(), c([1 + axis % 2 for axis in range(t.rank)]), t.x(())), _RANKED)
for _form, _axes in (("", lambda t: t.rank - 2), ("one_axis", lambda t: 1)):
    each(
        "SpaceToBatchNd BatchToSpaceNd",
        lambda kind, t, axes=_axes: kind(
            t.x((2 ** axes(t), *[3] * (t.rank - 1))), c([2] * axes(t)), c([[1, 0]] * axes(t))
        ),
        range(2 if _form else 3, 7),
        _form,
    )
each("SpaceToDepth DepthToSpace", lambda kind, t: kind(t.x(_IMAGE), 2), 4)

# By index
for _form, _indices in (("", i32), ("i64", i64), ("i16", i16), ("ui8", ELEMENTS["ui8"]), ("ui32", ELEMENTS["ui32"])):
    _ranks = 2 if _form else _RANKED
    each("Gather", lambda kind, t, e=_indices: kind(t.x(), t.given([1, 0, 1], e), t.rank // 2), _ranks, _form)
    each("GatherNd", lambda kind, t, e=_indices: kind(t.x(), t.given([[1], [0]], e)), _ranks, _form)
    each(
        "OneHot",
        lambda kind, t, e=_indices: kind(t.given(t.numbers(t.shape, e, 0), e), c(3), t.x(()), t.x(()), -1),
        _ranks,
        _form,
    )
    each(
        "ScatterNd",
        lambda kind, t, e=_indices: kind(t.given([[1], [0], [1]], e), t.x((3, *t.shape[1:])), c(t.shape, e)),
        _ranks,
        _form,
    )
each("EmbeddingLookup", lambda kind, t: kind(t.given([1, 0, 1]), t.x()), _MATRICES)
each(
    "SparseToDense", lambda kind, t: kind(t.given([[0] * t.rank, [1] * t.rank]), c(t.shape), t.x([2]), t.x(())), _RANKED
)
each("MatrixDiag", lambda kind, t: kind(t.x()), _RANKED)
each("MatrixSetDiag", lambda kind, t: kind(t.x(), t.x(t.shape[:-1])), _MATRICES)

# Products and windows
_DENSE = {"weights_format": "DEFAULT", "keep_num_dims": True}
_LAYERS: dict[str, Callable[..., Op]] = {
    "FullyConnected": lambda kind, t, bias: kind(t.x(), t.weights((3, 4)), bias(3), **_DENSE),
    "Conv2D": lambda kind, t, bias: kind(t.x(_IMAGE), t.weights((3, 1, 2, 4)), bias(3), **_WINDOW),
    "DepthwiseConv2D": lambda kind, t, bias: kind(
        t.x(_IMAGE), t.weights((1, 2, 2, 4)), bias(4), **_WINDOW, depth_multiplier=1
    ),
    "TransposeConv": lambda kind, t, bias: kind(
        c([1, 4, 12, 3]), t.weights((3, 1, 2, 4)), t.x(_IMAGE), bias(3), **_STEPS
    ),
    "Conv3D": lambda kind, t, bias: kind(t.x((1, *_IMAGE)), t.weights((1, 2, 2, 4, 3)), bias(3), **_VOLUME),
    "Conv3DTranspose": lambda kind, t, bias: kind(
        c([1, 1, 4, 12, 3]), t.weights((1, 1, 2, 3, 4)), t.x((1, *_IMAGE)), bias(3), **_VOLUME
    ),
}
for _name, _layer in _LAYERS.items():
    each(_name, lambda kind, t, layer=_layer: layer(kind, t, t.bias), _RANKED if _name == "FullyConnected" else 4)
    each(_name, lambda kind, t, layer=_layer: layer(kind, t, lambda _: tfl.NoValue()), 4, "no_bias")
    activations(_name, lambda kind, t, layer=_layer: layer(kind, t, t.bias), 4)
    for _bits in (2, 4, 8):
        each(_name, lambda kind, t, f=_layer, bits=_bits: f(kind, t.with_weights(bits), t.bias), 4, f"qi{_bits}")
for _bits in (2, 4, 8):
    each(
        "BatchMatMul",
        lambda kind, t, bits=_bits: kind(t.x(), t.with_weights(bits).weights((4, 4))),
        range(2, 6),
        f"qi{_bits}",
    )
    each(
        "EmbeddingLookup",
        lambda kind, t, bits=_bits: t.giving(kind(t.given([1, 0]), t.with_weights(bits).weights((2, 4))), t.element),
        2,
        f"qi{_bits}",
    )
each("BatchMatMul", lambda kind, t: kind(t.x(), t.x(), adj_y=True), _MATRICES)
each(
    "BatchMatMul",
    lambda kind, t: kind(t.x((*t.alternate(0)[:-2], 2, 3)), t.x((*t.alternate(1)[:-2], 3, 2))),
    _MATRICES,
    "broadcast",
)
each("BatchMatMul", lambda kind, t: t.giving(kind(t.x(), t.x(), adj_y=True), i32), 3, "i32")
each("BatchMatMul", lambda kind, t: t.giving(kind(t.x(), t.x(), adj_y=True), f32), 3, "f32")
_POOLS = "AveragePool2D MaxPool2D L2Pool2D"
each(_POOLS, lambda kind, t: kind(t.x(_IMAGE), 2, 3, **_STEPS), 4)
activations(_POOLS, lambda kind, t: kind(t.x(_IMAGE), 2, 3, **_STEPS), 4)
each("ResizeBilinear ResizeNearestNeighbor", lambda kind, t: kind(t.x(_IMAGE), c([7, 5]), False, True), 4)
each("LocalResponseNormalization", lambda kind, t: kind(t.x(_IMAGE), 1, 1.0, 0.5, 0.75), 4)
each("RFFT2d", lambda kind, t: kind(t.x(), c([2, 4])), _MATRICES)
each("RFFT2d", lambda kind, t: kind(t.x(), c([3, 6])), 2, "any_length")
each("Quantize", lambda kind, t: t.giving(kind(x := t.x(), x.type.with_element(ELEMENTS["qi8"])), ELEMENTS["qi8"]))
each("Dequantize", lambda kind, t: t.giving(kind(t.x()), f32))


# The StableHLO operators that have kernels
def _body(t: Trial, combine: type[Op] | None) -> Region:
    block = Block([TensorType((), t.element)] * 2)
    place([hlo.Return([combine(*block.arguments) if combine else block.arguments[1]])], block)
    return Region(block)


def _scatter(combine: type[Op] | None, t: Trial) -> Op:
    x, numbers = t.x((4, *t.shape[1:])), hlo.ScatterDimensions(tuple(range(1, t.rank)), (0,), (), (), (0,), 1)
    return hlo.Scatter([x], t.given([[1], [3], [0]]), [t.x((3, *t.shape[1:]))], _body(t, combine), numbers)


def _windows(combine: type[Op], t: Trial) -> Op:
    return hlo.ReduceWindow([t.x()], [t.stored(())], _body(t, combine), (2,) * t.rank, padding=((1, 0),) * t.rank)


def _gather(t: Trial) -> Op:
    numbers = hlo.GatherDimensions(tuple(range(1, t.rank)), (0,), (), (), (0,), 1)
    return hlo.Gather(t.x(), t.given([[1], [9], [0]]), numbers, (1, *t.shape[1:]))


for _kind in (hlo.Add, hlo.Multiply, hlo.Maximum, hlo.Minimum):
    probe(_kind.op_name, lambda t, kind=_kind: kind(t.x(), t.x()))
    probe(f"stablehlo.scatter:{_kind.__name__.lower()}", partial(_scatter, _kind), _RANKED)
    probe(f"stablehlo.reduce_window:{_kind.__name__.lower()}", partial(_windows, _kind), _RANKED)
probe("stablehlo.and", lambda t: hlo.And(t.x(), t.x()))
probe("stablehlo.shift_left", lambda t: hlo.ShiftLeft(t.x(), t.x(low=0, high=8)))
probe("stablehlo.scatter", partial(_scatter, None), _RANKED)
probe("stablehlo.gather", _gather, _RANKED)
probe("stablehlo.pad", lambda t: hlo.Pad(t.x(), t.x(()), (1,) * t.rank, (-1,) * t.rank, (1,) * t.rank))

# Values on which a kernel goes its own way
_FAR = [1 << 32, -(1 << 32) + 1]
each("OneHot", lambda kind, t: kind(t.given([*_FAR, 1], i64), c(3), t.x(()), t.x(()), -1), 2, "far")
each("DynamicUpdateSlice", lambda kind, t: kind(t.x(), t.x((1, 1)), t.given(_FAR, i64)), 2, "far")
each("FloorDiv FloorMod", lambda kind, t: kind(t.given([2.5, 1], f32), t.given([0.1, 0], f32)), 1, "tenths")
each("Range", lambda kind, t: tfl.Floor(kind(*(t.given(each, f32) for each in (0, 15, 0.1)))), 1, "tenths")
each("StridedSlice", lambda kind, t: _strided(kind, t, 2, begin_mask=1, shrink_axis_mask=1), 2, "masked")
