"""A module as a model."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import builtin, func, quant, tfl
from irtool.errors import Error
from irtool.formats.extras import Extras, extras_at, extras_of, is_from_model_file, members
from irtool.formats.signatures import Ends, by_name, default_signatures, signatures_of
from irtool.formats.tflite import constants, control_edges, layout, metadata, operators, upstream
from irtool.formats.tflite.container import Attachments, is_too_large
from irtool.formats.tflite.differences import differences, restore
from irtool.formats.tflite.linking import holders_of, name_of
from irtool.formats.tflite.schema import schema
from irtool.formats.tflite.settings import Settings
from irtool.formats.tflite.subgraph_writer import Names, SubgraphWriter
from irtool.ir import IntegerAttr, IRError, Op, Region, SymbolRef, Terminator, Value
from irtool.ir.attributes import from_bytes, to_bytes

_SCHEMA_VERSION = 3
_HOLDS_OFFSETS = b"DISPATCH_OP"


def export_module(module: Op, settings: Settings) -> tuple[Any, Attachments]:
    """The model, with arrays of bytes for its buffers, and the files to attach to it."""
    if not isinstance(module, builtin.Module):
        raise module.error("is no module, so it cannot be written as a model")
    if table := extras_of(module).get("newer_table"):
        advice = "upgrade ai-edge-litert, and read the .tflite file again"
        raise Error(f"a field of its table {table} is newer than the installed schema, and would be lost; {advice}")
    if faults := [op.error("has no TFLite operator") for op in module.walk()[1:] if not is_exportable(op)]:
        raise IRError.of_all(faults)
    return Exporter(module, settings).model, attachments_of(module)


def attachments_of(module: Op) -> Attachments:
    attached = extras_of(module).get("attachments")
    entries = attached.items() if isinstance(attached, dict) else ()
    return {name: to_bytes(text) for name, text in entries if isinstance(text, str)}


def is_exportable(op: Op) -> bool:
    if isinstance(op, func.Call):
        return (
            op.parent is not None and op.parent.parent is not None and operators.callee_of(op.parent.parent) is not None
        )
    if isinstance(op, func.Func):
        return len(op.body.blocks) == 1 and isinstance(op.parent_op, builtin.Module)
    is_structure = isinstance(op, Terminator | tfl.ControlNode | quant.Statistics)
    return is_structure or constants.is_stored(op) or operators.operator_name(op) is not None


def _subgraph_extras(body: Region) -> Extras:
    if isinstance(body.parent, func.Func):
        return extras_of(body.parent)
    found = extras_at(body.entry.terminator.location, "region").get("subgraph") if body.blocks else None
    return found if isinstance(found, dict) else {}


def _recorded_number(body: Region) -> int | None:
    return number.value if isinstance(number := _subgraph_extras(body).get("number"), IntegerAttr) else None


def _subgraph_numbers(module: Op) -> dict[Region, int]:
    """Those of the file, if it has just its subgraphs still. Else the entry is first, and the regions come later."""
    if not (functions := module.walk(func.Func)):
        raise Error("a model needs a function, but the module has none")
    bodies = [each.body for each in functions]
    regions = [region for op in module.walk()[1:] for region in op.regions]
    numbers = {region: number for region in regions if (number := _recorded_number(region)) is not None}
    owned = [numbers.get(each) for each in bodies]
    shares = any(number in owned for region, number in numbers.items() if not isinstance(region.parent, func.Func))
    is_whole = set(numbers.values()) == set(range(len(set(numbers.values()))))
    if is_whole and not shares and None not in owned and len(set(owned)) == len(owned) and 0 in owned:
        return numbers
    entry = min(
        functions,
        key=lambda each: (
            numbers.get(each.body) != 0 or not each.is_public,
            each.sym_name != "main",
            not each.is_public,
        ),
    )
    return {body: number for number, body in enumerate(sorted(bodies, key=lambda each: each is not entry.body))}


class Exporter:
    def __init__(self, module: builtin.Module, settings: Settings) -> None:
        self.module, self.settings, self.extras = module, settings, extras_of(module)
        self.imitates_upstream = settings.as_upstream and not is_from_model_file(module)
        self.is_first_format = is_from_model_file(module) and "fingerprint" not in self.extras
        self.names, self.numerals, self.shared = Names(), count(), layout.SharedData()
        self.model = model = schema.ModelT(signatureDefs=[], metadata=[])
        restore(model, {key: value for key, value in self.extras.items() if key not in ("metadata", "operator_codes")})
        self._numbers = _subgraph_numbers(module)
        self._bodies: dict[int, Region] = {}
        self._edges: dict[int, control_edges.Edges] = {}
        model.subgraphs = [None] * (max(self._numbers.values()) + 1)
        functions = sorted(module.walk(func.Func), key=lambda each: self._numbers[each.body])
        for function in functions:
            self._write(self._numbers[function.body], function.body, function.arguments, function.sym_name)
        self._add_signatures(functions)
        self._add_header()
        if self.imitates_upstream:
            upstream.adjust(model)
        self._finish()

    def of_function(self, reference: SymbolRef, user: Op) -> int:
        return self._numbers[func.callee_of(user, reference).body]

    def of_region(self, region: Region, arguments: Sequence[Value], role: str) -> int:
        assert region.parent
        if len(region.blocks) != 1:
            raise Error(f"its {role} region has {len(region.blocks)} blocks")
        if callee := operators.callee_of(region):
            return self.of_function(callee, region.parent)
        subgraphs, label = self.model.subgraphs, _subgraph_extras(region) and region.entry.terminator.location.label
        number = self._numbers.get(region)
        earlier = None if number is None else subgraphs[number]
        if number is None or earlier:
            number = len(subgraphs)
            subgraphs.append(None)
        self._write(number, region, arguments, label or f"{region.parent.op_name}_{role}_{number}")
        if earlier and number == len(subgraphs) - 1 and not differences(earlier, subgraphs[number]):
            del subgraphs[number], self._bodies[number], self._edges[number]
            return self._numbers[region]
        return number

    def _write(self, number: int, region: Region, arguments: Sequence[Value], name: str) -> None:
        writer = SubgraphWriter(self, region, arguments, f"{name}_" if number and self.imitates_upstream else "")
        writer.subgraph.name = to_bytes(name)
        restore(writer.subgraph, _subgraph_extras(region))
        self.model.subgraphs[number], self._bodies[number], self._edges[number] = writer.subgraph, region, writer.edges

    def external_buffer(self, op: tfl.ExternalConst, wanted: object) -> int:
        model, (group, *place, packing) = self.model, constants.external_place(op)
        groups, buffers = model.externalBufferGroups or [], model.externalBuffers or []
        model.externalBufferGroups, model.externalBuffers = groups, buffers
        for each in buffers:
            held = [name_of(groups[each.group]), each.offset, each.length, from_bytes(each.packing or b"")]
            if IntegerAttr(each.id) == wanted and held == [group, *place, packing]:
                return int(each.id)
        if group not in map(name_of, groups):
            groups.append(schema.ExternalBufferGroupT(to_bytes(group)))
        identifier = max((each.id + 1 for each in buffers), default=1 << 31)
        buffers.append(
            schema.ExternalBufferT(identifier, list(map(name_of, groups)).index(group), *place, to_bytes(packing))
        )
        return int(identifier)

    def _add_signatures(self, functions: Sequence[func.Func]) -> None:
        is_new = not (self.settings.as_upstream or is_from_model_file(self.module))
        defaults = default_signatures(self.module) if is_new else {}
        for function in functions:
            subgraph = self.model.subgraphs[number := self._numbers[function.body]]
            for each in [defaults[function]] if function in defaults else signatures_of(function):
                each = by_name(each) if self.imitates_upstream else each
                inputs, outputs = (
                    _maps(each.inputs, subgraph.inputs, subgraph),
                    _maps(each.outputs, subgraph.outputs, subgraph),
                )
                self.model.signatureDefs.append(schema.SignatureDefT(inputs, outputs, to_bytes(each.key), number))
        order = members(self.extras, "signature_keys", str)
        self.model.signatureDefs.sort(key=lambda each: (*order, key := from_bytes(each.signatureKey)).index(key))

    def _add_header(self) -> None:
        attributes = self.module.attributes
        made_by = "MLIR Converted." if self.settings.as_upstream else "Converted by irtool."
        made_by = "" if is_from_model_file(self.module) else made_by
        description, version = attributes.get("tfl.description", made_by), attributes.get("tfl.schema_version")
        if not isinstance(description, str):
            raise Error("'tfl.description' must be a string")
        if version is not None and not (isinstance(version, IntegerAttr) and 0 <= version.value < 1 << 32):
            raise Error("'tfl.schema_version' must be an integer of 32 bits")
        self.model.description = to_bytes(description) or None
        self.model.version = _SCHEMA_VERSION if version is None else version.value

    def _finish(self) -> None:
        """Settle the metadata, and turn links into numbers."""
        model, settings = self.model, self.settings
        graphs = list(map(layout.Graph.of, model.subgraphs))
        numbers = [
            layout.order_tensors(subgraph, graphs[number], _subgraph_extras(self._bodies[number]))
            for number, subgraph in enumerate(model.subgraphs)
        ]
        is_unchanged = None not in numbers
        is_unchanged &= self.extras.get("fingerprint") == layout.fingerprint_of(each.fingerprint for each in graphs)
        entries = self._metadata(is_unchanged)
        model.metadata = metadata.tables_of(entries)
        for holder in holders_of(model):
            holder.buffer = self.shared(holder.buffer)
        if not (is_unchanged and layout.restore_buffers(model, self.extras)):
            if metadata.COMPRESSION in dict(entries):
                raise Error(f"the model has changed, so its '{metadata.COMPRESSION}' would decode the wrong weights")
            layout.number_buffers(model, as_upstream=self.imitates_upstream, shared=settings.share_buffers)
        self._add_unnamed_metadata()
        layout.number_codes(model, layout.recorded_codes(self.extras) if is_unchanged else [])
        for number, subgraph in enumerate(model.subgraphs):
            signatures = [each for each in model.signatureDefs if each.subgraphIndex == number]
            layout.finish_subgraph(subgraph, numbers[number], signatures)

    def _metadata(self, is_unchanged: bool) -> metadata.Entries:
        model, attribute = self.model, self.module.attributes.get("tfl.metadata")
        entries = metadata.from_attribute(attribute, self.extras)
        codes = {layout.code_key(each.opcodeIndex) for subgraph in model.subgraphs for each in subgraph.operators}
        if any(name == _HOLDS_OFFSETS for _, _, name in codes):
            raise Error("it was compiled for an accelerator, whose code it finds by its place in the original file")
        has_unread_edges = isinstance(attribute, dict) and control_edges.KEY in attribute
        if not is_unchanged:
            entries = metadata.without_stale(entries, codes, [control_edges.KEY] * has_unread_edges)
        recorded = set(map(layout.code_key, layout.recorded_codes(self.extras)))
        # The text of irtool 0.1 does not list the codes that its file had.
        is_current = self.is_first_format or (codes <= recorded if is_unchanged else codes == recorded and bool(codes))
        if not is_current or (self.is_first_format and self.extras.get("quantized")):
            entries = metadata.with_entry(entries, metadata.RUNTIME_VERSION, metadata.runtime_version(codes))
        edges, stored = [self._edges[each] for each in sorted(self._edges)], dict(entries).get(control_edges.KEY, b"")
        if not control_edges.are_same(control_edges.decode(stored) or [], edges):
            entries = metadata.with_entry(
                entries, control_edges.KEY, control_edges.encode(edges) if any(edges) else None
            )
        contents = {id(each.buffer): each.buffer for each in holders_of(model) if each.buffer is not None}
        if metadata.OUTSIDE not in dict(entries) and (self.settings.buffers_outside or is_too_large(contents.values())):
            entries = metadata.with_entry(entries, metadata.OUTSIDE, b"outside flatbuffers")
        return entries

    def _add_unnamed_metadata(self) -> None:
        model, numbers = self.model, []
        for text in members(self.extras, "metadata_buffers", str):
            data = np.frombuffer(to_bytes(text), np.uint8)
            alike = (
                number for number, each in enumerate(model.buffers) if each is not None and np.array_equal(each, data)
            )
            numbers.append(number := next(alike, len(model.buffers)))
            model.buffers += [data] * (number == len(model.buffers))
        model.metadataBuffer = numbers or None


def _maps(ends: Ends, tensors: list[Any], subgraph: Any) -> list[Any]:
    maps = []
    for name, where in ends:
        named = (each for each in subgraph.tensors if name_of(each) == where)
        tensor = tensors[where] if isinstance(where, int) and 0 <= where < len(tensors) else next(named, None)
        if tensor is None:
            raise Error(f"the tensor that a signature calls '{name}' is no longer in the model")
        maps.append(schema.TensorMapT(to_bytes(name), tensor))
    return maps
