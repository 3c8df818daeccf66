"""Generators for convolutions, pools, matrix products, normalizations, resizes and fake quantization."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irtool.ir import complex64, f32, f64, i8, i32, i64, op_class, ui8
from irtool.semantics import Tensor
from irtool.semantics.pooling import max_pool
from irtool.semantics.window import Padding, Window
from tools.differential.generators import Draw, Use, fixed, generates
from tools.differential.math_ops import CLAMPS

_ONLY_CHANNELS_LAST = (
    "_FusedConv2D",
    "3DBackpropInput",
    "3DBackpropFilter",
    "Conv2DBackpropInputV2",
    "Conv2DBackpropFilterV2",
)
"""TensorFlow has no kernel for another format, nor has XLA."""


class Sliding:
    """A window that fits an input. For a tf op, the channels are now and then first."""

    def __init__(self, draw: Draw, *, dilates: bool = False, explicit: bool = False, square: bool = False) -> None:
        self.count = count = 3 if "3d" in draw.op_name.lower() else 2
        self.batch = draw.integer(1, 2)
        has_format = "data_format" in op_class(draw.op_name).signature.fields
        self.channels_first = has_format and not draw.op_name.endswith(_ONLY_CHANNELS_LAST) and not draw.integer(0, 3)
        self.extent = [draw.integer(1, 3) for _ in range(count)]
        self.strides = [draw.integer(1, 3)] * count if square else [draw.integer(1, 3) for _ in range(count)]
        self.dilations = [draw.integer(1, 2) if dilates else 1 for _ in range(count)]
        self.sizes = [draw.integer(1, 5) + (n - 1) * gap for n, gap in zip(self.extent, self.dilations, strict=True)]
        self.padding = draw.choice("SAME", "VALID", *["EXPLICIT"] * explicit)
        self.channels_first &= self.padding != "EXPLICIT" or "Pool" not in draw.op_name  # XLA has no such pool
        self.channels_first &= "GradGrad" not in draw.op_name  # XLA's kernel may miss the maximum
        if count == 3 and self.padding == "SAME":  # TensorFlow's kernels shift a window that is less than its stride
            self.strides = list(map(min, self.strides, self.extent))
        self.edges = [(draw.integer(0, n - 1), draw.integer(0, n - 1)) for n in self.extent]
        padding = self.edges if self.padding == "EXPLICIT" else Padding(self.padding)
        around = padding if isinstance(padding, Padding) else self.laid_out((0, 0), padding, (0, 0))
        self.pooling = self.laid_out(1, self.extent, 1), Window(self.laid_out(1, self.strides, 1), around)
        self.output = Window(self.strides, padding, self.dilations).output(self.sizes, self.extent)

    def laid_out(self, batch: Any, spatial: Sequence[Any], channels: Any) -> tuple[Any, ...]:
        return (batch, channels, *spatial) if self.channels_first else (batch, *spatial, channels)

    def input(self, channels: int) -> tuple[int, ...]:
        return self.laid_out(self.batch, self.sizes, channels)

    def result(self, channels: int) -> tuple[int, ...]:
        return self.laid_out(self.batch, self.output, channels)

    def tf_fields(self, **lists: Sequence[int]) -> dict[str, Any]:
        lists["strides"] = self.strides
        fields: dict[str, Any] = {name: self.laid_out(1, each, 1) for name, each in lists.items()}
        if self.padding == "EXPLICIT":
            fields["explicit_paddings"] = sum(self.laid_out((0, 0), self.edges, (0, 0)), ())
        if self.channels_first:
            fields["data_format"] = "NC" + "DHW"[-self.count :]
        return fields | {"padding": self.padding}

    def tfl_fields(self, draw: Draw, dilated: bool = False) -> dict[str, Any]:
        fields = {"padding": Padding(self.padding), "fused_activation_function": draw.choice(*CLAMPS)}
        for axis, stride, dilation in zip("dhw"[-self.count :], self.strides, self.dilations, strict=True):
            fields |= {f"stride_{axis}": stride} | ({f"dilation_{axis}_factor": dilation} if dilated else {})
        return fields


@generates(
    "tf",
    """Conv2D Conv2DBackpropInput Conv2DBackpropFilter
    DepthwiseConv2dNative DepthwiseConv2dNativeBackpropInput DepthwiseConv2dNativeBackpropFilter
    Conv3D Conv3DBackpropInputV2 Conv3DBackpropFilterV2 Conv3DBackpropInput Conv3DBackpropFilter
    Conv2DBackpropInputV2 Conv2DBackpropFilterV2""",
)
def tf_convolution(draw: Draw) -> Use:
    name = draw.op_name
    depthwise, volume = "Depthwise" in name, "3D" in name
    by_example = "Backprop" in name and not depthwise and name.endswith("V2") != volume
    sliding = Sliding(draw, dilates=not by_example and not draw.integer(0, 2), explicit=not volume, square=depthwise)
    inputs, outputs, groups = draw.integer(1, 3), draw.integer(1, 3), draw.integer(1, 2) if name == "tf.Conv2D" else 1
    element = draw.choice(f32, f64)
    x = draw.tensor(sliding.input(inputs * groups), element)
    filter = draw.tensor((*sliding.extent, inputs, outputs * groups), element)
    gradient = draw.tensor(sliding.result(outputs * (inputs if depthwise else groups)), element)
    fields = sliding.tf_fields(dilations=sliding.dilations)
    if "Backprop" not in name:
        return Use(x, filter, **fields)
    if by_example:
        return Use(x, filter, gradient, **fields)
    if "Filter" in name:
        return Use(x, fixed(filter.dims), gradient, **fields)
    is_plain = name == "tf.Conv2DBackpropInput" and not sliding.channels_first and max(sliding.dilations) == 1
    sizes = sliding.sizes if is_plain and draw.flag() else x.dims  # XLA takes only all four
    return Use(fixed(sizes), filter, gradient, **fields)


@generates("tfl", "conv_2d depthwise_conv_2d conv_3d")
def tfl_convolution(draw: Draw) -> Use:
    sliding, inputs, outputs, groups = Sliding(draw, dilates=True), *(draw.integer(1, 3) for _ in range(3))
    fields = sliding.tfl_fields(draw, dilated=True)
    if draw.op_name == "tfl.conv_2d":
        filter = (outputs * groups, *sliding.extent, inputs)
    elif draw.op_name == "tfl.conv_3d":
        groups, filter = 1, (*sliding.extent, inputs, outputs)
    else:
        inputs, filter, fields["depth_multiplier"] = 1, (1, *sliding.extent, outputs * groups), outputs
    return Use(*map(draw.tensor, (sliding.input(inputs * groups), filter, [outputs * groups])), **fields)


@generates("tfl", "transpose_conv conv_3d_transpose")
def tfl_transposed_convolution(draw: Draw) -> Use:
    volume = "3d" in draw.op_name
    sliding, inputs, outputs = Sliding(draw, dilates=volume), draw.integer(1, 3), draw.integer(1, 3)
    filter = draw.tensor((*sliding.extent, outputs, inputs) if volume else (outputs, *sliding.extent, inputs))
    x, bias = draw.tensor(sliding.result(inputs)), draw.choice(None, draw.tensor([outputs]))
    return Use(fixed(sliding.input(outputs)), filter, x, bias, **sliding.tfl_fields(draw, dilated=volume))


@generates(
    "tf",
    """MaxPool MaxPoolV2 MaxPool3D AvgPool AvgPool3D AvgPoolGrad AvgPool3DGrad
    MaxPoolGrad MaxPoolGradV2 MaxPool3DGrad MaxPoolGradGrad MaxPoolGradGradV2 MaxPool3DGradGrad""",
)
def tf_pool(draw: Draw) -> Use:
    name = draw.op_name
    sliding, channels = Sliding(draw, explicit=name in ("tf.MaxPool", "tf.MaxPoolGrad")), draw.integer(1, 3)
    x, pooled = draw.tensor(sliding.input(channels)), draw.tensor(sliding.result(channels))
    fields = sliding.tf_fields(ksize=sliding.extent)
    window = [fixed(fields.pop(each)) for each in ("ksize", "strides")] if name.endswith("V2") else []
    if "Grad" not in name:
        return Use(x, *window, **fields)
    if "Avg" in name:
        return Use(fixed(x.dims), pooled, **fields)
    return Use(
        x, max_pool(x, *sliding.pooling), draw.tensor(x.dims) if "GradGrad" in name else pooled, *window, **fields
    )


@generates("tfl", "max_pool_2d average_pool_2d l2_pool_2d")
def tfl_pool(draw: Draw) -> Use:
    sliding = Sliding(draw)
    height, width = sliding.extent
    return Use(draw.tensor(sliding.input(2)), filter_height=height, filter_width=width, **sliding.tfl_fields(draw))


@generates("tf", "ExtractImagePatches")
def image_patches(draw: Draw) -> Use:
    sliding = Sliding(draw, dilates=True)
    return Use(draw.tensor(sliding.input(2)), **sliding.tf_fields(ksizes=sliding.extent, rates=sliding.dilations))


@generates("tf", "MatMul SparseMatMul BatchMatMul BatchMatMulV2 BatchMatMulV3")
@generates("tfl", "batch_matmul")
def matrix_product(draw: Draw) -> Use:
    name, (rows, inner, columns) = draw.op_name, draw.shape(3, 3)
    batch = draw.shape(0, 2) if "batch" in name.lower() else ()
    element = f32 if name in ("tfl.batch_matmul", "tf.SparseMatMul") else draw.choice(f32, f64, i32, complex64)
    flags = {each: draw.flag() for each in (("adj_x", "adj_y") if "atch" in name else ("transpose_a", "transpose_b"))}
    shapes = [
        (*(batch if name == "tf.BatchMatMul" else draw.broadcastable(batch)), *sizes[:: -1 if flipped else 1])
        for sizes, flipped in zip(((rows, inner), (inner, columns)), flags.values(), strict=True)
    ]
    return Use(*(draw.tensor(shape, element) for shape in shapes), **flags)


@generates("tfl", "fully_connected")
def fully_connected(draw: Draw) -> Use:
    shape, units, keep = draw.shape(1), draw.integer(1, 4), draw.flag()
    depth = shape[-1] if keep else int(np.prod(shape[draw.axis(len(shape)) :]))
    operands = draw.tensor(shape), draw.tensor((units, depth)), draw.choice(None, draw.tensor([units]))
    return Use(*operands, keep_num_dims=keep, weights_format="DEFAULT", fused_activation_function=draw.choice(*CLAMPS))


@generates("tf", "Einsum")
def einsum(draw: Draw) -> Use:
    sizes, batch = dict(zip("abcd", draw.shape(4, 4), strict=True)), draw.shape(0, 2)
    dots, terms, operands = draw.choice("", "..."), [], []
    for _ in range(draw.integer(1, 2)):
        before, after = ("".join(draw.choice(*sizes) for _ in range(draw.integer(0, 2))) for _ in range(2))
        terms.append(before + dots + after)
        middle = draw.broadcastable(batch) if dots else ()
        operands.append(draw.tensor((*map(sizes.get, before), *middle, *map(sizes.get, after)), f64))
    labels = [label for label in sizes if label in "".join(terms)]
    output = [dots, *(draw.choice(*labels) for _ in range(draw.integer(0, len(labels))))]
    return Use(operands, equation=f"{','.join(terms)}->{''.join(draw.rng.permutation(output))}")


@generates("tf", "FFT FFT2D FFT3D IFFT IFFT2D IFFT3D RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D")
def fourier_transform(draw: Draw) -> Use:
    name = draw.op_name
    count = int(name[-2]) if name.endswith("D") else 1
    shape = draw.shape(count, count + 1, max_size=6)
    if "R" not in name:
        return Use(draw.tensor(shape, complex64))
    lengths = [draw.integer(1, size) for size in shape[-count:]]
    return Use(draw.tensor(shape, complex64 if "I" in name else f32), fixed(lengths))


generates("tfl", "rfft2d")(
    lambda draw: Use(draw.tensor(draw.shape(2, 3, 2, 6)), fixed([draw.choice(2, 4, 8), draw.choice(2, 4, 8)]))
)


@generates(
    "tf",
    "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3",
)
def batch_norm(draw: Draw) -> Use:
    name, is_training = draw.op_name, draw.flag()
    formats = ("NHWC", "NCHW", "NDHWC", "NCDHW")[: 4 if name.endswith("V3") else 2]
    data_format = "NHWC" if "Grad" in name and not is_training else draw.choice(*formats)
    shape = draw.shape(len(data_format), len(data_format), 2, 3)
    scale, offset, mean, variance = (draw.tensor([shape[data_format.index("C")]], low=0.5) for _ in range(4))
    x, fields = draw.tensor(shape), {"data_format": data_format, "is_training": is_training, "epsilon": 0.125}
    if "Grad" not in name:
        return Use(
            x,
            scale,
            offset,
            mean,
            variance,
            exponential_avg_factor=draw.choice(1.0, 0.25),
            scratch=(5,) if is_training else (3, 4, 5),
            **fields,
        )
    return Use(draw.tensor(shape), x, scale, mean, variance, *[offset] * name.endswith("V3"), **fields)


@generates("tf", "LRNGrad")
def local_response_norm_gradient(draw: Draw) -> Use:
    shape = draw.shape(4, 4)
    return Use(*(draw.tensor(shape) for _ in range(3)), depth_radius=draw.integer(0, 4), alpha=0.5, beta=0.75)


@generates("tf", "ResizeBilinear ResizeNearestNeighbor ResizeBilinearGrad ResizeNearestNeighborGrad")
@generates("tfl", "resize_bilinear resize_nearest_neighbor")
def resize(draw: Draw) -> Use:
    name, (batch, channels), (height, width, *size) = draw.op_name, draw.shape(2, 2), draw.shape(4, 4, max_size=12)
    corners, centers = draw.choice((False, False), (True, False), (False, True))
    element = draw.choice(f32, f64, i32, ui8, i8) if name.startswith("tf.") and "Grad" not in name else f32
    other = draw.tensor((batch, *size, channels)) if name == "tf.ResizeBilinearGrad" else fixed(size)
    image = draw.tensor((batch, height, width, channels), element)
    return Use(image, other, align_corners=corners, half_pixel_centers=centers)


@generates("tf", "NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5")
@generates("tfl", "non_max_suppression_v4 non_max_suppression_v5")
def non_max_suppression(draw: Draw) -> Use:
    """Corners on a grid, so that some overlaps equal the threshold."""
    name, count = draw.op_name, draw.integer(1, 12)
    corners = draw.tensor((count, 2), i32, 0, 2).data
    least = 0 if name.startswith("tf.") else 1  # LiteRT chooses a box of no area again and again
    boxes = Tensor.of(
        np.hstack([corners, corners + draw.tensor((count, 2), i32, least, 2).data][:: draw.choice(1, -1)]), f32
    )
    thresholds = [draw.choice(0.25, 0.5), draw.choice(0, 0.25), *[draw.choice(0, 0.5)] * name.endswith("5")]
    fields = {"pad_to_max_output_size": draw.flag()} if name.endswith(("V4", "V5")) else {}
    scalars = fixed(draw.integer(1, 8)), *(fixed(each, f32) for each in thresholds)
    return Use(boxes, draw.tensor([count], low=0, high=1), *scalars, **fields)


@generates(
    "tf",
    """FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel FakeQuantWithMinMaxArgsGradient
    FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient""",
)
@generates("tfl", "fake_quant")
def fake_quant(draw: Draw) -> Use:
    name, shape = draw.op_name, draw.shape(1)
    operands = [draw.awkward(shape, finite=True) for _ in range(1 + ("Gradient" in name))]
    low = draw.tensor(shape[-1:] if "PerChannel" in name else (), i32, -3, 1).data
    low, high = Tensor.of(low, f32), Tensor.of(low + draw.choice(1, 2, 4.7), f32)
    fields = {"num_bits": draw.choice(2, 4, 8, 16), "narrow_range": name.startswith("tf.") and draw.flag()}
    if "Vars" in name:
        return Use(*operands, low, high, **fields)
    return Use(*operands, min=low.item(), max=high.item(), **fields)


@generates("tf", "QuantizeAndDequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4")
def quantize_and_dequantize(draw: Draw) -> Use:
    shape, bits = draw.shape(1), draw.choice(3, 8)
    axis = draw.integer(-1, len(shape) - 1)
    ends = [draw.tensor([shape[axis]] * (axis >= 0), f32, *limits) for limits in ((-3, 0), (1, 3))]
    fields = {"axis": axis} | {each: draw.flag() for each in ("signed_input", "range_given", "narrow_range")}
    if draw.op_name.endswith("V3"):
        return Use(draw.tensor(shape), *ends, fixed(bits), **fields)
    if draw.op_name == "tf.QuantizeAndDequantize":
        flags = {each: fields[each] for each in ("signed_input", "range_given")}
        return Use(draw.tensor(shape), num_bits=bits, input_min=-1.5, input_max=2.25, **flags)
    return Use(draw.tensor(shape), *ends, num_bits=bits, round_mode=draw.choice("HALF_TO_EVEN", "HALF_UP"), **fields)


@generates("tf", "Conv")
def general_convolution(draw: Draw) -> Use:
    sliding, (inputs, outputs), batch = Sliding(draw, dilates=True), draw.shape(2, 2), draw.shape(1, 2)
    fields = sliding.tf_fields(dilations=sliding.dilations)
    fields["data_format"] = "CHANNELS_FIRST" if sliding.channels_first else "CHANNELS_LAST"
    x, filter = draw.tensor(batch + sliding.input(inputs)[1:]), draw.tensor((*sliding.extent, inputs, outputs))
    return Use(x, filter, batch_dims=len(batch), **fields)


@generates("tf", "_FusedMatMul _FusedConv2D")
def fused_layer(draw: Draw) -> Use:
    (rows, inputs, outputs), is_product = draw.shape(3, 3), "MatMul" in draw.op_name
    first = "BiasAdd" if is_product or draw.flag() else "FusedBatchNorm"
    arguments = [draw.tensor([outputs], low=0.5) for _ in range(1 if first == "BiasAdd" else 4)]
    steps = first, *draw.choice((), ("Relu",), ("Relu6",), ("Elu",), ("LeakyRelu",))
    if is_product:
        return Use(draw.tensor((rows, inputs)), draw.tensor((inputs, outputs)), arguments, fused_ops=steps)
    sliding = Sliding(draw)
    x, filter = draw.tensor(sliding.input(inputs)), draw.tensor((*sliding.extent, inputs, outputs))
    return Use(x, filter, arguments, [], fused_ops=steps, num_args=len(arguments), **sliding.tf_fields())


@generates("tf", "BatchNormWithGlobalNormalization")
def global_batch_norm(draw: Draw) -> Use:
    shape = draw.shape(4, 4)
    vectors = (draw.tensor(shape[-1:], low=0.5) for _ in range(4))
    return Use(draw.tensor(shape), *vectors, variance_epsilon=0.125, scale_after_normalization=draw.flag())


@generates("tfl", "reduce_window")
def window_reduction(draw: Draw) -> Use:
    extent = draw.shape(1, 3, max_size=3)
    strides, dilations = (draw.shape(len(extent), len(extent), max_size=2) for _ in range(2))
    x = draw.tensor([2 * size + draw.integer(0, 2) for size in extent], draw.choice(f32, i32), -2, 2)
    window = (fixed(each, i64) for each in (extent, strides, dilations))
    function = draw.choice("ADD", "MUL", "MINIMUM", "MAXIMUM")
    return Use(x, draw.tensor((), x.element), *window, reduce_function=function)


@generates("tf", "Cholesky MatrixInverse MatrixSolve MatrixTriangularSolve Qr")
def matrix_equation(draw: Draw) -> Use:
    """The matrices are far from singular."""
    name, batch, (size, columns) = draw.op_name, draw.shape(0, 2), draw.shape(2, 2)
    element = draw.choice(f32, f64, complex64)
    matrix = draw.tensor((*batch, size, size), element, -1, 1).data + 6 * np.eye(size)
    if name == "tf.Qr":
        return Use(draw.tensor((*batch, size, columns)), full_matrices=draw.flag())
    if name == "tf.Cholesky":
        return Use(Tensor.of(matrix + matrix.conj().swapaxes(-1, -2), element))
    fields = {"adjoint": draw.flag()} | ({"lower": draw.flag()} if "Triangular" in name else {})
    rhs = draw.tensor((*(draw.broadcastable(batch) if "Triangular" in name else batch), size, columns), element)
    return Use(Tensor.of(matrix, element), *[rhs] * ("Solve" in name), **fields)
