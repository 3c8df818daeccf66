"""What the quantizer spares, what it gains from samples, and how it keeps a budget."""

import json

import numpy as np
import pytest

import irtool
from irtool.dialects import tf, tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import BlockwiseType, UniformType
from irtool.ir import TensorType, clone, collect_diagnostics, f16, f32, i32
from irtool.quantizer import engines
from irtool.quantizer.compensation import compensated, feedbacks
from irtool.quantizer.statistics import Distribution
from irtool.rules.build.tfl import constant, fully_connected
from irtool.testing.rules.catalogue import module_of
from irtool.testing.rules.programs import example_program as program


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def dense(x, outputs=32, seed=1, weights=None, **options):
    depth = x.type.shape[-1]
    weights = normal(outputs, depth, seed=seed) / np.sqrt(depth) if weights is None else weights
    return fully_connected(x, constant(weights, f32), constant(normal(len(weights), seed=seed) / 4, f32), **options)


def cast(x, element):
    return tfl.Cast(x).typed(x.type.with_element(element))


def run(module, *arguments):
    return next(iter(irtool.run(module, dict(enumerate(arguments))).values()))


def error(source, module, *arguments):
    expected = run(source, *arguments)
    return np.linalg.norm(run(module, *arguments) - expected) / np.linalg.norm(expected)


def is_integer(op):
    return isinstance(op.results[0].type.element, UniformType)


@pytest.fixture
def quantize(tmp_path):
    def convert(source, mode, *samples, name="out.mlir", **options):
        module = clone(source)
        options = {"calibration": dict(enumerate(samples)), **options}
        convert.outcome = irtool.convert(module, tmp_path / name, quantize=mode, **options)
        return module

    return convert


# Inputs whose channels are correlated, as a trained network's are.
CORRELATED = normal(9, 16, 6) @ normal(6, 64, seed=2) + normal(9, 16, 64, seed=3) / 8
TWO_LAYERS = program(lambda x="16x64xf32": dense(tfl.Relu(dense(x, 64)), seed=4))


@pytest.mark.parametrize("mode", ["int8", "int16x8", "float16"])
def test_a_float_that_becomes_an_index_stays_exact(quantize, mode):
    def model(x="64xf32"):
        ids = cast(tfl.Mul(tfl.Reshape(x, [8, 8]), constant(1000.3, f32)), i32)
        return ids, tfl.Tanh(x)

    x = np.abs(normal(5, 64))
    module = quantize(source := program(model), mode, x[1:])
    np.testing.assert_array_equal(run(module, x[0]), run(source, x[0]))


def test_a_class_id_beside_scores_stays_whole(quantize):
    def model(x="4x64xf32"):
        scores = dense(x, 700)
        best = cast(tfl.ArgMax(scores, constant(1)).typed(TensorType((4,), i32)), f32)
        return tfl.Concatenation([tfl.Reshape(best, [4, 1]), tfl.ReduceMax(scores, constant(1), True)], 1)

    module = quantize(program(model), "int8", x := normal(4, 4, 64))
    ids = run(module, x[0])[:, 0]
    assert is_integer(module.walk(tfl.FullyConnected)[0])
    assert ids.max() > 255 and (ids == ids.round()).all()


@pytest.mark.parametrize("source", ["argument", "table"])
def test_ids_that_are_only_passed_on_stay_whole(quantize, source):
    labels = np.arange(300, 900, dtype=np.float32)

    def model(ids="4xf32", x="4x32xf32"):
        given = ids if source == "argument" else tfl.Gather(constant(labels, f32), constant([5, 7, 8, 590]), 0)
        return tfl.Concatenation([tfl.Reshape(given, [4, 1]), dense(x)], 1)

    ids, x = labels[:8].reshape(2, 4), normal(2, 4, 32)
    module = quantize(original := program(model), "int8", ids, x)
    np.testing.assert_array_equal(run(module, ids[0], x[0])[:, 0], run(original, ids[0], x[0])[:, 0])


def test_a_size_that_a_loop_carries_stays_exact(quantize):
    text = """func.func @main(%x: tensor<1xf32>) -> tensor<1xi32> {
      %k = arith.constant dense<1.7> : tensor<1xf32>
      %start = tfl.mul %x, %k {fused_activation_function = "NONE"} : tensor<1xf32>
      %go = arith.constant dense<true> : tensor<i1>
      %end:2 = "tfl.while"(%go, %start) ({
      ^bb0(%more: tensor<i1>, %y: tensor<1xf32>):
        "tfl.yield"(%more) : (tensor<i1>) -> ()
      }, {
      ^bb0(%more: tensor<i1>, %y: tensor<1xf32>):
        %stop = arith.constant dense<false> : tensor<i1>
        %twice = tfl.add %y, %y {fused_activation_function = "NONE"} : tensor<1xf32>
        "tfl.yield"(%stop, %twice) : (tensor<i1>, tensor<1xf32>) -> ()
      }) : (tensor<i1>, tensor<1xf32>) -> (tensor<i1>, tensor<1xf32>)
      %size = "tfl.cast"(%end#1) : (tensor<1xf32>) -> tensor<1xi32>
      return %size : tensor<1xi32>
    }"""
    assert run(quantize(irtool.parse(text), "int8", [[1.0], [2.0]]), np.float32([1000.5])) == [3401]


def test_a_divisor_keeps_the_epsilon_that_no_sample_needed(quantize):
    def model(x="4x32xf32"):
        return dense(tfl.Div(x, tfl.Add(tfl.Sum(tfl.Abs(x), constant(1), True), constant(1e-7, f32))))

    module = quantize(source := program(model), "int8", normal(4, 4, 32))
    assert error(source, module, normal(4, 32) * np.float32([[0], [1e-4], [1], [50]])) < 0.03
    assert is_integer(module.walk(tfl.FullyConnected)[0])


def test_no_form_is_written_that_litert_gets_wrong(quantize):
    module = quantize(program(lambda x="1x32xf32": tfl.Softmax(dense(x, 600), 1.0)), "int8", normal(4, 32))
    assert is_integer(module.walk(tfl.FullyConnected)[0]) and not is_integer(module.walk(tfl.Softmax)[0])
    batched = program(lambda x="2x3x4x32xf32": tfl.BatchMatMul(x, constant(normal(2, 3, 32, 8), f32)))
    weights = quantize(batched, "dynamic-range").walk(tfl.BatchMatMul)[0].y
    assert isinstance(weights, tfl.Dequantize) and is_integer(weights.input)


def test_only_the_ops_at_an_outlier_keep_float_activations(quantize):
    gains = np.float32([3000, *[1] * 31])

    def model(x="8x32xf32"):
        spiked = tfl.Mul(tfl.Tanh(dense(x)), tfl.Add(constant(gains, f32), tfl.Abs(x)))
        return dense(tfl.Tanh(spiked), seed=2)

    module = quantize(source := program(model), "int8", normal(8, 8, 32))
    assert quantize.outcome.float_ops and error(source, module, normal(8, 32, seed=5)) < 0.1
    assert is_integer(module.walk(tfl.FullyConnected)[1])
    assert all(is_integer(op.filter) for op in module.walk(tfl.FullyConnected))


def test_integer_only_names_what_prevents_it(quantize, tmp_path):
    module = quantize(TWO_LAYERS, "int8", CORRELATED, integer_only=True)
    assert not any(x.type.element is f32 for op in module.walk() for x in op.operands)
    with pytest.raises(irtool.Error, match=r"'tfl\.sin' prevents --integer-only") as raised:
        quantize(
            program(lambda x="16x64xf32": dense(tfl.Sin(x))), "int8", CORRELATED, integer_only=True, name="no.mlir"
        )
    assert "fully_connected" not in str(raised.value) and not (tmp_path / "no.mlir").exists()


def test_a_nan_that_rounding_makes_is_an_error(quantize):
    weights = np.full((32, 32), 1e-4, np.float32)
    weights[:, 0] = 1 + np.arange(32) / 37
    source = program(lambda x="1x32xf32": tfl.Log(fully_connected(x, constant(weights, f32))))
    with pytest.raises(irtool.Error, match="NaN or an infinity on sample 0"):
        quantize(source, "weight-only", np.eye(32, dtype=np.float32)[1:2])


def test_keep_float_spares_weights_too(quantize):
    source = program(lambda x="16x64xf32": dense(tfl.Tanh(dense(x, 64))))
    source.walk(tfl.FullyConnected)[1].ssa_name = "%head"
    first, last = quantize(source, "int8", CORRELATED, keep_float="^%head$").walk(tfl.FullyConnected)
    assert is_integer(first) and last.filter.type.element is f32
    with pytest.raises(irtool.Error, match="matches no op"):
        quantize(source, "int4", keep_float="tail")


@pytest.mark.parametrize("mode", ["int8", "dynamic-range", "int4"])
def test_a_tied_table_is_stored_once(quantize, mode):
    table = normal(50, 32)

    def model(ids="2x3xi64"):
        return fully_connected(tfl.Tanh(tfl.Gather(constant(table, f32), ids, 0)), constant(table, f32))

    ids = np.random.default_rng(0).integers(50, size=(4, 2, 3))
    module = quantize(source := program(model), mode, ids)
    assert len([op for op in module.walk() if op.results and op.results[0].type.size == table.size]) == 1
    assert error(source, module, ids[0]) < (0.2 if mode == "int4" else 0.02)


def test_a_layer_too_narrow_for_blocks_gets_8_bits(quantize):
    module = quantize(program(lambda x="1x512xf32": dense(x, 2)), "int4")
    assert module.walk(tfl.FullyConnected)[0].filter.type.element.width == 8


def test_a_table_is_dequantized_after_its_columns_are_picked(quantize):
    module = quantize(program(lambda ids="3xi32": tfl.Gather(constant(normal(40, 50), f32), ids, 1)), "dynamic-range")
    assert is_integer(module.walk(tfl.Gather)[0])


@pytest.mark.parametrize("mode", ["int8", "weight-only"])
def test_weights_keep_the_grid_that_they_were_trained_on(quantize, mode):
    def model(x="16x64xf32"):
        weights = constant(normal(64, 32) / 5, f32)
        return tf.MatMul(x, tf.FakeQuantWithMinMaxArgs(weights, min=-1.0, max=1.0, num_bits=6, narrow_range=True))

    (stored,) = quantize(source := program(model), mode, CORRELATED).walk(tfl.QConst)
    trained = run(source, np.eye(16, 64, dtype=np.float32))
    np.testing.assert_allclose(stored.type.element.real(stored.contents).T[:16], trained, atol=1e-6)


def test_a_pool_is_padded_in_integers(quantize):
    def model(x="1x6x6x2xf32"):
        padded = tfl.PadV2(x, [[0, 0], [1, 1], [1, 1], [0, 0]], constant(-np.inf, f32))
        return tfl.MaxPool2D(padded, padding=tfl.Padding.VALID, stride_h=3, stride_w=3, filter_height=2, filter_width=2)

    module = quantize(source := program(model), "int8", x := normal(4, 6, 6, 2) - 4)
    assert not quantize.outcome.float_ops and error(source, module, x[:1]) < 0.01


@pytest.mark.parametrize(("mode", "gain"), [("int4", 0.5), ("weight-only", 0.5), ("dynamic-range", 0.9)])
def test_samples_do_better_than_rounding_to_nearest(quantize, mode, gain):
    fitted, blind = quantize(TWO_LAYERS, mode, CORRELATED[1:]), quantize(TWO_LAYERS, mode)
    assert error(TWO_LAYERS, fitted, CORRELATED[0]) < gain * error(TWO_LAYERS, blind, CORRELATED[0])


def test_an_outlier_channel_moves_into_the_weights(quantize):
    gains = np.float32([300, *[1] * 63])
    source, x = program(lambda x="16x64xf32": dense(x, weights=normal(32, 64) / gains)), normal(5, 16, 64) * gains
    fitted, blind = quantize(source, "dynamic-range", x[1:]), quantize(source, "dynamic-range")
    assert error(source, fitted, x[0]) < 0.02 < error(source, blind, x[0]) / 5


@pytest.mark.parametrize("span", [64, 24])
def test_compensation_lessens_the_error_of_the_product(span):
    x, weights = CORRELATED.reshape(-1, 64), normal(8, 64) * 4
    rounded = compensated(weights, feedbacks(x, span), lambda wanted, columns: np.rint(wanted))
    assert (rounded == np.rint(rounded)).all()
    assert np.linalg.norm(x @ (rounded - weights).T) < 0.5 * np.linalg.norm(x @ (np.rint(weights) - weights).T)


def test_clipping_gives_up_a_rare_extreme_only_for_many_others():
    def clipped(x):
        (found := Distribution()).add(x, np.random.default_rng(0).random(4096), is_clamped=False)
        return found.clipped(255)[1]

    many, few = normal(1 << 18), normal(64)
    many[7] = few[7] = 10
    assert 4 < clipped(many) < 8 and clipped(few) == 10


@pytest.mark.parametrize(
    ("mode", "options", "stored", "bound"),
    [
        ("int4", {"block_size": 64}, BlockwiseType, 0.1),
        ("int16x8", {}, UniformType, 0.005),
        ("weight-only", {}, UniformType, 0.005),
    ],
)
def test_litert_runs_each_mode_as_irtool_does(quantize, tmp_path, mode, options, stored, bound):
    runtime = pytest.importorskip("ai_edge_litert.interpreter")
    module = quantize(TWO_LAYERS, mode, CORRELATED[1:], name="out.tflite", **options)
    (actual,) = runtime.Interpreter(str(tmp_path / "out.tflite")).get_signature_runner()(arg0=CORRELATED[0]).values()
    expected = run(module, CORRELATED[0])
    assert all(isinstance(op.type.element, stored) for op in module.walk(tfl.QConst))
    assert np.linalg.norm(actual - expected) < bound / 4 * np.linalg.norm(expected)
    assert quantize.outcome.outputs[0].error < bound and error(TWO_LAYERS, module, CORRELATED[0]) < 2 * bound


def test_litert_calibrates_as_the_interpreter_does(quantize, monkeypatch):
    pytest.importorskip("ai_edge_litert")
    quantize(TWO_LAYERS, "int8", CORRELATED, report=True)
    slow, loads, load = quantize.outcome, [], engines._Process.load
    monkeypatch.setattr(engines, "_WORTH_A_PROCESS", 0)
    monkeypatch.setattr(engines._Process, "load", lambda *arguments: loads.append(load(*arguments)))
    quantize(TWO_LAYERS, "int8", CORRELATED, report=True)
    assert loads and quantize.outcome.outputs[0].error == pytest.approx(slow.outputs[0].error, rel=0.1)
    assert [row.harm for row in quantize.outcome] == pytest.approx([row.harm for row in slow], rel=0.1)


def test_the_report_tells_harm_from_a_layers_own_error(quantize):
    def model(x="16x64xf32"):
        faint = tfl.Tanh(dense(x, seed=2))
        return tfl.Add(tfl.Mul(faint, constant(1e-3, f32)), tfl.Tanh(dense(x)))

    quantize(program(model), "weight-only", CORRELATED, report=True)
    first, second = quantize.outcome[:2]
    assert first.harm > 100 * second.harm and first.own < 2 * second.own


def test_auto_keeps_its_budget_and_a_recipe_replays_it(quantize, tmp_path):
    def model(x="16x64xf32"):
        return tfl.Add(tfl.Mul(tfl.Tanh(dense(x, seed=2)), constant(0.01, f32)), tfl.Tanh(dense(x)))

    source, x, path = program(model), normal(13, 16, 64), tmp_path / "recipe.json"
    module = quantize(source, "auto", x[1:], max_error=0.02, save_recipe=path)
    faint, loud = json.loads(path.read_text())["layers"].values()
    assert faint.startswith("int4") and loud == "dynamic-range" and error(source, module, x[0]) < 0.02
    assert irtool.to_text(quantize(source, "auto", x[1:], recipe=path)) == irtool.to_text(module)
    strict = quantize(source, "auto", x[1:], max_error=1e-3)
    assert any(op.input.type.element is f16 for op in strict.walk(tfl.Dequantize))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "is no recipe"),
        ('{"block_size": 7, "layers": {}}', "multiple of 32"),
        ('{"block_size": 32, "layers": {"a": "int3"}}', "none of int4"),
        ('{"block_size": 32, "layers": {"a": "int4"}}', "names 'a'"),
        ('{"block_size": 32, "layers": {}}', "says nothing of the layer"),
    ],
)
def test_a_bad_recipe_is_explained(quantize, tmp_path, text, cause):
    (path := tmp_path / "recipe.json").write_text(text)
    with pytest.raises(irtool.Error, match=cause):
        quantize(TWO_LAYERS, "auto", recipe=path)


def test_a_fixed_mode_fails_past_max_error(quantize):
    with pytest.raises(irtool.Error, match=r"past --max-error 0\.001"):
        quantize(TWO_LAYERS, "int4", CORRELATED, max_error=1e-3)


def test_every_signature_is_calibrated_and_shares_its_weights(quantize):
    def signature(name, rows):
        function = Func.declare(name, [TensorType((rows, 64), f32)])
        return function.returns(dense(function.arguments[0]))

    source = module_of(signature("one", 1), signature("many", 16))
    module = quantize(source, "int8", calibration={"one/0": CORRELATED[0], "many/0": 9 * CORRELATED})
    one, many = module.walk(tfl.FullyConnected)
    assert many.input.type.element.scales[0] > 8 * one.input.type.element.scales[0]
    assert one.filter.value == many.filter.value and len(quantize.outcome.outputs) == 2
    assert all(map(is_integer, quantize(source, "int8", CORRELATED[0]).walk(tfl.FullyConnected)))
    with collect_diagnostics() as warnings:
        module = quantize(source, "int8", calibration={"one/0": CORRELATED[0]})
    assert "the signature many has no samples" in warnings[0].message
    assert is_integer(module.walk(tfl.FullyConnected)[1].filter)


def test_the_error_of_a_tiny_output_is_told_truly(quantize):
    source, samples = program(lambda x="4x8xf32": tfl.Tanh(x)), normal(3, 4, 8) * 1e-7
    module = quantize(source, "int8", samples)
    assert error(source, module, samples[0]) < 0.05
    assert quantize.outcome.outputs[0].error < 0.05
