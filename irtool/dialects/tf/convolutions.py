"""Convolutions and their gradients."""

from dataclasses import KW_ONLY
from typing import Annotated, Any, ClassVar

from irtool.dialects.permutation import Frame
from irtool.dialects.tf.base import DataFormat, TFOp
from irtool.dialects.tf.layouts import AnyPadding, VolumeFormat, Windowed, string_among
from irtool.dialects.tf_type import compatible
from irtool.ir import I64, I64s, Value
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.checks import checks_shapes, dims_of, require_declared
from irtool.semantics.elementwise import same_shape
from irtool.semantics.requirements import divide_evenly, unify
from irtool.semantics.shaping import reshape
from irtool.semantics.tensor import Dims, product, rearrange
from irtool.semantics.window import Window, conv, conv_filter_gradient, conv_transpose, requested_sizes
from irtool.symbolic import Dim


class Convolution(Windowed):
    """A convolution or one of its gradients. The filter has the spatial axes, then the inputs, then the outputs."""

    _: KW_ONLY
    strides: I64s
    dilations: I64s = (1, 1, 1, 1)

    axis_lists = "strides dilations"
    is_depthwise: ClassVar[bool] = False
    """Each channel is a group, and the filter's last axis counts the outputs of one."""

    @property
    def spatial_axes(self) -> list[int]:
        return [axis for axis, name in enumerate(self.data_format) if name not in "NC"]

    @property
    def window(self) -> Window:
        """Along the spatial axes."""
        return self._window(self.spatial_axes, self.strides, self.dilations)

    @property
    def layout(self) -> str:
        """As `conv` takes it."""
        return f"{self.data_format},{self.data_format.replace('N', '').replace('C', '')}IO"

    def _grouped(self, filter: Tensor, channels: Dim) -> Tensor:
        """The filter as `conv` takes it."""
        if not self.is_depthwise:
            return filter
        *extent, inputs, multiplier = filter.with_rank(4, "a filter").dims
        shape = (*extent, 1, unify(inputs, channels, "the channels of filter and input") * multiplier)
        return rearrange(shape, lambda array: array.reshape(shape), filter)

    def _channels(self, input: Tensor) -> Dim:
        return input.with_rank(len(self.data_format), "an input").dims[self.channel_axis]

    def _input_gradient(self, shape: Dims, filter: Tensor, gradient: Tensor) -> Tensor:
        filter = filter.with_rank(len(shape), "a filter")
        if self.is_depthwise:
            sizes = list(shape)
            sizes[self.channel_axis] = unify(shape[self.channel_axis], filter.dims[2], "the channels")
            shape = tuple(sizes)
        result = conv_transpose(
            shape, self._grouped(filter, shape[self.channel_axis]), gradient, self.window, self.layout
        )
        wanted, given = ([dims[a] for a in self.spatial_axes] for dims in (shape, gradient.with_rank(len(shape)).dims))
        same_shape([tuple(given), self.window.output(wanted, filter.dims[:-2])], "the sizes of gradient and result")
        return result

    def _filter_gradient(self, input: Tensor, shape: Dims, gradient: Tensor) -> Tensor:
        grouped = self._grouped(Tensor(input.element, shape), self._channels(input)).dims
        result = conv_filter_gradient(input, grouped, gradient, self.window, self.layout)
        return reshape(result, shape) if self.is_depthwise else result


class Convolution2D(Convolution):
    _: KW_ONLY
    padding: AnyPadding
    data_format: DataFormat = DataFormat.NHWC
    explicit_paddings: I64s = ()

    axis_lists = "strides dilations explicit_paddings"


class Convolution3D(Convolution):
    _: KW_ONLY
    strides: I64s
    data_format: VolumeFormat = "NDHWC"
    dilations: I64s = (1, 1, 1, 1, 1)


class ForwardConvolution(Convolution):
    input: Value
    filter: Value

    def meaning(self, input: Tensor, filter: Tensor) -> Tensor:
        return conv(input, self._grouped(filter, self._channels(input)), self.window, self.layout)


class InputGradient(Convolution):
    """A transposed convolution."""

    input_sizes: Value
    filter: Value
    out_backprop: Value

    layout_operands = (2,)
    format_vectors = "input_sizes"

    def meaning(self, input_sizes: Tensor, filter: Tensor, out_backprop: Tensor) -> Tensor:
        rank = len(self.data_format)
        if input_sizes.shape != (2,) or rank != 4:
            return self._input_gradient(requested_sizes(input_sizes, rank, "the input sizes"), filter, out_backprop)
        sizes = dict(zip("HW", requested_sizes(input_sizes, 2, "the input sizes"), strict=True))
        sizes |= {"N": out_backprop.with_rank(4, "a gradient").dims[0], "C": filter.with_rank(4, "a filter").dims[2]}
        return self._input_gradient(tuple(sizes[axis] for axis in self.data_format), filter, out_backprop)


class FilterGradient(Convolution):
    input: Value
    filter_sizes: Value
    out_backprop: Value

    layout_operands = (0, 2)
    layout_results = ()

    def meaning(self, input: Tensor, filter_sizes: Tensor, out_backprop: Tensor) -> Tensor:
        shape = requested_sizes(filter_sizes, len(self.data_format), "the filter sizes")
        return self._filter_gradient(input, shape, out_backprop)


class _GradientByExample(Convolution):
    """It takes the tensor whose gradient it gives, in place of that tensor's sizes."""

    input: Value
    filter: Value
    out_backprop: Value

    layout_operands = (0, 2)

    def meaning(self, input: Tensor, filter: Tensor, out_backprop: Tensor) -> Tensor:
        rank = len(self.data_format)
        if self.layout_results:
            return self._input_gradient(input.with_rank(rank, "an input").dims, filter, out_backprop)
        return self._filter_gradient(input, filter.with_rank(rank, "a filter").dims, out_backprop)

    def frame(self) -> Frame | None:
        """Those on volumes have only the one format."""
        return None if isinstance(self, Convolution3D) else super().frame()


class _CheckedConvolution(ForwardConvolution):
    @checks_shapes
    def verify(self) -> None:
        """Upstream lets the groups share the outputs unevenly."""
        rank, window = len(self.data_format), self.window
        shape = list(dims_of(self.input, rank, "an input"))
        *extent, inputs, outputs = dims_of(self.filter, rank, "a filter")
        divide_evenly(shape[self.channel_axis], inputs, "the number of input channels")
        spatial = slice(self.spatial_axes[0], self.spatial_axes[-1] + 1)
        shape[spatial], shape[self.channel_axis] = window.output(shape[spatial], extent), outputs
        if self.filter.type.rank is not None:
            require_declared(self, tuple(shape))
        if not compatible(self.input.type.element, self.type.element):
            raise self.error(f"keeps the element type of {self.input.type}, but declares {self.type}")


class Conv2D(Convolution2D, _CheckedConvolution, name="tf.Conv2D"):
    pass


class Conv2DBackpropInput(Convolution2D, InputGradient, name="tf.Conv2DBackpropInput"):
    @checks_shapes
    def verify(self) -> None:
        for value, role in ((self.out_backprop, "a gradient"), (self.filter, "a filter"), (self, "a result")):
            dims_of(value, 4, role)


class Conv2DBackpropFilter(Convolution2D, FilterGradient, name="tf.Conv2DBackpropFilter"):
    pass


class Conv2DBackpropInputV2(Convolution2D, _GradientByExample, name="tf.Conv2DBackpropInputV2"):
    pass


class Conv2DBackpropFilterV2(Convolution2D, _GradientByExample, name="tf.Conv2DBackpropFilterV2"):
    layout_results = ()


class DepthwiseConv2dNative(Convolution2D, ForwardConvolution, name="tf.DepthwiseConv2dNative"):
    is_depthwise = True


class DepthwiseConv2dNativeBackpropInput(Convolution2D, InputGradient, name="tf.DepthwiseConv2dNativeBackpropInput"):
    is_depthwise = True


class DepthwiseConv2dNativeBackpropFilter(Convolution2D, FilterGradient, name="tf.DepthwiseConv2dNativeBackpropFilter"):
    is_depthwise = True


class Conv3D(Convolution3D, _CheckedConvolution, name="tf.Conv3D"):
    pass


class Conv3DBackpropInputV2(Convolution3D, InputGradient, name="tf.Conv3DBackpropInputV2"):
    pass


class Conv3DBackpropFilterV2(Convolution3D, FilterGradient, name="tf.Conv3DBackpropFilterV2"):
    pass


class Conv3DBackpropInput(Convolution3D, _GradientByExample, name="tf.Conv3DBackpropInput"):
    pass


class Conv3DBackpropFilter(Convolution3D, _GradientByExample, name="tf.Conv3DBackpropFilter"):
    layout_results = ()


class Conv(TFOp, name="tf.Conv"):
    """Conv2D or Conv3D, with `batch_dims` axes before those of an image."""

    input: Value
    filter: Value
    strides: I64s
    padding: AnyPadding
    explicit_paddings: I64s = ()
    data_format: Annotated[str, string_among("CHANNELS_FIRST", "CHANNELS_LAST")] = "CHANNELS_LAST"
    dilations: I64s = ()
    batch_dims: I64 = 1

    def meaning(self, input: Tensor, filter: Tensor) -> Tensor:
        count = len(self.strides) - 2
        if count not in (2, 3) or self.batch_dims < 0:
            raise ShapeError("needs strides for 4 or 5 axes, and a 'batch_dims' that is not negative")
        spatial, dims = "DHW"[-count:], input.with_rank(self.batch_dims + count + 1, "an input").dims
        batch, image = dims[: self.batch_dims], dims[self.batch_dims :]
        plain: Any = Conv2D(self.input, self.filter, strides=self.strides, padding=self.padding)
        plain.data_format = f"N{spatial}C" if self.data_format == "CHANNELS_LAST" else f"NC{spatial}"
        plain.dilations, plain.explicit_paddings = self.dilations or (1,) * (count + 2), self.explicit_paddings
        result = plain.meaning(reshape(input, (product(batch), *image)), filter)
        return reshape(result, (*batch, *result.dims[1:]))
