"""A checkpoint's index is a sorted table in LevelDB's format: blocks of keys and values, each with a checksum."""

from collections.abc import Iterable, Iterator

from irtool.errors import needing_extra
from irtool.formats.graphdef.messages import varint

with needing_extra("graphdef", "SavedModels"):
    import google_crc32c

MAGIC = bytes.fromhex("57fb808b247547db")
FOOTER_SIZE = 48


def checksum(pieces: Iterable[bytes]) -> int:
    """CRC-32C, rotated and offset as the files store it."""
    crc = 0
    for piece in pieces:
        crc = google_crc32c.extend(crc, piece)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def read_table(data: bytes) -> dict[bytes, bytes]:
    """Raises ValueError for a damaged one."""
    if len(data) < FOOTER_SIZE or not data.endswith(MAGIC):
        raise ValueError("it does not end as an index does")
    # The footer tells where two blocks lie. The second tells where all those with data lie.
    footer = data[-FOOTER_SIZE:]
    places = _entries(_block(data, footer[varint(footer, varint(footer, 0)[1])[1] :]))
    return {key: value for _, place in places for key, value in _entries(_block(data, place))}


def _block(data: bytes, place: bytes) -> bytes:
    start, at = varint(place, 0)
    end = start + varint(place, at)[0]
    if data[end + 1 : end + 5] != checksum([data[start : end + 1]]).to_bytes(4, "little"):
        raise ValueError("a block has a bad checksum")
    if data[end]:
        raise ValueError("a block is compressed")
    return data[start:end]


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """A key has only the bytes in which it differs from the one before. Offsets for searching end the block."""
    key, at, end = b"", 0, len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
    while at < end:
        shared, at = varint(block, at)
        own, at = varint(block, at)
        size, at = varint(block, at)
        key = key[:shared] + block[at : at + own]
        at += own + size
        yield key, block[at - size : at]
