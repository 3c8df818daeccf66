"""A lexer for lark that tries only the terminals which the parser's state can take, in one regular expression."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lark.lexer import Lexer, TerminalDef

from irtool.limits import MAX_NESTING
from irtool.syntax.parsed import Token

_SPACE = r"(?:[ \t\r\n]++|//[^\n]*+)*+"
_OPENERS = ("(", "[", "{", "<")
_WORDS = {
    "$END": "the end of the input",
    "OP_START": "an op",
    "VALUE": "a value such as %0",
    "BLOCK": "a block label such as ^bb1",
    "IDENTIFIER": "a name",
    "TEXT": "a string",
    "SYMBOL": "a symbol such as @main",
    "NUMBER": "a number",
    "SCALAR_TYPE": "a type",
    "DIMENSIONS": "dimensions such as 2x?x",
    "OPAQUE_BUILTIN_ATTRIBUTE": "an attribute",
}
# What the name of a whole class of things makes needless to list.
_COVERED = {
    "a type": {"'tensor'", "'complex'", "'tuple'"},
    "an attribute": {"a type", "a number", "a string", _WORDS["SYMBOL"], "'unit'", "'array'", "'dense'", "'sparse'"}
    | {"'dense_resource'", "'loc'", "'('", "'['", "'{'"},
}


class NoTokenError(Exception):
    """Nothing that the parser could take stands at `offset`."""

    def __init__(self, offset: int, parser: Any) -> None:
        self.offset = offset
        self.parser = parser


class StateLexer(Lexer):
    __future_interface__ = 2

    def __init__(self, configuration: Any) -> None:
        self.terminals: dict[str, TerminalDef] = {terminal.name: terminal for terminal in configuration.terminals}
        self.by_state: dict[int, Callable[[str, int, int], re.Match[str] | None]] = {}
        self.offset = 0
        """Where the last token that the parser took began."""

    def lex(self, lexer_state: Any, parser_state: Any) -> Iterator[Any]:
        text, position, end = lexer_state.text.text, lexer_state.text.start, lexer_state.text.end
        stack, by_state = parser_state.state_stack, self.by_state
        while True:
            if (match := by_state.get(stack[-1])) is None:
                match = by_state[stack[-1]] = self._compile(parser_state.parse_conf.states[stack[-1]]).match
            found: Any = match(text, position, end)
            position = found.end()
            if (terminal := found.lastgroup) is None:
                if position == end:
                    return
                raise NoTokenError(position, parser_state)
            start = found.start(terminal)
            yield Token(terminal, text[start:position], start)
            self.offset = start
            if len(stack) > MAX_NESTING and _depth(parser_state.value_stack) > MAX_NESTING:
                raise ValueError(f"brackets nest deeper than the limit of {MAX_NESTING}")

    def _compile(self, names: Iterable[str]) -> re.Pattern[str]:
        terminals = sorted((self.terminals[name] for name in names if name in self.terminals), key=_precedence)
        return re.compile(f"{_SPACE}(?:{''.join(f'(?P<{each.name}>{_regex(each)})|' for each in terminals)})", re.ASCII)

    def expected(self, parser: Any) -> str:
        """Words for what the parser could take next."""
        names = [name for name in parser.parse_conf.states[parser.position] if _can_take(parser, name)]
        words = {word for name in names if (word := self._word(name))}
        for general, covered in _COVERED.items():
            words -= covered if general in words else set()
        *most, last = sorted(words) or ["something else"]
        return f"{', '.join(most)} or {last}" if most else last

    def _word(self, name: str) -> str | None:
        terminal = self.terminals.get(name)
        return f"'{terminal.pattern.value}'" if terminal and terminal.pattern.type == "str" else _WORDS.get(name)


def _precedence(terminal: TerminalDef) -> tuple[int, bool, int, str]:
    return -terminal.priority, terminal.pattern.type != "str", -len(terminal.pattern.value), terminal.name


def _regex(terminal: TerminalDef) -> str:
    pattern = terminal.pattern
    is_word = terminal.name.endswith("_OP") or (pattern.type == "str" and pattern.value[-1].isalnum())
    return rf"(?:{pattern.to_regexp()})(?![\w$.])" if is_word else pattern.to_regexp()


def _depth(values: list[Any]) -> int:
    return sum(isinstance(value, Token) and value.text in _OPENERS for value in values)


def _can_take(parser: Any, terminal: str) -> bool:
    """LALR merges lookaheads, so follow the reductions to see whether `terminal` is ever shifted."""
    states, stack = parser.parse_conf.states, list(parser.state_stack)
    while step := states[stack[-1]].get(terminal):
        if isinstance(rule := step[1], int):
            return True
        del stack[len(stack) - len(rule.expansion) :]
        stack.append(states[stack[-1]][rule.origin.name][1])
        if stack[-1] == parser.parse_conf.end_state:
            return terminal == "$END"
    return False
