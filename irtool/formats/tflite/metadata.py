"""A model's metadata, as the attribute `tfl.metadata` and back, and what becomes of it when the model changes."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import irtool.lazy_numpy as np
from irtool.errors import Error
from irtool.formats.extras import Extras, members
from irtool.formats.tflite.layout import CodeKey
from irtool.formats.tflite.linking import name_of
from irtool.formats.tflite.schema import case_name, schema
from irtool.ir import Diagnostic, report
from irtool.ir.attributes import from_bytes, to_bytes

RUNTIME_VERSION = "min_runtime_version"
COMPRESSION = "COMPRESSION_METADATA"
OUTSIDE = "buffer_location"
_MEMORY_PLAN = "OfflineMemoryAllocation"
_NEEDS_PLAN = b"ethos-u"  # its command stream holds the plan's addresses
_VERSION_BYTES = 16
Entries = list[tuple[str, bytes]]


def entries_in(model: Any) -> Entries:
    return [(name_of(each), b"" if each.buffer is None else each.buffer.tobytes()) for each in model.metadata]


def as_attribute(entries: Entries, hidden: Iterable[str] = ()) -> tuple[dict[str, str], Extras]:
    """The dictionary holds the last entry of each name. The extras list all in order, with the data that it lacks."""
    last = {name: position for position, (name, _) in enumerate(entries) if name and name not in hidden}
    order = tuple(name if last.get(name) == at else (name, from_bytes(data)) for at, (name, data) in enumerate(entries))
    shown = {name: from_bytes(entries[position][1]) for name, position in last.items()}
    return shown, {"metadata": order}


def from_attribute(attribute: object, extras: Extras) -> Entries:
    if not isinstance(shown := {} if attribute is None else attribute, dict) or set(map(type, shown.values())) - {str}:
        raise Error("'tfl.metadata' must be a dictionary of strings")
    entries, remaining = [], dict(shown)
    for each in members(extras, "metadata", str, tuple):
        match each:
            case (str(name), str(data)):
                entries.append((name, data))
            case str(name) if name in remaining:
                entries.append((name, remaining.pop(name)))
    return [(name, to_bytes(data)) for name, data in (*entries, *remaining.items())]


def tables_of(entries: Entries) -> list[Any]:
    return [schema.MetadataT(to_bytes(name), np.frombuffer(data, np.uint8)) for name, data in entries]


def with_entry(entries: Entries, name: str, data: bytes | None) -> Entries:
    """`data` in the place of each entry of that name, or else at the end. None takes them away."""
    if data is None:
        return [each for each in entries if each[0] != name]
    return [(key, data if key == name else held) for key, held in entries] + [(name, data)] * (
        name not in dict(entries)
    )


def without_stale(entries: Entries, codes: Iterable[CodeKey], also: Iterable[str] = ()) -> Entries:
    """For a model whose graph has changed: without what refers to its old tensors, operators and lifetimes."""
    names = dict(entries)
    if _MEMORY_PLAN in names and any(name == _NEEDS_PLAN for _, _, name in codes):
        raise Error("the graph has changed, but its 'ethos-u' operator needs the old memory plan; compile it again")
    for name in (each for each in (_MEMORY_PLAN, *also) if each in names):
        report(Diagnostic("warning", f"dropped the metadata '{name}', which describes the graph as it was"))
        entries = with_entry(entries, name, None)
    return entries


def runtime_version(codes: Iterable[CodeKey]) -> bytes:
    """The first release of the runtime that has each of these operators in its version."""
    releases = [""]
    for code, version, _ in codes:
        releases += _releases().get(case_name("BuiltinOperator", code), [])[version - 1 : version]
    latest = max(releases, key=lambda text: [int(part) for part in text.split(".") if part.isdecimal()])
    return latest.encode().ljust(_VERSION_BYTES, b"\0")


@cache
def _releases() -> dict[str, list[str]]:
    return dict(json.loads(Path(__file__).with_name("releases.json").read_text()))
