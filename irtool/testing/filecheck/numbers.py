"""Numeric variables: `[[#%x,NAME: expression]]`. Faults are raised as ValueError."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from irtool.limits import MAX_NESTING

NAME = r"\$?[A-Za-z_]\w*"
_BLOCK = re.compile(
    rf"\s*(?:%(#?)(?:\.(\d{{1,2}}))?([udxX]?)\s*,)?\s*(?:({NAME})\s*:)?\s*(==)?\s*(.*?)\s*", re.ASCII | re.DOTALL
)
_TOKEN = re.compile(rf"{NAME}|@\w+|\d\w*|\S", re.ASCII)
_FUNCTIONS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1),
    "max": max,
    "min": min,
}


@dataclass(frozen=True)
class Format:
    conversion: str = "u"
    digits: int = 0
    prefix: str = ""

    @property
    def regex(self) -> str:
        digit = {"x": "0-9a-f", "X": "0-9A-F"}.get(self.conversion, "0-9")
        body = f"(?:[1{digit[1:]}][{digit}]*)?[{digit}]{{{self.digits}}}" if self.digits else f"[{digit}]+"
        return ("-?" if self.conversion == "d" else self.prefix) + body

    def spell(self, value: int) -> str:
        if value < 0 and self.conversion != "d":
            raise ValueError(f"{value} cannot be written in the unsigned format %{self.conversion}")
        return (
            "-" * (value < 0) + self.prefix + format(abs(value), f"0{self.digits}{self.conversion.replace('u', 'd')}")
        )

    def read(self, text: str) -> int:
        return int(text, 16 if self.conversion in "xX" else 10)


Expression = int | str | tuple[str, "Expression", "Expression"]
"""A number, a variable's name, or a function's name with its arguments."""


@dataclass(frozen=True)
class Number:
    """Matches the value of `expression`, or any number without one, and gives it to the variable `name`."""

    format: Format
    name: str | None
    expression: Expression | None
    uses: frozenset[str]


def read_number(text: str, line: int, formats: dict[str, Format]) -> Number:
    """`formats` holds each known variable's format, and gains that of a new one."""
    found = _BLOCK.fullmatch(text)
    assert found
    alternate, digits, conversion, name, constraint, rest = found.groups()
    if (constraint and not rest) or (alternate and conversion not in ("x", "X")):
        raise ValueError("'==' needs an expression" if constraint else "only hexadecimal formats take '#'")
    reader = _ExpressionReader(rest, line)
    expression = reader.whole() if rest else None
    implied = {formats.setdefault(each, Format()) for each in reader.uses}
    if not conversion and len(implied) > 1:
        raise ValueError("its variables differ in format, so it needs one of its own, as in [[#%u,...]]")
    format = Format(conversion or "u", int(digits or 0), "0x" if alternate else "")
    format = implied.pop() if implied and not conversion else format
    if name and formats.setdefault(name, format) != format:
        raise ValueError(f"{name} was defined with another format")
    return Number(format, name, expression, frozenset(reader.uses))


def value_of(expression: Expression, variables: Mapping[str, int]) -> int:
    if isinstance(expression, tuple):
        function, left, right = expression[0], value_of(expression[1], variables), value_of(expression[2], variables)
        if function == "div" and right == 0:
            raise ValueError("it divides by zero")
        return _FUNCTIONS[function](left, right)
    if isinstance(expression, str) and expression not in variables:
        raise ValueError(f"the numeric variable {expression} is not defined")
    return variables[expression] if isinstance(expression, str) else expression


class _ExpressionReader:
    def __init__(self, text: str, line: int) -> None:
        self.tokens = ["", *reversed(_TOKEN.findall(text))]
        self.line = line
        self.uses: set[str] = set()
        if len(self.tokens) > 4 * MAX_NESTING:
            raise ValueError(f"the expression is longer than the limit of {4 * MAX_NESTING} tokens")

    def whole(self) -> Expression:
        return self._sum(until="")

    def _sum(self, until: str) -> Expression:
        total = self._operand()
        while (token := self.tokens.pop()) in ("+", "-"):
            total = ("add" if token == "+" else "sub", total, self._operand())
        if token != until:
            raise ValueError(f"expected '+', '-' or {repr(until) if until else 'the end'}, found '{token}'")
        return total

    def _operand(self) -> Expression:
        token = self.tokens.pop()
        if token == "(":
            return self._sum(until=")")
        if token in _FUNCTIONS and self.tokens[-1] == "(":
            self.tokens.pop()
            return token, self._sum(until=","), self._sum(until=")")
        if token == "@LINE":
            return self.line
        if re.fullmatch(NAME, token):
            self.uses.add(token)
            return token
        sign, token = (-1, self.tokens.pop()) if token == "-" else (1, token)
        if not re.fullmatch(r"0[xX][0-9a-fA-F]+|0[0-7]*|[1-9]\d*", token):
            raise ValueError(f"expected a number or a variable, found '{token}'")
        return sign * int(token, 8 if token.isdigit() and token[0] == "0" else 0)
