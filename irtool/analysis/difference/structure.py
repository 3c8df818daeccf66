"""The ops, attributes, types, weights and signatures in which two programs differ."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, Literal

import irtool.lazy_numpy as np
from irtool.analysis.difference.ordering import in_canonical_order, is_constant, ordered_effects
from irtool.analysis.difference.pairing import Step, by_order, by_wiring
from irtool.analysis.names import as_written
from irtool.dialects.func import Func
from irtool.ir import BlockArgument, Effects, Elements, Op, Speller, Terminator, Value, all_attributes, hash_key
from irtool.ir.signature import REQUIRED
from irtool.ir.traits import symbol_name
from irtool.ir.types import spell_results
from irtool.records import record
from irtool.syntax import Wraps
from irtool.syntax.naming import Names

_WIDEST = 70


@record
class Change:
    kind: Literal["removed", "added", "changed"]
    scope: str
    """The function, as `@main`, or `module`."""
    subject: str
    details: tuple[str, ...] = ()


def changes(first: Op, second: Op) -> list[Change]:
    """From `first` to `second`. Names of values, locations and the order of independent ops make no difference."""
    found = []
    if details := tuple(attribute_changes(_attributes(first), _attributes(second))):
        found.append(Change("changed", "module", "its attributes", details))
    old, new = _members(first), _members(second)
    gone, come = old.keys() - new.keys(), new.keys() - old.keys()
    if len(gone) == len(come) == 1 and isinstance(old[name := gone.pop()], Func) and isinstance(new[min(come)], Func):
        new[name] = new.pop(come.pop())  # it may just have been renamed
    for key in {**old, **new}:
        if key not in old or key not in new:
            found.append(Change("added" if key in new else "removed", "module", key))
        elif old[key].op_name == new[key].op_name == "builtin.module":
            found += changes(old[key], new[key])
        else:
            found += _fewest_changes(key, _Side(old[key]), _Side(new[key]))
    return found


def _members(module: Op) -> dict[str, Op]:
    found: dict[str, Op] = {}
    for op in module.regions[0].entry:
        key = name = f"@{symbol}" if (symbol := symbol_name(op)) else op.op_name
        while key in found:
            key = f"{name} (number {len(found) + 1})"
        found[key] = op
    return found


def _attributes(op: Op) -> dict[str, Any]:
    """With the defaults, since it makes no difference whether they are written."""
    fields = (each for each in op.signature.attributes.values() if each.default not in (REQUIRED, None))
    given: dict[str, Any] = {each.spelling: each.kind.wrap(each.default) for each in fields} | all_attributes(op)
    if isinstance(op, Func):
        for noun, lists in (("argument", given.pop("arg_attrs", ())), ("result", given.pop("res_attrs", ()))):
            given |= {f"{key} of {noun} {n}": value for n, each in enumerate(lists) for key, value in each.items()}
    return {name: value for name, value in given.items() if value is not None}


def attribute_changes(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name in sorted({*old, *new}):
        if isinstance(old.get(name), dict) and isinstance(new.get(name), dict):
            yield from attribute_changes(old[name], new[name], f"{prefix}{name}.")
        elif hash_key(old.get(name)) != hash_key(new.get(name)):
            yield f"{prefix}{name}: {_change(old.get(name), new.get(name))}"


def _change(old: Any, new: Any) -> str:
    before, after = (each.contents if isinstance(each, Elements) else None for each in (old, new))
    if before is not None and after is not None and old.type is new.type and before.size > 4:
        differs = (before != after) & ((before == before) | (after == after))
        count = f"{differs.sum()} of {differs.size} elements differ"
        if differs.any() and before.dtype.kind in "iufV":
            return f"{count}, by up to {np.abs(before[differs].astype(float) - after[differs].astype(float)).max():.3g}"
        return count if differs.any() else "the signs of zeros or the bits of NaNs differ"
    texts = _spelled(old), _spelled(new)
    start = next((n for n, pair in enumerate(zip(*texts, strict=False)) if pair[0] != pair[1]), min(map(len, texts)))
    return " -> ".join(_shortened(each, start) for each in texts)


def _spelled(attribute: Any) -> str:
    speller = Speller()
    speller.elide_larger_than = 16
    return "(none)" if attribute is None else speller.attribute(attribute).replace("dense_resource<__elided__> : ", "")


def _shortened(text: str, position: int = 0) -> str:
    start = 0 if position < _WIDEST - 10 else position - _WIDEST // 2
    return "..." * (start > 0) + text[start : start + _WIDEST] + "..." * (start + _WIDEST < len(text))


class _Side:
    def __init__(self, function: Op) -> None:
        self.function = function
        self.ops = in_canonical_order(function)
        self.last_write: dict[Op, Op | None] = {}
        """For each op that reads state, the write before it."""
        self.writes: list[list[Op]] = []
        for block in {op.parent for op in self.ops if op.parent}:
            self.writes.append(ordered_effects(block))
            writes, last = set(self.writes[-1]), None
            for op in block if writes else ():
                if op in writes:
                    last = op
                elif op.side_effects() is Effects.READS:
                    self.last_write[op] = last

    @cached_property
    def _printed_names(self) -> dict[Value, str]:
        return Names(self.function, generic=False).values

    def name(self, value: Value) -> str:
        if is_constant(value):
            return _shortened(_spelled(vars(value)["value"]))
        return self._own_name(value)

    def _own_name(self, value: Value) -> str:
        return (value := as_written(value)).ssa_name or self._printed_names.get(value, "?")

    def title(self, op: Op) -> str:
        label = f' "{_shortened(op.location.label)}"' if op.location.label else ""
        return f"{self._own_name(op.results[0]) + ' = ' if op.results else ''}{op.op_name}{label}"

    def line(self, op: Op) -> str:
        op = op.wrapped if isinstance(op, Wraps) and op.wrapped and is_constant(op.wrapped) else op
        types = f" : {_shortened(spell_results(op.result_types))}" if op.results else ""
        return f"{self.title(op)}({', '.join(map(self.name, op.operands))}){types}"


def _constant(value: Value) -> Hashable:
    return (
        (value.type, hash_key(vars(value)["value"]), hash_key(value.defining_op and value.defining_op.attributes))
        if is_constant(value)
        else None
    )


def _block_types(op: Op) -> Hashable:
    return tuple(tuple(block.argument_types for block in region.blocks) for region in op.regions)


def _label(op: Op) -> Hashable:
    """All of an op but which other ops it uses."""
    constants = tuple(map(_constant, op.operands))
    return op.op_name, op.result_types, hash_key(_attributes(op)), constants, _block_types(op)


def _is_implied(op: Op, unpaired: set[Op | None]) -> bool:
    """Whether the line of another op that came or went with it says enough."""
    if isinstance(op, Wraps):
        return op.wrapped is not None and op.wrapped in unpaired
    return isinstance(op, Terminator) and op.parent_op in unpaired


def _fewest_changes(scope: str, old: _Side, new: _Side) -> list[Change]:
    label = cache(_label)
    found = list(_Comparison(scope, old, new).changes(list(by_order(old.ops, new.ops, label))))
    if len(found) < 3:
        return found
    rewired = list(_Comparison(scope, old, new).changes(by_wiring(old.ops, new.ops, label)))
    return rewired if 0 < len(rewired) < len(found) else found


class _Comparison:
    def __init__(self, scope: str, old: _Side, new: _Side) -> None:
        self.scope, self.old, self.new = scope, old, new
        self.partners: dict[Op | None, Op | None] = {old.function: new.function, None: None}
        self.removed: set[Op | None] = set()
        self.added: set[Op | None] = set()

    def changes(self, steps: list[Step]) -> Iterator[Change]:
        self.partners.update((a, b) for a, b in steps if a and b)
        self.removed, self.added = {a for a, b in steps if not b}, {b for a, b in steps if not a}
        self.reordered = self._reordered_writes()
        if details := tuple(self._own_details(self.old.function, self.new.function)):
            yield Change("changed", self.scope, "its signature", details)
        for a, b in steps:
            if a and not b and not _is_implied(a, self.removed):
                yield Change("removed", self.scope, self.old.line(a))
            elif b and not a and not _is_implied(b, self.added):
                yield Change("added", self.scope, self.new.line(b))
            elif a and b and (details := (*self._own_details(a, b), *self._operand_details(a, b))):
                yield Change("changed", self.scope, self.old.title(a), details)

    def _reordered_writes(self) -> set[Op]:
        """Those whose partners come before that of an earlier write."""
        places = {op: (op.parent, number) for writes in self.new.writes for number, op in enumerate(writes)}
        found = set()
        for writes in self.old.writes:
            paired = [(op, places[partner]) for op in writes if (partner := self.partners.get(op)) in places]
            found |= {op for (_, was), (op, now) in pairwise(paired) if was[0] is now[0] and was[1] > now[1]}
        return found

    def _own_details(self, a: Op, b: Op) -> Iterator[str]:
        yield from attribute_changes(_attributes(a), _attributes(b))
        if a.result_types != b.result_types:
            yield f"type: {_change(*(x.result_types if x.results[1:] or not x.results else x.type for x in (a, b)))}"
        if _block_types(a) != _block_types(b) and not isinstance(a, Func):
            yield "its regions take other arguments"

    def _operand_details(self, a: Op, b: Op) -> Iterator[str]:
        if self._place(a.parent, self.partners) != self._place(b.parent) and a.parent_op not in self.removed:
            yield "it lies in another block"
        if [self._place(each, self.partners) for each in a.successors] != list(map(self._place, b.successors)):
            yield "it jumps elsewhere"
        if self.partners.get(self.old.last_write.get(a), a) is not self.new.last_write.get(b):
            yield "it reads after another write"
        if a in self.reordered:
            yield "it writes in another order"
        if len(a.operands) != len(b.operands):
            yield f"operands: {len(a.operands)} -> {len(b.operands)}"
            return
        for position, (x, y) in enumerate(zip(a.operands, b.operands, strict=True)):
            if is_constant(x) and is_constant(y):
                if x.type is not y.type:
                    yield f"operand {position}: {_change(x.type, y.type)}"
                elif _constant(x) != _constant(y):
                    yield f"operand {position}: {_change(vars(x)['value'], vars(y)['value'])}"
            elif not self._are_partners(x, y):
                yield f"operand {position}: {self.old.name(x)} -> {self.new.name(y)}"

    def _are_partners(self, x: Value, y: Value) -> bool:
        if isinstance(x, BlockArgument) and isinstance(y, BlockArgument):
            return x.position == y.position and self._place(x.block, self.partners) == self._place(y.block)
        first, second = x.defining_op, y.defining_op
        if first in self.removed and second in self.added:
            return True  # that one op took the other's place has been said
        is_paired = first and second and self.partners.get(first) is second
        return bool(is_paired and first and second and first.results.index(x) == second.results.index(y))

    def _place(self, block: Any, partners: Mapping[Op | None, Op | None] | None = None) -> Hashable:
        owner = block.parent_op
        numbers = owner.regions.index(block.parent), block.parent.blocks.index(block)
        return partners.get(owner) if partners else owner, numbers
