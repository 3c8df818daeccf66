"""The table of kernels against LiteRT, and what is written or refused by it."""

import random

import numpy as np
import pytest

import irtool
from irtool.dialects import tfl
from irtool.ir import op_class
from irtool.targets import litert as table
from irtool.targets.devices import DEVICES

pytest.importorskip("ai_edge_litert")

from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tools.kernel_sweep.judging import Verdict, cases, judge, judge_on_device
from tools.kernel_sweep.probes import PROBES
from tools.kernel_sweep.trial import Case

_DOUBLES = """func.func @main(%x: tensor<2xf64>, %i: tensor<2xi32>) -> (tensor<2xf64>, tensor<2xi32>) {
  %0 = stablehlo.exponential %x : tensor<2xf64>
  %1 = stablehlo.exponential %0 : tensor<2xf64>
  %2 = "tf.NoSuchOp"(%i) : (tensor<2xi32>) -> tensor<2xi32>
  return %1, %2 : tensor<2xf64>, tensor<2xi32>
}"""
_EXPONENTIAL = """func.func @main(%x: tensor<2xf64>) -> tensor<2xf64> {
  %0 = "tfl.exp"(%x) : (tensor<2xf64>) -> tensor<2xf64>
  return %0 : tensor<2xf64>
}"""
_RNN = """func.func @main(%x: tensor<1x1xf32>) -> tensor<1x1xf32> {{
  %w = arith.constant dense<1.0> : tensor<1x1xf32>
  %b = arith.constant dense<0.0> : tensor<1xf32>
  %h = arith.constant dense<{}> : tensor<1x1xf32>
  %0 = "tfl.rnn"(%x, %w, %w, %b, %h) {{fused_activation_function = "RELU"}}
    : (tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>, tensor<1xf32>, tensor<1x1xf32>) -> tensor<1x1xf32>
  return %0 : tensor<1x1xf32>
}}"""


@pytest.mark.parametrize("device", DEVICES)
def test_a_table_names_only_ops_and_fields_that_exist(device):
    for name, kernel in DEVICES[device].kernels.items():
        signature = op_class(name).signature
        fields = {each.spelling for each in (*signature.operands, *signature.results)}
        assert set(" ".join((*kernel.others, kernel.constants)).split()) <= fields, name


@pytest.mark.filterwarnings("ignore")
def test_a_sample_of_the_sweep():
    everything = [case for probe in PROBES for case in cases(probe)]
    with np.errstate(all="ignore"):
        verdicts = {case: judge(case) for case in random.Random(0).sample(everything, 60)}
    assert not {case: why for case, (verdict, why) in verdicts.items() if verdict is Verdict.FAILS}
    assert {Verdict.RUNS, Verdict.REWRITTEN} <= {verdict for verdict, _ in verdicts.values()}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "case",
    [
        Case("tfl.equal", "ui8", 2),
        Case("tfl.div", "i64", 3),
        Case("tfl.less", "f64", 2),
        Case("tfl.div", "c64", 2),
        Case("tfl.add:TANH", "f32", 2),
        Case("tfl.conv_2d:no_bias", "qi8", 4),
        Case("tfl.batch_matmul:broadcast", "f32", 7, is_open=True),
        Case("tfl.strided_slice:ellipsis", "f32", 2),
        Case("tfl.abs", "qui8", 2),
    ],
    ids=lambda case: f"{case.probe}-{case}",
)
def test_what_litert_lacks_is_rewritten_and_right(case):
    assert judge(case) == (Verdict.REWRITTEN, "")


@pytest.mark.parametrize(("element", "verdict"), [("f32", Verdict.RUNS), ("i32", Verdict.REFUSED)])
def test_xnnpack_takes_what_its_table_says(element, verdict):
    assert judge_on_device(Case("tfl.add", element, 2), "xnnpack") == (verdict, "")


def test_a_refusal_names_the_users_op_once_with_a_count(tmp_path):
    with pytest.raises(irtool.Error) as refusal:
        irtool.convert(irtool.parse(_DOUBLES), tmp_path / "model.tflite")
    assert [(each.position.line, each.message) for each in refusal.value.diagnostics if each.position] == [
        (2, "'stablehlo.exponential' cannot run in LiteRT, whose kernel takes no f64 (2 ops)"),
        (4, "'tf.NoSuchOp' has no TFLite operator"),
    ]
    assert not list(tmp_path.iterdir())


def test_only_a_model_from_a_file_passes_as_it_is(command, samples):
    (samples / "exp.mlir").write_text(_EXPONENTIAL)
    for verb in ("convert", "opt"):
        assert "takes no f64" in command(verb, "exp.mlir", "-o", "refused.tflite").errors
    assert command("flatbuffer_translate", "-mlir-to-tflite-flatbuffer", "exp.mlir", "-o", "given.tflite").status == 0
    for verb in ("convert", "opt"):
        assert command(verb, "given.tflite", "-o", "again.tflite").status == 0
        assert irtool.load("again.tflite").walk(tfl.Exp)


@pytest.mark.parametrize(("state", "runs"), [(0.0, True), (5.0, False)])
def test_a_recurrent_op_starts_only_from_zeros(state, runs):
    assert table.runs(irtool.parse(_RNN.format(state)).walk(tfl.RNN)[0]) == runs


def test_a_long_softmax_of_bytes_runs_on_floats(tmp_path, litert):
    text = """!x = tensor<1x600x!quant.uniform<i8:f32, 0.1>>
    !y = tensor<1x600x!quant.uniform<i8:f32, 0.00390625:-128>>
    func.func @main(%x: !x) -> !y {
      %0 = "tfl.softmax"(%x) {beta = 1.0 : f32} : (!x) -> !y
      return %0 : !y
    }"""
    irtool.convert(irtool.parse(text), path := tmp_path / "model.tflite")
    assert (litert(path, np.zeros((1, 600), np.int8))[0] == -128).all()


@pytest.mark.parametrize("resolver", ["AUTO", "BUILTIN_WITHOUT_DEFAULT_DELEGATES"])
def test_a_branch_that_is_not_taken_need_not_fit(tmp_path, resolver):
    text = """func.func @main(%fits: tensor<i1>, %x: tensor<?xf32>) -> tensor<?xf32> {
      %0 = "tf.IfRegion"(%fits) ({
        %c = "tf.Const"() {value = dense<[1.0, 2.0, 3.0]> : tensor<3xf32>} : () -> tensor<3xf32>
        %y = "tf.Mul"(%x, %c) : (tensor<?xf32>, tensor<3xf32>) -> tensor<?xf32>
        "tf.Yield"(%y) : (tensor<?xf32>) -> ()
      }, {
        "tf.Yield"(%x) : (tensor<?xf32>) -> ()
      }) {is_stateless = true} : (tensor<i1>) -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }"""
    irtool.convert(irtool.parse(text), path := tmp_path / "model.tflite")
    model = Interpreter(str(path), experimental_op_resolver_type=OpResolverType[resolver])
    fits, x = (each["index"] for each in model.get_input_details())
    for given, right in (([1, 1], [1, 1]), ([1, 1, 1], [1, 2, 3]), ([4] * 5, [4] * 5)):
        model.resize_tensor_input(x, [len(given)])
        model.allocate_tensors()
        model.set_tensor(fits, np.array(len(given) == 3))
        model.set_tensor(x, np.float32(given))
        model.invoke()
        assert model.get_tensor(model.get_output_details()[0]["index"]).tolist() == right


def test_a_model_keeps_its_own_faults_when_a_pass_changes_it(command, samples):
    (
        samples / "sum.mlir"
    ).write_text("""func.func @main(%x: tensor<2xui8>, %y: tensor<2xf32>) -> (tensor<2xui8>, tensor<2xf32>) {
      %0 = tfl.add %x, %x {fused_activation_function = "NONE"} : tensor<2xui8>
      %1 = tfl.add %y, %y {fused_activation_function = "NONE"} : tensor<2xf32>
      %2 = "tfl.relu"(%1) : (tensor<2xf32>) -> tensor<2xf32>
      return %0, %2 : tensor<2xui8>, tensor<2xf32>
    }""")
    irtool.save(irtool.load("sum.mlir"), "given.tflite")
    for source, casts in (("given.tflite", 0), ("sum.mlir", 2)):
        assert command("opt", source, "-tfl-optimize", "-o", "fused.tflite").status == 0
        model = irtool.load("fused.tflite")
        assert (len(model.walk(tfl.Relu)), len(model.walk(tfl.Cast))) == (0, casts)


@pytest.mark.parametrize(
    ("scales", "activation"),
    [((1 / 32767, 2 / 32767, 4 / 32767), "NONE"), ((1e-9, 1e-9, 2e-9), "RELU6")],
    ids=["nearly powers of two", "a bound past 32 bits"],
)
def test_a_16_bit_sum_runs_whatever_its_scales(scales, activation, tmp_path):
    a, b, c = (f"tensor<2x!quant.uniform<i16:f32, {scale:.9e}>>" for scale in scales)
    module = irtool.parse(f"""func.func @main(%a: {a}, %b: {b}) -> {c} {{
      %0 = "tfl.add"(%a, %b) {{fused_activation_function = "{activation}"}} : ({a}, {b}) -> {c}
      return %0 : {c}
    }}""")
    irtool.convert(module, tmp_path / "sum.tflite", validate=True)
    results = irtool.run(irtool.load(tmp_path / "sum.tflite"), {0: np.int16([400, 8]), 1: np.int16([200, 4])})
    assert next(iter(results.values())).tolist() == ([200, 4] if activation == "NONE" else [300, 6])


@pytest.mark.parametrize(("name", "least"), [("logistic", 0), ("tanh", -32768)])
def test_a_16_bit_function_saturates_on_a_coarse_scale(name, least, tmp_path, litert):
    text = f"""!x = tensor<4x!quant.uniform<i16:f32, 9.0>>
    !y = tensor<4x!quant.uniform<i16:f32, 0.000030517578125>>
    func.func @main(%x: !x) -> !y {{
      %0 = "tfl.{name}"(%x) : (!x) -> !y
      return %0 : !y
    }}"""
    irtool.convert(irtool.parse(text), path := tmp_path / "model.tflite")
    (result,) = litert(path, np.int16([-30000, -100, 100, 30000]))
    np.testing.assert_allclose(result, [least, least, 32767, 32767], atol=2)
