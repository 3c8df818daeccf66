"""What must hold of random instances of every op that tools/differential can generate."""

import pytest

import irtool
from tools.differential.generators import all_generators
from tools.differential.instances import Instance, run, without_generator
from tools.ops_doc import Level

SEEDS = range(1)


def check_print_then_parse(instance):
    text = irtool.to_text(instance.module(instance.vague_types))
    parsed = irtool.parse(text)
    assert f"{instance.op_name}" in text
    assert irtool.to_text(parsed) == text
    if instance.is_runnable:
        assert instance.result_fault([each.data for each in run(parsed, instance.arguments)]) is None


def check_inferred_shapes(instance):
    assert instance.shape_fault([each.data.shape for each in instance.results]) is None


def check_canonicalize(instance):
    for types, arguments in ((instance.types, instance.arguments), (None, [])):
        irtool.opt(module := instance.module(types), "canonicalize")
        assert instance.result_fault([each.data for each in run(module, arguments)]) is None


@pytest.mark.parametrize("name", all_generators())
def test_an_op_keeps_its_meaning(name):
    for seed in SEEDS:
        check_print_then_parse(instance := Instance(name, all_generators()[name], seed))
        if instance.is_runnable:
            check_inferred_shapes(instance)
            check_canonicalize(instance)


def test_only_ops_that_no_reference_runs_lack_a_generator():
    assert set(without_generator(Level.RUNNABLE)) <= {
        *("tf.CaseRegion", "tf.IfRegion", "tf.WhileRegion", "tf.LegacyCall", "tf.TPUPartitionedCall"),
        *("tfl.call", "tfl.control_node", "tfl.dequantize", "tfl.pseudo_sparse_qconst"),
        *("tf.TFLite_Detection_PostProcess", "tfl.custom", "tfl.uninitialized"),
    }
