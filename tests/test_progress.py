import io
import sys
import threading

import pytest

from irtool import progress as module
from irtool.progress import progress, showing


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.painted = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "inner" in text:
            self.painted.set()
        return super().write(text)


def test_nested_work_shares_a_line_that_is_erased_after_a_fault(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(module, "_QUIET_SECONDS", 0)
    with pytest.raises(KeyError), showing("outer"):
        for item in progress("abc", "inner"):
            if item == "b":
                terminal.painted.clear()
                terminal.painted.wait(60)
                raise KeyError
    assert "outer: inner 1/3\r" in terminal.getvalue()
    assert terminal.getvalue().endswith("\r\x1b[K")


def test_a_pipe_gets_no_progress(monkeypatch, capsys):
    monkeypatch.setattr(module, "_QUIET_SECONDS", 0)
    assert list(progress("abc", "letters")) == ["a", "b", "c"]
    assert capsys.readouterr().err == ""
