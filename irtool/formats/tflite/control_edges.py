"""The metadata that orders operators beyond their dataflow: for each subgraph, pairs of operators' positions."""

from collections.abc import Iterator, Sequence

from irtool.errors import Error

KEY = "model_control_dependencies"
_VERSION = 1
Edges = list[tuple[int, int]]


def decode(data: bytes) -> list[Edges]:
    numbers = _varints(data)
    try:
        if next(numbers) != _VERSION:
            raise Error(f"irtool reads only version {_VERSION} of the metadata '{KEY}'")
        # Positions are signed, so they are stored doubled.
        return [[(next(numbers) >> 1, next(numbers) >> 1) for _ in range(next(numbers))] for _ in range(next(numbers))]
    except StopIteration:
        raise Error(f"the metadata '{KEY}' is truncated") from None


def encode(subgraphs: Sequence[Edges]) -> bytes:
    numbers, data = [_VERSION, len(subgraphs)], bytearray()
    for edges in subgraphs:
        numbers += [len(edges), *(position << 1 for edge in edges for position in edge)]
    for number in numbers:
        while number > 0x7F:
            data.append(number & 0x7F | 0x80)
            number >>= 7
        data.append(number)
    return bytes(data)


def _varints(data: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number, shift = number | (byte & 0x7F) << shift, (shift + 7) % 70
        if byte < 0x80:
            yield number
            number = shift = 0
