"""Shrinking a program that shows a fault."""

import _thread
import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from irtool import formats
from irtool.api.convert import convert
from irtool.api.opt import opt
from irtool.errors import Error, UsageError
from irtool.files import StrPath, write_text
from irtool.formats.extras import is_from_model_file
from irtool.formats.text import to_text
from irtool.ir import Op, clone, collect_diagnostics
from irtool.ir.crashes import naming_crashes
from irtool.passes.reduction import Reduction
from irtool.rewrite.pipeline import parse_steps

_WRONG_RESULT = re.compile(r"the pass '\S+' changes what|(?<=computes, )by the rule '\S+'|LiteRT, on its")


def reduce(
    module: Op,
    test: str | Callable[[Op], bool] | None = None,
    *,
    passes: Sequence[str] = (),
    converts: bool = False,
    validate: bool = False,
    error: str | None = None,
    timeout: float = 60,
    output: StrPath | None = None,
) -> Op:
    """The smallest program found that still shows a fault. `module` is left as it is.

    `test` tells whether a candidate shows it: a function, or a shell command that exits 0, with `{}` for the file.
    Or else the `passes`, and with `converts` a conversion to .tflite, must fail: with a message that matches `error`,
    or under `validate` by the same rule. A test that takes over `timeout` seconds has not shown the fault.

    The result is also written to `output`, and so is the best so far if the work is interrupted.
    """
    if bool(test) == bool(passes or converts) or bool(test) == bool(validate or error is not None):
        raise UsageError("give either --test, or --pass or --convert with --validate or --error")
    if output:
        formats.check_writable(output)
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(test, str):
            if "{}" not in test:
                raise UsageError("--test needs {} where the candidate's path goes")
            path = Path(folder, "candidate.tflite" if output and formats.is_tflite(output) else "candidate.mlir")
            shows = partial(_command_succeeds, test, path, timeout)
        else:
            model = Path(folder, "model.tflite") if converts else None
            shows = partial(_in_time, test or _Fails(passes, model, validate, error), timeout)
        if not shows(module):
            raise Error(f"the input does not show the fault{_why_not(test, timeout)}, so there is nothing to reduce")
        reduction = Reduction(module, shows)
        try:
            reduction.run()
        finally:
            if output:
                _write(reduction.best, output)
    return reduction.best


def wrong_result(error: Error) -> list[str]:
    """The words that say what gave a wrong result, if `error` is of validation finding one."""
    return _WRONG_RESULT.findall(str(error))


def _why_not(test: object, timeout: float) -> str:
    return f" (the test must exit 0 on it within {timeout:g} s)" if isinstance(test, str) else ""


def _write(module: Op, path: StrPath) -> None:
    if formats.is_tflite(path):
        formats.save(clone(module), path)
    else:
        write_text(path, to_text(module, debug_info=is_from_model_file(module)))


class _Fails:
    """Whether irtool itself fails on a program, in the way that it failed on the first."""

    def __init__(self, passes: Sequence[str], model: Path | None, validate: bool, error: str | None) -> None:
        self.steps, self.model, self.validate = parse_steps(passes), model, validate
        self.culprit: list[str] = []
        try:
            self.pattern = None if error is None else re.compile(error)
        except re.error as fault:
            raise UsageError(f"--error is no regular expression: {fault}") from None

    def __call__(self, module: Op) -> bool:
        try:
            with collect_diagnostics(), naming_crashes("irtool"):
                opt(module, *self.steps, validate=self.validate)
                if self.model:
                    convert(module, self.model, validate=self.validate)
        except Error as error:
            if self.pattern:
                messages = [each.message for each in getattr(error, "diagnostics", ())] or [str(error)]
                return any(map(self.pattern.search, messages))
            self.culprit = self.culprit or wrong_result(error)
            return bool(self.culprit) and wrong_result(error) == self.culprit
        return False


def _in_time(test: Callable[[Op], bool], seconds: float, module: Op) -> bool:
    with _time_limit(seconds):
        return bool(test(clone(module)))
    return False


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Ends the block as Ctrl-C would, which every platform has. Only the main thread can be stopped so."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        _thread.interrupt_main()

    timer = threading.Timer(seconds, expire)
    try:
        try:
            if threading.current_thread() is threading.main_thread():
                timer.start()
            yield
        finally:
            timer.cancel()
    except KeyboardInterrupt:
        if not expired.is_set():
            raise


def _command_succeeds(command: str, path: Path, seconds: float, module: Op) -> bool:
    try:
        with collect_diagnostics():
            _write(module, path)
    except Error:  # a .tflite file cannot hold every valid program
        return False
    quoted = shlex.quote(str(path)) if os.name == "posix" else f'"{path}"'
    nothing = subprocess.DEVNULL
    process = subprocess.Popen(
        command.replace("{}", quoted), shell=True, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True
    )
    try:
        return process.wait(seconds) == 0
    except subprocess.TimeoutExpired:
        return False
    finally:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
            process.wait()
