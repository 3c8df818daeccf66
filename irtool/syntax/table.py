"""The LALR table of a grammar, as plain data. lark builds it once; loading it then takes no time and no lark."""

import marshal
import os
import re
from contextlib import suppress
from typing import Any, NamedTuple
from zlib import crc32

from irtool.files import read_bytes, replacing

START_RULES = ["file", "op", "attribute", "fine_type", "fine_dictionary"]
END = "$END"
_FORMAT = 1
_FIRST_CHARACTER = re.compile(r"(?:\\([^\w\s])|([^\\(\[.^$|*+?{]))(?![*?{])")
_FLAT_PIECES = re.compile(r"\\.|\[(?:\\.|[^\]\\])*+\]|.", re.DOTALL)


class Table(NamedTuple):
    states: list[dict[str, int]]
    """For each symbol, the state to shift to, or else the complement of the production to reduce by."""
    productions: list[tuple[str, int, str, bool, list[tuple[int, bool] | None]]]
    """The rule, its length, its callback's name, whether a lone child stands for it, and its children.

    A child is a position and whether its own children are spliced in, or None for an absent optional part.
    """
    terminals: list[tuple[str, str, str, str, tuple[int, bool, int, str]]]
    """The name, the pattern, the text if it is a literal, the first character if that is fixed, and the precedence."""
    entries: dict[str, tuple[int, int]]
    """For each start rule, its first and its last state."""


def table_of(grammar: str) -> Table:
    path = cache_file(grammar)
    with suppress(OSError, EOFError, ValueError, TypeError):
        if path and (cached := marshal.loads(read_bytes(path)))[:2] == (_FORMAT, grammar):
            return Table(*cached[2])
    table = _built(grammar)
    if path:
        with suppress(OSError), replacing(path) as file:
            marshal.dump((_FORMAT, grammar, tuple(table)), file)
    return table


def cache_file(grammar: str) -> str | None:
    """In the user's own folder. Without one, the table is built each time."""
    folder = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "irtool")
    with suppress(OSError):
        if not folder.startswith("~"):
            os.makedirs(folder, exist_ok=True)
            return os.path.join(folder, f"table-{crc32(grammar.encode()):08x}")
    return None


def analysed(grammar: str, **options: Any) -> Any:
    """lark's parser for the grammar. It is given no lexer, since irtool's tries only what each state can take."""
    from lark import Lark
    from lark.lexer import Lexer

    class NoLexer(Lexer):
        def __init__(self, configuration: Any) -> None:
            pass

        def lex(self, *arguments: Any) -> Any:
            raise NotImplementedError

    return Lark(grammar, parser="lalr", lexer=NoLexer, start=START_RULES, **options)


def _built(grammar: str) -> Table:
    lark = analysed(grammar)
    table, numbers = lark.parser.parser._parse_table, {rule: number for number, rule in enumerate(lark.rules)}
    states = [
        {str(symbol): step if isinstance(step, int) else ~numbers[step] for symbol, (_, step) in actions.items()}
        for _, actions in sorted(table.states.items())
    ]
    entries = {rule: (table.start_states[rule], table.end_states[rule]) for rule in START_RULES}
    return Table(states, list(map(_production, lark.rules)), list(map(_terminal, lark.terminals)), entries)


def _production(rule: Any) -> tuple[str, int, str, bool, list[tuple[int, bool] | None]]:
    children: list[tuple[int, bool] | None] = []
    symbols = enumerate(rule.expansion)
    for is_absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if is_absent:
            children.append(None)
        else:
            position, symbol = next(symbols)
            if rule.options.keep_all_tokens or not (symbol.is_term and symbol.filter_out):
                children.append((position, not symbol.is_term and symbol.name.startswith("_")))
    name = str(rule.origin.name)
    return name, len(rule.expansion), str(rule.alias or name), bool(rule.options.expand1 and not rule.alias), children


def _terminal(terminal: Any) -> tuple[str, str, str, str, tuple[int, bool, int, str]]:
    name, pattern = str(terminal.name), terminal.pattern.to_regexp()
    literal = str(terminal.pattern.value) if terminal.pattern.type == "str" else ""
    precedence = -terminal.priority, not literal, -len(terminal.pattern.value), name
    return name, str(pattern), literal, literal[:1] or _first_character(pattern), precedence


def _first_character(pattern: str) -> str:
    depth = 0
    for piece in _FLAT_PIECES.findall(pattern):
        depth += (piece == "(") - (piece == ")")
        if piece == "|" and not depth:
            return ""
    return found[1] or found[2] if (found := _FIRST_CHARACTER.match(pattern)) else ""
