from pathlib import Path

import numpy as np
import pytest

import irtool

pytest.importorskip("google.protobuf")
from irtool.formats.graphdef.messages import parse_graph

X = np.array([[1, 2], [3, -1]], np.float32)
HIDDEN = np.maximum(X @ np.array([[1, -2], [3, 3]]).T, 0)  # a constant's last value fills the rest


def test_text_and_bytes_give_the_same_module_and_the_right_result(samples):
    Path("dense.pb").write_bytes(parse_graph(Path("dense.pbtxt").read_bytes(), "", as_text=True).SerializeToString())
    module = irtool.load("dense.pb")
    text = irtool.to_text(module)
    assert text == irtool.to_text(irtool.load("dense.pbtxt"))
    assert '<{transpose_b = true}> {device = "/device:CPU:0"} : (tensor<?x2xf32>, tensor<2x2xf32>)' in text
    assert 'tf_executor.island(%control) wraps "tf.NoOp"' in text
    np.testing.assert_array_equal(irtool.run(module, {"x": X})["y"], 2 * HIDDEN)


def test_a_chosen_output_leaves_the_rest_out(samples):
    module = irtool.load("dense.pbtxt", outputs=["hidden"])
    assert "tf_executor" not in irtool.to_text(module)
    np.testing.assert_array_equal(irtool.run(module, {"x": X})["hidden"], HIDDEN)


def test_a_loop_of_tensorflow_1(samples):
    text = irtool.to_text(irtool.load("loop.pbtxt"))
    assert text.index("NextIteration.Source") < text.index("tf_executor.Merge") < text.index("NextIteration.Sink")
    assert 'frame "doubling"' in text
    assert "dense<100>" in text


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (b'input: "product:0"', b'input: "produce"', "in the node 'hidden': there is no node 'produce'; did you mean"),
        (b'input: "product:0"', b'input: "product:1"', "there is no output 'product:1'"),
        (b'input: "x" input: "w"', b'input: "hidden" input: "w"', "depends on itself"),
        (b'name: "check"', b'name: "x"', "another node has the same name"),
        (b'op: "Relu"', b"op: Relu", r"dense.pbtxt:19:\d+: error: this is no GraphDef in text"),
        (b"DT_FLOAT", b"\xff", "no GraphDef"),
    ],
)
def test_a_faulty_graph(samples, old, new, complaint):
    Path("dense.pbtxt").write_bytes(Path("dense.pbtxt").read_bytes().replace(old, new))
    with pytest.raises(irtool.Error, match=complaint):
        irtool.load("dense.pbtxt")


def test_an_unread_placeholder_is_an_argument_unless_freezing_left_it(samples):
    node = 'node {{ name: "{}" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}'
    with open("dense.pbtxt", "a") as file:
        file.write(node.format("spare") + node.format("unused_control_flow_input_1"))
    assert 'inputs = "x,spare"' in irtool.to_text(irtool.load("dense.pbtxt"))
