"""A model as a module, which prints as upstream's importer prints it."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from irtool.dialects import builtin, func
from irtool.errors import Error
from irtool.formats.extras import Extras, extras_of, located, update_extras
from irtool.formats.tflite import control_edges, layout, metadata
from irtool.formats.tflite.container import Attachments
from irtool.formats.tflite.differences import attribute_of, differences
from irtool.formats.tflite.linking import holders_of, link, member, name_of, within
from irtool.formats.tflite.schema import schema
from irtool.formats.tflite.subgraph_reader import SubgraphReader
from irtool.ir import UNIT, Block, Diagnostic, IntegerAttr, IRError, Op, Region, SymbolRef, Value, i32, report, verify
from irtool.ir.attributes import from_bytes
from irtool.ir.editing import clone_region
from irtool.limits import MAX_NESTING

_LARGE_BYTES = 1 << 26
"""The weights of a larger model are left unread until they are needed, so none is known to be a splat."""
_HANDLED = (
    *("version", "description", "operatorCodes", "subgraphs"),
    *("buffers", "metadataBuffer", "metadata", "signatureDefs"),
)
Misfits = Mapping[Any, str]
"""Operators that fit no op, each with the reason."""


def import_model(
    model: Any, attachments: Attachments, *, as_upstream: bool = False, external_constants: bool = False
) -> Op:
    """With `as_upstream` the module has only what upstream's has, so it may not give the same file again.

    With `external_constants` it has the numbers of the buffers in the place of their contents.
    """
    buffer_numbers = link(model)
    external = dict(zip(holders_of(model), buffer_numbers, strict=True)) if external_constants else {}
    if not model.subgraphs:
        raise Error("the model has no subgraph")
    importer = Importer(model, {}, as_upstream, external)
    module = importer.module()
    try:
        verify(module)
    except IRError:
        misfits = {flat: reason for reader in importer.readers for flat, reason in reader.find_misfits().items()}
        importer = Importer(model, misfits, as_upstream, external)
        verify(module := importer.module())
    if reasons := list(importer.misfits.values()):
        more = f", as are {len(reasons) - 1} more" if reasons[1:] else ""
        report(
            Diagnostic("warning", f"an operator is kept as a tfl.opaque, which irtool cannot run{more}: {reasons[0]}")
        )
    if not as_upstream:
        update_extras(module, **importer.extras, **layout.model_layout(model, buffer_numbers))
        update_extras(module, attachments={name: from_bytes(data) for name, data in attachments.items()})
    return module


class Importer:
    def __init__(self, model: Any, misfits: Misfits, as_upstream: bool, external: Mapping[Any, int]) -> None:
        self.model, self.misfits, self.as_upstream = model, dict(misfits), as_upstream
        self.external = external
        self.is_large = sum(len(each.data) for each in model.buffers if each.data is not None) > _LARGE_BYTES
        self.readers = [SubgraphReader(self, each) for each in model.subgraphs]
        self.filling, self.inlined, self.referred = set[int](), set[int](), set[int]()
        entries = metadata.entries_in(model)
        edges = control_edges.decode(dict(entries).get(control_edges.KEY, b""))
        self.edges = edges or []
        self.metadata, self.extras = metadata.as_attribute(entries, [] if edges is None else [control_edges.KEY])
        keeps_stablehlo = self.metadata.get("keep_stablehlo_constant") == "true"
        self.constant_name = "stablehlo.constant" if keeps_stablehlo else "tfl.pseudo_const"
        self.variable_numbers = count()

    def function(self, index: int) -> func.Func:
        self.referred.add(index)
        return member(self.readers, index, "subgraph").function

    def body(self, index: int) -> Region:
        reader = member(self.readers, index, "subgraph")
        if index in self.filling or len(self.filling) > MAX_NESTING // 2:
            raise RecursionError
        self._fill(index)
        self.inlined.add(index)
        region, extras = clone_region(reader.function.body), extras_of(reader.function)
        region.entry.terminator.at(located([reader.function.sym_name], "region", {"subgraph": extras}))
        return region

    def _fill(self, index: int) -> None:
        if self.readers[index].block.last_op is None:
            self.filling.add(index)
            with within(f"subgraph {index}"):
                self.readers[index].fill(self.edges[index] if index < len(self.edges) else [])
            self.filling.remove(index)

    def module(self) -> Op:
        model, block = self.model, Block()
        self._declare()
        try:
            for index in range(len(self.readers)):
                self._fill(index)
        except RecursionError:
            raise Error("a region holds itself or nests too deeply") from None
        if self.filling:  # its fault was taken for that of the operator whose region it is
            raise Error(next(iter(self.misfits.values())))
        for index, reader in enumerate(self.readers):
            if reader.function.is_public or index not in self.inlined - self.referred:
                block.append(reader.function)
        module = builtin.Module(Region(block)).typed()
        module.attributes["tfl.schema_version"] = IntegerAttr(model.version, i32)
        if model.description:
            module.attributes["tfl.description"] = from_bytes(model.description)
        if self.metadata:
            module.attributes["tfl.metadata"] = self.metadata
        if model.signatureDefs:
            module.attributes["tf_saved_model.semantics"] = UNIT
        self.extras |= self._model_extras()
        return module.at(located([], module.op_name, {}))

    def _declare(self) -> None:
        signatures: dict[int, list[Any]] = {}
        for signature in self.model.signatureDefs:
            signatures.setdefault(signature.subgraphIndex, []).append(signature)
        taken = set[str]()
        for index, reader in enumerate(self.readers):
            name = "main" if index == 0 and len(signatures) < 2 else name_of(reader.subgraph) or f"fn_{index}"
            while name in taken:
                name = f"{name}_{index}"
            taken.add(name)
            with within(f"subgraph {index}"):
                reader.declare(name, index, signatures.get(index, []))

    def _model_extras(self) -> Extras:
        model = self.model
        unnamed = (b"" if each is None else each.tobytes() for each in model.metadataBuffer)
        return differences(model, schema.ModelT(), _HANDLED) | {
            "fingerprint": layout.fingerprint_of(each.graph.fingerprint for each in self.readers),
            "metadata_buffers": tuple(map(from_bytes, unnamed)),
            "signature_keys": tuple(attribute_of(each.signatureKey or b"") for each in model.signatureDefs),
        }

    # Extras need what the exporter would make of an op, but not the numbers that it would give to subgraphs.

    def of_function(self, reference: SymbolRef, user: Op) -> int:
        return 0

    def of_region(self, region: Region, arguments: Sequence[Value], role: str) -> int:
        return 0
