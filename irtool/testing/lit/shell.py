"""Runs a test's commands in bash, where upstream's tools are irtool's own."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from irtool.files import read_text, write_text
from irtool.testing.lit import programs
from irtool.testing.lit.config import Settings
from irtool.testing.lit.paths import Paths
from irtool.testing.lit.script import Command
from irtool.testing.lit.tools import TOOLS

_IRTOOL = f"exec {shlex.quote(sys.executable)} -m irtool"
_TOOLS = {
    "irtool": f'{_IRTOOL} "$@"',
    **{tool: f'{_IRTOOL} {command} "$@"' for tool, command in TOOLS.items()},
    **{name: f'exec {shlex.join([sys.executable, "-IS", programs.__file__, name])} "$@"' for name in programs.PROGRAMS},
}
_RECORD = """record=$(mktemp "$LIT_RECORDS/$(cat "$LIT_STEP").XXXXXX")
printf '%s\\0' "$@" >"$record" && exec cat >>"$record\""""
_RECORDING_TOOLS = {"FileCheck": _RECORD, "irtool": f'[ "$1" = check ] && exec FileCheck "$@"\n{_TOOLS["irtool"]}'}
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
    unknown: list[str]
    """What looks like a substitution, but reached the shell as it is."""


def run_commands(
    commands: Sequence[Command], file: Path, settings: Settings, timeout: float, *, record: bool = False
) -> Finished:
    """Run `commands` in one shell, in a folder of their own, until one fails. With `record`, FileCheck only listens."""
    if os.name != "posix" or not shutil.which("bash"):
        raise ValueError("lit needs bash and a POSIX system; on Windows, run it in WSL")
    with tempfile.TemporaryDirectory(prefix="irtool-lit-", ignore_cleanup_errors=True) as name:
        root = Path(name)
        (tools := root / "bin").mkdir()
        (scratch := root / "scratch").mkdir()
        (records := root / "records").mkdir()
        for tool, body in (_TOOLS | _RECORDING_TOOLS if record else _TOOLS).items():
            (tools / tool).write_text(f"#!/bin/sh\n{body}\n", encoding="utf-8")
            (tools / tool).chmod(0o755)
        paths = Paths(file, scratch)
        environment = {
            **settings.environment,
            **paths.environment,
            "PATH": f"{tools}{os.pathsep}{settings.environment.get('PATH', os.defpath)}",
            "LIT_RECORDS": str(records),
            "LIT_STEP": str(step := root / "step"),
        }
        step.write_text("0")
        lines = [
            f'echo {index} >"$LIT_STEP"; eval {shlex.quote(paths.substituted(each.text))} || exit'
            for index, each in enumerate(commands)
        ]
        write_text(script := root / "script", "\n".join(["set -o pipefail"] * bool(settings.pipefail) + lines))
        status, output, errors = _bash(script, scratch, environment, timeout)
        parts = (read_text(each).split("\0") for each in sorted(records.iterdir(), key=lambda each: int(each.stem)))
        recordings = [Recording(arguments, text) for *arguments, text in parts]
        unknown = [name for each in commands for name in paths.unknown(each.text)]
        return Finished(status, commands[int(step.read_text() or 0)], output, errors, recordings, unknown)


def stop_all() -> None:
    for group in list(_running):
        _kill(group)


def _bash(script: Path, folder: Path, environment: dict[str, str], timeout: float) -> tuple[int | None, str, str]:
    # Files, not pipes, which a process left in the background would hold open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        shell = subprocess.Popen(
            [shutil.which("bash") or "bash", script],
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
