"""The metadata that orders operators beyond their dataflow: for each subgraph, pairs of operators' positions."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from irtool.dialects import tfl
from irtool.errors import Error
from irtool.ir import Block, Op, Region, Value, place

KEY = "model_control_dependencies"
_VERSION = 1
Edges = list[tuple[int, int]]


def decode(data: bytes) -> list[Edges] | None:
    """None for a version that irtool does not know."""
    numbers = _varints(data)
    try:
        if next(numbers, None) != _VERSION:
            return None
        # Positions are signed, so they are stored doubled.
        return [[(next(numbers) >> 1, next(numbers) >> 1) for _ in range(next(numbers))] for _ in range(next(numbers))]
    except StopIteration:
        raise Error(f"the metadata '{KEY}' is truncated") from None


def are_same(a: Sequence[Edges], b: Sequence[Edges]) -> bool:
    return all(set(first) == set(second) for first, second in zip_longest(a, b, fillvalue=list[tuple[int, int]]()))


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


def add_control_nodes(ops: list[Op], edges: Edges) -> None:
    sources: dict[int, list[int]] = {position: [] for edge in edges for position in edge}
    for source, target in sorted(set(edges)):
        if not source < target < len(ops):
            raise Error(f"a control edge leads from operator {source} to operator {target}")
        sources[target].append(source)
    tokens: dict[int, Value] = {}
    for position in sorted(sources):
        op, body = ops[position], Block()
        node = tfl.ControlNode([tokens[each] for each in sources[position]], Region(body))
        node.typed(*op.result_types, tfl.ControlType()).at(op.location).move_before(op)
        for result, output in zip(op.results, node.outputs, strict=True):
            result.replace_uses(output)
        body.append(op)
        place([tfl.Yield(op.results)], body, location=op.location)
        tokens[position] = node.control


def _varints(data: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number, shift = number | (byte & 0x7F) << shift, (shift + 7) % 70
        if byte < 0x80:
            yield number
            number = shift = 0
