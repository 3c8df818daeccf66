"""An order of a function's ops that depends only on what uses what, and the alignment of two such lists."""

from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from zlib import crc32

from irtool.ir import Block, Constant, Effects, Op, Unordered, Value

_MOST_COMPARED_PAIRS = 4_000_000


def is_constant(value: Value) -> bool:
    """A constant counts as part of the ops that use it."""
    return isinstance(value, Constant) and hasattr(value, "value")


def in_canonical_order(function: Op) -> list[Op]:
    """Depth first from the effects and the results, each op after its operands and its regions."""
    digests: dict[Op | None, int] = {}
    for op in function.walk():
        operands = [digests.get(each.defining_op, getattr(each, "position", 0)) for each in op.operands]
        digests[op] = crc32(f"{op.op_name} {op.result_types} {op.written_fields()!r:.200} {operands}".encode())

    def needs(op: Op) -> Iterator[Op]:
        yield from (each for value in op.operands if not is_constant(value) and (each := value.defining_op))
        for block in (block for region in op.regions for block in region.blocks):
            unused = [each for each in block if each.is_unused and each.next_op and not is_constant(each)]
            yield from ordered_effects(block)
            yield from block.ops[-1:]
            yield from sorted(unused, key=digests.__getitem__)

    order, seen, stack = [], {function}, [(function, needs(function))]
    while stack:
        if (needed := next(stack[-1][1], None)) is None:
            order.append(stack.pop()[0])
        elif needed not in seen:
            seen.add(needed)
            stack.append((needed, needs(needed)))
    return order[:-1]


def ordered_effects(block: Block) -> list[Op]:
    """The ops whose order matters. In a graph, only the edges order them."""
    owner = block.parent_op
    if isinstance(owner, Unordered) or (owner and owner.op_name == "tf_executor.graph"):
        return []
    return [op for op in block if op.side_effects() is Effects.WRITES]


def aligned(first: Sequence[Hashable], second: Sequence[Hashable]) -> Iterator[tuple[range, range, bool]]:
    """Both lists in pairs of runs, each with whether the two are equal."""
    shortest = min(len(first), len(second))
    head = next((n for n in range(shortest) if first[n] != second[n]), shortest)
    tail = next((n for n in range(shortest - head) if first[-1 - n] != second[-1 - n]), shortest - head)
    a, b = first[head : len(first) - tail], second[head : len(second) - tail]
    yield range(head), range(head), True
    # Without leaving out the commonest members, matching long lists takes quadratic time.
    for tag, i, j, k, m in SequenceMatcher(None, a, b, autojunk=len(a) * len(b) > _MOST_COMPARED_PAIRS).get_opcodes():
        yield range(head + i, head + j), range(head + k, head + m), tag == "equal"
    yield range(len(first) - tail, len(first)), range(len(second) - tail, len(second)), True
