"""Finds tests, runs them and judges them."""

import errno
import os
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from irtool.files import StrPath, read_text
from irtool.testing.lit.script import available_features, idle_checks, read_script
from irtool.testing.lit.shell import Finished, run_commands, stop_all

SUFFIXES = (".mlir", ".pbtxt", ".test")
DEFAULT_TIMEOUT = 120.0
_MOST_SHOWN = 20_000


class Verdict(StrEnum):
    PASS = "passed"
    XFAIL = "failed as expected"
    UNSUPPORTED = "unsupported"
    FAIL = "failed"
    XPASS = "passed unexpectedly"
    TIMEOUT = "timed out"
    UNRESOLVED = "malformed"

    @property
    def is_failure(self) -> bool:
        return self not in (Verdict.PASS, Verdict.XFAIL, Verdict.UNSUPPORTED)


@dataclass(frozen=True)
class Outcome:
    path: Path
    verdict: Verdict
    details: str = ""
    warning: str = ""


def is_test(path: Path) -> bool:
    """Folders named `Inputs` hold what tests read."""
    return path.suffix in SUFFIXES and "Inputs" not in path.parts


def discover(paths: Iterable[StrPath]) -> list[Path]:
    """The files named, and the tests in the folders named."""
    found: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        inside = (each for each in path.rglob("*") if is_test(each.relative_to(path)) and each.is_file())
        found += sorted(inside) if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def run_tests(
    paths: Iterable[Path],
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    features: Collection[str] = (),
    update: bool = False,
) -> Iterator[Outcome]:
    with ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
        try:
            yield from pool.map(lambda path: run_test(path, timeout, features, update), paths)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            stop_all()


def run_test(
    path: Path, timeout: float = DEFAULT_TIMEOUT, features: Collection[str] = (), update: bool = False
) -> Outcome:
    """With `update`, its CHECK lines are first written anew, unless it is meant to fail."""
    features = {*features, *available_features()}
    try:
        script = read_script(text := read_text(path))
        missing = [f"needs {each}" for each, holds in script.holding("REQUIRES", features).items() if not holds]
        missing += [f"is not for {each}" for each, holds in script.holding("UNSUPPORTED", features).items() if holds]
        should_fail = any(script.holding("XFAIL", features).values())
        if missing:
            return Outcome(path, Verdict.UNSUPPORTED, f"it {' and '.join(missing)}")
        if update and not should_fail:
            from irtool.testing.lit.update import update_checks  # it needs the parser

            if (finished := run_commands(script.commands, path, timeout, record=True)).status != 0:
                return Outcome(path, Verdict.FAIL, f"{account(path, finished)}\nThe file was left as it is.")
            update_checks(path, finished.recordings)
            script = read_script(text := read_text(path))
        finished = run_commands(script.commands, path, timeout)
    except (OSError, ValueError) as error:
        return Outcome(path, Verdict.UNRESOLVED, f"{path}: error: {error}")
    outcome, complaint = _judged(path, finished, timeout, should_fail), idle_checks(text, script.commands)
    return replace(outcome, warning=f"{path}: warning: {complaint}") if complaint else outcome


def _judged(path: Path, finished: Finished, timeout: float, should_fail: bool) -> Outcome:
    if finished.status is None:
        return Outcome(path, Verdict.TIMEOUT, account(path, finished, f"was still running after {timeout:g} seconds"))
    if finished.status:
        return Outcome(path, Verdict.XFAIL if should_fail else Verdict.FAIL, account(path, finished))
    if should_fail:
        return Outcome(path, Verdict.XPASS, f"{path}: error: it passes, but is marked XFAIL")
    return Outcome(path, Verdict.PASS)


def account(path: Path, finished: Finished, what: str = "") -> str:
    """Which command failed, and what was printed."""
    command, what = finished.command, what or f"ended with the status {finished.status}"
    printed = [text[:_MOST_SHOWN].rstrip() for text in (finished.output, finished.errors) if text.strip()]
    return "\n".join([f"{path}:{command.line}:1: error: this command {what}:", f"  {command.text}", *printed])
