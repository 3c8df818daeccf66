"""Runs a test's commands in bash, where upstream's tools are irtool's own."""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from irtool.files import read_text
from irtool.testing.lit.script import Command
from irtool.testing.lit.tools import TOOLS

_IRTOOL = f"exec {shlex.quote(sys.executable)} -m irtool"
_TOOLS = {
    "irtool": f'{_IRTOOL} "$@"',
    **{tool: f'{_IRTOOL} {command} "$@"' for tool, command in TOOLS.items()},
    # A command that is missing or killed has not failed in the way that a test expects.
    "not": '"$@"\nstatus=$?\n[ $status -gt 0 ] && [ $status -lt 126 ]',
}
_RECORD = """record=$(mktemp "$LIT_RECORDS/$(cat "$LIT_STEP").XXXXXX")
printf '%s\\0' "$@" >"$record" && exec cat >>"$record\""""
_RECORDING_TOOLS = {"FileCheck": _RECORD, "irtool": f'[ "$1" = check ] && exec FileCheck "$@"\n{_TOOLS["irtool"]}'}
_VARIABLES = {
    "%s": "LIT_FILE",
    "%S": "LIT_FOLDER",
    "%p": "LIT_FOLDER",
    "%t": "LIT_TEMP",
    "%T": "LIT_SCRATCH",
    "%python": "LIT_PYTHON",
}
_SUBSTITUTION = re.compile(r"%python|%[%sSptT]")
_QUOTED_OR_NOT = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|(?:[^'"\\]|\\.)+""")
_running: set[int] = set()


@dataclass(frozen=True)
class Recording:
    """What a call of FileCheck was given."""

    arguments: list[str]
    output: str


@dataclass(frozen=True)
class Finished:
    status: int | None
    """None if the time ran out."""
    command: Command
    """The last that was started."""
    output: str
    errors: str
    recordings: list[Recording]


def run_commands(commands: Sequence[Command], file: Path, timeout: float, *, record: bool = False) -> Finished:
    """Run `commands` in one shell, in a folder of their own, until one fails. With `record`, FileCheck only listens."""
    with tempfile.TemporaryDirectory(prefix="irtool-lit-", ignore_cleanup_errors=True) as name:
        root = Path(name)
        (tools := root / "bin").mkdir()
        (scratch := root / "scratch").mkdir()
        (records := root / "records").mkdir()
        for tool, body in (_TOOLS | _RECORDING_TOOLS if record else _TOOLS).items():
            (tools / tool).write_text(f"#!/bin/sh\n{body}\n", encoding="utf-8")
            (tools / tool).chmod(0o755)
        environment = os.environ | {
            "PATH": f"{tools}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "LIT_FILE": os.path.abspath(file),
            "LIT_FOLDER": os.path.abspath(file.parent),
            "LIT_TEMP": str(scratch / "temp"),
            "LIT_SCRATCH": str(scratch),
            "LIT_PYTHON": sys.executable,
            "LIT_RECORDS": str(records),
            "LIT_STEP": str(step := root / "step"),
        }
        step.write_text("0")
        lines = [
            f'echo {index} >"$LIT_STEP"; eval {shlex.quote(_substituted(each.text))} || exit'
            for index, each in enumerate(commands)
        ]
        status, output, errors = _bash("\n".join(["set -o pipefail", *lines]), scratch, environment, timeout)
        parts = (read_text(each).split("\0") for each in sorted(records.iterdir(), key=lambda each: int(each.stem)))
        recordings = [Recording(arguments, text) for *arguments, text in parts]
        return Finished(status, commands[int(step.read_text() or 0)], output, errors, recordings)


def stop_all() -> None:
    for group in list(_running):
        _kill(group)


def _bash(script: str, folder: Path, environment: dict[str, str], timeout: float) -> tuple[int | None, str, str]:
    # Files, not pipes, which a process left in the background would hold open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        shell = subprocess.Popen(
            ["bash", "-c", script],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        _running.add(shell.pid)
        try:
            status = shell.wait(timeout or None)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            _kill(shell.pid)
            shell.wait()
        output.seek(0)
        errors.seek(0)
        return status, output.read().decode(errors="replace"), errors.read().decode(errors="replace")


def _kill(group: int) -> None:
    _running.discard(group)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _substituted(command: str) -> str:
    """Paths come in as variables, quoted to suit their place, so that the shell never reads them as commands."""

    def in_stretch(stretch: re.Match[str]) -> str:
        form = {"'": "'\"${%s}\"'", '"': "${%s}"}.get(stretch[0][0], '"${%s}"')
        return _SUBSTITUTION.sub(lambda found: "%" if found[0] == "%%" else form % _VARIABLES[found[0]], stretch[0])

    return _QUOTED_OR_NOT.sub(in_stretch, command)
