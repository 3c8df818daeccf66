"""Makes an outline of any text in one pass. It knows how names are defined, and nothing of types or attributes."""

import re
from contextlib import suppress

from irtool.ir import Isolated, Op, op_class
from irtool.ir.traits import Symbol, SymbolTable
from irtool.limits import MAX_NESTING
from irtool.lsp.outline import BLOCK, SYMBOL, VALUE, Name, Outline, Scope, Statement
from irtool.syntax.literals import unquote

_ID = r"[\w$.\-]++"
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_GAP = r"(?:\s++|//[^\n]*+)*+"
_RESULT = rf"%{_ID}(?:\s*+:\s*+\d++)?"
_TOKEN = re.compile(
    rf"""(?P<comment>//[^\n]*+)
    |(?P<results>{_RESULT}(?:\s*+,\s*+{_RESULT}){{0,999}}+\s*+=(?![ \t]*+%)[ \t]*+)
    |(?P<value>%(?P<value_name>{_ID})(?:\#(?P<number>\d{{1,9}}+))?)
    |(?P<generic>"[\w$.\-]*+"(?=\s*+\((?!\s*+["\#a-z])))
    |(?P<string>{_STRING}?)
    |(?P<open>\{{)|(?P<close>\}})
    |(?P<label>\^{_ID})
    |(?P<symbol>@(?:[\w$.]++|{_STRING}))
    |(?P<alias>[\#!][A-Za-z_][\w$.]*+<?)
    |(?P<sym_name>sym_name\s*+=\s*+(?P<quoted>{_STRING}))
    |(?P<binder>(?:reducer|as)\b)
    |(?P<custom>[A-Za-z_]\w*+\.[\w$.]*+|(?:module|return|call|call_indirect|constant|unrealized_conversion_cast)\b)
    |\w++(?:<[\w?*]*+>)?[ ,:()]*+""",
    re.VERBOSE | re.ASCII,
)
_NAMED = re.compile(f"%({_ID})", re.ASCII)
_DICTIONARY = re.compile(rf"{_GAP}(?:(?:[\w$.]++|{_STRING}){_GAP}[=,}}]|-\#)")
_PARENTHESIS = re.compile(rf"//[^\n]*+|{_STRING}|[()]|\n\s*+(?:\^|%{_ID} = )")
_NEXT = re.compile(rf"{_GAP}(.?)", re.DOTALL)
_FULL_NAMES = {"module": "builtin.module", "unrealized_conversion_cast": "builtin.unrealized_conversion_cast"}


def scan(text: str) -> Outline:
    return _Scanner(text).run()


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.scope = Scope(None, None, -1, len(text), is_table=True)
        self.outline = Outline(self.scope)
        self.awaited: Statement | None = None
        """One whose results were seen, but not yet its name."""
        self.arguments: tuple[Scope, int] = self.scope, 0
        """Up to this offset, each value is an argument of this scope."""

    def run(self) -> Outline:
        handlers = {name: getattr(self, f"_{name}", None) for name in _TOKEN.groupindex}
        for token in _TOKEN.finditer(self.text):
            if token.lastgroup and (handler := handlers[token.lastgroup]):
                handler(token)
        while self.scope.parent:
            self._leave(len(self.text))
        self._end_statement(len(self.text))
        return self.outline

    # Statements and scopes

    def _results(self, token: re.Match[str]) -> None:
        self._leave_dictionaries(token.start())
        self.awaited = self._begin(token.start(), token.end())
        for each in _NAMED.finditer(self.text, *token.span()):
            self._note(VALUE, each[1], each.span(), self.scope)

    def _generic(self, token: re.Match[str]) -> None:
        self._op(token[0][1:-1], token)

    def _custom(self, token: re.Match[str]) -> None:
        self._op(token[0] if "." in token[0] else _FULL_NAMES.get(token[0], f"func.{token[0]}"), token)

    def _op(self, name: str, token: re.Match[str]) -> None:
        start, statement = token.start(), self.awaited
        if _is(name, Symbol) and not self.text[self.text.rfind("\n", 0, start) + 1 : start].strip():
            self._close_function(start)
        if self.scope.is_dictionary:
            return
        if statement is None or _NEXT.match(self.text, statement.name_start).start(1) != start:  # type: ignore[union-attr]
            statement = self._begin(start, start)
        statement.name, statement.name_start, statement.name_end, self.awaited = name, start, token.end(), None

    def _close_function(self, offset: int) -> None:
        """Functions do not nest, so an open one lacks a brace."""
        owners = [scope.owner for scope in self.scope.searched(VALUE)]
        if (function := owners[-1]) and _is(function.name, Symbol):
            while self.scope is not function.scope:
                self._leave(offset)

    def _begin(self, start: int, name_start: int) -> Statement:
        self._end_statement(start)
        self.scope.last = statement = Statement("", start, name_start, name_start, self.scope)
        self.outline.statements.append(statement)
        return statement

    def _end_statement(self, offset: int) -> None:
        if statement := self.scope.last:
            comments = reversed(self.outline.comments)
            while True:
                start, end = next(comments, (0, -1))
                while offset > max(end, statement.start) and self.text[offset - 1].isspace():
                    offset -= 1
                if offset != end:
                    break
                offset = start
            statement.end, self.scope.last = max(offset, statement.name_end), None

    def _inside(self) -> Scope:
        if (statement := self.scope.last) is None:
            return self.scope
        if statement.inner is None:
            isolated, table = _is(statement.name, Isolated), _is(statement.name, SymbolTable)
            statement.inner = Scope(self.scope, statement, is_isolated=isolated, is_table=table)
        return statement.inner

    def _open(self, token: re.Match[str]) -> None:
        owner = self.scope.last or (self.scope.owner if self.scope.is_dictionary else None)
        is_dictionary = self.scope.is_dictionary or bool(_DICTIONARY.match(self.text, token.end()))
        self.scope = Scope(self._inside(), owner, token.start(), is_dictionary=is_dictionary)
        self.outline.braces.append(self.scope)

    def _close(self, token: re.Match[str]) -> None:
        if self.scope.parent:
            self._leave(token.start())

    def _leave(self, offset: int) -> None:
        self._end_statement(offset)
        self.scope.end, parent = offset, self.scope.parent
        assert parent
        self.scope = parent.owner.scope if parent.owner and parent.owner.inner is parent else parent

    def _leave_dictionaries(self, offset: int) -> None:
        while self.scope.is_dictionary:
            self._leave(offset)

    def _comment(self, token: re.Match[str]) -> None:
        self.outline.comments.append(token.span())

    # Names

    def _note(self, sigil: str, text: str, span: tuple[int, int], defined_in: Scope | None = None) -> Name:
        statement = self.scope.last or self.scope.owner
        name = Name(sigil, text, *span, defined_in or self.scope, statement, defined_in is not None)
        if defined_in:
            defined_in.definitions.setdefault((sigil, text), name)
        self.outline.names.append(name)
        return name

    def _value(self, token: re.Match[str]) -> None:
        scope, until = self.arguments
        # In `iter_args(%sum = %zero)` and its kin, the op names an argument of its regions.
        defined_in = scope if token.start() < until else self._inside() if self._after(token.end()) == "=" else None
        name = self._note(VALUE, token["value_name"], (token.start(), token.end("value_name")), defined_in)
        name.number = int(token["number"]) if token["number"] else None

    def _binder(self, token: re.Match[str]) -> None:
        if not self.scope.is_dictionary:
            named = _NAMED.search(self.text, token.end(), token.end() + 200) if token[0] == "as" else None
            self.arguments = self._inside(), named.end() if named else self._past_parentheses(token.end())

    def _label(self, token: re.Match[str]) -> None:
        end = self._past_parentheses(token.end())
        if is_definition := self._after(end) == ":":
            self._leave_dictionaries(token.start())
            self._end_statement(token.start())
            self.arguments = self.scope, end
        self._note(BLOCK, token[0][1:], token.span(), self.scope if is_definition else None)

    def _symbol(self, token: re.Match[str]) -> None:
        statement, text = self.scope.last, _unquoted(token[0][1:])
        if statement and self._follows_name(statement, token.start()):
            if _is(statement.name, Symbol) or _is(statement.name, SymbolTable):
                self._define_symbol(statement, text, token.span())
                self.arguments = self._inside(), self._past_parentheses(token.end())
                return
            if statement.name.endswith("hlo.custom_call"):  # its target is a string that is spelled as a symbol
                return
        previous = self.outline.names[-1] if self.outline.names else None
        name = self._note(SYMBOL, text, token.span())
        if previous and previous.sigil == SYMBOL and self.text[previous.end : token.start()].strip() == "::":
            name.within = previous

    def _follows_name(self, statement: Statement, offset: int) -> bool:
        between = self.text[statement.name_end : offset] if offset - statement.name_end < 200 else "far"
        return between.strip() in ("", "public", "private", "nested")

    def _sym_name(self, token: re.Match[str]) -> None:
        if (statement := self.scope.owner) and self.scope.is_dictionary and self.scope.parent is statement.inner:
            self._define_symbol(statement, _unquoted(token["quoted"]), token.span("quoted"))

    def _define_symbol(self, statement: Statement, text: str, span: tuple[int, int]) -> None:
        statement.symbol = self._note(SYMBOL, text, span, next(statement.scope.searched(SYMBOL)))

    def _alias(self, token: re.Match[str]) -> None:
        if "." in token[0] or token[0].endswith("<"):  # a dialect's own
            return
        if is_definition := self.scope.parent is None and self._after(token.end()) == "=":
            self._end_statement(token.start())
        self._note(token[0][0], token[0][1:], token.span(), self.scope if is_definition else None)

    def _after(self, offset: int) -> str:
        return _NEXT.match(self.text, offset)[1]  # type: ignore[index]

    def _past_parentheses(self, offset: int) -> int:
        """The end of the groups that start at `offset`. One that is left open ends at the next op or label."""
        while self._after(offset) == "(":
            depth = 0
            for found in _PARENTHESIS.finditer(self.text, offset):
                depth += (found[0] == "(") - (found[0] == ")")
                if depth > MAX_NESTING or (depth and found[0][0] == "\n"):
                    return found.start()
                if not depth and found[0] == ")":
                    offset = found.end()
                    break
            else:
                return len(self.text)
        return offset


def _is(name: str, trait: type[Op]) -> bool:
    return issubclass(op_class(name) or Op, trait)


def _unquoted(text: str) -> str:
    with suppress(ValueError):
        return unquote(text) if text.startswith('"') else text
    return text
