"""Runs an LALR table over a text, and gives each rule's children to its callback, shaped as lark would shape them."""

from collections.abc import Callable
from typing import Any

from irtool.limits import MAX_BRACKETS
from irtool.syntax.lexer import Lexer
from irtool.syntax.parsed import Token
from irtool.syntax.table import END, Table

_OPENERS = ("(", "[", "{", "<")


class NoParseError(Exception):
    """Nothing that the parser could take stands at `offset`."""

    def __init__(self, offset: int, states: list[int], values: list[Any], last_state: int) -> None:
        self.offset, self.states, self.values, self.last_state = offset, states, values, last_state


class Automaton:
    def __init__(self, table: Table, callbacks: object) -> None:
        """`callbacks` has a method for each rule and terminal that it wants. Another rule gives its children."""
        self.table = table
        self.lexer = Lexer(table)
        self.productions = [(*each, getattr(callbacks, each[2], None)) for each in table.productions]
        self.converters: dict[str, Callable[[Token], Any] | None] = {
            name: getattr(callbacks, name, None) for name, *_ in table.terminals
        }
        self.offset = 0
        """Where the last token that it took began."""

    def parse(self, text: str, position: int, end: int, rule: str) -> Any:
        first, last = self.table.entries[rule]
        table, states, values = self.table.states, [first], list[Any]()
        while True:
            start, token, position = self.lexer.token(text, position, end, states[-1])
            if token is None:
                raise NoParseError(start, states, values, last)
            while (step := table[states[-1]].get(token.type)) is not None and step < 0:
                self._reduce(~step, states, values)
                if states[-1] == last and token.type == END:
                    return values[-1]
            if step is None:
                raise NoParseError(start, states, values, last)
            states.append(step)
            values.append(convert(token) if (convert := self.converters[token.type]) else token)
            self.offset = start
            if len(states) > MAX_BRACKETS and _depth(values) > MAX_BRACKETS:
                raise ValueError(f"brackets nest deeper than the limit of {MAX_BRACKETS}")

    def _reduce(self, production: int, states: list[int], values: list[Any]) -> None:
        rule, length, _, is_transparent, plan, callback = self.productions[production]
        base = len(values) - length
        children: list[Any] = []
        for child in plan:
            if child is None:
                children.append(None)
            elif not child[1]:
                children.append(values[base + child[0]])
            elif children:
                children += values[base + child[0]]
            else:
                children = values[base + child[0]]  # not copied, so that a long list takes linear time
        value = children[0] if is_transparent and len(children) == 1 else callback(children) if callback else children
        del states[base + 1 :], values[base:]
        states.append(self.table.states[states[-1]][rule])
        values.append(value)

    def acceptable(self, error: NoParseError) -> list[str]:
        """The terminals that could have stood at the fault."""
        return [name for name in self.table.states[error.states[-1]] if self._can_take(error, name)]

    def _can_take(self, error: NoParseError, terminal: str) -> bool:
        """LALR merges lookaheads, so follow the reductions to see whether `terminal` is ever shifted."""
        states = list(error.states)
        while (step := self.table.states[states[-1]].get(terminal)) is not None:
            if step >= 0:
                return True
            rule, length, *_ = self.table.productions[~step]
            del states[len(states) - length :]
            states.append(self.table.states[states[-1]][rule])
            if states[-1] == error.last_state:
                return terminal == END
        return False


def _depth(values: list[Any]) -> int:
    return sum(isinstance(value, Token) and value.text in _OPENERS for value in values)
