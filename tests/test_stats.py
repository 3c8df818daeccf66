"""The figures of `irtool stats`, against counts worked out from the layers."""

import json

import pytest
from click.testing import CliRunner

import irtool
from irtool.cli import main

PRELUDE = """!i = tensor<i32>
!row = tensor<?x4xf32>
!square = tensor<4x4xf32>
func.func private @layer(%x: !row) -> !row {
  %w = "tf.Const"() {value = dense<0.5> : !square} : () -> !square
  %y = "tf.MatMul"(%x, %w) : (!row, !square) -> !row
  return %y : !row
}
"""
CLASSIFIER = """func.func @main(%x: tensor<?x?x?x3xf32>) -> tensor<*xf32> {
  %filter = "tf.Const"() {value = dense<0.5> : tensor<3x3x3x8xf32>} : () -> tensor<3x3x3x8xf32>
  %halves = "tf.Const"() {value = dense<0.5> : tensor<5x5x8x1xf16>} : () -> tensor<5x5x8x1xf16>
  %axes = "tf.Const"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %classes = "tf.Const"() {value = dense<0.5> : tensor<8x10xf32>} : () -> tensor<8x10xf32>
  %conv = "tf.Conv2D"(%x, %filter) {padding = "SAME", strides = [1, 2, 2, 1]}
    : (tensor<?x?x?x3xf32>, tensor<3x3x3x8xf32>) -> tensor<*xf32>
  %taps = "tf.Cast"(%halves) : (tensor<5x5x8x1xf16>) -> tensor<5x5x8x1xf32>
  %depthwise = "tf.DepthwiseConv2dNative"(%conv, %taps) {padding = "SAME", strides = [1, 1, 1, 1]}
    : (tensor<*xf32>, tensor<5x5x8x1xf32>) -> tensor<*xf32>
  %sum = "tf.AddV2"(%conv, %depthwise) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %mean = "tf.Mean"(%sum, %axes) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
  %scores = "tf.MatMul"(%mean, %classes) : (tensor<*xf32>, tensor<8x10xf32>) -> tensor<*xf32>
  return %scores : tensor<*xf32>
}"""


def stats_of(body, arguments=""):
    text = f"{PRELUDE}func.func @main(%x: !row{arguments}) -> !row {{ {body}\n return %y : !row }}"
    return irtool.stats(irtool.parse(text), {0: "Bx4"})


def test_a_classifier_is_counted_by_its_layers():
    found = irtool.stats(irtool.parse(CLASSIFIER), {0: "1x12x12x3"})
    features = 6 * 6 * 8
    assert [(op.value, op.multiply_accumulates, op.parameters, op.weight_bytes, op.live_bytes) for op in found.ops] == [
        ("%conv", features * 27, 216, 4 * 216, 4 * (12 * 12 * 3 + features)),
        ("%depthwise", features * 25, 200, 2 * 200, 4 * 2 * features),
        ("%sum", 0, 0, 0, 4 * 3 * features),
        ("%mean", 0, 0, 0, 4 * (features + 8)),
        ("%scores", 80, 80, 4 * 80, 4 * (8 + 10)),
    ]
    assert found.multiply_accumulates == features * 52 + 80
    assert (found.parameters, found.weight_bytes, found.peak_live_bytes) == (496, 1584, 4 * 3 * features)
    assert not found.uncounted


@pytest.mark.parametrize("sizes", [(1, 1, 1), (3, 7, 10), (2, 64, 33)])
def test_symbolic_figures_evaluate_to_the_static_ones(sizes):
    module, names = irtool.parse(CLASSIFIER), dict(zip("BHW", sizes, strict=True))
    general, special = (irtool.stats(module, {0: [*dims, 3]}) for dims in ("BHW", sizes))
    assert eval(general.multiply_accumulates, dict(names)) == special.multiply_accumulates
    assert eval(general.peak_live_bytes, dict(names)) == special.peak_live_bytes


def test_each_call_adds_its_arithmetic_but_weights_count_once():
    found = stats_of("%0 = call @layer(%x) : (!row) -> !row\n %y = call @layer(%0) : (!row) -> !row")
    assert (found.multiply_accumulates, found.parameters) == ("32*B", 16)


def test_a_branch_costs_its_dearest_alternative():
    body = """%y = "tf.IfRegion"(%c) ({
      %0 = func.call @layer(%x) : (!row) -> !row
      "tf.Yield"(%0) : (!row) -> ()
    }, {
      %0 = func.call @layer(%x) : (!row) -> !row
      %1 = func.call @layer(%0) : (!row) -> !row
      "tf.Yield"(%1) : (!row) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> !row"""
    assert stats_of(body, ", %c: tensor<i1>").multiply_accumulates == "32*B"


@pytest.mark.parametrize(
    ("test", "step", "count"),
    [
        ('"tf.Less"(%i, %ten)', "%three", "48*B"),
        ('"tf.Greater"(%ten, %i)', "%three", "48*B"),
        ('"tf.Less"(%i, %three)', "%ten", 0),
        ('"tf.Less"(%i, %n)', "%three", "16*B*n0"),
        ('"tf.Less"(%i, %ten)', "%n", "16*B*n0"),
        ('"tf.Less"(%ten, %i)', "%three", "16*B*n0"),
    ],
)
def test_a_loop_multiplies_its_body(test, step, count):
    body = f"""%three = "tf.Const"() {{value = dense<3> : !i}} : () -> !i
    %ten = "tf.Const"() {{value = dense<10> : !i}} : () -> !i
    %end, %y = "tf.WhileRegion"(%three, %x) ({{
    ^bb0(%i: !i, %state: !row):
      %0 = {test} : (!i, !i) -> tensor<i1>
      "tf.Yield"(%0) : (tensor<i1>) -> ()
    }}, {{
    ^bb0(%i: !i, %state: !row):
      %0 = "tf.AddV2"(%i, {step}) : (!i, !i) -> !i
      %1 = func.call @layer(%state) : (!row) -> !row
      "tf.Yield"(%0, %1) : (!i, !row) -> ()
    }}) {{is_stateless = true}} : (!i, !row) -> (!i, !row)"""
    found = stats_of(body, ", %n: !i")
    assert found.multiply_accumulates == count
    assert [loop.value for loop in found.iterations.values()] == ["%end"] * ("n0" in str(count))


def test_islands_change_no_figure():
    found = stats_of("""%y = tf_executor.graph {
      %w, %0 = tf_executor.island wraps "tf.Const"() {value = dense<0.5> : !square} : () -> !square
      %product, %1 = tf_executor.island wraps "tf.MatMul"(%x, %w) : (!row, !square) -> !row
      tf_executor.fetch %product : !row
    }""")
    assert [(op.value, op.op, op.parameters, op.live_bytes) for op in found.ops] == [
        ("%product", "tf.MatMul", 16, "32*B")
    ]


@pytest.mark.parametrize(
    ("body", "op", "reason"),
    [
        ('%y = "tf.NoSuchOp"(%x) : (!row) -> !row', "tf.NoSuchOp", "it has no shape rule"),
        ("%y = call @main(%x) : (!row) -> !row", "func.call", "it is recursive"),
    ],
)
def test_what_cannot_be_counted_is_listed(body, op, reason):
    assert (op, reason) in [(each.op, each.reason) for each in stats_of(body).uncounted]


def test_json_has_packed_weights_and_what_a_target_tells(tmp_path):
    text = """!q = tensor<1x6x!quant.uniform<i8:f32, 0.5>>
    !w = tensor<6x6x!quant.uniform<i4:f32, 0.5>>
    func.func @main(%x: !q) -> !q {
      %w = "tfl.pseudo_qconst"() {qtype = !w, value = dense<1> : tensor<6x6xi4>} : () -> !w
      %none = "tfl.no_value"() {value} : () -> none
      %y = "tfl.fully_connected"(%x, %w, %none)
        {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!q, !w, none) -> !q
      return %y : !q
    }"""
    (path := tmp_path / "model.mlir").write_text(text)
    found = json.loads(CliRunner().invoke(main, ["stats", str(path), "--json", "--target", "gpu"]).stdout)
    totals = [found[key] for key in ("multiply_accumulates", "parameters", "weight_bytes", "peak_live_bytes")]
    assert totals == [36, 36, 18, 12]
    assert found["unsupported"] == [] and found["arena_bytes"] is None


def test_an_unknown_target_is_refused():
    with pytest.raises(irtool.Error, match="there is no target 'npu'"):
        irtool.stats(irtool.parse(CLASSIFIER), target="npu")
