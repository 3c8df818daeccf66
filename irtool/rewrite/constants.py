"""Questions that rules ask about constants, and keeping one copy of each at the start of its function."""

from collections.abc import Hashable
from functools import cache, partial
from typing import Any

from irtool.ir import Array, Block, Constant, HoldsConstants, Op, Value, hash_key
from irtool.ir.elements import SplatElements, compact
from irtool.limits import MAX_LISTED_INTEGERS, MAX_RUN_ELEMENTS


def contents(value: Value) -> Array | None:
    """The elements of `value`, if it is a constant. For a quantized constant they are the stored integers."""
    return value.contents if isinstance(value, Constant) else None


def ints(value: Value) -> tuple[int, ...] | None:
    """The elements of an integer constant, flattened, unless there are too many to list."""
    array = contents(value)
    if array is None or array.dtype.kind not in "iu" or array.size > MAX_LISTED_INTEGERS:
        return None
    return tuple(array.reshape(-1).tolist())


def splat(value: Value) -> Any:
    """The one number that fills a constant, else None."""
    if not isinstance(value, Constant):
        return None
    held = vars(value).get("value")
    if type(held) is SplatElements and held.type is value.type and not value.attributes:
        return held.splat_value if 0 < (held.type.size or 0) <= MAX_RUN_ELEMENTS else None  # no NumPy needed
    array = value.contents
    return None if array is None or compact(array).size != 1 else array.flat[:1].item()


def structure(op: Op) -> Hashable:
    """A key that two ops without regions share just when they differ in nothing but operands and location."""
    fields = [hash_key(getattr(op, name)) for name in op.signature.attribute_names]
    return op.op_name, op.result_types, op.operand_sizes, hash_key(op.attributes) if op.attributes else None, *fields


def hoist_constants(root: Op) -> None:
    """Merge equal constants, and move each to the front of the nearest region that holds constants."""
    kept: dict[tuple[Block, Hashable], Op] = {}
    hoisted: set[Op] = set()
    home_of = cache(partial(_home, root))
    for constant in root.walk(Constant):
        if not constant.is_hoisted or (home := home_of(constant.parent)) is None:
            continue
        if (first := kept.setdefault((home, structure(constant)), constant)) is not constant:
            constant.replace_uses(first)
            constant.erase()
            continue
        if constant.parent is not home or (constant.previous_op and constant.previous_op not in hoisted):
            home.insert(constant, before=home.first_op)
        hoisted.add(constant)


def _home(root: Op, block: Block | None) -> Block | None:
    while block and (holder := block.parent_op) and holder is not root and not isinstance(holder, HoldsConstants):
        block = holder.parent
    return block.parent.entry if block and block.parent else None
