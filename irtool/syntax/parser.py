"""Text to IR, by one cached LALR parser."""

import gc
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

from irtool.errors import did_you_mean
from irtool.files import read_text
from irtool.ir import Attribute, Op, Source
from irtool.ir.registry import load_dialect, op_class
from irtool.progress import showing
from irtool.syntax.assembler import Assembler
from irtool.syntax.lalr import Automaton, NoParseError
from irtool.syntax.lexer import OpenStringError
from irtool.syntax.parsed import ParsedBlock, ParsedOp
from irtool.syntax.reader import Reader
from irtool.syntax.table import table_of

_WORD = re.compile(r'[%@^#!]?[\w$.]{1,40}|"[^"\n]{0,40}"?|.', re.DOTALL)
_ONLY_SPACE = re.compile(r"(?:\s++|//.*+)*+")
_extra_fragments: list[str] = []
_lock = threading.RLock()


def parse_module(source: Source) -> Op:
    """The module that `source` holds, or a new one around its ops. It is not yet verified."""
    with (
        _parsing(source) as parser,
        showing(lambda: f"parsing {parser.automaton.offset / (len(source.text) or 1):.0%}"),
    ):
        ops = parser.parse("file")
        if [op.name for op in ops] != ["builtin.module"]:
            ops = [ParsedOp("builtin.module", 0, regions=[[ParsedBlock(ops=ops)]])]
        module = Assembler(parser.reader).assemble(ops).terminator
    module.detach()
    return module


def parse_attribute(text: str) -> Attribute:
    with _parsing(Source("<attribute>", text)) as parser:
        return parser.parse("attribute")


def extend_grammar(fragment: str) -> None:
    """Add a plug-in's rules, written like the files in grammars/."""
    _extra_fragments.append(fragment)


def grammar() -> str:
    return _built_in_grammar() + "\n".join(_extra_fragments)


@cache
def _built_in_grammar() -> str:
    package = os.path.dirname(os.path.dirname(__file__))
    if not os.path.isdir(folder := os.path.join(package, "grammars")):
        folder = os.path.join(os.path.dirname(package), "grammars")
    stems = [name.removesuffix(".lark") for name in os.listdir(folder) if name.endswith(".lark")]
    # The rules that others extend come first.
    stems.sort(key=lambda stem: (stem not in ("core", "quant", "tf_type"), stem))
    return "\n".join(read_text(os.path.join(folder, f"{stem}.lark")) for stem in stems)


class _Parser:
    def __init__(self, grammar: str) -> None:
        self.reader = Reader()
        self.automaton = Automaton(table_of(grammar), self.reader)
        self.lexer = self.automaton.lexer
        self.lexer.read_lines = lambda start, end: self.reader.lines.read(start, end)

    def parse(self, rule: str) -> Any:
        try:
            return self.parse_within(0, len(self.reader.source.text), rule)
        except NoParseError as error:
            raise self.reader.fault(self._complaint(self.reader.source.text, error), error.offset) from None
        except OpenStringError as error:
            raise self.reader.fault("this string has no closing quote", error.args[0]) from None
        except ValueError as error:
            raise self.reader.fault(str(error), self.automaton.offset) from None

    def parse_within(self, start: int, end: int, rule: str) -> Any:
        return self.automaton.parse(self.reader.source.text, start, end, rule)

    def parse_line(self, start: int, end: int) -> ParsedOp | None:
        """The op that fills this part of the text, if one does."""
        try:
            return self.parse_within(start, end, "op")
        except (NoParseError, OpenStringError):
            return None

    @cached_property
    def generic_start(self) -> re.Pattern[str]:
        """A generic op up to its signature. The groups are its tokens."""
        tokens = (self.lexer.terminals[name].pattern for name in ("GENERIC_HEAD", "PROPERTIES", "DICTIONARY"))
        return re.compile("({})(?: ({}))?(?: ({}))?".format(*tokens), re.ASCII)

    @property
    def type_token(self) -> re.Pattern[str]:
        return self.lexer.terminals["TYPE"].regex

    def _complaint(self, text: str, error: NoParseError) -> str:
        offset = error.offset
        word = found[0] if (found := _WORD.match(text, offset)) and not _ONLY_SPACE.fullmatch(text, offset) else None
        if word and error.values and getattr(error.values[-1], "type", None) == "OP_START":
            if op_class(word):
                return f"'{word}' has no custom form; write it as \"{word}\"(...)"
            known = load_dialect(word.partition(".")[0]).op_names()
            return f"expected an op's name, found '{word}'{did_you_mean(word, known)}"
        shown = "the end of the input" if word is None else f"'{word}'" if word.isprintable() else repr(word)
        return f"expected {self.lexer.describe(self.automaton.acceptable(error))}, found {shown}"


@cache
def _idle_parsers(text: str) -> list[_Parser]:
    return []


@contextmanager
def _parsing(source: Source) -> Iterator[_Parser]:
    """A parser holds the state of one parse, so each nested or concurrent parse borrows its own."""
    idle = _idle_parsers(text := grammar())
    collecting = gc.isenabled()
    gc.disable()  # nothing that a parse makes is garbage
    with _lock:
        parser = idle.pop() if idle else _Parser(text)
    try:
        parser.reader.begin(source, parser)
        yield parser
    finally:
        parser.reader.begin(Source("", ""), parser)
        idle.append(parser)
        if collecting:
            gc.enable()
