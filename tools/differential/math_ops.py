"""Generators for elementwise ops, activations, selects, casts and reductions."""

from typing import Any

import numpy as np

from irtool.dialects import tf
from irtool.dialects.tf_type import ShapeAttr
from irtool.dialects.tfl import Activation
from irtool.ir import Type, bf16, complex64, complex128, f16, f32, f64, i1, i8, i16, i32, i64, ui8, ui16, ui32, ui64
from irtool.semantics import Tensor
from tools.differential.generators import Draw, Generator, Program, Use, fixed, generates

FLOATS = f32, f32, f64, f16, bf16
WIDE = f32, f64
SIGNED = i8, i16, i32, i64
INTEGERS = *SIGNED, ui8, ui16, ui32, ui64
REALS = *FLOATS, *SIGNED, ui8
NUMBERS = *REALS, complex64
CLAMPS = Activation.NONE, Activation.RELU, Activation.RELU6, Activation.RELU_N1_TO_1


def unary(*elements: Type, finite: bool = False, exact: bool = False, **fields: Any) -> Generator:
    return lambda draw: Use(draw.awkward(draw.shape(), draw.choice(*elements), finite), exact=exact, **fields)


def moderate(*elements: Type, count: int = 1, low: float = -4, min_rank: int = 0, **fields: Any) -> Generator:
    """`count` operands of one type, without awkward elements."""

    def generate(draw: Draw) -> Use:
        shape, element = draw.shape(min_rank), draw.choice(*elements)
        return Use(*(draw.tensor(shape, element, low) for _ in range(count)), **fields)

    return generate


def _pair(draw: Draw, element: Type, finite: bool = False) -> list[Tensor]:
    shape = draw.shape()
    return [draw.awkward(draw.broadcastable(shape), element, finite) for _ in range(2)]


def binary(*elements: Type, finite: bool = False, exact: bool = False) -> Generator:
    return lambda draw: Use(*_pair(draw, draw.choice(*elements), finite), exact=exact)


def division(*elements: Type, finite: bool = False, exact: bool = False) -> Generator:
    """No integer is divided by 0, nor by -1, which traps on the least integer. With `finite`, no float."""

    def generate(draw: Draw) -> Use:
        x, y = _pair(draw, draw.choice(*elements), finite)
        if finite or y.data.dtype.kind in "iu":
            y = Tensor.of(np.where((y.data == 0) | (y.data == -1), 3, y.data), y.element)
        return Use(x, y, exact=exact)

    return generate


def power(*elements: Type) -> Generator:
    def generate(draw: Draw) -> Use:
        shape, element = draw.shape(), draw.choice(*elements)
        least = 0 if element in SIGNED else -3
        return Use(draw.tensor(shape, element), draw.tensor(draw.broadcastable(shape), element, least, 5))

    return generate


def fused(generator: Generator) -> Generator:
    def generate(draw: Draw) -> Use:
        use = generator(draw)
        use.fields["fused_activation_function"] = draw.choice(*CLAMPS)
        return use

    return generate


generates("tf", "Acos Acosh Asin Asinh Atan Atanh Cosh Sinh Tan Erfc Lgamma")(unary(*WIDE))
generates("tf", "Erf")(unary(*WIDE, finite=True))  # TensorFlow's is -1 for a NaN in f64
generates("tf", "Cos Sin Exp Expm1 Log Log1p Rsqrt Sqrt Inv Reciprocal Sigmoid Tanh")(unary(*FLOATS))
generates("tf", "Elu Selu Softplus Softsign")(unary(*FLOATS, finite=True))
generates("tf", "Ceil Floor Rint IsFinite IsInf IsNan")(unary(*WIDE, exact=True))
generates("tf", "Abs Neg Square")(unary(*FLOATS, *SIGNED, exact=True))
generates("tf", "Round Sign")(unary(*FLOATS, i32, i64))
generates("tf", "Relu Relu6")(unary(*REALS))
generates("tf", "ZerosLike OnesLike Identity StopGradient PreventGradient Snapshot")(unary(*NUMBERS, i1, exact=True))
generates("tf", "CheckNumerics")(unary(*FLOATS, finite=True, message="not finite"))
generates("tf", "Invert PopulationCount")(unary(*INTEGERS))
generates("tf", "LogicalNot")(unary(i1))
generates("tf", "Conj Real Imag Angle ComplexAbs")(unary(complex64, complex128))
generates("tf", "LeakyRelu")(lambda draw: unary(*FLOATS, alpha=draw.choice(0.25, 2.0, -1.0))(draw))
generates("tf", "Add AddV2 Sub")(binary(*NUMBERS, exact=True))
generates("tf", "Mul")(binary(*NUMBERS))
generates("tf", "Maximum Minimum Less LessEqual Greater GreaterEqual")(binary(*REALS))
generates("tf", "SquaredDifference")(binary(*FLOATS, i32, i64, complex64))
generates("tf", "MulNoNan DivNoNan Xdivy Xlogy Xlog1py Atan2")(binary(*WIDE))
generates("tf", "NextAfter")(moderate(*WIDE, count=2, exact=True))
generates("tf", "LogicalAnd LogicalOr")(binary(i1))
generates("tf", "BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift")(binary(*INTEGERS))
generates("tf", "Div")(division(*NUMBERS))
generates("tf", "RealDiv")(division(*FLOATS, complex64))
generates("tf", "FloorDiv FloorMod TruncateDiv")(division(*WIDE, *INTEGERS, exact=True))
generates("tf", "Mod TruncateMod")(division(*WIDE, i32, i64, exact=True))
generates("tf", "Pow")(power(*WIDE, *SIGNED))
generates("tf", "ApproximateEqual")(moderate(*WIDE, count=2, tolerance=2.0))
generates("tf", "ReluGrad Relu6Grad EluGrad SeluGrad SoftplusGrad SoftsignGrad")(moderate(*WIDE, count=2))
generates("tf", "LeakyReluGrad")(moderate(*WIDE, count=2, alpha=0.25))
generates("tf", "SigmoidGrad TanhGrad SqrtGrad RsqrtGrad ReciprocalGrad")(moderate(*WIDE, complex64, count=2))
generates("tf", "Complex")(binary(*WIDE))
generates("tf", "Softmax LogSoftmax")(moderate(*FLOATS, min_rank=1))
generates("tf", "L2Loss")(moderate(*WIDE))
generates("tf", "ToBool")(lambda draw: Use(draw.tensor(draw.shape(0, 1, 0, 2), draw.choice(f32, i32, i1), 0, 1)))

generates("tfl", "abs neg")(unary(f32, i32, exact=True))
generates("tfl", "ceil floor square")(unary(f32, exact=True))
generates("tfl", "round")(unary(f32))  # LiteRT rounds -0.3 to 0, and TensorFlow to -0
generates("tfl", "cos sin exp log sqrt rsqrt tanh logistic elu")(unary(f32))
generates("tfl", "relu relu6 relu_n1_to_1 relu_0_to_1 hard_swish")(unary(f32, finite=True))
generates("tfl", "sign")(unary(f32, f64, i32))
generates("tfl", "zeros_like")(unary(f32, i32, i64))
generates("tfl", "logical_not")(unary(i1))
generates("tfl", "real imag complex_abs")(unary(complex64, complex128))
generates("tfl", "leaky_relu")(lambda draw: unary(f32, alpha=draw.choice(0.25, 2.0, -1.0))(draw))
generates("tfl", "gelu")(lambda draw: unary(f32, finite=True, approximate=draw.flag())(draw))
generates("tfl", "add sub mul")(fused(binary(f32, i32, i64, finite=True)))
generates("tfl", "div")(fused(division(f32, i32, finite=True)))
generates("tfl", "floor_div floor_mod")(division(f32, i8, i16, i32, finite=True))
generates("tfl", "pow")(power(f32, i32))
generates("tfl", "squared_difference")(binary(f32, i32))
generates("tfl", "maximum minimum")(binary(f32, i8, ui8, i16, i32, i64, finite=True))
generates("tfl", "equal not_equal less less_equal greater greater_equal")(binary(f32, i32, i64))
generates("tfl", "logical_and logical_or")(binary(i1))
generates("tfl", "bitwise_xor right_shift")(binary(i8, ui8, i16, ui16, i32, ui32))
generates("tfl", "atan2")(moderate(*WIDE, count=2))
generates("tfl", "softmax")(lambda draw: moderate(f32, min_rank=1, beta=draw.choice(1.0, 0.5, 3.0))(draw))
generates("tfl", "log_softmax")(moderate(f32, min_rank=1))
generates("tfl", "l2_normalization")(moderate(f32, min_rank=1, fused_activation_function=Activation.NONE))


@generates("tf", "Equal NotEqual")
def equality(draw: Draw) -> Use:
    if draw.flag():
        return Use(*_pair(draw, draw.choice(*NUMBERS, i1)))
    return Use(*(draw.tensor(draw.shape(0, 2, 2), i32, 0, 1) for _ in range(2)), incompatible_shape_error=False)


@generates("tf", "AddN IdentityN")
@generates("tfl", "add_n")
def several(draw: Draw) -> Use:
    return Use(list(moderate(f32, i32, count=draw.integer(2, 4))(draw).operands))


@generates("tf", "EnsureShape")
def partly_known(draw: Draw) -> Use:
    shape = draw.shape()
    return Use(draw.tensor(shape), shape=ShapeAttr(tuple(draw.choice(size, None) for size in shape)))


@generates("tf", "Cast")
@generates("tfl", "cast")
def cast(draw: Draw) -> Use:
    """A float that no integer of the new type stands for converts differently on each machine, so none is drawn."""
    elements = (i1, f32, i16, i32, i64, ui8, complex64) + ((f16, bf16, f64, i8) if draw.op_name == "tf.Cast" else ())
    old, new, shape = draw.choice(*elements), draw.choice(*elements), draw.shape()
    if old.dtype.kind not in "iub" and new.dtype.kind in "iu":
        return Use(draw.tensor(shape, old, 0 if new is ui8 else -100, 100), results=[new])
    truncating = {"Truncate": draw.flag()} if draw.op_name == "tf.Cast" and {old, new} <= set(FLOATS) else {}
    return Use(draw.awkward(shape, old), results=[new], exact=True, **truncating)


@generates("tf", "Bitcast")
def bitcast(draw: Draw) -> Use:
    old, new = draw.choice(*INTEGERS, f32), draw.choice(*INTEGERS)
    ratio = new.dtype.itemsize // old.dtype.itemsize
    return Use(draw.awkward(draw.shape(0, 3) + ((ratio,) if ratio > 1 else ()), old), results=[new])


@generates("tf", "Select")
@generates("tfl", "select")
def select_rows(draw: Draw) -> Use:
    x, y = moderate(f32, i32, i1, count=2)(draw).operands
    return Use(draw.tensor(draw.choice(x.shape, x.shape[:1], ()), i1), x, y, exact=True)


@generates("tf", "SelectV2")
@generates("tfl", "select_v2")
def select(draw: Draw) -> Use:
    shape, element = draw.shape(), draw.choice(f32, i32, i1)
    return Use(*(draw.awkward(draw.broadcastable(shape), each) for each in (i1, element, element)), exact=True)


@generates("tf", "ClipByValue")
def clip(draw: Draw) -> Use:
    shape, element = draw.shape(), draw.choice(f32, i32)
    return Use(*(draw.tensor(each, element) for each in (shape, draw.choice(shape, ()), draw.choice(shape, ()))))


@generates("tf", "Bucketize")
@generates("tfl", "bucketize")
def bucketize(draw: Draw) -> Use:
    boundaries = tuple(sorted(draw.integer(-6, 6) / 2 for _ in range(draw.integer(1, 5))))
    return unary(f32, f64, i32, i64, boundaries=boundaries)(draw)


@generates("tfl", "prelu")
def prelu(draw: Draw) -> Use:
    shape = draw.shape(1)
    return Use(draw.awkward(shape), draw.tensor([draw.choice(size, 1) for size in shape[1:]]))


@generates("tf", "BiasAdd BiasAddV1 BiasAddGrad")
def bias(draw: Draw) -> Use:
    x = draw.tensor(shape := draw.shape(3, 5), draw.choice(f32, i32))
    if draw.op_name == "tf.BiasAddV1":
        return Use(x, draw.tensor(shape[-1:], x.element))
    data_format, channels = draw.choice(("NHWC", shape[-1]), ("NCHW", shape[1]))
    operands = [x] if draw.op_name == "tf.BiasAddGrad" else [x, draw.tensor([channels], x.element)]
    return Use(*operands, data_format=data_format)


@generates("tf", "LRN")
@generates("tfl", "local_response_normalization")
def local_response(draw: Draw) -> Use:
    radius = {"depth_radius" if draw.op_name == "tf.LRN" else "radius": draw.integer(0, 5)}
    return Use(draw.tensor(draw.shape(4, 4, 1, 6)), bias=2.0, alpha=0.25, beta=draw.choice(0.5, 0.75, 1.0), **radius)


@generates("tf", "SoftmaxCrossEntropyWithLogits")
def cross_entropy(draw: Draw) -> Use:
    rows, classes = draw.shape(2, 2)
    return Use(draw.tensor([draw.choice(rows, 1), classes]), draw.tensor([rows, classes], f32, 0, 1))


@generates("tf", "SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(draw: Draw) -> Use:
    rows, classes = draw.shape(2, 2)
    return Use(draw.tensor([rows, classes]), draw.tensor([rows], draw.choice(i32, i64), 0, classes - 1))


def reduction(*elements: Type, min_size: int = 0) -> Generator:
    def generate(draw: Draw) -> Use:
        shape = draw.shape(1, 4, draw.choice(min_size, 1, 1))
        axes = [axis - draw.choice(0, len(shape)) for axis in draw.rng.permutation(len(shape)) if draw.flag()]
        operand = draw.given(axes[0] if len(axes) == 1 and draw.flag() else axes)
        return Use(draw.tensor(shape, draw.choice(*elements), -2, 3), operand, keep_dims=draw.flag())

    return generate


generates("tf", "EuclideanNorm")(reduction(f32, f64))
generates("tf", "Sum Prod Mean Max Min")(reduction(*WIDE, *SIGNED, ui8))
generates("tf", "All Any")(reduction(i1))
generates("tfl", "sum reduce_prod mean reduce_max reduce_min")(reduction(f32, i32, i64, min_size=1))
generates("tfl", "reduce_all reduce_any")(reduction(i1, min_size=1))


@generates("tf", "ArgMax ArgMin")
@generates("tfl", "arg_max arg_min")
def index_of_extreme(draw: Draw) -> Use:
    x = draw.tensor(draw.shape(1), draw.choice(f32, i8, ui8, i32, i1))
    return Use(x, draw.given(draw.axis(x.rank)), results=[draw.choice(i32, i64)])


@generates("tf", "Cumsum Cumprod CumulativeLogsumexp")
@generates("tfl", "cumsum")
def accumulation(draw: Draw) -> Use:
    x = draw.tensor(draw.shape(1), f32 if "Log" in draw.op_name else draw.choice(f32, i32, i64))
    return Use(x, draw.given(draw.axis(x.rank)), exclusive=draw.flag(), reverse=draw.flag())


@generates("tf", "TopKV2")
@generates("tfl", "topk_v2")
def top_k(draw: Draw) -> Use:
    x = draw.awkward(shape := draw.shape(1, 3, 1, 6), draw.choice(f32, ui8, i32, i64), finite=True)
    return Use(x, draw.given(draw.integer(1, shape[-1])))


@generates("tf", "InTopKV2")
def in_top_k(draw: Draw) -> Use:
    rows, classes = draw.shape(2, 2)
    return Use(draw.awkward([rows, classes]), draw.tensor([rows], i32, -1, classes), fixed(draw.integer(0, classes)))


generates("tf", "PlaceholderWithDefault")(
    lambda draw: Program(
        lambda x: [tf.PlaceholderWithDefault(x).with_attributes({"shape": ShapeAttr(x.type.shape)})],
        draw.tensor(draw.shape()),
    )
)
generates("tf", "BesselI0e BesselI1e")(lambda draw: Use(draw.tensor(draw.shape(), draw.choice(*WIDE), -50, 50)))
generates("tf", "Erfinv")(lambda draw: Use(draw.tensor(draw.shape(), f64, -0.99, 0.99)))
generates("tf", "Ndtri")(lambda draw: Use(draw.tensor(draw.shape(), draw.choice(*WIDE), 0, 1)))
generates("tf", "Digamma")(unary(f32, finite=True))
generates("tf", "Igamma Igammac")(moderate(*WIDE, count=2, low=0.1))
generates("tf", "Zeta")(moderate(*WIDE, count=2, low=0.5))


@generates("tf", "Polygamma")
def polygamma(draw: Draw) -> Use:
    x = draw.tensor(shape := draw.shape(), draw.choice(*WIDE), 0.5, 9)
    return Use(Tensor.of(draw.tensor(shape, i32, 0, 3).data, x.element), x)


@generates("tf", "Betainc")
def incomplete_beta(draw: Draw) -> Use:
    shape = draw.shape()
    return Use(*(draw.tensor(shape, f64, *ends) for ends in ((0.5, 4), (0.5, 4), (0, 1))))


@generates("tf", "Cross")
def cross(draw: Draw) -> Use:
    shape, element = (*draw.shape(0, 2), 3), draw.choice(f32, i32)
    return Use(draw.tensor(shape, element), draw.tensor(shape, element))
