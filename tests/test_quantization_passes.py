"""What the quantization passes choose must load in LiteRT and stay near the float results."""

import numpy as np
import pytest

import irtool
from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import UniformType
from irtool.errors import UsageError
from irtool.passes.quantization import quantize
from irtool.passes.quantization.grids import Storage

T = "tensor<4x4xf32>"
X = np.abs(np.random.default_rng(0).normal(size=(4, 4))).astype(np.float32) * 5
INT8 = ["tfl-prepare-quantize=post-training-quantize=true quantize-signed=true", "tfl-quantize"]


def program(*lines):
    body = "\n".join(lines)
    return irtool.parse(f"func.func @main(%a: {T}, %b: {T}) -> {T} {{\n{body}\nreturn %r : {T}\n}}")


def unary(name, attributes=""):
    return [f'%r = "tfl.{name}"(%a) {{{attributes}}} : ({T}) -> {T}']


def with_relu(name):
    return [f'%r = tfl.{name} %a, %b {{fused_activation_function = "RELU"}} : {T}']


def dense(weights, bias):
    attributes = 'fused_activation_function = "RELU", keep_num_dims = false, weights_format = "DEFAULT"'
    return [
        f"%w = arith.constant dense<{np.float32(weights).tolist()}> : {T}",
        f"%c = arith.constant dense<{bias}> : tensor<4xf32>",
        f'%r = "tfl.fully_connected"(%a, %w, %c) {{{attributes}}} : ({T}, {T}, tensor<4xf32>) -> {T}',
    ]


AWKWARD = {
    "an add that is always zero": (with_relu("add"), -X, -X),
    "an add that is nearly always zero": (with_relu("add"), X, 1e-5 - X),
    "a difference of equals": ([f"%r = tfl.squared_difference %a, %b : {T}"], X, X),
    "a hard swish that is always zero": (unary("hard_swish"), -X - 30, X),
    "a softmax of zeros": (unary("softmax", "beta = 1.0 : f32"), 0 * X, X),
    "a dead dense layer": (dense(X, -1.0), -X, X),
    "channels of zeros with a large bias": (dense(X * [[0], [1], [0], [1]], [100.0, 0.0, 50.0, 1.0]), X, X),
    "an input of zeros with a large bias": (dense(X, 100.0), 0 * X, X),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_ranges_run_on_integers(case, litert, tmp_path):
    lines, *arguments = AWKWARD[case]
    module = program(*lines)
    irtool.save(module, tmp_path / "float.tflite")
    calibration = {position: array[None] for position, array in enumerate(arguments)}
    options = {"calibration": calibration, "integer_only": True, "io_type": "float", "validate": True}
    irtool.convert(module, tmp_path / "int8.tflite", quantize="int8", **options)
    assert isinstance(module.walk(Func)[0].returned[0].input.operands[0].type.element, UniformType)
    (expected,), (actual,) = (litert(tmp_path / name, *arguments) for name in ("float.tflite", "int8.tflite"))
    np.testing.assert_allclose(actual, expected, atol=0.01 * max(expected.max(), X.max()))


@pytest.mark.parametrize("storage", [Storage(8, False), Storage(8, True), Storage(8, True, True), Storage(16, True)])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_a_grid_holds_its_constant_and_zero(storage, axis):
    rng = np.random.default_rng(0)
    for magnitude in (0, 1e-30, 1e-7, 1, 1e30):
        for offset in (0, 5, -5):
            values = np.float32((rng.normal(size=(3, 5)) + offset) * magnitude)
            element = storage.holding(values, axis)
            assert np.float32(element.scales).min() > 0
            assert np.abs(element.real(element.stored(values)) - values).max() <= 0.5001 * max(element.scales)
            assert not element.real(element.stored(0 * values)).any()


def calibrated_dense():
    stats = '"quantfork.stats"({}) {{layerStats = dense<[-9.0, 9.0]> : tensor<2xf32>}} : ({T}) -> {T}'
    *constants, layer = dense(X, 1.0)
    layer = layer.replace("%r", "%y").replace("%a", "%x")
    return program(*constants, "%x = " + stats.format("%a", T=T), layer, "%r = " + stats.format("%y", T=T))


def test_validation_finds_weights_that_were_rounded_wrongly(monkeypatch):
    correct = quantize.stored_constant
    monkeypatch.setattr(quantize, "stored_constant", lambda stored, element: correct(stored - (stored > 9), element))
    with pytest.raises(irtool.Error, match="'tfl-quantize' changes what @main computes"):
        irtool.opt(calibrated_dense(), *INT8, validate=True)


def test_validation_finds_a_lost_activation(monkeypatch):
    correct = quantize.replace
    monkeypatch.setattr(quantize, "replace", lambda op: correct(op, fused_activation_function=tfl.Activation.NONE))
    with pytest.raises(irtool.Error, match="'tfl-quantize' changes what @main computes"):
        irtool.opt(calibrated_dense(), *INT8, validate=True)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("tfl-prepare-quantize=activation-number-of-bits=16", "16 with quantize-signed"),
        ("tfl-quantize=enable-custom-op-weight-only=Mine", "CODE=SETTING"),
        ("tfl-post-quantize=enable-no-side-effect=Mine=yes", "true or false"),
        ("tfl-prepare-quantize-dynamic-range=enable-custom-op-quantization=Mine=first", "like 1-3"),
    ],
)
def test_a_malformed_option_is_explained(step, message):
    with pytest.raises(UsageError, match=message):
        irtool.opt(calibrated_dense(), step)


def test_statistics_must_be_in_order():
    module = program(f'%r = "quantfork.stats"(%a) {{layerStats = dense<[2.0, 1.0]> : tensor<2xf32>}} : ({T}) -> {T}')
    with pytest.raises(irtool.Error, match="least value above its greatest"):
        irtool.opt(module, INT8[0])
