"""Text to IR, by one cached LALR parser."""

import gc
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

from lark import Lark, UnexpectedToken

from irtool.errors import did_you_mean
from irtool.ir import Attribute, Op, Source
from irtool.ir.registry import load_dialect, op_class
from irtool.progress import showing
from irtool.syntax.assembler import Assembler
from irtool.syntax.lexer import NoTokenError, Span, StateLexer
from irtool.syntax.parsed import ParsedBlock, ParsedOp, Token
from irtool.syntax.reader import Reader

_START_RULES = ["file", "op", "attribute", "fine_type", "fine_dictionary"]
_WORD = re.compile(r'[%@^#!]?[\w$.]{1,40}|"[^"\n]{0,40}"?|.', re.DOTALL)
_FEW_LINES = 50
"""Compiling a pattern for whole ops pays only in a file with more distinct lines."""
_extra_fragments: list[str] = []
_lock = threading.RLock()


def parse_module(source: Source) -> Op:
    """The module that `source` holds, or a new one around its ops. It is not yet verified."""
    with _parsing(source) as parser, showing(lambda: f"parsing {parser.lexer.offset / (len(source.text) or 1):.0%}"):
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
    package = Path(__file__).parent.parent
    folder = package / "grammars" if (package / "grammars").is_dir() else package.parent / "grammars"
    # The rules that others extend come first.
    paths = sorted(folder.glob("*.lark"), key=lambda path: (path.stem not in ("core", "quant", "tf_type"), path.stem))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


class _Parser:
    def __init__(self, text: str) -> None:
        self.reader = Reader()
        self.lark = Lark(
            text,
            parser="lalr",
            lexer=StateLexer,
            transformer=self.reader,
            start=_START_RULES,
            cache=_cache_file(text),
        )
        self.lexer: StateLexer = self.lark.parser.lexer
        self.lexer.read_lines = lambda start, end: self.reader.lines.read(start, end)
        for rule in self.lark.rules:  # each reduction looks this up, and lark's own strings compare slowly
            rule.origin.name = str(rule.origin.name)

    def parse(self, rule: str) -> Any:
        text = self.reader.source.text
        try:
            return self.lark.parse(Span(text, 0, len(text)), rule)
        except NoTokenError as error:
            offset, state = error.offset, error.parser
        except UnexpectedToken as error:
            token: Any = error.token
            offset, state = token.start_pos if isinstance(token, Token) else len(text.rstrip()), error.state
        except ValueError as error:
            raise self.reader.fault(str(error), self.lexer.offset) from None
        raise self.reader.fault(self._complaint(text, offset, state), offset)

    def parse_within(self, start: int, end: int, rule: str) -> Any:
        return self.lark.parse(Span(self.reader.source.text, start, end), rule)

    def parse_line(self, start: int, end: int) -> ParsedOp | None:
        """The op that fills this part of the text, if one does."""
        if len(self.reader.lines.prototypes) > _FEW_LINES and (
            found := self._generic_op.fullmatch(self.reader.source.text, start, end)
        ):
            return self.reader.generic_line(found)
        try:
            return self.parse_within(start, end, "op")
        except (NoTokenError, UnexpectedToken):
            return None

    @cached_property
    def _generic_op(self) -> re.Pattern[str]:
        names = "GENERIC_HEAD", "PROPERTIES", "DICTIONARY", "TYPE", "TYPE"
        tokens = (self.lexer.terminals[name].pattern.to_regexp() for name in names)
        form = r"({})(?: ({}))?(?: ({}))? : \(((?:(?:{})(?:, (?!\))|(?=\))))*+)\) -> ({})"
        return re.compile(form.format(*tokens), re.ASCII)

    def types_in(self, text: str) -> list[str]:
        return self.lexer.terminals["TYPE"].regex.findall(text)

    def _complaint(self, text: str, offset: int, state: Any) -> str:
        word = found[0] if (found := _WORD.match(text, offset)) and not text[offset:].isspace() else None
        if word and state.value_stack and getattr(state.value_stack[-1], "type", None) == "OP_START":
            if op_class(word):
                return f"'{word}' has no custom form; write it as \"{word}\"(...)"
            known = load_dialect(word.partition(".")[0]).op_names()
            return f"expected an op's name, found '{word}'{did_you_mean(word, known)}"
        shown = "the end of the input" if word is None else f"'{word}'" if word.isprintable() else repr(word)
        return f"expected {self.lexer.expected(state)}, found {shown}"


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


def _cache_file(text: str) -> str | bool:
    """The user's own folder, since the file is a pickle. Without one, the table is built each time."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "irtool"
        folder.mkdir(parents=True, exist_ok=True)
        return str(folder / f"grammar-{crc32(text.encode()):08x}")
    return False
