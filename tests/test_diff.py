import json
from pathlib import Path

import numpy as np
import pytest

import irtool

T, HANDLE = "tensor<2xf32>", "tensor<!tf_type.resource<tensor<2xf32>>>"
NEG, EXP = (f'%{name.lower()} = "tf.{name}"(%x) : ({T}) -> {T}' for name in ("Neg", "Exp"))
READ = f'%r = "tf.ReadVariableOp"(%h) : ({HANDLE}) -> {T}'
WRITE_X, WRITE_Y = (f'"tf.AssignVariableOp"(%h, {name}) : ({HANDLE}, {T}) -> ()' for name in ("%x", "%y"))


def function(*lines):
    body = "\n".join(lines)
    return irtool.parse(f"func.func @main(%x: {T}, %y: {T}, %h: {HANDLE}) -> {T} {{\n{body}\nreturn %r : {T}\n}}")


def binary(name, a, b, attributes=""):
    return f'%r = "tf.{name}"({a}, {b}) {attributes} : ({T}, {T}) -> {T}'


def test_the_order_of_independent_ops_makes_no_difference():
    assert (
        irtool.diff(
            function(NEG, EXP, binary("Sub", "%neg", "%exp")), function(EXP, NEG, binary("Sub", "%neg", "%exp"))
        )
        == []
    )
    assert irtool.diff(function(NEG, EXP, READ), function(READ, EXP, NEG)) == []


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        ([binary("Sub", "%x", "%y")], [binary("Sub", "%y", "%x")], "operand 0: %x -> %y"),
        ([NEG, EXP, binary("Sub", "%neg", "%neg")], [NEG, EXP, binary("Sub", "%neg", "%exp")], "%exp"),
        ([binary("Sub", "%x", "%y")], [binary("Sub", "%x", "%y", '{device = "GPU"}')], 'device: (none) -> "GPU"'),
        ([READ, WRITE_X], [WRITE_X, READ], "it reads after another write"),
        ([WRITE_X, WRITE_Y, READ], [WRITE_Y, WRITE_X, READ], "operand 1: %x -> %y"),
        ([READ], [NEG, READ], "%neg = tf.Neg(%x)"),
    ],
)
def test_each_kind_of_difference_is_told(first, second, said):
    assert said in str([(each.subject, *each.details) for each in irtool.diff(function(*first), function(*second))])


def test_a_model_equals_its_text_until_a_name_in_its_signature_changes(command):
    pytest.importorskip("ai_edge_litert")
    command("convert", "residual.mlir", "-o", "model.tflite")
    command("opt", "model.tflite", "-o", "model.mlir")
    assert command("diff", "model.tflite", "model.mlir").status == 0
    command("convert", "model.tflite", "--rename-signature", "classify=other", "-o", "renamed.tflite")
    ended = command("diff", "model.tflite", "renamed.tflite", "--json")
    assert ended.status == 1 and '["classify"] -> ["other"]' in json.loads(ended.output)[0]["details"][0]
    assert command("diff", "model.tflite", "absent.tflite").status == 2


def test_values_are_compared_across_dialects_runtimes_and_precisions(command):
    pytest.importorskip("ai_edge_litert")
    example = Path(__file__).parents[1] / "examples/conv_bn_relu.mlir"
    np.save("samples.npy", np.random.default_rng(0).normal(size=(8, 4, 4, 1)).astype("f"))
    command("convert", example, "-o", "float.tflite")
    quantizing = "--quantize", "int8", "--calibration", "0=samples.npy", "--io-type", "int8"
    assert command("convert", example, *quantizing, "-o", "int8.tflite").status == 0
    compare = "diff", "--values", "--input", "0=1x4x4x1"
    assert command(*compare, example, "float.tflite", "--runtime", "litert").status == 0
    assert command(*compare, "float.tflite", "int8.tflite", "--tolerance", "0.5").status == 0
    ended = command(*compare, "float.tflite", "int8.tflite")
    assert ended.status == 1 and "They first part at tfl.conv_2d" in ended.output


def test_a_large_element_hides_no_other():
    def masked(second):
        mask = f'%m = "tf.Const"() {{value = dense<[-1.0e9, {second}]> : tensor<2xf32>}} : () -> {T}'
        return irtool.parse(
            f"func.func @main(%x: {T}) -> {T} {{\n{mask}\n{binary('AddV2', '%x', '%m')}\nreturn %r : {T}\n}}"
        )

    assert not irtool.diff_values(masked(0.0), masked(0.0))[-1].differs
    assert irtool.diff_values(masked(0.0), masked(1.0))[-1].differs


def test_one_changed_operand_is_one_difference_though_it_reorders_the_rest():
    chains = [
        f'%{c}{n + 1} = "tf.{op}"(%{c}{n}) : ({T}) -> {T}' for c in "ab" for n, op in enumerate(["Sin", "Cos"] * 3)
    ]
    start = NEG.replace("%neg", "%a0"), EXP.replace("%exp", "%b0")
    end = f'%s = "tf.Mul"(%a6, %b6) : ({T}, {T}) -> {T}'
    [change] = irtool.diff(*(function(*start, *chains, end, binary("Sub", name, "%s")) for name in ("%a6", "%b6")))
    assert (change.subject, change.details) == ("%r = tf.Sub", ("operand 0: %a6 -> %b6",))


def test_writes_that_change_places_are_told_whatever_else_changes():
    write = WRITE_X.replace("%x", "%neg"), WRITE_X.replace("%x", "%exp")
    changes = irtool.diff(function(NEG, EXP, *write, READ), function(NEG, EXP, *write[::-1], READ))
    assert "it writes in another order" in str(changes)


def test_a_renamed_function_is_still_compared():
    renamed = irtool.parse(irtool.to_text(function(binary("Sub", "%x", "%y"))).replace("@main", "@other"))
    [change] = irtool.diff(function(binary("Sub", "%x", "%y")), renamed)
    assert change.details == ('sym_name: "main" -> "other"',)


def test_an_error_names_the_side_that_cannot_run(command):
    pytest.importorskip("ai_edge_litert")
    ended = command("diff", "--values", "dense.pbtxt", "dense.pbtxt", "--runtime", "litert")
    assert ended.status == 2 and ended.errors.count("error:") == 1 and "B cannot be run in litert" in ended.errors
    assert command("diff", "-", "-").status == 2
