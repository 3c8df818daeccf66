"""The ops, scopes and names of a text, which need not parse."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

VALUE, BLOCK, SYMBOL = "%", "^", "@"


@dataclass(eq=False, slots=True)
class Name:
    """One mention of a value, block, symbol or alias."""

    sigil: str
    text: str
    """Without the sigil, quotes or result number."""
    start: int
    end: int
    """The span leaves out a result number. In `sym_name = "main"` it is the string."""
    scope: Scope
    statement: Statement | None
    is_definition: bool = False
    number: int | None = None
    """The 1 of `%x#1`."""
    within: Name | None = None
    """The `@a` of `@a::@b`."""


@dataclass(eq=False, slots=True)
class Statement:
    """An op. It ends where the next one, a label or the region's end comes."""

    name: str
    start: int
    name_start: int
    name_end: int
    scope: Scope
    end: int = 0
    symbol: Name | None = None
    inner: Scope | None = None
    """Around its regions and dictionaries. It has the arguments that the op's own syntax names."""


@dataclass(eq=False, slots=True)
class Scope:
    """What stands between braces, or the inside of an op."""

    parent: Scope | None
    owner: Statement | None
    start: int = 0
    end: int = 0
    is_isolated: bool = False
    is_table: bool = False
    is_dictionary: bool = False
    definitions: dict[tuple[str, str], Name] = field(default_factory=dict)
    last: Statement | None = None
    """The statement that is open while the text is scanned."""

    def outward(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def searched(self, sigil: str) -> Iterator[Scope]:
        """The scopes that a name is looked up in, from here."""
        for scope in self.outward():
            if sigil == VALUE:
                yield scope
                if scope.is_isolated:
                    return
            elif sigil == BLOCK or (sigil == SYMBOL and scope.is_table) or scope.parent is None:
                yield scope
                return


@dataclass
class Outline:
    top: Scope
    names: list[Name] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    braces: list[Scope] = field(default_factory=list)
    comments: list[tuple[int, int]] = field(default_factory=list)

    def name_at(self, offset: int) -> Name | None:
        if not (after := bisect_right(self.names, offset, key=lambda name: name.start)):
            return None
        name = self.names[after - 1]
        return name if offset <= name.end + (0 if name.number is None else len(f"#{name.number}")) else None

    def statement_at(self, offset: int) -> Statement | None:
        """The last that starts no later."""
        after = bisect_right(self.statements, offset, key=lambda statement: statement.start)
        return self.statements[after - 1] if after else None

    def scope_at(self, offset: int) -> Scope:
        return next((each for each in reversed(self.braces) if each.start < offset <= each.end), self.top)

    def is_comment(self, offset: int) -> bool:
        return any(start < offset <= end for start, end in self.comments)

    def mentions(self, definition: Name) -> list[Name]:
        return [name for name in self.names if name.text == definition.text and definition_of(name) is definition]


def definition_of(name: Name) -> Name | None:
    if name.is_definition:
        return name
    path = [name]
    while path[-1].within:
        path.append(path[-1].within)
    found = look_up(name.scope, name.sigil, path.pop().text)
    for step in reversed(path):
        inner = found and found.statement and found.statement.inner
        found = inner.definitions.get((SYMBOL, step.text)) if inner else None
    return found


def look_up(scope: Scope, sigil: str, text: str) -> Name | None:
    return next((found for each in scope.searched(sigil) if (found := each.definitions.get((sigil, text)))), None)
