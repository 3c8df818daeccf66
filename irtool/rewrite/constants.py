"""Questions that rules ask about constants, and keeping one copy of each at the start of its function."""

from collections.abc import Hashable
from typing import Any

from irtool.ir import Array, Block, Constant, Elements, HoldsConstants, Op, Value, hash_key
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


def first_twin(known: dict[Hashable, Op], op: Op, context: Hashable) -> Op:
    """The first op that `known` was asked about with this `context` and the structure of `op`.

    Most ops have no twin, which shows without working out their structure.
    """
    value = getattr(op, "value", None) if isinstance(op, Constant) else None
    outline: Any = context, type(op), value if isinstance(value, Elements) else None
    if (alike := known.setdefault(outline, op)) is op:
        return op
    known.setdefault((context, structure(alike)), alike)
    return known.setdefault((context, structure(op)), op)


def hoist_constants(root: Op) -> None:
    """Merge equal constants, and move each to the front of the nearest region that holds constants."""
    kept: dict[Hashable, Op] = {}
    hoisted: set[Op | None] = {None}
    block = home = None
    for constant in root.walk(Constant):
        if constant.parent is not block:
            home = _home(root, block := constant.parent)
        if home is None or not constant.is_hoisted:
            continue
        if (first := first_twin(kept, constant, home)) is not constant:
            constant.replace_uses(first)
            constant.erase()
            continue
        if block is not home or constant.previous_op not in hoisted:
            home.insert(constant, home.first_op)
        hoisted.add(constant)


def _home(root: Op, block: Block | None) -> Block | None:
    while block and (holder := block.parent_op) and holder is not root and not isinstance(holder, HoldsConstants):
        block = holder.parent
    return block.parent.entry if block and block.parent else None
