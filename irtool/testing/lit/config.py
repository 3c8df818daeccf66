"""The settings of a folder of tests, from the `lit.local.cfg` files in and above it.

Such a file is run as Python, as lit does; the RUN lines beside it may run anything too. It gets a `config` that takes
only the settings which are obeyed, so whatever else it asks for is a fault.
"""

import os
import re
from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from traceback import walk_tb
from typing import Any

from irtool.errors import did_you_mean
from irtool.testing.lit.conditions import available_features

LOCAL_CONFIG = "lit.local.cfg"
SUFFIXES = (".mlir", ".pbtxt", ".test")
_SUITE_CONFIGS = ("lit.cfg.py", "lit.cfg", "lit.site.cfg.py", "lit.site.cfg")


@dataclass(eq=False)
class Settings:
    """What a file sees as `config`. The names are lit's."""

    name: str = "irtool"
    suffixes: Any = field(default_factory=lambda: _Names(SUFFIXES))
    excludes: Any = field(default_factory=lambda: _Names())
    available_features: Any = field(default_factory=set)
    substitutions: Any = field(default_factory=list)
    environment: Any = field(default_factory=dict)
    unsupported: bool = False
    pipefail: bool = True
    recursiveExpansionLimit: int | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in Settings.__annotations__:
            raise _unknown(name)
        if name in ("suffixes", "excludes", "available_features"):
            if isinstance(value, str) or not isinstance(value, Collection):
                raise TypeError(f"config.{name} must be a list or a set of strings")
            value = set(value) if name == "available_features" else _Names(value)
        super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        raise _unknown(name)


class _Names(list[str]):
    """Suites keep these in lists or in sets, and a local file relies on whichever its suite chose."""

    add, update = list.append, list.extend

    def discard(self, name: str) -> None:
        self[:] = [each for each in self if each != name]


def _unknown(name: str) -> AttributeError:
    known = Settings.__annotations__
    return AttributeError(f"irtool has no config.{name}{did_you_mean(name, known) or '; it has ' + ', '.join(known)}")


@dataclass(frozen=True)
class Config:
    settings: Settings
    fault: str = ""
    """The message, if a file could not be obeyed. No test below it may then be judged."""
    faulty_file: Path | None = None
    suite_file: Path | None = None
    """The suite's own configuration, which is not read."""


def config_of(folder: Path, features: Collection[str] = ()) -> Config:
    """Files count from the root of the suite or of the repository."""
    files, suite = list[Path](), None
    folder = Path(os.path.abspath(folder))
    for each in (folder, *folder.parents):
        files += [each / LOCAL_CONFIG] if (each / LOCAL_CONFIG).exists() else []
        suite = next((each / name for name in _SUITE_CONFIGS if (each / name).exists()), None)
        if suite or (each / ".git").exists():
            break
    config = _default(frozenset(features), frozenset(os.environ.items()), suite)
    for path in reversed(files):
        if not config.fault:
            status = path.stat()
            is_trusted = os.name != "posix" or status.st_uid in (0, os.getuid(), folder.stat().st_uid)
            config = _amended(config, path, (status.st_mtime_ns, status.st_size), is_trusted)
    return config


@lru_cache(maxsize=16)
def _default(features: frozenset[str], environment: frozenset[tuple[str, str]], suite: Path | None) -> Config:
    settings = Settings(available_features=features | available_features(), environment=dict(environment))
    return Config(settings, suite_file=suite)


@lru_cache(maxsize=1024)
def _amended(parent: Config, path: Path, version: object, is_trusted: bool) -> Config:
    settings = deepcopy(parent.settings)
    try:
        if not is_trusted:
            raise PermissionError("it belongs neither to you nor to the owner of the tests, so it is not run")
        names = {"config": settings, "__file__": str(path)}
        exec(compile(path.read_bytes(), str(path), "exec"), names)
        if names.get("config") is not settings:
            raise TypeError("it must change `config`, not replace it")
        _check(settings)
    except (Exception, SystemExit) as error:
        lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None) if isinstance(error, SyntaxError) else None
        message = f"{path}{f':{line}:1' if line else ''}: error: {type(error).__name__}: {getattr(error, 'msg', error)}"
        return Config(parent.settings, message, path, parent.suite_file)
    return Config(settings, suite_file=parent.suite_file)


def _check(settings: Settings) -> None:
    if not isinstance(settings.environment, Mapping):
        raise TypeError("config.environment must be a dictionary")
    pairs = list(settings.substitutions)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise TypeError("config.substitutions must hold pairs of a pattern and its replacement")
    settings.substitutions = [(pattern, str(replacement)) for pattern, replacement in pairs]
    for pattern, replacement in settings.substitutions:
        re.sub(pattern, replacement, "")
    texts = [*settings.suffixes, *settings.excludes, *settings.available_features, *settings.environment.values()]
    if wrong := [each for each in texts if not isinstance(each, str)]:
        raise TypeError(f"{wrong[0]!r} is no string")
    if not isinstance(settings.recursiveExpansionLimit, int | None):
        raise TypeError("config.recursiveExpansionLimit must be an integer")
