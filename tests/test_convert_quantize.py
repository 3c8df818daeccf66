"""Quantizing a whole model."""

import numpy as np
import pytest
from click.testing import CliRunner

import irtool
from irtool.cli import main
from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import UniformType
from irtool.ir import collect_diagnostics

SAMPLES = np.random.default_rng(0).normal(size=(8, 4, 4, 8)).astype(np.float32)


def network(gain=1.0, batch="?"):
    """A convolution, a mean and a dense layer, with enough weights for dynamic-range quantization."""
    rng = np.random.default_rng(1)

    def const(*shape):
        values = (gain * rng.normal(size=shape) / 8).astype(np.float32).tobytes().hex()
        return f'arith.constant dense<"0x{values}"> : tensor<{"x".join(map(str, shape))}xf32>'

    x, image, row, y = (f"tensor<{batch}x{sizes}xf32>" for sizes in ("4x4x8", "4x4x16", "16", "64"))
    return f"""func.func @main(%x: {x}) -> {y} {{
      %filter = {const(16, 3, 3, 8)}
      %bias = {const(16)}
      %matrix = {const(64, 16)}
      %offset = {const(64)}
      %axes = arith.constant dense<[1, 2]> : tensor<2xi32>
      %conv = "tfl.conv_2d"(%x, %filter, %bias) {{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32,
        fused_activation_function = "RELU", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32}}
        : ({x}, tensor<16x3x3x8xf32>, tensor<16xf32>) -> {image}
      %mean = "tfl.mean"(%conv, %axes) {{keep_dims = false}} : ({image}, tensor<2xi32>) -> {row}
      %dense = "tfl.fully_connected"(%mean, %matrix, %offset)
        {{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}}
        : ({row}, tensor<64x16xf32>, tensor<64xf32>) -> {y}
      return %dense : {y}
    }}"""


def result(module, x):
    return next(iter(irtool.run(module, {0: x}).values()))


def relative_error(expected, actual):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


@pytest.fixture
def quantized(tmp_path):
    def convert(text=None, mode="int8", samples=SAMPLES, name="out.mlir", **options):
        calibration = {0: samples} if mode == "int8" else None
        irtool.convert(
            irtool.parse(text or network()), tmp_path / name, quantize=mode, calibration=calibration, **options
        )
        return irtool.load(tmp_path / name)

    return convert


@pytest.mark.parametrize(
    ("mode", "size", "error"), [("int8", 0.7, 0.03), ("dynamic-range", 0.6, 0.02), ("float16", 0.7, 1e-3)]
)
def test_litert_runs_a_smaller_model_with_nearly_the_same_results(quantized, tmp_path, mode, size, error):
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    irtool.convert(original := irtool.parse(network(batch=8)), tmp_path / "float.tflite")
    module, path = quantized(network(batch=8), mode, name="out.tflite"), tmp_path / "out.tflite"
    interpreter = litert.Interpreter(str(path), experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], SAMPLES)
    interpreter.invoke()
    actual = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    assert path.stat().st_size < size * (tmp_path / "float.tflite").stat().st_size
    assert 0 < relative_error(result(original, SAMPLES), actual) < error
    np.testing.assert_allclose(result(module, SAMPLES), actual, rtol=0, atol=0 if mode == "int8" else 1e-5)


@pytest.mark.parametrize("io_type", ["int8", "uint8"])
def test_integer_ends_stand_for_the_numbers_of_float_ends(quantized, io_type):
    module = quantized(io_type=io_type)
    signature = module.walk(Func)[0].function_type
    taken, given = signature.inputs[0].element, signature.results[0].element
    assert taken.dtype == given.dtype == np.dtype(io_type)
    expected = result(quantized(), SAMPLES)
    np.testing.assert_allclose(given.real(result(module, taken.stored(SAMPLES))), expected, atol=1e-6)


def test_a_row_may_be_a_whole_argument_and_of_wider_floats(quantized):
    assert irtool.to_text(quantized(samples=SAMPLES[:, None].astype(np.float64))) == irtool.to_text(quantized())


@pytest.mark.parametrize(("gain", "fill"), [(1, 0), (1, 3), (0, 0), (0, 1), (1, 1e-30)])
def test_constant_and_zero_tensors_get_valid_scales(quantized, gain, fill):
    module = quantized(network(gain), samples=(samples := np.full_like(SAMPLES, fill)))
    elements = [op.type.element for op in module.walk(tfl.TFLOp)]
    scales = np.float32([scale for each in elements if isinstance(each, UniformType) for scale in each.scales])
    assert all(isinstance(op.type.element, UniformType) for op in module.walk(tfl.Affine))
    assert np.isfinite(scales).all() and (scales >= np.finfo(np.float32).tiny).all()
    np.testing.assert_allclose(result(module, samples), result(irtool.parse(network(gain)), samples), atol=0.08)


def poisoned(value, dtype=np.float32):
    samples = SAMPLES.astype(dtype)
    samples[5, 1, 2, 3] = value
    return samples


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (SAMPLES[:0], r"is empty: it has the shape \[0, 4, 4, 8\]"),
        (SAMPLES[..., :3], r"has the shape \[8, 4, 4, 3\], but N samples have the shape \[N, 4, 4, 8\]"),
        (SAMPLES[0], r"has the shape \[4, 4, 8\]"),
        (np.float32(1), r"has the shape \[\]"),
        (SAMPLES[:7], "has 7 rows, which make no whole batches of 2"),
        (SAMPLES.astype(np.uint8), "holds uint8, not float32"),
        (poisoned(np.nan), r"holds nan at \[5, 1, 2, 3\]"),
        (poisoned(-np.inf), r"holds -inf at \[5, 1, 2, 3\]"),
        (poisoned(1e300, np.float64), r"holds 1e\+300 at \[5, 1, 2, 3\], which is no finite float32"),
    ],
)
def test_bad_calibration_data_is_an_error_and_nothing_is_written(quantized, tmp_path, samples, cause):
    with pytest.raises(irtool.Error, match=f"the calibration data for argument 0 .*{cause}"):
        quantized(network(batch=2), samples=samples)
    assert not list(tmp_path.iterdir())


SUM = """func.func @main(%a: tensor<?x2xf32>, %b: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %root = "tfl.sqrt"(%a) : (tensor<?x2xf32>) -> tensor<?x2xf32>
  %sum = tfl.add %root, %b {fused_activation_function = "NONE"} : tensor<?x2xf32>
  return %sum : tensor<?x2xf32>
}"""


@pytest.mark.parametrize(
    ("counts", "cause"),
    [
        ({0: 3}, r"argument 1 \(b\) of @main has no calibration data"),
        ({0: 3, 1: 2}, "2 samples for one argument and 3 for another"),
        ({0: 3, "%a": 3}, "twice"),
        ({"c": 3}, "has no argument 'c'"),
    ],
)
def test_each_argument_needs_as_many_samples(tmp_path, counts, cause):
    calibration = {which: np.ones((count, 2)) for which, count in counts.items()}
    with pytest.raises(irtool.Error, match=cause):
        irtool.convert(irtool.parse(SUM), tmp_path / "out.mlir", quantize="int8", calibration=calibration)


def test_ops_that_give_nan_stay_float_with_a_warning(tmp_path):
    module, calibration = irtool.parse(SUM), {0: [[1.0, -1.0], [1.0, 1.0]], 1: np.ones((2, 2))}
    with collect_diagnostics() as warnings:
        irtool.convert(module, tmp_path / "out.mlir", quantize="int8", calibration=calibration, io_type="int8")
    assert warnings[0].message.startswith("'tfl.sqrt' gives NaN")
    assert warnings[-1].message.startswith("result 0 of @main stays float")
    assert not isinstance(module.walk(tfl.Add)[0].type.element, UniformType)


LOOP = """func.func @main(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %start = arith.constant dense<0> : tensor<i32>
  %end:2 = "tfl.while"(%start, %x) ({
  ^bb0(%i: tensor<i32>, %y: tensor<1x2xf32>):
    %count = arith.constant dense<3> : tensor<i32>
    %more = "tfl.less"(%i, %count) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %y: tensor<1x2xf32>):
    %one = arith.constant dense<1> : tensor<i32>
    %next = tfl.add %i, %one {fused_activation_function = "NONE"} : tensor<i32>
    %twice = tfl.add %y, %y {fused_activation_function = "NONE"} : tensor<1x2xf32>
    "tfl.yield"(%next, %twice) : (tensor<i32>, tensor<1x2xf32>) -> ()
  }) : (tensor<i32>, tensor<1x2xf32>) -> (tensor<i32>, tensor<1x2xf32>)
  return %end#1 : tensor<1x2xf32>
}"""


def test_a_loop_is_calibrated_over_all_its_iterations(quantized):
    pytest.importorskip("ai_edge_litert")
    irtool.opt(outlined := irtool.parse(LOOP), "tfl-while-loop-outline")
    module = quantized(irtool.to_text(outlined), samples=[[-1.0, 1.0]], name="out.tflite", io_type="int8")
    signature = module.walk(Func)[0].function_type
    stored = result(module, signature.inputs[0].element.stored(np.array([[-1.0, 0.5]])))
    assert any(isinstance(op.type.element, UniformType) for op in module.walk(tfl.Add))
    np.testing.assert_allclose(signature.results[0].element.real(stored), [[-8, 4]], atol=0.3)


def test_only_float_and_float16_models_are_quantized(quantized):
    again = quantized(irtool.to_text(quantized(mode="float16")))
    assert isinstance(again.walk(tfl.Conv2D)[0].filter, tfl.QConst)
    with pytest.raises(irtool.Error, match=r"'tfl\.conv_2d' is quantized already"):
        quantized(irtool.to_text(again), "dynamic-range")


def test_the_report_measures_each_layer(tmp_path):
    module = irtool.parse(network())
    rows = irtool.convert(module, tmp_path / "out.mlir", quantize="int8", calibration={0: SAMPLES}, report=True)
    by_name = {row.name: row for row in rows}
    assert by_name.keys() == {"%conv", "%mean", "%dense"}
    assert [row.harm for row in rows] == sorted((row.harm for row in rows), reverse=True)
    measured = relative_error(result(irtool.parse(network()), SAMPLES), result(module, SAMPLES))
    assert by_name["%dense"].relative == pytest.approx(measured, rel=1e-4)
    assert by_name["%conv"].own == pytest.approx(by_name["%conv"].relative, rel=1e-2)
    assert by_name["%mean"].own < by_name["%mean"].relative
    assert "irtool.layer" not in (tmp_path / "out.mlir").read_text()


@pytest.mark.parametrize(
    ("options", "status", "said"),
    [
        ("--quantize int8 --calibration 0=x.npy --io-type uint8", 0, "input 0: scale 0.02"),
        ("--quantize int8 --calibration 0=x.npy --report --validate", 0, "tfl.fully_connected  %dense"),
        ("--quantize float16 --report", 0, "on random inputs"),
        ("--quantize int8", 2, "needs samples of each input"),
        ("--quantize float16 --calibration 0=x.npy", 0, "on 2 held-out samples"),
        ("--quantize dynamic-range --io-type int8", 2, "needs --quantize int8"),
        ("--report", 2, "--report needs --quantize"),
        ("--quantize int8 --calibration 0=absent.npy", 1, "absent.npy"),
        ("--quantize int8 --calibration 0=model.mlir", 1, "model.mlir is no .npy file"),
    ],
)
def test_the_command(tmp_path, monkeypatch, options, status, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.mlir").write_text(network())
    np.save("x.npy", SAMPLES)
    done = CliRunner().invoke(main, ["convert", "model.mlir", "-o", "out.mlir", *options.split()])
    assert (done.exit_code, (tmp_path / "out.mlir").exists()) == (status, status == 0), done.output
    assert said in done.output
