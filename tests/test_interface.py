"""What an application sees of a model: its signatures and the types at its ends. And what commands refuse to write."""

import json
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import irtool

pytest.importorskip("ai_edge_litert")
from ai_edge_litert.interpreter import Interpreter

IMAGES = np.random.default_rng(0).standard_normal((8, 4, 4, 2), np.float32)
TWO_FUNCTIONS = """
func.func @scale(%z: tensor<2xf32>, %a: tensor<2xf32> loc("factor")) -> (tensor<2xf32> {jax.result_info = "result['product']"}, tensor<2xf32>) {
  %0 = stablehlo.multiply %z, %a : tensor<2xf32>
  %1 = call @negate(%z) : (tensor<2xf32>) -> tensor<2xf32>
  return %0, %1 : tensor<2xf32>, tensor<2xf32>
}
func.func private @negate(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.negate %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %size = stablehlo.abs %x : tensor<2xf32>
  return %size : tensor<2xf32>
}"""  # noqa: E501


def names(path):
    entries = irtool.info(path).signatures
    return {each.key: ([end.name for end in each.inputs], [end.name for end in each.outputs]) for each in entries}


def test_each_public_function_gets_a_signature_with_the_names_of_the_source_in_order(samples):
    irtool.convert(irtool.parse(TWO_FUNCTIONS), "model.tflite")
    assert names("model.tflite") == {
        "serving_default": (["x"], ["size"]),
        "scale": (["z", "factor"], ["product", "output_1"]),
    }
    found = Interpreter("model.tflite").get_signature_runner("scale")(z=np.float32([1, 2]), factor=np.float32([3, 4]))
    assert (found["product"].tolist(), found["output_1"].tolist()) == ([3, 8], [-1, -2])


def test_names_can_be_changed_on_the_way_to_text_too(command):
    irtool.convert(irtool.parse(TWO_FUNCTIONS), "model.tflite")
    flags = "--rename-signature scale=grow --rename-input z=a --rename-output scale/output_1=negated"
    assert command("convert", "model.tflite", "-o", "model.mlir", *flags.split()).status == 0
    irtool.convert(irtool.load("model.mlir"), "again.tflite")
    assert names("again.tflite")["grow"] == (["a", "factor"], ["product", "negated"])


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        ("convert residual.mlir -o m.tflite --rename-input imag=x", 1, "did you mean 'image'"),
        ("convert features.mlir -o m.tflite --rename-input x=n", 1, "would be named 'n'"),
        ("convert residual.mlir -o m.tflite --io-type int8", 1, "add --quantize int8"),
        ("convert residual.mlir -o m.tflite --function other", 1, "no function @other"),
        ("convert residual.mlir -o m.mlir --allow-flex-ops", 2, "need a .tflite file"),
        ("convert residual.mlir -o m.json", 2, "must end in .mlir or .tflite"),
        ("convert residual.mlir -output-arrays=a", 2, "No such option"),
        ("run residual.mlir -o m.tflite", 2, "must end in .npz"),
        ("flatbuffer_translate --tflite-flatbuffer-to-mlir -emit-custom-ops", 2, "the other direction"),
        ("flatbuffer_translate --mlir-to-tflite-flatbuffer -emit-builtin-tflite-ops=false residual.mlir", 1, "forbids"),
        ("flatbuffer_translate --mlir-to-tflite-flatbuffer -emit-custom-ops=maybe", 2, "neither true nor false"),
        ("info residual.mlir", 2, "describes a .tflite file"),
    ],
)
def test_what_cannot_be_done_is_refused_and_nothing_is_written(command, samples, arguments, status, complaint):
    before = set(samples.iterdir())
    ended = command(*arguments.split())
    assert (ended.status, set(samples.iterdir())) == (status, before)
    assert complaint in ended.errors


def test_the_ends_of_a_quantized_model_change_type_and_keep_their_numbers(samples):
    irtool.convert(irtool.load("residual.mlir"), "float.tflite", quantize="int8", calibration={0: IMAGES})
    expected, previous = irtool.run(irtool.load("float.tflite"), {0: IMAGES})["scores"], "float.tflite"
    for io_type in ("uint8", "int8", "uint8", "float"):
        irtool.convert(irtool.load(previous), previous := f"as_{io_type}.tflite", io_type=io_type)
        (entry,) = irtool.info(previous).signatures
        (taken,), (given,), x = entry.inputs, entry.outputs, IMAGES
        assert {taken.type, given.type} == {io_type.replace("float", "float32")}
        if taken.scales:
            x = np.round(x / np.float32(taken.scales[0])) + taken.zero_points[0]
            x = x.clip(np.iinfo(io_type).min, np.iinfo(io_type).max).astype(io_type)
        y = irtool.run(irtool.load(previous), {0: x})["scores"].astype(float)
        np.testing.assert_allclose((y - given.zero_points[0]) * given.scales[0] if given.scales else y, expected, 1e-6)
    assert irtool.info(previous).operators == irtool.info("float.tflite").operators


def test_a_part_keeps_the_signature_and_the_attached_files_as_info_shows(command):
    irtool.convert(irtool.load("residual.mlir"), "model.tflite")
    with zipfile.ZipFile("model.tflite", "a") as archive:
        archive.writestr("labels.txt", "cat, dog")
    assert command("extract", "model.tflite", "--to", "sum", "-o", "part.tflite").status == 0
    assert names("part.tflite") == {"classify": (["image"], ["sum"])}
    found = json.loads(command("info", "part.tflite", "--json").output)
    assert found["attached_files"] == [{"name": "labels.txt", "bytes": 8, "text": "cat, dog"}]
    assert [(each["name"], each["version"]) for each in found["operators"]] == [("CONV_2D", 1), ("TANH", 1), ("ADD", 1)]
    assert "input   image  float32[?, 4, 4, 2]" in command("info", "part.tflite").output


@pytest.mark.parametrize("contents", ["module {}".encode("utf-16"), b"\x1c\0\0\0TFL3", b"\n\x91\x02\n"])
def test_a_file_that_is_no_text_is_told_so(command, contents):
    Path("model.bin").write_bytes(contents)
    assert "not UTF-8 text" in command("opt", "model.bin").errors


@pytest.mark.parametrize(
    "header", [b"{'descr': '<f4', 'fortran_order': False, 'shape': (2,", b"{'shape': (%d,)}" % 9**40]
)
def test_a_damaged_array_is_an_ordinary_error(command, header):
    Path("x.npy").write_bytes(b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header)
    assert "x.npy is no .npy file" in command("run", "residual.mlir", "--input", "0=x.npy").errors


def test_a_terminated_command_leaves_no_draft(samples):
    program = """if True:
        import os, signal, irtool.__main__, irtool.syntax.printer as printer
        printer.Printer.file = lambda self: iter(lambda: os.kill(os.getpid(), signal.SIGTERM) or "", None)
        irtool.__main__.main()"""
    before = set(samples.iterdir())
    ended = subprocess.run([sys.executable, "-c", program, "opt", "residual.mlir", "-o", "out.mlir"], timeout=60)
    assert (ended.returncode, set(samples.iterdir())) == (128 + signal.SIGTERM, before)
