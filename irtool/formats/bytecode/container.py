"""The sections of a bytecode file, and the tables in them that everything else refers to."""

from enum import IntEnum
from typing import NamedTuple

from irtool.formats.bytecode.cursor import Cursor
from irtool.ir.attributes import from_bytes
from irtool.ir.elements import Blob

_MAGIC = b"ML\xefR"


class Since(IntEnum):
    """The version of the format that brought each feature."""

    DIALECT_VERSIONS = 1
    REGIONS_IN_SECTIONS = 2
    USE_ORDERS = 3
    OPTIONAL_ARGUMENT_LOCATIONS = 4
    PROPERTIES = 5
    NATIVE_SEGMENT_SIZES = 6


class Section(IntEnum):
    STRINGS = 0
    DIALECTS = 1
    ENTRIES = 2
    ENTRY_SIZES = 3
    OPS = 4
    RESOURCES = 5
    RESOURCE_SIZES = 6
    DIALECT_VERSION = 7
    PROPERTIES = 8


class OpName(NamedTuple):
    name: str
    was_registered: bool
    """The writer knew the op, and so wrote its properties without their names."""


class Entry(NamedTuple):
    """An attribute or a type, yet to be decoded."""

    dialect: str
    is_text: bool
    start: int
    end: int


def read_section(cursor: Cursor) -> tuple[int, Cursor]:
    tag, size = cursor.byte(), cursor.number()
    if tag & 0x80:
        cursor.align(cursor.number())
    return tag & 0x7F, cursor.part(size)


class Container:
    def __init__(self, data: memoryview) -> None:
        self.data, cursor = data, Cursor(data, 0, len(data))
        if data[: len(_MAGIC)] != _MAGIC:
            raise ValueError("it does not start as MLIR's bytecode does" if len(data) else "the file is empty")
        cursor.take(len(_MAGIC))
        self.version = cursor.number()
        if self.version > max(Since):
            raise ValueError(f"it has version {self.version}, and irtool reads versions 0 to {max(Since):d}")
        cursor.take(bytes(data[cursor.at : cursor.at + 4096]).find(0) % 4097 + 1)  # the name of its producer
        self._sections: dict[int, Cursor] = {}
        while not cursor.is_done:
            tag, section = read_section(cursor)
            if tag > max(Section) or self._sections.setdefault(tag, section) is not section:
                raise section.damaged(f"a section {tag} is out of place")
        self.strings = self._read_strings(self.section(Section.STRINGS))
        self._read_dialects(self.section(Section.DIALECTS))
        self._read_entries(self.section(Section.ENTRY_SIZES), self.section(Section.ENTRIES))
        self.blobs: list[Blob] = []
        if Section.RESOURCE_SIZES in self._sections:
            self._read_resources(self.section(Section.RESOURCE_SIZES), self.section(Section.RESOURCES))
        self.properties: tuple[Cursor, ...] = ()
        if self.version >= Since.PROPERTIES and not (listed := self.section(Section.PROPERTIES)).is_done:
            self.properties = listed.many(lambda: listed.part(listed.number()))

    def section(self, tag: Section) -> Cursor:
        if tag not in self._sections:
            raise ValueError(f"it is cut short or damaged: it has no section of {tag.name.lower().replace('_', ' ')}")
        return self._sections[tag]

    def _read_strings(self, cursor: Cursor) -> list[str]:
        sizes = cursor.many(cursor.number)
        return [from_bytes(bytes(cursor.take(size)[:-1])) for size in reversed(sizes)]

    def _flagged_string(self, cursor: Cursor, since: Since) -> tuple[str, bool]:
        index, flag = cursor.flagged() if self.version >= since else (cursor.number(), False)
        return cursor.pick(self.strings, "string", index), flag

    def _read_dialects(self, cursor: Cursor) -> None:
        def dialect() -> str:
            name, has_version = self._flagged_string(cursor, Since.DIALECT_VERSIONS)
            if has_version:
                read_section(cursor)
            return name

        self.dialects = cursor.many(dialect)
        if self.version >= Since.OPTIONAL_ARGUMENT_LOCATIONS:
            cursor.number()  # of the ops' names
        self.op_names: list[OpName] = []
        while not cursor.is_done:
            prefix = cursor.pick(self.dialects, "dialect")
            names = cursor.many(lambda: self._flagged_string(cursor, Since.PROPERTIES))
            self.op_names += [OpName(f"{prefix}.{name}", was_registered) for name, was_registered in names]

    def _read_entries(self, sizes: Cursor, data: Cursor) -> None:
        attributes, types, entries = sizes.number(), sizes.number(), []
        while not sizes.is_done:
            dialect = sizes.pick(self.dialects, "dialect")
            for size, is_encoded in sizes.many(sizes.flagged):
                entries.append(Entry(dialect, not is_encoded, data.part(size).at, data.at))
        if len(entries) != attributes + types:
            raise sizes.damaged(f"it lists {len(entries)} of {attributes + types} attributes and types")
        self.attributes, self.types = entries[:attributes], entries[attributes:]

    def _read_resources(self, sizes: Cursor, data: Cursor) -> None:
        def resource() -> Blob:
            blob, body = Blob(sizes.pick(self.strings, "string")), data.part(sizes.number())
            if sizes.byte() == 0 and not body.is_done:  # other kinds hold a tool's settings
                blob.alignment, size = body.number(), body.number()
                if blob.alignment >> 32:
                    raise body.damaged(f"{blob.alignment} is no alignment")
                body.align(blob.alignment)
                blob.data = body.take(size)  # type: ignore[assignment]
            return blob

        sizes.many(lambda: (sizes.number(), sizes.many(resource)))  # those of no dialect, which no op can name
        while not sizes.is_done:
            sizes.pick(self.dialects, "dialect")
            self.blobs += sizes.many(resource)
