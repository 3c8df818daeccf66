"""A lexer that tries only the terminals which the parser's state can take, each compiled on first need."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from irtool.syntax.parsed import Token
from irtool.syntax.table import END, Table

_SPACE = re.compile(r"[ \t\r\n]*+(?://[^\n]*+[ \t\r\n]*+)*+")
_WORD_GOES_ON = re.compile(r"[\w$.]", re.ASCII)
_WORDS = {
    END: "the end of the input",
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


class _Terminal:
    def __init__(self, name: str, pattern: str, literal: str, first: str, precedence: Any) -> None:
        self.name, self.pattern, self.literal, self.first, self.precedence = name, pattern, literal, first, precedence
        self.is_word = name.endswith("_OP") or literal[-1:].isalnum()

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(f"(?:{self.pattern})" + r"(?![\w$.])" * self.is_word, re.ASCII)


class Lexer:
    read_lines: Callable[[int, int], tuple[Any, int]]
    """Gives the ops of a run of lines, and where it ends."""

    def __init__(self, table: Table) -> None:
        self.states = table.states
        self.terminals = {each[0]: _Terminal(*each) for each in table.terminals}
        self.candidates: dict[tuple[int, str], list[_Terminal]] = {}
        """By the parser's state and the next character."""

    def token(self, text: str, position: int, end: int, state: int) -> tuple[int, Token | None, int]:
        """Where the next token starts, the token if the state can take any, and where it ends."""
        start = _SPACE.match(text, position, end).end()  # type: ignore[union-attr]
        if start == end:
            return position, Token(END, "", position), end
        if (candidates := self.candidates.get(key := (state, text[start]))) is None:
            candidates = self.candidates[key] = self._candidates(self.states[state], text[start])
        for terminal in candidates:
            if literal := terminal.literal:
                stop = start + len(literal)
                if text.startswith(literal, start, end) and not (
                    terminal.is_word and _WORD_GOES_ON.match(text, stop, end)
                ):
                    return start, Token(terminal.name, literal, start), stop
            elif found := terminal.regex.match(text, start, end):
                if terminal.name == "HEX_START":
                    return start, Token(terminal.name, found[0], start), _closing_quote(text, start, end)
                if terminal.name != "OP_LINES":
                    return start, Token(terminal.name, found[0], start), found.end()
                ops, stop = self.read_lines(start, end)
                if ops:
                    return start, Token(terminal.name, ops, start), stop
        return start, None, start

    def _candidates(self, names: Iterable[str], first: str) -> list[_Terminal]:
        terminals = (self.terminals[name] for name in names if name in self.terminals)
        return sorted((each for each in terminals if each.first in ("", first)), key=lambda each: each.precedence)

    def describe(self, names: Iterable[str]) -> str:
        """Words for a choice of terminals."""
        words = {word for name in names if (word := self._word(name))}
        for general, covered in _COVERED.items():
            words -= covered if general in words else set()
        *most, last = sorted(words) or ["something else"]
        return f"{', '.join(most)} or {last}" if most else last

    def _word(self, name: str) -> str | None:
        terminal = self.terminals.get(name)
        return f"'{terminal.literal}'" if terminal and terminal.literal else _WORDS.get(name)


class OpenStringError(Exception):
    """Its argument is where the string starts."""


def _closing_quote(text: str, start: int, end: int) -> int:
    """No regular expression scans a model's weights as quickly as `find`, and they are not copied."""
    if (position := text.find('"', start + 1, end)) < 0:
        raise OpenStringError(start)
    return position
