"""What a test file says of itself: its commands and its conditions. Faults are raised as ValueError."""

import ast
import platform
import re
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec

from irtool.testing.filecheck.directives import KINDS, MODIFIERS

_KEYWORD = re.compile(r"(?<![\w-])(?:(RUN|XFAIL|REQUIRES|UNSUPPORTED):(.*)|COM:|(END)\.\s*$)")
_DIRECTIVE = re.compile(rf"^\W*([A-Za-z][\w-]*?)(-(?:{KINDS}|COUNT-\d+))?(?:{MODIFIERS})?:")
CHECKER = re.compile(r"""(?:\bFileCheck|\birtool\s+check)\b((?:"[^"]*"|'[^']*'|[^|&;])*)""")
_PREFIX_FLAG = re.compile(r"""-check-prefix(?:es)?[=\s]+["']?([\w,-]+)""")


@dataclass(frozen=True)
class Command:
    line: int
    text: str


@dataclass
class Script:
    commands: list[Command] = field(default_factory=list)
    conditions: dict[str, list[str]] = field(default_factory=lambda: {"XFAIL": [], "REQUIRES": [], "UNSUPPORTED": []})

    def holding(self, keyword: str, features: Collection[str]) -> dict[str, bool]:
        return {condition: _holds(condition, features) for condition in self.conditions[keyword]}


def read_script(text: str) -> Script:
    script = Script()
    for number, line in enumerate(text.split("\n"), start=1):
        if (found := _KEYWORD.search(line)) is None:
            continue
        keyword, rest, end = found.groups()
        if end:
            break
        if keyword == "RUN":
            rest = _with_line_numbers(rest, number)
            if script.commands and (last := script.commands[-1]).text.endswith("\\"):
                script.commands[-1] = Command(last.line, f"{last.text[:-1]} {rest.strip()}")
            else:
                script.commands.append(Command(number, rest.strip()))
        elif keyword:
            script.conditions[keyword] += [each.strip() for each in rest.split(",") if each.strip()]
    if not script.commands:
        raise ValueError("it has no RUN line")
    if script.commands[-1].text.endswith("\\"):
        raise ValueError(f"the RUN line at line {script.commands[-1].line} is continued, but none follows")
    return script


def _with_line_numbers(command: str, line: int) -> str:
    return re.sub(
        r"%\(line *([+-] *\d+)?\)", lambda found: str(line + int((found[1] or "0").replace(" ", ""))), command
    )


def prefixes_of(flags: str) -> list[str]:
    """The prefixes that FileCheck looks for when it is given `flags`."""
    return ",".join(_PREFIX_FLAG.findall(flags) or ["CHECK"]).split(",")


def prefix_of(line: str) -> str | None:
    """The prefix of the directive on `line`, if it looks like one."""
    return found[1] if (found := _DIRECTIVE.match(line)) else None


def idle_checks(text: str, commands: Sequence[Command]) -> str | None:
    """A complaint about the first directive that no command looks for."""
    used = {prefix for each in commands for flags in CHECKER.findall(each.text) for prefix in prefixes_of(flags)}
    for number, line in enumerate(text.split("\n"), start=1):
        found = _DIRECTIVE.match(line)
        if found and found[1] not in used and (found[2] or re.fullmatch(r"CHECK(?:[-_\d].*)?", found[1])):
            return f"no RUN line uses the prefix {found[1]}, so line {number} checks nothing"
    return None


def available_features() -> set[str]:
    extras = {"tflite": "ai_edge_litert", "graphdef": "google", "tensorflow": "tensorflow"}
    found = {feature for feature, module in extras.items() if find_spec(module)}
    return found | {"shell", f"system-{platform.system().lower()}"} | ({"graphviz"} if shutil.which("dot") else set())


def _holds(condition: str, features: Collection[str]) -> bool:
    def value(node: ast.expr) -> bool:
        match node:
            case ast.BoolOp(op, operands):
                return (all if isinstance(op, ast.And) else any)(map(value, operands))
            case ast.UnaryOp(ast.Not(), operand):
                return not value(operand)
            case ast.Constant(str(feature)):
                return feature in ("*", "true") or feature in features
        raise SyntaxError

    words = {"&&": "and", "||": "or", "!": "not", "(": "(", ")": ")"}
    spelled = " ".join(words.get(each, repr(each)) for each in re.findall(r"&&|\|\||[!()]|[^\s&|!()]+", condition))
    try:
        return value(ast.parse(spelled, mode="eval").body)
    except (SyntaxError, RecursionError):
        raise ValueError(f"'{condition}' is no condition of features, '&&', '||' and '!'") from None
