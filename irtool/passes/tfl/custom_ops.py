"""Custom ops that builtin ones can stand for."""

from irtool.dialects import tfl
from irtool.dialects.tfl.custom import TRANSPOSE_BIAS, transposed_window
from irtool.ir import Op, Value
from irtool.rewrite import apply_rules, register_pass, rule
from irtool.rules.build.tfl import constant
from irtool.semantics import ShapeError
from irtool.symbolic import NotKnown

_EXAMPLE = """
func.func @main(%x: tensor<1x3x4x2xf32>, %w: tensor<5x3x2x2xf32>, %b: tensor<5xf32>) -> tensor<1x6x8x5xf32> {
  %y = "tfl.custom"(%x, %w, %b) {
    custom_code = "Convolution2DTransposeBias", custom_option = #tfl<const_bytes : "0x010000000200000002000000">
  } : (tensor<1x3x4x2xf32>, tensor<5x3x2x2xf32>, tensor<5xf32>) -> tensor<1x6x8x5xf32>
  return %y : tensor<1x6x8x5xf32>
}"""


@register_pass("tfl-lower-custom-ops")
def lower_custom_ops(root: Op) -> None:
    """Turn MediaPipe's Convolution2DTransposeBias of static sizes into tfl.transpose_conv, which can be quantized."""
    apply_rules(root, transpose_with_bias, hoist=False)


@rule(example=_EXAMPLE)
def transpose_with_bias(op: tfl.Custom) -> Value | None:
    """Convolution2DTransposeBias(x, w, b) -> transpose_conv(shape, w, x, b)"""
    if op.custom_code != TRANSPOSE_BIAS:
        return None
    try:
        (result,), window = op.evaluate_locally(), transposed_window(op)
    except (NotKnown, ShapeError):
        return None
    if (shape := result.type.static_shape) is None:
        return None
    (x, filter, bias), (stride_h, stride_w) = op.operands, window.strides
    return tfl.TransposeConv(
        output_shape=constant(shape),
        filter=filter,
        input=x,
        bias=bias,
        padding=window.padding,  # type: ignore[arg-type]
        stride_h=stride_h,
        stride_w=stride_w,
        fused_activation_function=tfl.Activation.NONE,
    )
