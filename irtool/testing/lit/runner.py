"""Finds tests, runs them and judges them."""

import errno
import os
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from irtool.errors import counted
from irtool.files import StrPath, read_text
from irtool.testing.lit.config import LOCAL_CONFIG, Config, Settings, config_of
from irtool.testing.lit.script import ScriptError, idle_checks, idle_commands, read_script
from irtool.testing.lit.shell import Finished, run_commands, stop_all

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


def is_test(path: Path, root: Path, features: Collection[str] = ()) -> bool:
    """Whether a search of `root` takes this file. A faulty `lit.local.cfg` counts as a test, so that it fails."""
    for each in (path, *path.parents):
        if each == root:
            break
        if each.name == "Inputs" or each.name in config_of(each.parent, features).settings.excludes:
            return False
    return _has_a_verdict(path, config_of(path.parent, features))


def discover(paths: Iterable[StrPath], features: Collection[str] = ()) -> list[Path]:
    """The files named, and the tests in the folders named."""
    found: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        found += sorted(_tests_in(path, features)) if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def _tests_in(folder: Path, features: Collection[str]) -> Iterator[Path]:
    config = config_of(folder, features)
    for path in folder.iterdir():
        if path.name != "Inputs" and path.name not in config.settings.excludes:
            if path.is_dir() and not path.is_symlink():
                yield from _tests_in(path, features)
            elif _has_a_verdict(path, config) and path.is_file():
                yield path


def _has_a_verdict(path: Path, config: Config) -> bool:
    if path.name == LOCAL_CONFIG:
        return config.faulty_file == Path(os.path.abspath(path))
    return path.name.endswith(tuple(config.settings.suffixes))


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
    try:
        config = config_of(path.parent, features)
        if config.fault:
            return Outcome(path, Verdict.UNRESOLVED, config.fault)
        outcome, complaints = _run(path, config.settings, timeout, update)
    except (OSError, ValueError) as error:
        place = f"{path}:{error.line}:1" if isinstance(error, ScriptError) else path
        return Outcome(path, Verdict.UNRESOLVED, f"{place}: error: {error}")
    if config.suite_file and outcome.verdict is not Verdict.PASS:
        complaints.append(f"{config.suite_file} is not read; put its features and substitutions in a {LOCAL_CONFIG}")
    return replace(outcome, warning="\n".join(f"{path}: warning: {each}" for each in complaints))


def _run(path: Path, settings: Settings, timeout: float, update: bool) -> tuple[Outcome, list[str]]:
    """With what there is to warn of."""
    if settings.unsupported:
        return Outcome(path, Verdict.UNSUPPORTED, f"a {LOCAL_CONFIG} sets config.unsupported"), []
    script = read_script(text := read_text(path), settings)
    if script.obstacles:
        return Outcome(path, Verdict.UNSUPPORTED, f"it {' and '.join(script.obstacles)}"), []
    if update and not script.should_fail:
        from irtool.testing.lit.update import update_checks  # it needs the parser

        if (finished := run_commands(script.commands, path, settings, timeout, record=True)).status != 0:
            return Outcome(path, Verdict.FAIL, f"{account(path, finished)}\nThe file was left as it is."), []
        update_checks(path, finished.recordings)
        script = read_script(text := read_text(path), settings)
    failures = 0
    while (finished := run_commands(script.commands, path, settings, timeout)).status and failures < script.retries:
        failures += 1
    complaints = [f"{name} is not defined, so the shell got it as it is" for name in dict.fromkeys(finished.unknown)]
    commands = [*script.written, *(each.text for each in script.commands)]
    complaints += filter(None, [idle_commands(text), idle_checks(text, commands)])
    if failures and finished.status == 0:
        complaints.append(f"it passed only after {counted(failures, 'failure')}")
    return _judged(path, finished, timeout, script.should_fail), complaints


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
