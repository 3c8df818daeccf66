"""What an application needs to know of a model."""

import os
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from irtool.dialects.quant import UniformType
from irtool.errors import UsageError
from irtool.files import StrPath
from irtool.formats import is_tflite

_LONGEST_TEXT = 200


@dataclass
class End:
    """An input or an output. A size of None is chosen when the model runs."""

    name: str
    tensor: str
    type: str
    shape: list[int | None] | None
    scales: list[float]
    zero_points: list[int]


@dataclass
class Entry:
    """A signature. A first subgraph that has none is listed too, with the key None."""

    key: str | None
    subgraph: int
    inputs: list[End]
    outputs: list[End]


@dataclass
class OperatorUse:
    name: str
    version: int
    count: int
    is_custom: bool


@dataclass
class Stored:
    """An entry of the metadata, or an attached file. `text` is its contents, if they are short and printable."""

    name: str
    bytes: int
    text: str | None


@dataclass
class Info:
    bytes: int
    description: str
    subgraphs: int
    signatures: list[Entry]
    operators: list[OperatorUse]
    metadata: list[Stored]
    attached_files: list[Stored]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def info(path: StrPath) -> Info:
    """The signatures, operators, metadata and attached files of a .tflite file, as the file itself has them."""
    if not is_tflite(path):
        raise UsageError("info describes a .tflite file; convert other models first, or see `irtool shapes`")
    from irtool.formats.tflite import container, linking, metadata
    from irtool.formats.tflite.layout import code_key
    from irtool.formats.tflite.schema import case_name

    model, attachments, _ = container.read_model(path)
    linking.link(model)
    entries = [
        Entry(
            _text(each.signatureKey),
            each.subgraphIndex,
            *([_end(end.name, end.tensorIndex) for end in side] for side in (each.inputs, each.outputs)),
        )
        for each in model.signatureDefs
    ]
    for first in model.subgraphs[:1] if all(each.subgraph for each in entries) else ():
        entries.insert(
            0, Entry(None, 0, *([_end(end.name, end) for end in side] for side in (first.inputs, first.outputs)))
        )
    uses = Counter(code_key(each.opcodeIndex) for subgraph in model.subgraphs for each in subgraph.operators)
    operators = [
        OperatorUse(_text(custom) or case_name("BuiltinOperator", code), version, count, bool(custom))
        for (code, version, custom), count in uses.most_common()
    ]
    stored = ([_stored(*each) for each in group] for group in (metadata.entries_in(model), attachments.items()))
    return Info(os.path.getsize(path), _text(model.description), len(model.subgraphs), entries, operators, *stored)


def _end(name: bytes | None, tensor: Any) -> End:
    from irtool.formats.tflite.schema import case_name
    from irtool.formats.tflite.tensors import type_of

    type = type_of(tensor)
    scales, zero_points = (each.scales, each.zero_points) if isinstance(each := type.element, UniformType) else ((), ())
    shape = None if type.shape is None else list(type.shape)
    return End(
        _text(name), _text(tensor.name), case_name("TensorType", tensor.type).lower(), shape, [*scales], [*zero_points]
    )


def _stored(name: str, data: bytes) -> Stored:
    text = _text(data.rstrip(b"\0")) if len(data) <= _LONGEST_TEXT else "\0"
    return Stored(
        _text(name.encode(errors="surrogateescape")),
        len(data),
        text if text.isprintable() and "\ufffd" not in text else None,
    )


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")
