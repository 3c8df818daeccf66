"""Three composite ops for a convolutional network. Load them with `--load examples/mnist_ops.py`."""

from irtool import Composite, raw_ops

ACTIVATION = 'act: {"", "RELU", "RELU6", "TANH"} = ""'
PADDING = 'padding: {"SAME", "VALID"}'


def activate(x, act):
    if act == "RELU":
        return raw_ops.Relu(features=x)
    if act == "RELU6":
        return raw_ops.Relu6(features=x)
    if act == "TANH":
        return raw_ops.Tanh(x=x)
    return x


@Composite(
    "NewConv2D",
    inputs=["input_: T", "filter_: T", "bias: T"],
    attrs=["stride_w: int", "stride_h: int", "dilation_w: int = 1", "dilation_h: int = 1", PADDING, ACTIVATION],
    derived_attrs=["T: {half, float, double}"],
    outputs=["output: T"],
)
def conv_2d(input_, filter_, bias, stride_w, stride_h, dilation_w, dilation_h, padding, act):
    features = raw_ops.Conv2D(
        input=input_,
        filter=filter_,
        strides=[1, stride_h, stride_w, 1],
        dilations=[1, dilation_h, dilation_w, 1],
        padding=padding,
    )
    return activate(raw_ops.BiasAdd(value=features, bias=bias), act)


@Composite(
    "NewMaxPool",
    inputs=["input_: T"],
    attrs=["stride_w: int", "stride_h: int", "filter_width: int", "filter_height: int", PADDING],
    derived_attrs=["T: {half, float, double}"],
    outputs=["output: T"],
)
def max_pool(input_, stride_w, stride_h, filter_width, filter_height, padding):
    window = [1, filter_height, filter_width, 1]
    return raw_ops.MaxPool(input=input_, ksize=window, strides=[1, stride_h, stride_w, 1], padding=padding)


@Composite(
    "NewFullyConnected",
    inputs=["input_: T", "filter_: T", "bias: T"],
    attrs=[ACTIVATION],
    derived_attrs=["T: {half, float, double}"],
    outputs=["output: T"],
)
def fully_connected(input_, filter_, bias, act):
    """`filter_` has a row for each output."""
    return activate(raw_ops.MatMul(a=input_, b=filter_, transpose_b=True) + bias, act)
