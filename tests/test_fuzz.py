import pytest

from tools.fuzz import TARGETS, fuzz


@pytest.mark.parametrize("target", TARGETS)
def test_mutated_samples_end_in_a_result_or_a_clear_error(target):
    pytest.importorskip({"tflite": "ai_edge_litert", "pb": "google", "pbtxt": "google"}.get(target, "irtool"))
    assert [f"{each.details}\n{each.data!r}" for each in fuzz(target, trials=100, seed=0)] == []
