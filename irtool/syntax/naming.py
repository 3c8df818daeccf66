"""The names that MLIR's printer gives to values and blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat

from irtool.ir import Block, Op, Region, Value


class NamesResult(Op):
    """An op whose result is named for what it is, like `%cst`."""

    def result_name(self) -> str | None:
        return "cst"


@dataclass
class _Counters:
    value: int = 0
    argument: int = 0
    conflict: int = 0


class Names:
    def __init__(self, root: Op, generic: bool) -> None:
        self.generic = generic
        self.values: dict[Value, str] = {}
        self.definitions: dict[Op, str] = {}
        """What stands before each op's name, unless it is just the name of its one value."""
        self.blocks: dict[Block, str] = {}
        counters = _Counters()
        self._name_results(root, counters, taken := set[str]())
        self._name_within([root], counters, (taken,) if taken else ())

    def _name_within(self, ops: Sequence[Op], counters: _Counters, outer: tuple[set[str], ...]) -> None:
        # A region is numbered before those in it. Siblings reuse numbers, except in the generic form.
        for region in reversed([region for op in ops for region in op.regions]):
            own, taken = counters if self.generic else replace(counters), set[str]()
            holders = self._name_region(region, own, taken, outer)
            self._name_within(holders, own, (*outer, taken) if taken else outer)

    def _name_region(self, region: Region, counters: _Counters, taken: set[str], outer: Sequence[set[str]]) -> list[Op]:
        holders, stem = [], None if self.generic else getattr(region.parent, "argument_name", None)
        for number, block in enumerate(region.blocks):
            self.blocks[block] = f"^bb{number}"
            for argument in block.arguments:
                if number == 0 and stem is None:
                    self.values[argument] = f"%arg{counters.argument}"
                    counters.argument += 1
                else:
                    self.values[argument] = self._fresh(stem if number == 0 else None, counters, taken, outer)
            for op in block:
                if len(op.results) != 1 or len(op.signature.results) > 1:
                    self._name_results(op, counters, taken, outer)
                elif isinstance(op, NamesResult) and not self.generic:
                    self.values[op] = self._fresh(op.result_name(), counters, taken, outer)
                else:
                    self.values[op] = f"%{counters.value}"
                    counters.value += 1
                if op.regions:
                    holders.append(op)
        return holders

    def _name_results(self, op: Op, counters: _Counters, taken: set[str], outer: Sequence[set[str]] = ()) -> None:
        definitions = []
        for stem, group in self._groups(op):
            name = self._fresh(stem, counters, taken, outer)
            if len(group) == 1:
                self.values[group[0]] = name
                definitions.append(name)
            else:
                self.values.update({value: f"{name}#{position}" for position, value in enumerate(group)})
                definitions.append(f"{name}:{len(group)}")
        self.definitions[op] = f"{', '.join(definitions)} = " if definitions else ""

    def _groups(self, op: Op) -> Sequence[tuple[str | None, Sequence[Value]]]:
        fields = op.signature.results
        if not op.results:
            return ()
        if not self.generic and isinstance(op, NamesResult):
            return [(op.result_name(), op.results)]
        if self.generic or len(fields) < 2:
            return [(None, op.results)]
        return [(field.name, group) for field, group in zip(fields, op.result_groups(), strict=True) if group]

    def _fresh(self, stem: str | None, counters: _Counters, taken: set[str], outer: Sequence[set[str]]) -> str:
        if stem is None:
            counters.value += 1
            return f"%{counters.value - 1}"
        name = stem
        while name in taken or (outer and any(map(set.__contains__, outer, repeat(name)))):
            name = f"{stem}_{counters.conflict}"
            counters.conflict += 1
        taken.add(name)
        return f"%{name}"
