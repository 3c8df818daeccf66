"""What a test file says of itself: its commands and its conditions. Faults are raised as ValueError."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from irtool.testing.filecheck.directives import KINDS, MODIFIERS
from irtool.testing.lit.conditions import holds, listed
from irtool.testing.lit.config import Settings
from irtool.testing.lit.substitutions import Substitutions

_KEYWORDS = "RUN|DEFINE|REDEFINE|XFAIL|REQUIRES|REQUIRES-ANY|UNSUPPORTED|ALLOW_RETRIES"
_KEYWORD = re.compile(rf"(?<![\w-])(?:({_KEYWORDS}):(.*)|COM:|(END)\.\s*$)")
_DIRECTIVE = re.compile(rf"^\W*([A-Za-z][\w-]*?)(-(?:{KINDS}|COUNT-\d+))?(?:{MODIFIERS})?:")
CHECKER = re.compile(r"""(?:\bFileCheck|\birtool\s+check)\b((?:"[^"]*"|'[^']*'|[^|&;])*)""")
_PREFIX_FLAG = re.compile(r"""-check-prefix(?:es)?[=\s]+["']?([\w,-]+)""")


@dataclass(frozen=True)
class Command:
    line: int
    text: str


class ScriptError(ValueError):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


@dataclass
class Script:
    commands: list[Command] = field(default_factory=list)
    """With all but the paths substituted."""
    written: list[str] = field(default_factory=list)
    """The commands and definitions as they stand, with both branches of each `%if`."""
    obstacles: list[str] = field(default_factory=list)
    """Why it is not run here."""
    should_fail: bool = False
    retries: int = 0


def read_script(text: str, settings: Settings) -> Script:
    script, features = Script(), settings.available_features
    steps = []
    for line, keyword, rest in _directives(text):
        try:
            if keyword in ("RUN", "DEFINE", "REDEFINE"):
                steps.append((line, keyword, rest))
                script.written.append(rest)
            else:
                _take_condition(script, keyword, rest, features)
        except ValueError as error:
            raise ScriptError(str(error), line) from None
    if not any(keyword == "RUN" for _, keyword, _ in steps):
        raise ValueError("it has no RUN line")
    substitutions = Substitutions(settings.substitutions, features, settings.recursiveExpansionLimit)
    # A test that is not for this machine may well redefine what only others have.
    for line, keyword, rest in () if script.obstacles else steps:
        try:
            if keyword == "RUN":
                script.commands.append(Command(line, substitutions.expand(rest).strip()))
            else:
                substitutions.define(rest, again=keyword == "REDEFINE")
        except ValueError as error:
            raise ScriptError(str(error), line) from None
    return script


def _take_condition(script: Script, keyword: str, text: str, features: set[str]) -> None:
    if keyword == "REQUIRES-ANY":
        raise ValueError("write 'REQUIRES: a || b' for REQUIRES-ANY")
    if keyword == "ALLOW_RETRIES":
        if not text.isdecimal():
            raise ValueError(f"ALLOW_RETRIES needs a number, not '{text}'")
        script.retries = int(text)
        return
    for condition in listed(text):
        is_true = holds(condition, features)
        if keyword == "XFAIL":
            script.should_fail |= is_true
        elif is_true != (keyword == "REQUIRES"):
            script.obstacles.append(f"is not for {condition}" if is_true else f"needs {condition}")


def _directives(text: str) -> Iterator[tuple[int, str, str]]:
    """The line, keyword and text of each. One that ends with a backslash goes on in the next of its keyword."""
    unfinished: dict[str, tuple[int, str]] = {}
    steps = {"RUN", "DEFINE", "REDEFINE"}
    for number, line in enumerate(text.split("\n"), start=1):
        if (found := _KEYWORD.search(line)) is None:
            continue
        keyword, rest, end = found.groups()
        if end or (keyword in steps and (steps - {keyword}) & unfinished.keys()):
            break
        if keyword:
            first, earlier = unfinished.pop(keyword, (number, ""))
            if (rest := f"{earlier} {_with_line_numbers(rest, number).strip()}".strip()).endswith("\\"):
                unfinished[keyword] = first, rest[:-1] if keyword == "RUN" else rest[:-1].rstrip()
            else:
                yield first, keyword, rest
    for keyword, (first, _) in unfinished.items():
        raise ScriptError(f"this {keyword} line is continued, but no {keyword} line comes next", first)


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


def idle_commands(text: str) -> str | None:
    """A complaint about the first RUN line that is switched off in a way that LLVM's lit does not heed."""
    for number, line in enumerate(text.split("\n"), start=1):
        found = _KEYWORD.search(line)
        if found and found[3]:
            break
        if "RUN:" in line and not (found and found[1]):
            return f"line {number} is not run, though LLVM's lit runs any line with 'RUN:' in it"
    return None


def idle_checks(text: str, commands: Sequence[str]) -> str | None:
    """A complaint about the first directive that no command looks for."""
    used = {prefix for each in commands for flags in CHECKER.findall(each) for prefix in prefixes_of(flags)}
    for number, line in enumerate(text.split("\n"), start=1):
        found = _DIRECTIVE.match(line)
        if found and found[1] not in used and (found[2] or re.fullmatch(r"CHECK(?:[-_\d].*)?", found[1])):
            return f"no RUN line uses the prefix {found[1]}, so line {number} checks nothing"
    return None
