"""What a directive looks for: fixed text, `{{regexes}}` and `[[variables]]`. Faults are raised as ValueError."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import re2

from irtool.testing.filecheck.numbers import NAME, Format, Number, read_number, value_of
from irtool.testing.filecheck.posix import translate
from irtool.testing.filecheck.report import decoded, encoded

_BLOCK_START = re.compile(r"\{\{|\[\[(?!\[)")
_IN_VARIABLE = re.compile(r"\\.|\[|\]")
_VARIABLE = re.compile(rf"({NAME})(?::(.*))?", re.ASCII)


class Span(NamedTuple):
    start: int
    end: int


@dataclass
class Variables:
    strings: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, int] = field(default_factory=dict)
    # What the directives read so far declare, whether or not it has a value yet.
    string_names: set[str] = field(default_factory=set)
    formats: dict[str, Format] = field(default_factory=dict)

    def forget_local(self) -> None:
        self.strings = {name: value for name, value in self.strings.items() if name.startswith("$")}
        self.numbers = {name: value for name, value in self.numbers.items() if name.startswith("$")}


@dataclass(frozen=True)
class Regex:
    """Gives what it matches to the variable `name`, if there is one."""

    text: str
    name: str | None = None


@dataclass(frozen=True)
class Use:
    name: str


Piece = str | Regex | Use | Number


def read_pattern(text: str, line: int, variables: Variables) -> list[Piece]:
    pieces: list[Piece] = []
    position = 0
    while opener := _BLOCK_START.search(text, position):
        end = text.find("}}", opener.end()) if opener[0] == "{{" else _variable_end(text, opener.end())
        if end < 0:
            raise ValueError(f"'{opener[0]}' is never closed")
        body = text[opener.end() : end]
        try:
            piece = Regex(translate(body)) if opener[0] == "{{" else _variable(body, line, variables, pieces)
        except ValueError as error:
            raise ValueError(f"in {text[opener.start() : end + 2]}, {error}") from None
        pieces += [text[position : opener.start()], piece]
        position = end + 2
    return [*pieces, text[position:]]


def _variable_end(text: str, start: int) -> int:
    depth = 0
    for found in _IN_VARIABLE.finditer(text, start):
        if found[0] == "]" and depth == 0:
            return found.start() if text.startswith("]]", found.start()) else -1
        depth += (found[0] == "[") - (found[0] == "]")
    return -1


def _variable(body: str, line: int, variables: Variables, earlier: list[Piece]) -> Piece:
    if body.startswith("#") or re.fullmatch(r"@LINE(?:[+-]\d+)?", body):
        number = read_number(body.removeprefix("#"), line, variables.formats)
        if number.name in variables.string_names:
            raise ValueError(f"{number.name} is already a string variable")
        if any(isinstance(each, Number) and each.name in number.uses for each in earlier):
            raise ValueError("a numeric variable cannot be used in the directive that defines it")
        return number
    if (found := _VARIABLE.fullmatch(body)) is None:
        raise ValueError("expected [[NAME]] or [[NAME:regex]]; use CHECK{LITERAL} for brackets that are text")
    name, regex = found.groups()
    if regex is None:
        return Use(name)
    if name in variables.formats:
        raise ValueError(f"{name} is already a numeric variable")
    variables.string_names.add(name)
    return Regex(regex and translate(regex), name)


def find(pieces: list[Piece], text: bytes, within: Span, variables: Variables, ignore_case: bool) -> Span | None:
    """The leftmost, longest match, which also defines the pattern's variables."""
    if len(pieces) == 1 and isinstance(pieces[0], str) and not ignore_case:
        start = text.find(fixed := encoded(pieces[0]), *within)
        return Span(start, start + len(fixed)) if start >= 0 else None
    parts, groups, refers_back = ["(?mi)" if ignore_case else "(?m)"], dict[str, tuple[int, Piece]](), False
    count = 0
    for piece in pieces:
        if isinstance(piece, Use) and piece.name in groups:
            parts.append(f"(?:\\{groups[piece.name][0]})")
            refers_back = True
        elif isinstance(piece, Regex | Number) and piece.name:
            count += 1
            groups[piece.name] = count, piece
            parts.append(f"({_regex_of(piece, variables)})")
        else:
            parts.append(_regex_of(piece, variables))
    # A view, since `^` and `$` also match at the ends of the range.
    found = _compiled("".join(parts), refers_back).search(memoryview(text)[within.start : within.end])
    if found is None:
        return None
    for name, (group, piece) in groups.items():
        value = decoded(bytes(found[group]))
        if isinstance(piece, Number):
            variables.numbers[name] = piece.format.read(value)
        else:
            variables.strings[name] = value
    return Span(within.start + found.start(), within.start + found.end())


def substitution(piece: Piece, variables: Variables) -> str | None:
    """The one text that `piece` stands for, if there is just one."""
    match piece:
        case Use(name) if name not in variables.strings:
            raise ValueError(f"the variable {name} is not defined")
        case Use(name):
            return variables.strings[name]
        case Number(format, _, expression) if expression is not None:
            return format.spell(value_of(expression, variables.numbers))
    return piece if isinstance(piece, str) else None


def search_key(pieces: list[Piece], variables: Variables) -> tuple[str, ...] | None:
    """Equal for patterns that find the same spans now. None if a search changes what the pattern itself means."""
    defined = {piece.name for piece in pieces if isinstance(piece, Regex | Number)}
    used = {piece.name for piece in pieces if isinstance(piece, Use)}
    used.update(name for piece in pieces if isinstance(piece, Number) for name in piece.uses)
    try:
        if not defined & used:
            return tuple(_regex_of(piece, variables) for piece in pieces)
    except ValueError:
        pass
    return None


def _regex_of(piece: Any, variables: Variables) -> str:
    if (fixed := substitution(piece, variables)) is not None:
        return re.escape(fixed)
    return piece.format.regex if isinstance(piece, Number) else piece.text


@lru_cache(maxsize=256)
def _compiled(regex: str, refers_back: bool) -> Any:
    """RE2 takes the longest match, as POSIX does, in linear time. Only Python's engine can refer back."""
    options = re2.Options()
    options.encoding, options.longest_match, options.log_errors = re2.Options.Encoding.LATIN1, True, False
    try:
        return re.compile(encoded(regex)) if refers_back else re2.compile(encoded(regex), options)
    except (re.error, re2.error, RecursionError):
        raise ValueError("its regular expression is too large or nests too deeply") from None
