"""A model whose tables refer to tensors, operator codes and data themselves, where the file has their numbers.

The importer starts by linking, and the exporter ends by numbering. Subgraphs stay numbers.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from irtool.errors import Error
from irtool.formats.tflite.schema import listed, schema
from irtool.ir import Array, IRError
from irtool.ir.attributes import from_bytes

T = TypeVar("T")
_PARAMETERS = ("scales", "zeroPoints")


def member(members: Sequence[T] | None, index: int, noun: str) -> T:
    if members is None or not 0 <= index < len(members):
        raise Error(f"it refers to {noun} {index}, but there are {len(members or ())}")
    return members[index]


@contextmanager
def within(what: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise Error(f"in {what}: {error.diagnostics[0].message if isinstance(error, IRError) else error}") from None


def name_of(table: Any) -> str:
    return from_bytes(table.name or b"")


def parameters_of(tensor: Any) -> dict[str, Any]:
    """The tensors that hold its scales and zero points, where it has too many for a table."""
    details = getattr(tensor.quantization, "details", None)
    return {field: held for field in _PARAMETERS if not isinstance(held := getattr(details, field, 0), int)}


def holders_of(model: Any) -> list[Any]:
    """The tables that have a `buffer`."""
    return [*(tensor for subgraph in model.subgraphs for tensor in subgraph.tensors), *model.metadata]


def link(model: Any) -> list[int]:
    """A `buffer` becomes an array of bytes or None, and an absent operand None. Gives each holder's buffer's number."""

    def data(index: int) -> Array | None:
        found = member(model.buffers, index, "buffer").data if index or model.buffers else None
        return found if found is not None and len(found) else None

    _default_to_empty(model, "subgraphs", "metadata", "signatureDefs", "operatorCodes", "buffers")
    for subgraph in model.subgraphs:
        _default_to_empty(subgraph, "tensors", "operators")
    numbers = [each.buffer for each in holders_of(model)]
    for holder in holders_of(model):
        with within(f"'{name_of(holder)}'"):
            holder.buffer = data(holder.buffer)
    model.metadataBuffer = list(map(data, listed(model.metadataBuffer)))
    for number, subgraph in enumerate(model.subgraphs):
        with within(f"subgraph {number}"):
            _link_subgraph(subgraph, partial(member, subgraph.tensors, noun="tensor"), model.operatorCodes)
    for signature in model.signatureDefs:
        _default_to_empty(signature, "inputs", "outputs")
        with within(f"the signature '{from_bytes(signature.signatureKey or b'')}'"):
            tensors = member(model.subgraphs, signature.subgraphIndex, "subgraph").tensors
            for end in (*signature.inputs, *signature.outputs):
                end.tensorIndex = member(tensors, end.tensorIndex, "tensor")
    return numbers


def _link_subgraph(subgraph: Any, tensor_at: Callable[[int], Any], codes: list[Any]) -> None:
    subgraph.inputs, subgraph.outputs = (
        list(map(tensor_at, listed(each))) for each in (subgraph.inputs, subgraph.outputs)
    )
    for position, operator in enumerate(subgraph.operators):
        with within(f"operator {position}"):
            operator.opcodeIndex = member(codes, operator.opcodeIndex, "operator code")
            for field in ("inputs", "outputs"):
                setattr(operator, field, [None if i == -1 else tensor_at(i) for i in listed(getattr(operator, field))])
            operator.intermediates = list(map(tensor_at, listed(operator.intermediates)))
    details = [(each, found) for each in subgraph.tensors if (found := getattr(each.quantization, "details", None))]
    described = {tensor for tensor, _ in details}
    for _, table in details:
        for field in _PARAMETERS:  # one that is left out is -1, or 0 and then most often the model's input
            index = getattr(table, field, -1)
            if index >= 0 and tensor_at(index).buffer is not None and tensor_at(index) not in described:
                setattr(table, field, tensor_at(index))


def number_tensors(subgraph: Any, numbers: dict[Any, int]) -> None:
    def numbered(tensors: list[Any]) -> list[int]:
        return [-1 if each is None else numbers[each] for each in tensors]

    subgraph.inputs, subgraph.outputs = numbered(subgraph.inputs), numbered(subgraph.outputs)
    for operator in subgraph.operators:
        operator.inputs, operator.outputs = numbered(operator.inputs), numbered(operator.outputs)
        is_lstm = isinstance(operator.builtinOptions, schema.LSTMOptionsT)  # LiteRT's exporter always lists an LSTM's
        operator.intermediates = numbered(operator.intermediates) or ([] if is_lstm else None)
    for tensor in subgraph.tensors:
        tensor.shape = tensor.shape if tensor.shape is not None else []
        for field, held in parameters_of(tensor).items():
            setattr(tensor.quantization.details, field, numbers[held])


def _default_to_empty(table: Any, *fields: str) -> None:
    for field in fields:
        setattr(table, field, getattr(table, field) or [])
