"""What must hold of random instances of every op that tools/differential can generate."""

import pytest

import irtool
from tools.differential.generators import all_generators
from tools.differential.instances import Instance, run

SEEDS = range(3)


@pytest.fixture(scope="module", params=all_generators())
def instances(request):
    return [Instance(request.param, all_generators()[request.param], seed) for seed in SEEDS]


def test_print_then_parse_is_the_identity(instances):
    for instance in instances:
        text = irtool.to_text(instance.module(instance.vague_types))
        parsed = irtool.parse(text)
        assert irtool.to_text(parsed) == text
        assert instance.result_fault([each.data for each in run(parsed, instance.arguments)]) is None


def test_inferred_shapes_agree_with_computed_ones(instances):
    for instance in instances:
        assert instance.shape_fault([each.data.shape for each in instance.results]) is None


def test_canonicalize_keeps_results(instances):
    for instance in instances:
        for types, arguments in ((instance.types, instance.arguments), (None, [])):
            irtool.opt(module := instance.module(types), "canonicalize")
            assert instance.result_fault([each.data for each in run(module, arguments)]) is None
