"""Shrinking a program that shows a fault."""

import _thread
import errno
import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from irtool import formats
from irtool.api.convert import convert, op_count
from irtool.api.opt import opt
from irtool.errors import Error, UsageError
from irtool.files import StrPath, write_text
from irtool.formats.text import to_text
from irtool.ir import Diagnostic, Op, clone, collect_diagnostics
from irtool.ir.crashes import naming_crashes
from irtool.ir.diagnostics import report
from irtool.passes.reduction import Reduction
from irtool.passes.reduction.edits import located_ops
from irtool.passes.shapes.resize import resize
from irtool.rewrite.pipeline import parse_steps
from irtool.shell import run_command, spelled

_Trial = Callable[[Op], str | None]
"""None if a program shows the fault, and else what happens instead."""
_TOO_SLOW = "the test takes more than the {:g} seconds of --timeout"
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
    inputs: Mapping[Any, str] | None = None,
    samples: Mapping[Any, Any] | None = None,
    function: str | None = None,
    allow_custom_ops: bool = False,
    allow_flex_ops: bool = False,
) -> Op:
    """The smallest program found that still shows a fault. `module` is left as it is.

    `test` tells whether a candidate shows it: a function, or a shell command that exits 0, with `{}` for the file.
    Or else the `passes`, and with `converts` a conversion to .tflite, must fail: with a message that matches `error`,
    or under `validate` by the same rule. A test that takes over `timeout` seconds has not shown the fault.

    The result is also written to `output`, and so is the best so far if the work is interrupted. The keywords after it
    are those of `convert`.
    """
    if bool(test) == bool(passes or converts) or bool(test) == bool(validate or error is not None):
        raise UsageError("give either --test, or --pass or --convert with --validate or --error")
    if test and (samples or allow_custom_ops or allow_flex_ops):
        raise UsageError("--sample, --allow-custom-ops and --allow-flex-ops do not reach the command of --test")
    if (samples and not validate) or ((allow_custom_ops or allow_flex_ops) and not converts):
        raise UsageError("--sample needs --validate, and --allow-custom-ops and --allow-flex-ops need --convert")
    if function and not (inputs or samples):
        raise UsageError("--function serves only --input and --sample")
    if isinstance(test, str) and "{}" not in test:
        raise UsageError("--test needs {} where the candidate's path goes")
    if output:
        _check_writable(output)
    if inputs:
        resize(module := clone(module), inputs, function)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        trial: _Trial
        if isinstance(test, str):
            name = "candidate.tflite" if output and formats.is_tflite(output) else "candidate.mlir"
            trial = partial(_try_command, test, Path(folder, name), timeout)
        elif test:
            trial = partial(_in_time, lambda module: None if test(module) else "the test is false of it", timeout)
        else:
            to_model = partial(
                convert,
                output=Path(folder, "model.tflite"),
                allow_custom_ops=allow_custom_ops,
                allow_flex_ops=allow_flex_ops,
            )
            fails = _Fails(passes, to_model if converts else None, validate, error, samples, function)
            trial = partial(_in_time, fails, timeout)
        if instead := trial(module):
            raise Error(f"the input does not show the fault, so there is nothing to reduce: {instead}")
        reduction = Reduction(module, lambda candidate: trial(candidate) is None)
        try:
            reduction.run()
        except KeyboardInterrupt:
            report(Diagnostic("note", f"interrupted, with {op_count(reduction.best)} left"))
            raise
        finally:
            if output:
                _write(reduction.best, output)
    return reduction.best


def wrong_result(error: Error) -> list[str]:
    """The words that say what gave a wrong result, if `error` is of validation finding one."""
    return _WRONG_RESULT.findall(str(error))


def _check_writable(path: StrPath) -> None:
    """Before the work, which may take hours."""
    formats.check_writable(path)
    if os.path.isdir(path):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
    if path != "-" and (os.path.isfile(path) or not os.path.exists(path)):
        try:
            tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path))).close()
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _write(module: Op, path: StrPath) -> None:
    if formats.is_tflite(path):
        formats.save(clone(module), path)
    else:
        write_text(path, to_text(module, debug_info=bool(located_ops(module))))


class _Fails:
    """Whether irtool itself fails on a program, in the way that it failed on the first."""

    def __init__(
        self,
        passes: Sequence[str],
        to_model: Callable[..., object] | None,
        validate: bool,
        error: str | None,
        samples: Mapping[Any, Any] | None,
        function: str | None,
    ) -> None:
        self.steps, self.to_model, self.validate = parse_steps(passes), to_model, validate
        self.sampling = {"samples": samples, "function": function} if samples else {}
        self.culprit: list[str] = []
        try:
            self.pattern = None if error is None else re.compile(error)
        except re.error as fault:
            raise UsageError(f"--error is no regular expression: {fault}") from None

    def __call__(self, module: Op) -> str | None:
        if not self.sampling:
            return self._try(module)
        # The samples no longer fit a candidate whose arguments have changed.
        instead = self._try(clone(module), **self.sampling)
        return instead and self._try(module) and instead

    def _try(self, module: Op, **sampling: Any) -> str | None:
        try:
            with collect_diagnostics(), naming_crashes("irtool"):
                if self.steps:
                    opt(module, *self.steps, validate=self.validate, **sampling)
                if self.to_model:
                    self.to_model(module, validate=self.validate, **sampling)
        except Error as error:
            messages = [each.message for each in getattr(error, "diagnostics", ())] or [str(error)]
            if self.pattern:
                is_same = any(map(self.pattern.search, messages))
            else:
                self.culprit = self.culprit or wrong_result(error)
                is_same = bool(self.culprit) and wrong_result(error) == self.culprit
            return None if is_same else f"it fails in another way: {messages[0]}"
        return "nothing fails on it"


def _in_time(trial: _Trial, seconds: float, module: Op) -> str | None:
    with _time_limit(seconds):
        return trial(clone(module))
    return _TOO_SLOW.format(seconds)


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


def _try_command(command: str, path: Path, seconds: float, module: Op) -> str | None:
    try:
        with collect_diagnostics():
            _write(module, path)
    except Error as error:  # a .tflite file cannot hold every valid program
        return f"it cannot be written in the format of the output: {str(error).splitlines()[0]}"
    status, complaint = run_command(command.replace("{}", spelled([str(path)])), seconds)
    if status is None:
        return _TOO_SLOW.format(seconds)
    return f"the test exits with {status}, not 0" + (complaint and f", and says:\n{complaint}") if status else None
