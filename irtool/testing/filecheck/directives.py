"""Finds the directives in a file of checks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from irtool.errors import UsageError
from irtool.testing.filecheck.numbers import NAME, Number, read_number, value_of
from irtool.testing.filecheck.patterns import Piece, Regex, Use, Variables, read_pattern
from irtool.testing.filecheck.report import CheckError, Place, Text

KINDS = "NEXT|SAME|NOT|DAG|LABEL|EMPTY"
MODIFIERS = r"\{\s*LITERAL\s*(?:,\s*LITERAL\s*)*\}"
_SUFFIX = (
    rf"(?:-(?P<kind>{KINDS})|-COUNT-(?P<count>\d+))?(?P<literal>{MODIFIERS})?:"
    r"|(?P<faulty>-COUNT-|-(?:DAG|NEXT|SAME|EMPTY)-NOT:|-NOT-(?:DAG|NEXT|SAME|EMPTY):)"
)


@dataclass(frozen=True, kw_only=True)
class Options:
    """FileCheck's flags."""

    prefixes: Sequence[str] = ()
    comment_prefixes: Sequence[str] = ()
    definitions: Sequence[str] = ()
    implicit_check_not: Sequence[str] = ()
    match_full_lines: bool = False
    strict_whitespace: bool = False
    enable_var_scope: bool = False
    ignore_case: bool = False
    allow_empty: bool = False
    allow_unused_prefixes: bool = False
    allow_deprecated_dag_overlap: bool = False
    dump_input: Literal["always", "fail", "never"] = "fail"
    dump_input_context: int = 5
    dump_input_filter: Literal["all", "annotation-full", "annotation", "error"] | None = None
    """By default `all` if the input is always dumped, and else `error`."""
    verbosity: int = 0
    """1 tells of each match; 2 also of each search that rightly found nothing, and of each match passed over."""
    color: bool = False

    def spaced(self, text: str) -> str:
        return text if self.strict_whitespace else re.sub(r"\t[ \t]*| [ \t]+", " ", text)


@dataclass(frozen=True)
class Directive:
    name: str
    kind: str  # one of KINDS, "" for a plain one, or "END" for the end of the input
    pattern: list[Piece]
    place: Place
    count: int = 1
    preceding: Sequence["Directive"] = ()
    """The DAG and NOT directives since the last of another kind."""


def read_directives(checks: Text, options: Options) -> tuple[list[Directive], Variables]:
    variables = _defined(options.definitions)
    implicit = [
        _directive(
            "--implicit-check-not", "NOT", text, Place(Text("<flag>", text, options.color), 1, 0), variables, options
        )
        for text in options.implicit_check_not
    ]
    directives, pending, unused = list[Directive](), list(implicit), list(options.prefixes or ["CHECK"])
    for found, place in _occurrences(checks, options):
        name, kind, count = found[0].removesuffix(":"), found["kind"] or "", int((found["count"] or "1")[:12])
        unused = [prefix for prefix in unused if prefix != found["prefix"]]
        if found["faulty"] or count < 1:
            advice = "a positive count and a colon" if "-COUNT-" in name else "-NOT alone, which combines with nothing"
            raise CheckError(place.say("error", f"{name} needs {advice}"))
        if kind in ("NEXT", "SAME", "EMPTY") and not directives:
            raise CheckError(place.say("error", f"{name} needs an earlier match to follow"))
        text = options.spaced(found.string[found.end() :])
        each = _directive(name, kind, text, place, variables, options, literal=bool(found["literal"]))
        if kind in ("DAG", "NOT"):
            pending.append(each)
        else:
            directives.append(Directive(name, kind, each.pattern, place, count, pending))
            pending = list(implicit)
    none_found = len(unused) == len(options.prefixes or ["CHECK"])
    if unused and (none_found or not options.allow_unused_prefixes) and (options.prefixes or not implicit):
        raise CheckError(f"{checks.name}: error: there is no directive with the prefix {' or '.join(unused)}")
    if pending:
        directives.append(Directive("", "END", [], pending[-1].place, preceding=pending))
    return directives, variables


def _occurrences(checks: Text, options: Options) -> Iterator[tuple[re.Match[str], Place]]:
    prefixes, comments = options.prefixes or ["CHECK"], options.comment_prefixes or ["COM", "RUN"]
    for prefix in (everything := [*prefixes, *comments]):
        if not re.fullmatch(r"[\w-]+", prefix, re.ASCII) or everything.count(prefix) > 1:
            raise UsageError(f"the prefix '{prefix}' is given twice, or is not made of letters, digits, '-' and '_'")
    longest_first = "|".join(sorted(prefixes, key=len, reverse=True))
    start = re.compile(
        rf"(?<![\w-])(?:(?:{'|'.join(comments)}):|(?P<prefix>(?>{longest_first}))(?:{_SUFFIX}))", re.ASCII
    )
    for number, line in enumerate(checks.lines, start=1):
        if (found := start.search(line)) and found["prefix"]:
            yield found, Place(checks, number, len(line) - len(line[found.end() :].lstrip()))


def _directive(
    name: str, kind: str, text: str, place: Place, variables: Variables, options: Options, literal: bool = False
) -> Directive:
    if not (options.strict_whitespace and options.match_full_lines):
        text = text.strip(" \t")
    try:
        if bool(text) == (kind == "EMPTY"):
            raise ValueError("it takes no pattern" if text else "it needs a pattern")
        pattern: list[Piece] = [text] if literal else read_pattern(text, place.line, variables)
        if kind == "LABEL" and any(map(_involves_variable, pattern)):
            raise ValueError("it may neither define nor use a string variable, nor use a numeric one")
    except ValueError as error:
        raise CheckError(place.say("error", f"{name}: {error}")) from None
    if kind == "EMPTY":
        pattern = [Regex(r"\n$")]
    elif options.match_full_lines and kind != "NOT" and not literal:
        margin = "" if options.strict_whitespace else " *"
        pattern = [Regex(f"^{margin}"), *pattern, Regex(f"{margin}$")]
    return Directive(name, kind, pattern, place)


def _involves_variable(piece: Piece) -> bool:
    if isinstance(piece, Number):
        return piece.expression is not None
    return isinstance(piece, Use) or (isinstance(piece, Regex) and piece.name is not None)


def _defined(definitions: Sequence[str]) -> Variables:
    variables = Variables()
    for definition in definitions:
        name, equals, value = definition.partition("=")
        try:
            if not equals or not (name.startswith("#") or re.fullmatch(NAME, name, re.ASCII)):
                raise ValueError("expected NAME=TEXT or #NAME=NUMBER")
            if not name.startswith("#"):
                variables.strings[name] = value
                variables.string_names.add(name)
                continue
            number = read_number(f"{name[1:]}:{value}", 0, variables.formats)
            if not number.name or number.expression is None:
                raise ValueError("expected #NAME=NUMBER")
            variables.numbers[number.name] = value_of(number.expression, variables.numbers)
        except ValueError as error:
            raise UsageError(f"in -D{definition}, {error}") from None
    return variables
