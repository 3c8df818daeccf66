"""Sizes that no machine could hold end in a clear error, or leave the op as it is."""

import pytest

import irtool
from irtool.ir import i32
from irtool.rules.build.tfl import constant
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.operands import entries
from irtool.symbolic import NotKnown

IMAGE = "tensor<1x2x2x1xf32>"
HUGE = 2**31 - 1


def on_image(op, fields, operands=1):
    return irtool.parse(f"""
        func.func @main() -> tensor<*xf32> {{
          %x = arith.constant dense<[[[[1.0], [2.0]], [[3.0], [4.0]]]]> : {IMAGE}
          %y = "{op}"({", ".join(["%x"] * operands)}) {{{fields}}} : ({", ".join([IMAGE] * operands)}) -> tensor<*xf32>
          return %y : tensor<*xf32>
        }}""")


def tf_window(extent, name="ksize"):
    return f'{name} = [1, {extent}, {extent}, 1], strides = [1, 1, 1, 1], padding = "SAME"'


def tfl_window(extent):
    sizes = f"filter_height = {extent} : i32, filter_width = {extent} : i32, stride_h = 1 : i32, stride_w = 1 : i32"
    return f'{sizes}, padding = "SAME", fused_activation_function = "NONE"'


WINDOWS = [
    ("tf.MaxPool", tf_window, 1),
    ("tf.AvgPool", tf_window, 1),
    ("tf.MaxPoolGrad", tf_window, 3),
    ("tf.MaxPoolGradGrad", tf_window, 3),
    ("tf.ExtractImagePatches", lambda extent: tf_window(extent, "ksizes") + ", rates = [1, 1, 1, 1]", 1),
    ("tfl.max_pool_2d", tfl_window, 1),
    ("tfl.average_pool_2d", tfl_window, 1),
]


@pytest.mark.parametrize("extent", [2000, HUGE])
@pytest.mark.parametrize(("op", "window", "operands"), WINDOWS)
def test_a_huge_window_is_neither_run_nor_folded(op, window, operands, extent):
    module = on_image(op, window(extent), operands)
    with pytest.raises(irtool.Error, match="past the limit"):
        irtool.run(module)
    irtool.opt(module, "canonicalize")
    assert op in irtool.to_text(module)


@pytest.mark.parametrize("extent", [0, -1])
@pytest.mark.parametrize(("op", "window", "operands"), WINDOWS)
def test_a_window_must_be_positive(op, window, operands, extent):
    with pytest.raises(irtool.Error, match="positive"):
        on_image(op, window(extent), operands)


def test_a_filter_is_not_spread_over_a_huge_dilation():
    module = irtool.parse(f"""
        func.func @main(%sizes: tensor<4xi32>, %x: {IMAGE}) -> {IMAGE} {{
          %w = arith.constant dense<1.0> : tensor<2x2x1x1xf32>
          %y = "tf.Conv2DBackpropInput"(%sizes, %w, %x) {{{tf_window(HUGE, "dilations")}}}
            : (tensor<4xi32>, tensor<2x2x1x1xf32>, {IMAGE}) -> {IMAGE}
          return %y : {IMAGE}
        }}""")
    irtool.opt(module, "tf-to-tfl")
    assert "tf.Conv2DBackpropInput" in irtool.to_text(module)


def with_splat_weights(size, x="%arg"):
    matrix = f"tensor<{size}x{size}xf32>"
    return irtool.parse(f"""
        func.func @main(%arg: {matrix}) -> {matrix} {{
          %w = arith.constant dense<2.0> : {matrix}
          %y = "tf.MatMul"({x}, %w) {{transpose_b = true}} : ({matrix}, {matrix}) -> {matrix}
          %z = "tf.RealDiv"(%y, %w) : ({matrix}, {matrix}) -> {matrix}
          return %z : {matrix}
        }}""")


@pytest.mark.parametrize("size", [8000, 16_000, 100_000, 4_000_000_000])
def test_a_product_of_huge_splats_is_not_folded(size):
    irtool.opt(module := with_splat_weights(size, "%w"), "canonicalize")
    assert "tf.MatMul" in irtool.to_text(module)


@pytest.mark.parametrize(("size", "is_quantized"), [(16_000, True), (100_000, False)])
def test_splat_weights_are_quantized_as_splats_or_not_at_all(size, is_quantized):
    module = with_splat_weights(size)
    irtool.opt(module, "tf-to-tfl", "tfl-prepare-quantize-dynamic-range")
    irtool.opt(module, "tfl-quantize=enable-dynamic-range-quantization=true")
    assert ("dense<127>" in irtool.to_text(module)) == is_quantized


def test_a_dense_layer_on_huge_splats_is_not_folded_into_its_declared_shape():
    vector, matrix = "tensor<16000xf32>", "tensor<16000x16000xf32>"
    module = irtool.parse(f"""
        func.func @main() -> {vector} {{
          %x = arith.constant dense<2.0> : {vector}
          %w = arith.constant dense<2.0> : {matrix}
          %y = "tfl.fully_connected"(%x, %w, %x)
            {{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}}
            : ({vector}, {matrix}, {vector}) -> {vector}
          return %y : {vector}
        }}""")
    irtool.opt(module, "canonicalize")
    assert "tfl.fully_connected" in irtool.to_text(module)


def test_a_vast_splat_is_not_written(tmp_path):
    with pytest.raises(irtool.Error, match="splat past the limit"):
        irtool.convert(with_splat_weights(100_000), tmp_path / "model.tflite")


def test_billions_of_unknowns_are_not_listed():
    with pytest.raises(NotKnown):
        entries(Tensor(i32, [HUGE]), "sizes", HUGE)
    with pytest.raises(ShapeError, match="past the limit"):
        Tensor(i32, None).with_rank(HUGE)


def test_a_size_past_32_bits_does_not_wrap():
    with pytest.raises(irtool.Error, match="past the 32 bits"):
        constant([2, 10**10])
