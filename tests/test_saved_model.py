"""The models are from tools/make_saved_models.py."""

from pathlib import Path

import numpy as np
import pytest

import irtool

pytest.importorskip("google.protobuf")
from irtool.formats.graphdef.messages import parse_graph
from irtool.formats.saved_model.checkpoint import Checkpoint

WEIGHTS = np.arange(600, dtype=np.float32).reshape(200, 3)
IDS = np.int32([199, 0, 100, 99])
SHARD = Path("second_version/variables/variables.data-00000-of-00002")


def runners(module):
    interpreters = pytest.importorskip("ai_edge_litert.interpreter")
    irtool.convert(module, "model.tflite")
    interpreter = interpreters.Interpreter("model.tflite")
    return {key: interpreter.get_signature_runner(key) for key in interpreter.get_signature_list()}


def test_each_signature_runs(samples):
    module = irtool.load("second_version")
    for function in (None, "rows"):
        np.testing.assert_array_equal(irtool.run(module, {"ids": IDS}, function=function)["rows"], WEIGHTS[IDS])
    assert irtool.run(module, {"times": 3}, function="count")["calls"] == 13
    assert irtool.run(module, {"words": ["pear", "kiwi", "fig"]}, function="price")["prices"].tolist() == [2.5, 0, 0.5]


def test_only_what_is_written_stays_a_variable(samples):
    text = irtool.to_text(irtool.load("second_version/saved_model.pb", signatures=["rows", "serving_default"]))
    assert 'exported_names = ["rows", "serving_default"]' in text
    assert text.count("func.func") == 1
    assert "resource" not in text


def test_the_converted_model_keeps_signatures_state_and_tables(samples):
    served = runners(irtool.load("second_version"))
    assert served.keys() == {"serving_default", "count", "price", "rows"}
    assert [served["count"](times=np.array(2, np.int32))["calls"] for _ in range(2)] == [12, 14]
    assert served["price"](words=np.array([b"pear", b"kiwi", b"fig"]))["prices"].tolist() == [2.5, 0, 0.5]
    np.testing.assert_array_equal(served["rows"](ids=IDS)["rows"], WEIGHTS[IDS])


def test_a_model_of_tensorflow_1(samples):
    sums, module = [1794, -1, 903, 894], irtool.load("first_version")
    assert {name: each.tolist() for name, each in irtool.run(module, {"ids": IDS}).items()} == {
        "sums": sums,
        "total": 104,
    }
    assert irtool.run(module, {"ids": IDS[:0]})["sums"].shape == (0,)
    run = runners(module)["serving_default"]
    assert run(ids=IDS)["sums"].tolist() == sums
    assert {name: each.tolist() for name, each in run(ids=IDS[:1]).items()} == {"sums": sums[:1], "total": 105}


def test_a_keras_model_that_was_saved_and_not_exported(samples):
    (result,) = irtool.run(irtool.load("keras_object"), {0: [[1, 10]]}).values()
    assert result.tolist() == [[30, 41, 52]]


def test_tags_choose_a_graph(samples):
    module = irtool.load("first_version", tags=["gpu,serve"])
    np.testing.assert_array_equal(irtool.run(module, {"ids": IDS})["rows"], WEIGHTS[IDS])


def test_a_part_may_cross_the_saved_slices(samples):
    part = Checkpoint(Path("first_version/variables/variables")).tensor(b"weights", b"200 3 98,4:1,2")
    np.testing.assert_array_equal(part.array, WEIGHTS[98:102, 1:])


def test_a_frozen_graph_may_have_the_name_of_a_saved_model(samples):
    graph = parse_graph(Path("dense.pbtxt").read_bytes(), "", as_text=True)
    Path("saved_model.pb").write_bytes(graph.SerializeToString())
    assert "@main" in irtool.to_text(irtool.load("saved_model.pb"))


def flipped(data):
    return data[:20] + bytes([data[20] ^ 1]) + data[21:]


@pytest.mark.parametrize(
    ("file", "damage", "complaint"),
    [
        (SHARD, None, "cannot read '.*00000-of-00002'"),
        (SHARD, flipped, "00000-of-00002' is damaged: the tensor '.*' has a bad checksum"),
        (SHARD, lambda data: data[:-1], "00000-of-00002' is damaged: it is cut short"),
        (SHARD.with_suffix(".index"), None, "cannot read '.*variables.index'"),
        (SHARD.with_suffix(".index"), flipped, "variables.index' is damaged: a block has a bad checksum"),
        ("second_version/assets/words.txt", None, "cannot read '.*words.txt'"),
        ("second_version/assets/words.txt", lambda data: b"\n" + data, "words.txt': line 1 is empty"),
        ("second_version/saved_model.pb", lambda data: data[:999], "truncated or corrupt"),
        ("second_version/saved_model.pb", None, "it has no saved_model.pb"),
    ],
)
def test_a_damaged_model(samples, file, damage, complaint):
    data = Path(file).read_bytes()
    Path(file).unlink()
    if damage:
        Path(file).write_bytes(damage(data))
    with pytest.raises(irtool.Error, match=complaint):
        irtool.load("second_version")


@pytest.mark.parametrize(
    ("path", "choice", "complaint"),
    [
        ("second_version", {"signatures": ["row"]}, "the model has serving_default, count, price, rows"),
        ("first_version", {"tags": ["train"]}, "--tags takes 'serve', 'serve,gpu'"),
        ("dense.pbtxt", {"tags": ["serve"]}, "only a SavedModel"),
        ("model.keras", {}, r"load_model\('model.keras'\)\.export"),
    ],
)
def test_a_wrong_choice(samples, path, choice, complaint):
    with pytest.raises(irtool.Error, match=complaint):
        irtool.load(path, **choice)
