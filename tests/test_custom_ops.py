"""Ops that TFLite lacks as custom and Flex operators, and the custom operators that LiteRT runs."""

import struct

import numpy as np
import pytest

import irtool
from irtool.dialects import tfl

pytest.importorskip("ai_edge_litert")
from ai_edge_litert.interpreter import Interpreter
from flatbuffers import flexbuffers

RNG = np.random.default_rng(0)


def unary(op, attributes="", type="tensor<3xf32>"):
    return irtool.parse(f"""func.func @main(%x: {type}) -> {type} {{
      %y = "{op}"(%x) {{{attributes}}} : ({type}) -> {type}
      return %y : {type}
    }}""")


def only_custom(path):
    (op,) = irtool.load(path).walk(tfl.Custom)
    return op.custom_code, op.custom_option.data


@pytest.mark.parametrize(("op", "code"), [("tf.Shout", "Shout"), ("my.shout", "my.shout")])
def test_an_unknown_op_needs_the_flag_and_gets_its_attributes_as_options(samples, op, code):
    attributes = 'times = 3, gain = 0.5 : f32, words = ["a", "b"], loud = true, dtype = i32, _note = 1, device = ""'
    for flags in ({}, {"allow_flex_ops": True}):
        with pytest.raises(irtool.Error, match=f"'{op}' has no TFLite operator"):
            irtool.convert(unary(op, attributes), "model.tflite", **flags)
    irtool.convert(unary(op, attributes), "model.tflite", allow_custom_ops=True)
    name, options = only_custom("model.tflite")
    assert (name, flexbuffers.Loads(options)) == (
        code,
        {"times": 3, "gain": 0.5, "words": ["a", "b"], "loud": True, "dtype": 2},
    )


@pytest.mark.parametrize(
    ("op", "type", "attributes"),
    [("MatrixInverse", "tensor<2x2xf32>", {"T": 1, "adjoint": False}), ("Sin", "tensor<3xf64>", {"T": 2})],
)
def test_a_flex_operator_holds_the_node(samples, op, type, attributes):
    """The second has a builtin operator, but no kernel for that type."""
    messages = pytest.importorskip("irtool.formats.graphdef.messages")
    irtool.convert(unary(f"tf.{op}", type=type), "model.tflite", allow_flex_ops=True, allow_custom_ops=True)
    code, options = only_custom("model.tflite")
    node = messages.message_maker({})("Node")
    node.ParseFromString(flexbuffers.GetRoot(options).AsVector[1].AsStringBytes)
    assert (code, node.op, len(node.input)) == (f"Flex{op}", op, 1)
    assert {each.key: each.value.ListFields()[0][1] for each in node.attr} == attributes


def detector(anchors, **options):
    options = {
        "num_classes": 3,
        "max_detections": 5,
        "max_classes_per_detection": 1,
        "use_regular_nms": "false",
    } | options
    options |= {"nms_score_threshold": 0.2, "nms_iou_threshold": 0.4, **{f"{each}_scale": 5.0 for each in "yxhw"}}
    attributes = ", ".join(f"{key} = {value}{' : f32' * isinstance(value, float)}" for key, value in options.items())
    operands, results = "tensor<1x40x4xf32>, tensor<1x40x4xf32>, tensor<40x4xf32>", ", ".join(["tensor<*xf32>"] * 4)
    return irtool.parse(f"""func.func @main(%boxes: tensor<1x40x4xf32>, %logits: tensor<1x40x4xf32>) -> ({results}) {{
      %anchors = "tf.Const"() {{value = dense<{anchors.tolist()}> : tensor<40x4xf32>}} : () -> tensor<40x4xf32>
      %scores = "tf.Sigmoid"(%logits) : (tensor<1x40x4xf32>) -> tensor<1x40x4xf32>
      %y:4 = "tf.TFLite_Detection_PostProcess"(%boxes, %scores, %anchors) {{{attributes}}} : ({operands}) -> ({results})
      return %y#0, %y#1, %y#2, %y#3 : {results}
    }}""")


@pytest.mark.parametrize(
    "options", [{}, {"max_classes_per_detection": 2}, {"use_regular_nms": "true", "detections_per_class": 2}]
)
def test_a_detector_ends_as_in_litert(samples, litert, options):
    module, inputs = detector(RNG.uniform(0.3, 0.7, (40, 4)), **options), RNG.standard_normal((2, 1, 40, 4), np.float32)
    of_source = irtool.run(module, dict(enumerate(inputs)))
    irtool.convert(module, "model.tflite")
    of_model = irtool.run(irtool.load("model.tflite"), dict(enumerate(inputs)))
    for theirs, *ours in zip(litert("model.tflite", *inputs), of_source.values(), of_model.values(), strict=True):
        np.testing.assert_allclose(ours, [theirs] * 2, 1e-5, 1e-6)


def test_validation_does_not_read_the_slots_that_a_detector_leaves_unset(samples):
    irtool.convert(detector(RNG.uniform(0.3, 0.7, (40, 4))), "model.tflite", validate=True)
    with pytest.raises(irtool.Error, match="leaves some results unset"):
        irtool.convert(detector(RNG.uniform(0.3, 0.7, (40, 4)), max_detections=41), "model.tflite", validate=True)


def test_a_detector_is_quantized_up_to_its_last_op(samples, litert):
    inputs = RNG.standard_normal((2, 6, 40, 4), np.float32)
    irtool.convert(
        detector(RNG.uniform(0.3, 0.7, (40, 4))), "model.tflite", quantize="int8", calibration=dict(enumerate(inputs))
    )
    module = irtool.load("model.tflite")
    assert module.walk(tfl.Logistic)[0].type.element.width == 8
    ours = list(irtool.run(module, dict(enumerate(inputs[:, :1]))).values())
    np.testing.assert_allclose(ours[2], litert("model.tflite", *inputs[:, :1])[2], atol=0.01)


def upsampler(size, result, padding):
    x, y, w = f"tensor<1x{size}x{size}x3xf32>", f"tensor<1x{result}x{result}x2xf32>", "tensor<2x3x3x3xf32>"
    return irtool.parse(f"""func.func @main(%x: {x}) -> {y} {{
      %w = arith.constant dense<{RNG.uniform(0.1, 1, (2, 3, 3, 3)).tolist()}> : {w}
      %b = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
      %y = "tfl.custom"(%x, %w, %b) {{custom_code = "Convolution2DTransposeBias",
        custom_option = #tfl<const_bytes : "0x{struct.pack("<3i", padding, 2, 2).hex()}">}} : ({x}, {w}, tensor<2xf32>) -> {y}
      return %y : {y}
    }}""")  # noqa: E501


@pytest.mark.parametrize(("result", "padding", "resized"), [(10, 1, 16), (9, 1, 16), (11, 2, 17)])
def test_a_transposed_convolution_with_a_bias_runs_and_resizes_and_quantizes(samples, result, padding, resized):
    module, x = upsampler(5, result, padding), RNG.standard_normal((4, 8, 8, 3), np.float32)
    for size, path, options in ((5, "same.tflite", {}), (8, "larger.tflite", {"inputs": {0: "1x8x8x3"}})):
        irtool.convert(module, path, **options)
        image = x[:1, :size, :size].copy()
        theirs = Interpreter(path).get_signature_runner()(x=image)["y"]
        np.testing.assert_allclose(irtool.run(module, {0: image})["y"], theirs, atol=1e-5)
    assert theirs.shape[1] == resized
    irtool.convert(module, "int8.tflite", quantize="int8", calibration={0: x})
    assert module.walk(tfl.TransposeConv)[0].type.element.width == 8
    np.testing.assert_allclose(Interpreter("int8.tflite").get_signature_runner()(x=image)["y"], theirs, atol=0.15)
