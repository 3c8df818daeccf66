"""Quantized ops give the integers that LiteRT gives, or say why they cannot be run."""

import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import irtool
from irtool.semantics.fixed_point import Multiplier, round_half_away, shift_half_away
from irtool.semantics.fixed_point_functions import exp_of_negative, inverse_square_root, logarithm, logistic, tanh
from tools.differential.generators import all_generators
from tools.differential.instances import Instance
from tools.differential.references import REFERENCES


@pytest.mark.parametrize("name", [name for name in all_generators() if name.endswith((":integer", ":hybrid"))])
def test_results_are_those_of_litert(name):
    pytest.importorskip("ai_edge_litert")
    for seed in range(5):
        instance = Instance(name, all_generators()[name], seed)
        assert instance.result_fault(REFERENCES["tfl"].run(instance)) is None, f"seed {seed}"


def test_halves_round_away_from_zero():
    assert round_half_away(np.float32([0.5, -0.5, 2.5, 0.49999997, 8388609])).tolist() == [1, -1, 3, 0, 8388609]
    assert shift_half_away(np.array([5, -5, 6, -6, -7]), 2).tolist() == [1, -1, 2, -2, -2]


def test_a_multiplier_is_within_a_step_of_the_exact_product():
    rng = np.random.default_rng(0)
    for real, x in zip(2 ** rng.uniform(-40, 8, 200), rng.integers(-(2**20), 2**20, 200), strict=True):
        assert abs(int(Multiplier.of(real).times(x)) - Fraction(real) * int(x)) < 1
    assert Multiplier.of(1 - 2.0**-40) == (1 << 30, 1)


def test_fixed_point_functions_are_near_the_real_ones():
    x = np.arange(1, 32000, 7)
    np.testing.assert_allclose(exp_of_negative(-x << 16, 5) / 2**31, np.exp(-x / 2**10), atol=1e-6)
    np.testing.assert_allclose(logarithm(x + 8 << 16, 13, 5) / 2**26, np.log((x + 8) / 4), atol=1e-6)
    np.testing.assert_allclose(inverse_square_root(x).times(1 << 30) / 2**30, x**-0.5, rtol=1e-4)
    np.testing.assert_allclose(logistic(-x, 3) / 2**15, 1 / (1 + np.exp(x / 2**12)), atol=1e-3)
    np.testing.assert_allclose(tanh(x, 3) / 2**15, np.tanh(x / 2**12), atol=1e-3)


def q(scale, storage="i8", shape="2"):
    return f"tensor<{shape}x!quant.uniform<{storage}:f32, {scale}>>"


def program(op, inputs, result, fields=""):
    names = [f"%x{position}" for position in range(len(inputs))]
    arguments = ", ".join(map("{}: {}".format, names, inputs))
    return f"""func.func @main({arguments}) -> {result} {{
      %y = "tfl.{op}"({", ".join(names)}) {{{fields}}} : ({", ".join(inputs)}) -> {result}
      return %y : {result}
    }}"""


def run(text, *arrays):
    return next(iter(irtool.run(irtool.parse(text), dict(enumerate(arrays))).values())).tolist()


PLAIN = 'fused_activation_function = "NONE"'
PER_CHANNEL = "tensor<2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>"


@pytest.mark.parametrize(
    ("op", "inputs", "result", "fields", "cause"),
    [
        ("sin", [q(0.5)], q(0.5), "", "no integer kernel for it from qi8 to qi8"),
        ("add", ["tensor<2xf32>"] * 2, q(0.5), PLAIN, "no integer kernel for it from f32, f32 to qi8"),
        ("add", [q(0.5), q(0.5, "u8")], q(0.5), PLAIN, "from qi8, qu8 to qi8"),
        ("add", [PER_CHANNEL] * 2, q(0.5), PLAIN, "one scale for a whole tensor"),
        ("add", [q(0.5)] * 2, q(0.5), 'fused_activation_function = "TANH"', "applies the activation TANH"),
        ("mul", [q("0.5:3", "i16")] * 2, q(0.5, "i16"), PLAIN, "needs zero points of 0"),
        ("logistic", ["tensor<2x!tf_type.quint8>"], "tensor<2x!tf_type.quint8>", "", "no integer kernel"),
        ("softmax", [q(0.5)], q(0.5), "beta = 1.0 : f32", "gives the scale 0.00390625 and the zero point -128"),
        ("squeeze", [q(0.5)], q(0.25), "", "copies stored values"),
        ("concatenation", [q(0.5), q(0.25)], q(0.5, shape="4"), f"axis = 0 : i32, {PLAIN}", "copies stored values"),
        ("neg", [q("0.5:3")], q("0.5:3"), "", "needs a zero point of 0"),
        ("rsqrt", [q("0.5:3")], q(0.5), "", "root of a negative number"),
        ("div", [q(0.5)] * 2, q(0.5), PLAIN, "divides by zero"),
    ],
)
def test_what_would_be_a_wrong_number_is_an_error(op, inputs, result, fields, cause):
    with pytest.raises(irtool.Error, match=f"'tfl.{op}' cannot be run: .*{cause}"):
        run(program(op, inputs, result, fields), *[[0, 1]] * len(inputs))


def test_other_dialects_do_not_take_stored_values_for_the_numbers():
    with pytest.raises(irtool.Error, match="would ignore the scale"):
        run(program("x", [q("0.5:3")], q("0.5:3")).replace("tfl.x", "tf.ZerosLike"), [0, 1])
    assert run(program("x", [q("0.5:3")], q("0.5:3")).replace("tfl.x", "tf.Identity"), [0, 1]) == [0, 1]


def test_scales_must_move_with_their_channels():
    text = program("reverse_v2", [PER_CHANNEL, "tensor<1xi32>"], PER_CHANNEL)
    with pytest.raises(irtool.Error, match="channels that have other scales"):
        run(text, [1, 2], [0])
    reversed_scales = PER_CHANNEL.replace("0.5, 0.25", "0.25, 0.5")
    assert run(program("reverse_v2", [PER_CHANNEL, "tensor<1xi32>"], reversed_scales), [1, 2], [0]) == [2, 1]


def test_results_are_right_where_litert_shifts_too_far():
    assert run(program("div", [q(0.5)] * 2, q(0.5), PLAIN), [0, 1], [100, 100]) == [0, 0]
    assert run(program("less", [q(2.0), q(0.5)], "tensor<2xi1>"), [1, 1], [3, 5]) == [False, True]
    long = program("softmax", [q(0.5, shape="1000")], q("0.00390625:-128", shape="1000"), "beta = 1.0 : f32")
    assert set(run(long, [0] * 1000)) == {-128}


def test_an_unsigned_constant_holds_values_from_128_up():
    type = q(0.5, "u8")
    text = f"""func.func @main() -> tensor<2xf32> {{
      %w = "tfl.pseudo_qconst"() {{qtype = {type}, value = dense<[-1, 4]> : tensor<2xi8>}} : () -> {type}
      %y = "tfl.dequantize"(%w) : ({type}) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }}"""
    assert run(text) == [127.5, 2]


def test_a_hybrid_layer_keeps_its_state_between_calls():
    x, weights = "tensor<1x1xf32>", q(0.5, shape="1x1")
    text = f"""func.func private @step(%x: {x}) -> {x} {{
      %one = "tfl.pseudo_qconst"() {{qtype = {weights}, value = dense<2> : tensor<1x1xi8>}} : () -> {weights}
      %bias = arith.constant dense<0.0> : tensor<1xf32>
      %state = "tfl.pseudo_const"() {{value = dense<0.0> : {x}, tfl.is_variable}} : () -> {x}
      %y = "tfl.rnn"(%x, %one, %one, %bias, %state) {{{PLAIN}}} : ({x}, {weights}, {weights}, tensor<1xf32>, {x}) -> {x}
      return %y : {x}
    }}
    func.func @main(%x: {x}) -> {x} {{
      %first = call @step(%x) : ({x}) -> {x}
      %second = call @step(%x) : ({x}) -> {x}
      return %second : {x}
    }}"""
    assert run(text, [[3.0]]) == [[pytest.approx(6)]]


def test_shapes_need_no_kernel():
    text = program("add", [q(0.5, shape="?")] * 2, q(0.5, shape="?"), PLAIN)
    script = f"import sys, irtool; irtool.shapes(irtool.parse({text!r})); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "irtool.dialects.tfl" in loaded
    assert "irtool.dialects.tfl.integer" not in loaded
