"""A resized model computes what the same model, written for the new size, does. What is not clear is refused."""

import numpy as np
import pytest

import irtool

NONE = 'fused_activation_function = "NONE"'
I = "tensor<i32>"  # noqa: E741


def pool(n, name="average_pool_2d"):
    return f"""func.func @main(%x: tensor<1x{n}x{n}x3xf32>) -> tensor<1x3xf32> {{
  %p = "tfl.{name}"(%x) {{filter_height = {n} : i32, filter_width = {n} : i32, {NONE}, padding = "VALID",
    stride_h = 1 : i32, stride_w = 1 : i32}} : (tensor<1x{n}x{n}x3xf32>) -> tensor<1x1x1x3xf32>
  %s = arith.constant dense<[-1, 3]> : tensor<2xi32>
  %y = "tfl.reshape"(%p, %s) : (tensor<1x1x1x3xf32>, tensor<2xi32>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}}"""


def greatest(n):
    return pool(n, "max_pool_2d")


def mean_by_sum(n):
    return f"""func.func @main(%x: tensor<1x{n}x{n}x3xf32>) -> tensor<1x3xf32> {{
  %axes = arith.constant dense<[1, 2]> : tensor<2xi32>
  %share = arith.constant dense<{1 / n**2:.9e}> : tensor<f32>
  %s = "tfl.sum"(%x, %axes) {{keep_dims = false}} : (tensor<1x{n}x{n}x3xf32>, tensor<2xi32>) -> tensor<1x3xf32>
  %y = tfl.mul(%s, %share) {{{NONE}}} : (tensor<1x3xf32>, tensor<f32>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}}"""


def upsampler(n, size=None):
    size = size or 3 * n
    x, y = (f"tensor<1x{each}x{each}x3xf32>" for each in (n, size))
    return f"""func.func @main(%x: {x}) -> {y} {{
  %s = arith.constant dense<{size}> : tensor<2xi32>
  %y = "tfl.resize_bilinear"(%x, %s) {{align_corners = false}} : ({x}, tensor<2xi32>) -> {y}
  return %y : {y}
}}"""


def skip_connection(n):
    x, half = (f"tensor<1x{each}x{each}x3xf32>" for each in (n, (n + 1) // 2))
    return f"""func.func @main(%x: {x}) -> {x} {{
  %p = "tfl.max_pool_2d"(%x) {{filter_height = 2 : i32, filter_width = 2 : i32, {NONE}, padding = "SAME",
    stride_h = 2 : i32, stride_w = 2 : i32}} : ({x}) -> {half}
  %s = arith.constant dense<{n}> : tensor<2xi32>
  %u = "tfl.resize_bilinear"(%p, %s) {{align_corners = false}} : ({half}, tensor<2xi32>) -> {x}
  %y = tfl.add %u, %x {{{NONE}}} : {x}
  return %y : {x}
}}"""


def recurrence(n, bound=None):
    x, h = f"tensor<1x{n}x{n}x3xf32>", f"tensor<1x{n}x3xf32>"
    return f"""func.func @main(%x: {x}) -> {h} {{
  %zero = arith.constant dense<0> : {I}
  %first = "tfl.gather"(%x, %zero) {{axis = 1 : i32}} : ({x}, {I}) -> {h}
  %r:3 = "tfl.while"(%zero, %first, %x) ({{
  ^bb0(%i: {I}, %h: {h}, %all: {x}):
    %n = arith.constant dense<{bound or n}> : {I}
    %go = tfl.less(%i, %n) : ({I}, {I}) -> tensor<i1>
    "tfl.yield"(%go) : (tensor<i1>) -> ()
  }}, {{
  ^bb0(%i: {I}, %h: {h}, %all: {x}):
    %one = arith.constant dense<1> : {I}
    %step = "tfl.gather"(%all, %i) {{axis = 1 : i32}} : ({x}, {I}) -> {h}
    %sum = tfl.add %h, %step {{{NONE}}} : {h}
    %j = tfl.add %i, %one {{{NONE}}} : {I}
    "tfl.yield"(%j, %sum, %all) : ({I}, {h}, {x}) -> ()
  }}) : ({I}, {h}, {x}) -> ({I}, {h}, {x})
  return %r#1 : {h}
}}"""


def last_row(n):
    x, y = f"tensor<1x{n}x{n}x3xf32>", f"tensor<1x1x{n}x3xf32>"
    return f"""func.func @main(%x: {x}) -> {y} {{
  %begin = arith.constant dense<[0, {n - 1}, 0, 0]> : tensor<4xi32>
  %size = arith.constant dense<[1, 1, {n}, 3]> : tensor<4xi32>
  %y = "tfl.slice"(%x, %begin, %size) : ({x}, tensor<4xi32>, tensor<4xi32>) -> {y}
  return %y : {y}
}}"""


def bicubic(n):
    return upsampler(n).replace("tfl.resize_bilinear", "tf.ResizeBicubic")


def residual(n):
    """Its two branches shrink by different formulas, which agree for even sizes."""
    x, half = (f"tensor<1x{each}x{each}x3xf32>" for each in (n, n // 2))

    def pooled(size, stride, padding):
        window = f"filter_height = {size} : i32, filter_width = {size} : i32"
        return f'{{{window}, {NONE}, padding = "{padding}", stride_h = {stride} : i32, stride_w = {stride} : i32}}'

    return f"""func.func @main(%x: {x}) -> tensor<1x1x1x3xf32> {{
  %a = "tfl.max_pool_2d"(%x) {pooled(2, 2, "VALID")} : ({x}) -> {half}
  %b = "tfl.max_pool_2d"(%x) {pooled(3, 2, "SAME")} : ({x}) -> {half}
  %s = tfl.add %a, %b {{{NONE}}} : {half}
  %y = "tfl.average_pool_2d"(%s) {pooled(n // 2, 1, "VALID")} : ({half}) -> tensor<1x1x1x3xf32>
  return %y : tensor<1x1x1x3xf32>
}}"""


def halved_twice(n):
    x, half, quarter = (f"tensor<1x{each}x{each}x3xf32>" for each in (n, n // 2, n // 4))
    window = (
        'filter_height = 2 : i32, filter_width = 2 : i32, padding = "VALID", stride_h = 2 : i32, stride_w = 2 : i32'
    )
    return f"""func.func @main(%x: {x}) -> {quarter} {{
  %h = "tfl.max_pool_2d"(%x) {{{window}, {NONE}}} : ({x}) -> {half}
  %y = "tfl.max_pool_2d"(%h) {{{window}, {NONE}}} : ({half}) -> {quarter}
  return %y : {quarter}
}}"""


def dilated(n):
    extra = -(n + 6) % 4
    x, y = f"tensor<1x{n}x{n}x3xf32>", f"tensor<1x{n + 2}x{n + 2}x3xf32>"
    blocks, convolved = (f"tensor<16x{each}x{each}x3xf32>" for each in ((n + 9) // 4, (n + 5) // 4))
    return f"""func.func @main(%x: {x}) -> {y} {{
  %block = arith.constant dense<4> : tensor<2xi32>
  %pads = arith.constant dense<{[[3, 3 + extra]] * 2}> : tensor<2x2xi32>
  %crops = arith.constant dense<{[[0, extra]] * 2}> : tensor<2x2xi32>
  %w = arith.constant dense<0.25> : tensor<2x2x3x3xf32>
  %b = "tf.SpaceToBatchND"(%x, %block, %pads) : ({x}, tensor<2xi32>, tensor<2x2xi32>) -> {blocks}
  %c = "tf.Conv2D"(%b, %w) {{padding = "VALID", strides = [1, 1, 1, 1]}}
    : ({blocks}, tensor<2x2x3x3xf32>) -> {convolved}
  %y = "tf.BatchToSpaceND"(%c, %block, %crops) : ({convolved}, tensor<2xi32>, tensor<2x2xi32>) -> {y}
  return %y : {y}
}}"""


def half_computed_reshape(n):
    x, y = f"tensor<1x{n}x{n}x3xf32>", f"tensor<1x{n}x{3 * n}xf32>"
    return f"""func.func @main(%x: {x}) -> {y} {{
  %zero = arith.constant dense<0> : tensor<1xi32>
  %two = arith.constant dense<2> : tensor<1xi32>
  %row = arith.constant dense<{3 * n}> : tensor<1xi32>
  %shape = "tfl.shape"(%x) : ({x}) -> tensor<4xi32>
  %outer = "tfl.slice"(%shape, %zero, %two) : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %s = "tfl.concatenation"(%outer, %row) {{axis = 0 : i32, {NONE}}} : (tensor<2xi32>, tensor<1xi32>) -> tensor<3xi32>
  %y = "tfl.reshape"(%x, %s) : ({x}, tensor<3xi32>) -> {y}
  return %y : {y}
}}"""


def sequence(n):
    """With an open batch, the buffer of its outputs is a fill."""
    x, row, out = f"tensor<?x{n}x{n}x3xf32>", f"tensor<?x{n}x3xf32>", f"tensor<{n}x?xf32>"
    state = f"{I}, {out}, {x}"
    return f"""func.func @main(%x: {x}) -> {out} {{
  %start = arith.constant dense<0> : {I}
  %length = arith.constant dense<{n}> : {I}
  %blank = arith.constant dense<0.0> : tensor<f32>
  %shape = "tfl.shape"(%x) : ({x}) -> tensor<4xi32>
  %batch = "tfl.gather"(%shape, %start) {{axis = 0 : i32}} : (tensor<4xi32>, {I}) -> {I}
  %sizes = "tfl.pack"(%length, %batch) {{axis = 0 : i32, values_count = 2 : i32}} : ({I}, {I}) -> tensor<2xi32>
  %buffer = "tfl.fill"(%sizes, %blank) : (tensor<2xi32>, tensor<f32>) -> {out}
  %r:3 = "tfl.while"(%start, %buffer, %x) ({{
  ^bb0(%i: {I}, %out: {out}, %all: {x}):
    %n = arith.constant dense<{n}> : {I}
    %go = tfl.less(%i, %n) : ({I}, {I}) -> tensor<i1>
    "tfl.yield"(%go) : (tensor<i1>) -> ()
  }}, {{
  ^bb0(%i: {I}, %out: {out}, %all: {x}):
    %zero = arith.constant dense<0> : {I}
    %one = arith.constant dense<1> : {I}
    %axes = arith.constant dense<[1, 2]> : tensor<2xi32>
    %step = "tfl.gather"(%all, %i) {{axis = 1 : i32}} : ({x}, {I}) -> {row}
    %sum = "tfl.sum"(%step, %axes) {{keep_dims = false}} : ({row}, tensor<2xi32>) -> tensor<?xf32>
    %new = "tfl.expand_dims"(%sum, %zero) : (tensor<?xf32>, {I}) -> tensor<1x?xf32>
    %at = "tfl.pack"(%i, %zero) {{axis = 0 : i32, values_count = 2 : i32}} : ({I}, {I}) -> tensor<2xi32>
    %more = "tfl.dynamic_update_slice"(%out, %new, %at) : ({out}, tensor<1x?xf32>, tensor<2xi32>) -> {out}
    %j = tfl.add %i, %one {{{NONE}}} : {I}
    "tfl.yield"(%j, %more, %all) : ({state}) -> ()
  }}) : ({state}) -> ({state})
  return %r#1 : {out}
}}"""


@pytest.mark.parametrize(
    ("model", "shape"),
    [
        *((each, "1x8x8x3") for each in (pool, greatest, mean_by_sum, upsampler, skip_connection, recurrence)),
        *((each, "1x8x8x3") for each in (bicubic, residual, halved_twice, dilated, half_computed_reshape, sequence)),
        (sequence, "?x8x8x3"),
        *((each, "1x?x?x3") for each in (pool, greatest, residual, upsampler, skip_connection, recurrence)),
    ],
)
def test_a_constant_follows_the_size_that_it_stood_for(model, shape):
    resized, x = (
        irtool.parse(model(6 if model is residual else 5)),
        np.random.default_rng(0).normal(size=(1, 8, 8, 3)).astype("f"),
    )
    irtool.opt(resized, f"resize-inputs=inputs=0={shape}")
    (actual,), (expected,) = (irtool.run(each, {0: x}).values() for each in (resized, irtool.parse(model(8))))
    np.testing.assert_allclose(actual, expected, atol=1e-6, strict=True)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (upsampler(5, size=7), "that size or that ratio"),
        (recurrence(5, bound=4), "its bound does not follow"),
        (last_row(5), "from the start or the end"),
        (pool(5).replace("average_pool_2d", "l2_pool_2d"), "cannot become dynamic"),
    ],
)
def test_a_constant_with_two_readings_is_refused(text, why):
    with pytest.raises(irtool.Error, match=f"prevents resizing: .*{why}"):
        irtool.opt(irtool.parse(text), "resize-inputs=inputs=0=1x?x?x3")
