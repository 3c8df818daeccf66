"""Base classes that tell the core what sort of op it has before it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any, ClassVar

from irtool.ir.attributes import SymbolRef
from irtool.ir.elements import Array, Elements
from irtool.ir.op import Block, Effects, Op, Value


class Terminator(Op, results="", effects=Effects.NONE):
    """Ends a block. It is never erased on its own."""

    parents: ClassVar[tuple[str, ...]] = ()
    """The ops whose blocks it may end; any, if empty."""

    def verify(self) -> None:
        if self.next_op:
            raise self.error("must be the last op of its block")
        if self.parents and (self.parent_op is None or self.parent_op.op_name not in self.parents):
            raise self.error(f"must stand directly in {' or '.join(map(repr, self.parents))}")


class Jump(Terminator):
    """Ends a block by going to another."""

    def forwarded(self) -> Sequence[tuple[Block, Sequence[Value]]]:
        """Each successor with the values that its arguments get."""
        raise NotImplementedError

    def choose(self, operands: Sequence[Any]) -> int:
        """Which successor a run takes, given the operands' tensors."""
        return 0

    def verify(self) -> None:
        for block, values in self.forwarded():
            if (passed := tuple(value.type for value in values)) != block.argument_types:
                raise self.error(f"passes {list(passed)} to a block that takes {list(block.argument_types)}")


class HoldsConstants(Op):
    """Constants within are hoisted to the start of its regions, and no further."""


class Isolated(HoldsConstants):
    """Its regions use no value from outside."""


class Unordered(Op):
    """Its blocks need no terminator, and a value in them may be used before it is defined."""


class Commutative(Op):
    """Swapping the operands keeps the result."""


class Constant(Op, effects=Effects.NONE):
    """Gives its field `value`."""

    is_hoisted: ClassVar[bool] = True
    """The driver merges it with its equals, and moves it to the start of its function."""

    @property
    def contents(self) -> Array | None:
        value = getattr(self, "value", None)
        return value.contents if isinstance(value, Elements) else None


class Symbol(Op, results=""):
    sym_name: str
    _: KW_ONLY
    sym_visibility: str | None = None

    @property
    def is_public(self) -> bool:
        return self.sym_visibility in (None, "public")

    @property
    def reference(self) -> SymbolRef:
        return SymbolRef(self.sym_name)

    def verify(self) -> None:
        if self.sym_visibility not in (None, "public", "private", "nested"):
            raise self.error(f'needs a visibility of "public", "private" or "nested", not "{self.sym_visibility}"')


class SymbolTable(Op):
    """The symbols in its one block have distinct names, by which the ops within refer to them."""

    def symbols(self) -> dict[str, Op]:
        return {name: op for op in self.regions[0].entry if (name := symbol_name(op)) is not None}

    def lookup(self, name: str) -> Op | None:
        block = self.regions[0].entry
        found = block.symbols.get(name)
        if found is None or found.parent_op is not self or symbol_name(found) != name:
            block.symbols = self.symbols()
            return block.symbols.get(name)
        return found

    def verify(self) -> None:
        seen = set()
        for op in self.regions[0].entry if self.regions[0].blocks else ():
            if (name := symbol_name(op)) is not None and name in seen:
                raise op.error(f"redefines the symbol @{name}")
            seen.add(name)


def symbol_name(op: Op) -> str | None:
    name = getattr(op, "sym_name", None) or op.attributes.get("sym_name")
    return name if isinstance(name, str) else None


def resolve(reference: SymbolRef, user: Op) -> Op | None:
    """The op that `reference` names, as seen from `user`."""
    found: Op | None = user.ancestor(SymbolTable)
    for name in (reference.name, *reference.nested):
        found = found.lookup(name) if isinstance(found, SymbolTable) else None
    return found
