"""Nothing outside lit needs POSIX."""

import os
import re
from pathlib import Path

import pytest

import irtool
from irtool import files, shell

POSIX_ONLY = re.compile(
    r"^\s*(?:import|from) (?:fcntl|resource|pwd|grp|termios|tty|pty)\b|signal\.SIG(?!INT|TERM|_)|shlex\.(?:quote|join)"
    r"|os\.(?:fork|killpg|getuid|setsid|sysconf|uname|mkfifo|pread|O_NONBLOCK|sched_\w+)|/dev/null|mmap\.(?:MAP|MADV|PROT)_",
    re.MULTILINE,
)


def test_only_the_file_that_knows_of_windows_uses_what_it_lacks():
    package = Path(irtool.__file__).parent
    users = {each for each in package.rglob("*.py") if POSIX_ONLY.search(each.read_text(encoding="utf-8"))}
    assert {each.name for each in users if each.parent.name != "lit"} == {"shell.py"}


def test_words_are_quoted_for_cmd(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "name", "nt")
        line = shell.spelled(["C:\\a\\b.mlir", "a b\\", "x&y", 'say "hi"'])
    assert line == r'C:\a\b.mlir "a b\\" "x&y" "say ""hi"""'


def test_a_model_need_not_stay_mapped(command, monkeypatch):
    pytest.importorskip("ai_edge_litert")
    command("convert", "residual.mlir", "-o", "model.tflite")
    before = irtool.to_text(irtool.load("model.tflite"))
    monkeypatch.setattr(files, "KEEPS_FILES_MAPPED", False)
    module = irtool.load("model.tflite")
    Path("model.tflite").write_bytes(bytes(os.path.getsize("model.tflite")))
    assert irtool.to_text(module) == before
