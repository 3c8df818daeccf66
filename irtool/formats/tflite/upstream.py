"""The habits of upstream's exporter that change nothing about what a model computes. Its tests expect them."""

from typing import Any

from irtool.formats.tflite.schema import schema


def adjust(model: Any) -> None:
    """The model is linked."""
    for subgraph in model.subgraphs:
        inner = {tensor for operator in subgraph.operators for tensor in operator.intermediates}
        for tensor in (each for each in subgraph.tensors if each not in inner):
            tensor.quantization = tensor.quantization or schema.QuantizationParametersT()
        for operator in subgraph.operators:
            if operator.opcodeIndex.customCode == b"NumericVerify" and operator.inputs[:1] != [None]:
                for output, checked in zip(operator.outputs, operator.inputs[:1], strict=False):
                    output.name = b"NumericVerify/%s:%d" % (checked.name, subgraph.tensors.index(checked))
