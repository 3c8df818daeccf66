from pathlib import Path

import numpy as np
import pytest

import irtool
from irtool.dialects.tf_table import Column, ops_in
from irtool.dialects.tfr.op_defs import registered_op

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


def constant(fields: str) -> list:
    Path("c.pbtxt").write_text(
        f'node {{ name: "c" op: "Const" attr {{ key: "dtype" value {{ type: {fields.split()[0]} }} }}'
        f' attr {{ key: "value" value {{ tensor {{ tensor_shape {{ dim {{ size: 3 }} }} dtype: {fields} }} }} }} }}'
    )
    return irtool.run(irtool.load("c.pbtxt"))["c"].tolist()


@pytest.mark.parametrize(
    ("fields", "values"),
    [
        ("DT_UINT64 uint64_val: [18446744073709551613, 1]", [2**64 - 3, 1, 1]),
        ("DT_INT64 int64_val: [-9007199254740993]", [-(2**53) - 1] * 3),
        ("DT_INT8 int_val: [4, -5, 6, 7]", [4, -5, 6]),
        ("DT_HALF half_val: [15360, 49152]", [1, -2, -2]),
        ("DT_COMPLEX64 scomplex_val: [1, 2, 3, 4]", [1 + 2j, 3 + 4j, 3 + 4j]),
        (r'DT_STRING tensor_content: "\002\000\003hiyou"', [b"hi", b"", b"you"]),
        ("DT_STRING", [b""] * 3),
    ],
)
def test_the_ways_to_write_a_constant(samples, fields, values):
    assert constant(fields) == values


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ("DT_FLOAT flaot_val: 1", "flaot_val"),
        (r'DT_BOOL tensor_content: "\005"', "takes 3 bytes, but the data has 1"),
        (r'DT_STRING tensor_content: "\002\002\002hi"', "take 9 bytes, but the data has 5"),
    ],
)
def test_a_faulty_constant(samples, fields, complaint):
    with pytest.raises(irtool.Error, match=complaint):
        constant(fields)


@pytest.mark.parametrize(("producer", "type"), [(0, "*xf32"), (21, "*xf32"), (22, "f32")])
def test_an_early_placeholder_without_sizes_has_no_rank(samples, producer, type):
    Path("x.pbtxt").write_text(
        'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }'
        f' attr {{ key: "shape" value {{ shape {{ }} }} }} }} versions {{ producer: {producer} }}'
    )
    assert f"%arg0: tensor<{type}>" in irtool.to_text(irtool.load("x.pbtxt"))


def test_arguments_and_results_stand_where_their_indices_say(samples):
    node = 'node {{ name: "{}" op: "{}" {} attr {{ key: "T" value {{ type: DT_INT32 }} }}'
    node += ' attr {{ key: "index" value {{ i: {} }} }} }}'
    rows = [
        ("b", "_Arg", "", 1),
        ("a", "_Arg", "", 0),
        ("z", "_Retval", 'input: "a"', 1),
        ("y", "_Retval", 'input: "b"', 0),
    ]
    Path("f.pbtxt").write_text("".join(node.format(*row) for row in rows))
    assert list(irtool.run(irtool.load("f.pbtxt"), {0: 10, 1: 11}).values()) == [11, 10]


def test_every_op_of_the_table_is_found_and_can_be_read():
    assert all(map(registered_op, ops_in(Column.DEFINITION)))
    assert registered_op("Ad") is registered_op("Add\t") is None


def test_an_input_has_its_default_until_it_is_named(samples):
    module = irtool.load("cond.pbtxt", outputs=["y", "y:1"])
    for passes in ([], ["tf-functionalize-control-flow"]):
        irtool.opt(module, *passes)
        given = [{}, {"x": [3, 4]}, {"x:0": [3, 4], "doubles": False}]
        results = [[each.tolist() for each in irtool.run(module, inputs).values()] for inputs in given]
        assert results == [[[2], 0], [[6, 8], 0], [[3, 4], 1]]


def test_a_cond_with_a_constant_in_its_branch_converts(samples, litert):
    irtool.convert(irtool.load("cond.pbtxt"), "cond.tflite", {"x": "2", "doubles": ""})
    results = [litert("cond.tflite", np.int32([3, 4]), np.array(each)) for each in (True, False)]
    assert np.reshape(results, (2, 2)).tolist() == [[6, 8], [3, 4]]


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_any_line_ending_ends_a_comment(samples, ending):
    path = samples / "dense.pbtxt"
    clean = irtool.to_text(irtool.load(path))
    path.write_bytes((b"# A comment\n" + path.read_bytes()).replace(b"\n", ending))
    assert irtool.to_text(irtool.load(path)) == clean
