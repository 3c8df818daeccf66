"""The substitutions that name files. They enter a command as variables, so the shell never reads a path as code."""

import os
import re
import sys
from pathlib import Path

_QUOTED_OR_NOT = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|(?:[^'"\\]|\\.)+""")
_READ_FILE = re.compile(r"%\{readfile:((?:%\{[^{}]*\}|[^{}])*)\}")
_NAMED = re.compile(r"%%|%\{[A-Za-z_/][\w:/-]*\}")


class Paths:
    def __init__(self, test: Path, scratch: Path) -> None:
        test = Path(os.path.abspath(test))
        stem = re.sub(r"[^\w.+-]", "_", test.name)  # tests hand %t on to scripts, unquoted
        values = {
            "%python": sys.executable,
            "%basename_t": stem,
            "%{s:basename}": test.name,
            "%{t:stem}": stem,
            "%{pathsep}": os.pathsep,
            "%{fs-sep}": os.sep,
            "%{fs-src-root}": test.anchor,
            "%{fs-tmp-root}": scratch.anchor,
        }
        letters = {"s": test, "S": test.parent, "p": test.parent, "t": scratch / f"{stem}.tmp", "T": scratch}
        for letter, path in letters.items():
            values |= dict.fromkeys((f"%{letter}", f"%/{letter}"), str(path))
            values |= dict.fromkeys((f"%{{{letter}:real}}", f"%{{/{letter}:real}}"), os.path.realpath(path))
            values[f"%:{letter}"] = str(path).removeprefix("/")
            values[f"%{{/{letter}:regex_replacement}}"] = re.sub("[&@]", r"\\\g<0>", str(path))
        self._variables = {name: f"LIT_PATH_{number}" for number, name in enumerate(values)}
        self._pattern = re.compile("|".join(["%%", _READ_FILE.pattern, *map(re.escape, values)]))
        self.environment = {self._variables[name]: value for name, value in values.items()}

    def substituted(self, command: str) -> str:
        return _QUOTED_OR_NOT.sub(self._in_stretch, command)

    def unknown(self, command: str) -> list[str]:
        """What looks like a substitution, but is none."""
        return [name for name in _NAMED.findall(self._pattern.sub("", command)) if name != "%%"]

    def _in_stretch(self, stretch: re.Match[str]) -> str:
        form = {"'": "'\"%s\"'", '"': "%s"}.get(stretch[0][0], '"%s"')

        def expansion(found: re.Match[str]) -> str:
            if found[1] is not None:  # a file that is missing ends the test, as no status of a `$(...)` would
                return form % f"$(cat {self.substituted(found[1])} || kill $$)"
            return "%" if found[0] == "%%" else form % f"${{{self._variables[found[0]]}}}"

        return self._pattern.sub(expansion, stretch[0])
