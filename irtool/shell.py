"""Commands for the user's shell, which is sh, or cmd on Windows."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress

_LAST_WORDS = 2000


def spelled(words: Iterable[str]) -> str:
    """The command line that gives a program these words."""
    if os.name == "posix":
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w.:/\\=-]+", word) else _quoted_for_cmd(word) for word in words)


def _quoted_for_cmd(word: str) -> str:
    return '"' + re.sub(r'(\\*)("|$)', lambda found: 2 * found[1] + 2 * found[2], word) + '"'


def run_command(command: str, seconds: float) -> tuple[int | None, str]:
    """The exit status, or None if the time ran out, and the end of what was printed on standard error."""
    with tempfile.TemporaryFile() as errors:
        nothing = subprocess.DEVNULL
        process = subprocess.Popen(
            command, shell=True, stdin=nothing, stdout=nothing, stderr=errors, start_new_session=True
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            if process.poll() is None:
                _kill_with_children(process.pid)
                process.wait()
        errors.seek(max(errors.seek(0, os.SEEK_END) - _LAST_WORDS, 0))
        return status, errors.read().decode(errors="replace").strip()


def _kill_with_children(pid: int) -> None:
    if os.name == "posix":
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
    else:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
