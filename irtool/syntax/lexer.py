"""A lexer for lark that tries only the terminals which the parser's state can take, each compiled on first need."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from lark.lexer import Lexer, TerminalDef

from irtool.limits import MAX_BRACKETS
from irtool.syntax.parsed import Token

_SPACE = re.compile(r"[ \t\r\n]*+(?://[^\n]*+[ \t\r\n]*+)*+")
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


class Span(NamedTuple):
    """What the parser is given. lark's own TextSlice would count the lines before each."""

    text: str
    start: int
    end: int


class _Terminal:
    def __init__(self, definition: TerminalDef) -> None:
        self.name, self.pattern, self.priority = definition.name, definition.pattern, definition.priority
        self.literal = self.pattern.value if self.pattern.type == "str" else ""
        self.is_lines = self.name == "OP_LINES"
        self.match: Any = self._first_match

    def _first_match(self, text: str, start: int, end: int) -> re.Match[str] | None:
        self.match = self.regex.match
        return self.match(text, start, end)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        is_word = self.name.endswith("_OP") or self.literal[-1:].isalnum()
        return re.compile(f"(?:{self.pattern.to_regexp()})" + (r"(?![\w$.])" if is_word else ""), re.ASCII)

    @property
    def precedence(self) -> tuple[int, bool, int, str]:
        return -self.priority, not self.literal, -len(self.pattern.value), self.name


class StateLexer(Lexer):
    __future_interface__ = 2

    read_lines: Callable[[int, int], tuple[Any, int]]
    """Gives the ops of a run of lines, and where it ends."""

    def __init__(self, configuration: Any) -> None:
        self.terminals = {each.name: _Terminal(each) for each in configuration.terminals}
        self.candidates: dict[tuple[int, str], list[_Terminal]] = {}
        """By the parser's state and the next character."""
        self.offset = 0
        """Where the last token that the parser took began."""

    def lex(self, lexer_state: Any, parser_state: Any) -> Iterator[Any]:
        text, position, end = lexer_state.text
        stack, known = parser_state.state_stack, self.candidates
        skip: Any = _SPACE.match
        while (start := skip(text, position, end).end()) < end:
            if (candidates := known.get(key := (stack[-1], text[start]))) is None:
                candidates = known[key] = self._candidates(parser_state.parse_conf.states[stack[-1]], text[start])
            for terminal in candidates:
                if found := terminal.match(text, start, end):
                    content, position = self.read_lines(start, end) if terminal.is_lines else (found[0], found.end())
                    if content or not terminal.is_lines:
                        break
            else:
                raise NoTokenError(start, parser_state)
            yield Token(terminal.name, content, start)
            if terminal.name == "HEX_START":
                # No regular expression scans a model's weights as quickly as `find`, and they are not copied.
                position = text.find('"', position, end)
                if position < 0:
                    self.offset = start
                    raise ValueError("this string has no closing quote")
            self.offset = start
            if len(stack) > MAX_BRACKETS and _depth(parser_state.value_stack) > MAX_BRACKETS:
                raise ValueError(f"brackets nest deeper than the limit of {MAX_BRACKETS}")

    def _candidates(self, names: Iterable[str], first: str) -> list[_Terminal]:
        terminals = (self.terminals[name] for name in names if name in self.terminals)
        return sorted((each for each in terminals if each.literal[:1] in ("", first)), key=lambda each: each.precedence)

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
        return f"'{terminal.literal}'" if terminal and terminal.literal else _WORDS.get(name)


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
