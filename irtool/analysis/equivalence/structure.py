"""What a region does, as a value that is equal for a copy of it."""

from typing import Any

from irtool.ir import Constant, Region, Value


def structure(region: Region) -> list[Any]:
    """Its ops, types and attributes. Names, locations and the places of constants do not count."""
    numbers: dict[Any, int] = {}

    def reference(value: Value) -> Any:
        if isinstance(value, Constant) and value.is_hoisted:
            return value.type, value.written_fields()
        return value.type, numbers.setdefault(value, len(numbers))

    def entry_of(held: Region) -> list[Any]:
        return [
            (numbers.setdefault(block, len(numbers)), list(map(reference, block.arguments))) for block in held.blocks
        ]

    described: list[Any] = [entry_of(region)]
    for op in region.walk():
        if not (isinstance(op, Constant) and op.is_hoisted):
            places = [numbers.setdefault(block, len(numbers)) for block in (op.parent, *op.successors)]
            values = list(map(reference, (*op.operands, *op.results)))
            given = op.written_fields(), op.attributes.copy(), op.operand_sizes
            described.append((op.op_name, places, values, given, list(map(entry_of, op.regions))))
    return described
