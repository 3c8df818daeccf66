import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import irtool

IMAGE = np.random.default_rng(0).standard_normal((2, 4, 4, 2), np.float32)


def test_two_halves_run_to_the_result_of_the_whole(command, litert):
    assert command("extract", "residual.mlir", "--to", "sum", "-o", "front.tflite").status == 0
    assert command("extract", "residual.mlir", "--from", "%sum", "-o", "back.tflite").status == 0
    whole = irtool.run(irtool.load("residual.mlir"), {0: IMAGE})["scores"]
    np.testing.assert_allclose(litert("back.tflite", *litert("front.tflite", IMAGE))[0], whole, 1e-5)


@pytest.mark.parametrize(
    ("inputs", "outputs", "complaint"),
    [
        (["branch"], [], "also need 'stem', from before the cut"),
        (["mean"], ["stem"], "do not depend on 'mean'"),
        (["stme"], [], "did you mean 'stem'"),
    ],
)
def test_a_faulty_cut(samples, inputs, outputs, complaint):
    with pytest.raises(irtool.Error, match=complaint):
        irtool.extract(irtool.load("residual.mlir"), inputs, outputs)


def test_a_part_takes_along_the_functions_that_it_calls(samples):
    assert "func.func private @square" in irtool.to_text(irtool.extract(irtool.load("features.mlir"), [], ["%squared"]))
    assert "@square" not in irtool.to_text(irtool.extract(irtool.load("features.mlir"), [], ["%real"]))


def test_constants_lie_in_their_users_and_regions_are_clusters(samples):
    dot = irtool.graph(irtool.load("features.mlir"))
    assert "pseudo_" not in dot
    assert "filter: [[1, -2, 3], [127, 0, -127]]" in dot
    assert 'label="tfl.while: body"' in dot


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_a_name_stays_text_in_a_picture(samples):
    name = r'"]; <b>&amp; \N'
    module = irtool.load("residual.mlir")
    module.walk()[1].arg_attrs = ({"tf_saved_model.index_path": (name,)},)
    irtool.graph(module, "picture.svg")
    assert name in ElementTree.parse("picture.svg").getroot().itertext()
