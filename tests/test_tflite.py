import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import irtool
from irtool.dialects import tfl

pytest.importorskip("ai_edge_litert")
from irtool.formats.tflite import container, dump, operators
from irtool.formats.tflite.schema import schema

IMAGE = np.random.default_rng(0).standard_normal((3, 4, 4, 2), np.float32)


@pytest.fixture
def residual(samples):
    irtool.convert(irtool.load("residual.mlir"), "residual.tflite")
    return Path("residual.tflite")


def through_text(path):
    irtool.convert(irtool.load(path), "between.mlir")
    irtool.convert(irtool.load("between.mlir"), "again.tflite")
    return Path("again.tflite")


def edit(path, change):
    model = container.unpack_model(path.read_bytes())
    change(model)
    path.write_bytes(container._packed(model))


def test_litert_runs_a_written_model_to_our_result(residual, litert):
    np.testing.assert_allclose(
        litert(residual, IMAGE)[0], irtool.run(irtool.load(residual), {0: IMAGE})["scores"], 1e-5
    )


def test_every_feature_survives_the_trip_through_text(samples):
    irtool.save(irtool.load("features.mlir"), "features.tflite")
    text = irtool.to_text(irtool.load("features.tflite"), debug_info=True)
    for kept in (
        "{0.012345679104328156,5.000000e-01}",
        "dense<[-8, 7, 1]> : tensor<3xi4>",
        r'dense<["", "two\00words"]>',
        'custom_code = "Shout", custom_option = #tfl<const_bytes : "0x00FF10">',
        'shared_name = "last"',
        "{exact = true, power = 2 : i64, sizes = dense<[1, 3]> : tensor<2xi32>}, decomposition = @square",
        r'loc("d\C3\A9j\C3\A0 vu")',
    ):
        assert kept in text
    assert through_text("features.tflite").read_bytes() == Path("features.tflite").read_bytes()


def test_what_the_ops_have_no_place_for_survives_too(residual):
    def change(model):
        model.operatorCodes[0].version = 9
        model.subgraphs[0].tensors[3].name = model.subgraphs[0].tensors[4].name
        model.subgraphs[0].name = b"other"

    edit(residual, change)
    before, after = (container.unpack_model(path.read_bytes()) for path in (residual, through_text(residual)))
    assert dump.dump(after) == dump.dump(before)


def test_buffers_after_the_flatbuffer_and_attached_files(samples, litert):
    module = irtool.load("residual.mlir")
    module.attributes["tfl.metadata"] = {"buffer_location": "outside flatbuffers"}
    irtool.save(module, "outside.tflite")
    with zipfile.ZipFile("outside.tflite", "a") as archive:
        archive.writestr("labels.txt", "cat\ndog")
    again = through_text("outside.tflite")
    assert any(buffer.offset > 1 for buffer in container.unpack_model(again.read_bytes()).buffers)
    with zipfile.ZipFile(again) as archive:
        assert archive.read("labels.txt") == b"cat\ndog"
    np.testing.assert_allclose(litert(again, IMAGE)[0], irtool.run(module, {0: IMAGE})["scores"], 1e-5)


def test_weights_are_mapped_and_the_file_can_still_be_replaced(residual):
    module = irtool.load(residual)
    weights = module.walk(tfl.Conv2D)[0].filter.contents
    assert not weights.flags.owndata
    irtool.convert(irtool.load("features.mlir"), residual)
    assert weights.ravel().tolist() == [0.5, -1, 0.25, 2]


def test_every_builtin_operator_has_an_op():
    names = {name for name in vars(schema.BuiltinOperator) if name.isupper()}
    names -= {"DELEGATE", "PLACEHOLDER_FOR_GREATER_OP_CODES"}  # no file holds these
    assert all(operators.class_of(operators.Operator(name)) for name in names)


def test_ops_that_the_format_lacks_are_all_listed_and_nothing_is_written(command, samples):
    text = (samples / "residual.mlir").read_text()
    (samples / "odd.mlir").write_text(text.replace("tfl.tanh", "my.tanh").replace("tfl.softmax", "my.softmax"))
    ended = command("convert", "odd.mlir", "-o", "odd.tflite")
    assert ended.status == 1
    assert "odd.mlir:8:15: error: 'my.tanh'" in ended.errors
    assert "odd.mlir:12:15: error: 'my.softmax'" in ended.errors
    assert not list(samples.glob("odd.tflite")) + list(samples.glob(".irtool*"))


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda data: b"", "no TFLite model"),
        (lambda data: b"module {}\n", "no TFLite model"),
        (lambda data: data[: len(data) // 2], "truncated or corrupt"),
    ],
)
def test_a_damaged_file(residual, damage, complaint):
    residual.write_bytes(damage(residual.read_bytes()))
    with pytest.raises(irtool.Error, match=complaint):
        irtool.load(residual)


def test_a_damaged_table_without_fields(residual):
    def empty_the_options(model):
        operator = model.subgraphs[0].operators[0]
        operator.builtinOptionsType, operator.builtinOptions = schema.BuiltinOptions.NegOptions, schema.NegOptionsT()

    edit(residual, empty_the_options)
    data = bytearray(residual.read_bytes())
    at = schema.Model.GetRootAs(data).Subgraphs(0).Operators(0).BuiltinOptions().Pos
    data[at : at + 4] = (-1 << 30).to_bytes(4, "little", signed=True)
    residual.write_bytes(data)
    with pytest.raises(irtool.Error, match="truncated or corrupt"):
        irtool.load(residual)


def test_a_fault_within_a_model_has_its_place(residual):
    edit(residual, lambda model: setattr(model.subgraphs[0].operators[1], "inputs", [99]))
    with pytest.raises(irtool.Error, match="in subgraph 0: in operator 1: it refers to tensor 99"):
        irtool.load(residual)


def test_a_missing_extra_gets_the_command_that_installs_it(residual):
    without = "import sys; sys.modules['ai_edge_litert'] = None; from irtool.cli import main; main()"
    ended = subprocess.run([sys.executable, "-c", without, "opt", residual], capture_output=True, text=True)
    assert ended.returncode == 1
    assert "pip install '.[tflite]'" in ended.stderr


def test_each_state_gets_a_variable_of_its_own_from_a_shared_constant(samples, litert):
    layer = '"tfl.rnn"({}, %w, %w, %b, %zero) {{fused_activation_function = "TANH"}} : (!row, !square, !square, tensor<2xf32>, !row) -> !row'  # noqa: E501
    module = irtool.parse(f"""
    !row = tensor<1x2xf32>
    !square = tensor<2x2xf32>
    func.func @main(%x: !row) -> !row {{
      %w = arith.constant dense<[[1.0, 0.5], [-0.5, 2.0]]> : !square
      %b = arith.constant dense<0.25> : tensor<2xf32>
      %zero = arith.constant dense<0.0> : !row
      %first = {layer.format("%x")}
      %second = {layer.format("%first")}
      %y = tfl.sub %second, %zero {{fused_activation_function = "NONE"}} : !row
      return %y : !row
    }}""")
    irtool.save(module, "layers.tflite")
    x, w = np.array([[0.3, -0.1]], np.float32), np.array([[1.0, 0.5], [-0.5, 2.0]])
    np.testing.assert_allclose(litert("layers.tflite", x)[0], np.tanh(np.tanh(x @ w.T + 0.25) @ w.T + 0.25), 1e-5)


@pytest.mark.parametrize(
    ("op", "type", "message"),
    [
        ('"tfl.no_value"() {value}', "none", "an output must be a tensor"),
        ('"tfl.pseudo_const"() {value = dense<1.0> : tensor<8xf32>}', "tensor<2xf32>", "holds the shape .8."),
    ],
)
def test_no_file_is_written_that_could_not_be_read(op, type, message, tmp_path):
    module = irtool.parse(f"func.func @main() -> {type} {{ %0 = {op} : () -> {type} return %0 : {type} }}")
    with pytest.raises(irtool.Error, match=message):
        irtool.save(module, tmp_path / "model.tflite")
