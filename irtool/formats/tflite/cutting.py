"""Other inputs and outputs for a model's first subgraph, as upstream's importer takes them from its flags."""

from collections.abc import Sequence
from typing import Any

from irtool.errors import Error, did_you_mean
from irtool.formats.tflite.linking import member, name_of
from irtool.formats.tflite.schema import listed


def choose_ends(model: Any, inputs: Sequence[str], outputs: Sequence[str], *, prune: bool) -> None:
    """The model is not yet linked. An operator that made one of the new inputs is left out."""
    subgraph = member(model.subgraphs, 0, "subgraph")
    numbers = {name_of(tensor): number for number, tensor in enumerate(subgraph.tensors or ())}
    for name in (each for each in (*inputs, *outputs) if each not in numbers):
        raise Error(f"the model has no tensor '{name}'{did_you_mean(name, numbers)}")
    if inputs or outputs:
        model.signatureDefs = [each for each in model.signatureDefs or () if each.subgraphIndex]
    subgraph.inputs = [numbers[name] for name in inputs] or listed(subgraph.inputs)
    subgraph.outputs = [numbers[name] for name in outputs] or listed(subgraph.outputs)
    given, needed, kept = set(subgraph.inputs), set(subgraph.outputs), []
    for operator in reversed(subgraph.operators or ()):
        made = set(listed(operator.outputs))
        is_wanted = not made or not made.isdisjoint(needed - given) or not (prune or made <= given)
        if is_wanted:
            kept.append(operator)
            needed.update(listed(operator.inputs))
    subgraph.operators = kept[::-1]
