import pytest

from tools.fuzz import TARGETS, fuzz

NEEDED = {"tflite": "ai_edge_litert"} | dict.fromkeys(["pb", "pbtxt", "saved_model", "checkpoint"], "google")
TRIALS = {"saved_model": 10, "checkpoint": 10, "bytecode": 50}


@pytest.mark.parametrize("target", TARGETS)
def test_mutated_samples_end_in_a_result_or_a_clear_error(target):
    pytest.importorskip(NEEDED.get(target, "irtool"))
    assert [f"{each.details}\n{each.data!r}" for each in fuzz(target, TRIALS.get(target, 100), seed=0)] == []
