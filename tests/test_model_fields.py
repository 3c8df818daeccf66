"""Whatever a model file says comes back, directly and through text, for as long as it holds."""

import zipfile
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest

import irtool
from irtool.dialects import tfl
from irtool.ir import collect_diagnostics

pytest.importorskip("ai_edge_litert")
from irtool.formats.tflite import container, dump, importer
from irtool.formats.tflite.schema import schema

PLAN = "OfflineMemoryAllocation"


@pytest.fixture
def model(samples):
    """Its tensors are the input, then the weights, bias and result of a convolution, then those of tanh and add."""
    irtool.save(irtool.load("residual.mlir"), "model.tflite")
    return read("model.tflite")


def read(path):
    return container.unpack_model(Path(path).read_bytes())


def written(model):
    Path("model.tflite").write_bytes(container._packed(model))
    return "model.tflite"


def buffer(model, data):
    model.buffers.append(schema.BufferT(np.frombuffer(data, np.uint8)))
    return len(model.buffers) - 1


def tensor(model, **fields):
    model.subgraphs[0].tensors.append(schema.TensorT(**{"shape": [2], "hasRank": True, **fields}))
    return len(model.subgraphs[0].tensors) - 1


def add_metadata(model, name, data):
    model.metadata.append(schema.MetadataT(name.encode(), buffer(model, data)))


def metadata(model):
    return {each.name.decode(): model.buffers[each.buffer].data.tobytes() for each in model.metadata}


def reversed_tensors(model):
    graph, last = model.subgraphs[0], len(model.subgraphs[0].tensors) - 1
    graph.tensors.reverse()
    for holder in (graph, *graph.operators):
        holder.inputs, holder.outputs = last - np.array(holder.inputs), last - np.array(holder.outputs)
    for end in (*model.signatureDefs[0].inputs, *model.signatureDefs[0].outputs):
        end.tensorIndex = last - end.tensorIndex


def unused_things(model):
    tensor(model, name=b"spare", buffer=buffer(model, bytes(range(8))))
    buffer(model, b"of no tensor")
    model.operatorCodes.append(schema.OperatorCodeT(3, None, 2, 3))


def debug_indices(model):
    model.subgraphs[0].debugMetadataIndex, model.subgraphs[0].operators[1].debugMetadataIndex = 0, 7


def metadata_of_one_name(model):
    for name, data in (("z", b"first"), ("", b"nameless"), ("z", b"second"), ("a", b"\xff\0")):
        add_metadata(model, name, data)


def input_with_data(model):
    model.subgraphs[0].tensors[0].buffer = buffer(model, bytes(range(128)))


def padded_buffer(model):
    held = model.buffers[model.subgraphs[0].tensors[1].buffer]
    held.data = np.append(held.data, np.uint8([0, 0, 0, 9]))


def scratch_tensor(model):
    model.subgraphs[0].operators[2].inputs = [3, tensor(model, name=b"scratch")]


def tensor_written_twice(model):
    first, second = model.subgraphs[0].operators[1:3]
    model.subgraphs[0].operators.insert(1, deepcopy(first))
    assert first.outputs[0] in second.inputs


def twin_constants(model):
    graph = model.subgraphs[0]
    graph.tensors.append(deepcopy(graph.tensors[2]))
    graph.operators[2].inputs = [3, len(graph.tensors) - 1]


def output_of_two_names(model):
    outputs = model.signatureDefs[0].outputs
    outputs += [schema.TensorMapT(b"also", outputs[0].tensorIndex), schema.TensorMapT(b"inner", 3)]


def signatures_that_differ(model):
    model.signatureDefs.insert(0, other := deepcopy(model.signatureDefs[0]))
    other.signatureKey, other.inputs[0].name = b"second", b"picture"


def foreign_options(model):
    tanh = model.subgraphs[0].operators[1]
    tanh.builtinOptionsType, tanh.builtinOptions = schema.BuiltinOptions.SoftmaxOptions, schema.SoftmaxOptionsT(2.5)
    tanh.mutatingVariableInputs, tanh.customOptions = [True], np.uint8([1, 2])
    tanh.intermediates = [tensor(model, name=b"inner")]


def quantization_that_no_type_holds(model):
    details = schema.MultiAxisQuantizationT(tensor(model, name=b"steps", buffer=buffer(model, bytes(8))), -1, 2, [0])
    grids = [schema.QuantizationParametersT(detailsType=3, details=details)]
    grids.append(schema.QuantizationParametersT(scale=[0.5, 0.0], zeroPoint=[0, 0]))
    for grid in grids:
        stored = tensor(model, type=schema.TensorType.INT8, buffer=buffer(model, b"\1\2"), quantization=grid)
        model.subgraphs[0].outputs = [*model.subgraphs[0].outputs, stored]


def operator_that_no_verifier_takes(model):
    model.subgraphs[0].operators[0].builtinOptions.strideH = 0
    model.subgraphs[0].tensors[4].shape, model.subgraphs[0].tensors[4].shapeSignature = [7], None


def control_edges(model):
    add_metadata(model, "model_control_dependencies", bytes([1, 1, 2, 4, 6, 0, 4]))
    model.subgraphs[0].operators[2].debugMetadataIndex = 1


def reshape_by_its_options(model):
    model.operatorCodes.append(schema.OperatorCodeT(22, None, 1, schema.BuiltinOperator.RESHAPE))
    tanh = model.subgraphs[0].operators[1]
    tanh.opcodeIndex, tanh.builtinOptions = len(model.operatorCodes) - 1, schema.ReshapeOptionsT([-1, 4, 4, 2])
    tanh.builtinOptionsType = schema.BuiltinOptions.ReshapeOptions


def external_weights(model):
    model.externalBufferGroups = [schema.ExternalBufferGroupT(b"unused.bin"), schema.ExternalBufferGroupT(b"w.bin")]
    model.externalBuffers = [schema.ExternalBufferT(77, 1, 64, 16, b"plain")]
    model.subgraphs[0].tensors[1].buffer, model.subgraphs[0].tensors[1].externalBuffer = 0, 77


CHANGES = [
    *(control_edges, reshape_by_its_options, external_weights),
    *(reversed_tensors, unused_things, debug_indices, metadata_of_one_name, input_with_data, padded_buffer),
    *(scratch_tensor, tensor_written_twice, twin_constants, output_of_two_names, signatures_that_differ),
    *(foreign_options, quantization_that_no_type_holds, operator_that_no_verifier_takes),
]


@pytest.mark.parametrize("change", CHANGES)
def test_every_field_comes_back(model, change):
    change(model)
    module = irtool.load(written(model))
    for each in (module, irtool.parse(irtool.to_text(module))):
        irtool.convert(each, "again.tflite")
        assert dump.dump(read("again.tflite")) == dump.dump(read("model.tflite"))


def test_a_field_of_a_newer_schema_is_not_lost_in_silence(model):
    class NewerMetadata(schema.MetadataT):
        def Pack(self, builder):
            builder.StartObject(3)
            builder.PrependInt32Slot(2, 5, 0)
            return builder.EndObject()

    model.metadata.append(NewerMetadata())
    with pytest.raises(irtool.Error, match="table Metadata is newer"):
        irtool.save(irtool.load(written(model)), "again.tflite")


def test_regions_keep_their_subgraphs(samples):
    module = irtool.parse("""
    func.func @main(%x: tensor<4xf32>, %zero: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
      %a = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
      %b = stablehlo.reduce(%x init: %a) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
      return %a, %b : tensor<f32>, tensor<f32>
    }""")  # noqa: E501
    irtool.save(module, "model.tflite")
    model = read("model.tflite")
    model.subgraphs[0].operators[1].builtinOptions2.bodySubgraphIndex, model.subgraphs[1].name = 1, b"sum"
    del model.subgraphs[2]
    irtool.save(irtool.parse(irtool.to_text(irtool.load(written(model)))), "again.tflite")
    assert dump.dump(read("again.tflite")) == dump.dump(read("model.tflite"))


def test_a_memory_plan_lasts_as_long_as_the_graph(model):
    reversed_tensors(model)
    add_metadata(model, PLAN, bytes(range(48)))
    irtool.opt(module := irtool.load(written(model)), "canonicalize")
    irtool.save(module, "same.tflite")
    assert metadata(read("same.tflite"))[PLAN] == bytes(range(48))
    assert [each.name for each in read("same.tflite").subgraphs[0].tensors] == [
        each.name for each in model.subgraphs[0].tensors
    ]

    (tanh,) = module.walk(tfl.Tanh)
    tanh.replace_uses(tanh.operands[0])
    tanh.erase()
    with collect_diagnostics() as told:
        irtool.save(module, "changed.tflite")
    assert PLAN not in metadata(read("changed.tflite"))
    assert [PLAN in each.message for each in told] == [True]


def test_the_least_runtime_follows_the_operators(model):
    assert metadata(model)["min_runtime_version"].rstrip(b"\0") == b"1.14.0"  # that of tanh
    model.buffers[model.metadata[-1].buffer].data = np.frombuffer(b"1.0", np.uint8)
    text = irtool.to_text(irtool.load(written(model)))
    for op, wanted in (("tfl.tanh", b"1.0"), ("tfl.hard_swish", b"1.15.0")):
        irtool.save(irtool.parse(text.replace('"tfl.tanh"(', f'"{op}"(')), "again.tflite")
        assert metadata(read("again.tflite"))["min_runtime_version"].rstrip(b"\0") == wanted


def test_the_text_of_the_first_release_converts_back_whole(samples):
    irtool.convert(irtool.load("first_release.mlir"), "model.tflite")
    model = read("model.tflite")
    assert (model.operatorCodes[0].version, model.subgraphs[0].name) == (3, b"network")
    assert [each.name for each in model.subgraphs[0].tensors[3:5]] == [b"stem", b"stem"]
    assert metadata(model) == {"labels": b"cat\ndog"}
    assert not model.subgraphs[0].operators[2].builtinOptions.potScaleInt16
    assert zipfile.ZipFile("model.tflite").read("labels.txt") == b"cat\ndog\n"


def test_only_the_text_of_a_model_has_locations(command, model):
    assert 'loc("stem/weights")' in command("opt", "model.tflite").output
    assert "loc(" not in command("opt", "model.tflite", "--mlir-print-debuginfo=false").output
    assert "loc(" not in command("opt", "residual.mlir").output


def test_a_model_too_large_for_a_flatbuffer_says_where_its_data_is(model, monkeypatch, litert):
    monkeypatch.setattr(container, "_MOST_INLINE_BYTES", 8)
    irtool.save(irtool.load("model.tflite"), "large.tflite")
    assert "buffer_location" in metadata(read("large.tflite"))
    x = np.ones((1, 4, 4, 2), np.float32)
    np.testing.assert_array_equal(litert("large.tflite", x), litert("model.tflite", x))


@pytest.mark.parametrize("is_large", [False, True])
def test_blockwise_weights_are_written_read_counted_and_run(samples, monkeypatch, is_large):
    from ai_edge_litert.interpreter import Interpreter

    rng = np.random.default_rng(0)
    steps, scales = rng.integers(-8, 8, (160, 64)), 2.0 ** rng.integers(-4, 0, (160, 2))
    grid = str(scales.tolist()).replace("[", "{").replace("]", "}")
    type = f"tensor<160x64x!quant.uniform<i4:f32:{{0:1, 1:32}}, {grid}>>"
    source = irtool.parse(f"""func.func @main(%x: tensor<1x64xf32>) -> tensor<1x160xf32> {{
      %w = "tfl.pseudo_qconst"() {{qtype = {type}, value = dense<{steps.tolist()}> : tensor<160x64xi4>}} : () -> {type}
      %none = "tfl.no_value"() {{value}} : () -> none
      %y = "tfl.fully_connected"(%x, %w, %none) {{fused_activation_function = "NONE", keep_num_dims = false,
        weights_format = "DEFAULT"}} : (tensor<1x64xf32>, {type}, none) -> tensor<1x160xf32>
      return %y : tensor<1x160xf32>
    }}""")
    irtool.save(source, "model.tflite")
    monkeypatch.setattr(importer, "_LARGE_BYTES", 0 if is_large else 1 << 30)
    module, x = irtool.load("model.tflite"), rng.standard_normal((1, 64), np.float32)
    assert module.walk(tfl.QConst)[0].type is source.walk(tfl.QConst)[0].type
    assert irtool.stats(module).weight_bytes == 160 * 32 + 160 * 2 * 2
    ours = irtool.run(module, {0: x})["y"]
    np.testing.assert_allclose(ours, x @ (steps * scales.repeat(32, 1)).T, atol=0.3)
    np.testing.assert_allclose(Interpreter("model.tflite").get_signature_runner()(x=x)["y"], ours, atol=0.1)


def test_a_softmax_may_widen_to_16_bits(samples, litert):
    narrow, wide = (
        "tensor<3x9x!quant.uniform<i8:f32, 0.07:2>>",
        "tensor<3x9x!quant.uniform<i16:f32, 1.52587890625E-5:-32768>>",
    )
    module = irtool.parse(f"""func.func @main(%x: {narrow}) -> {wide} {{
      %y = "tfl.softmax"(%x) {{beta = 1.0 : f32}} : ({narrow}) -> {wide}
      return %y : {wide}
    }}""")
    irtool.save(module, "model.tflite")
    x = np.random.default_rng(0).integers(-128, 128, (3, 9), np.int8)
    np.testing.assert_allclose(irtool.run(module, {0: x})["result_0"], litert("model.tflite", x)[0], atol=1)


@pytest.mark.parametrize(
    ("attributes", "complaint"),
    [
        ("tfl.metadata = {a = 1}", "dictionary of strings"),
        ("tfl.description = 3", "must be a string"),
        ("tfl.schema_version = 99999999999 : i64", "32 bits"),
    ],
)
def test_an_attribute_of_the_wrong_kind_is_an_ordinary_error(samples, attributes, complaint):
    module = irtool.parse(f"module attributes {{{attributes}}} {{ func.func @main() {{ return }} }}")
    with pytest.raises(irtool.Error, match=complaint):
        irtool.save(module, "model.tflite")
