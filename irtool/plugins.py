"""Users' dialects, rules, passes and composites. A plug-in is a Python module that registers them as it is imported."""

import os
import sys
from contextlib import suppress
from functools import cache

from irtool.errors import Error
from irtool.files import StrPath, read_bytes

ENTRY_POINTS = "irtool.plugins"


class PluginError(Error):
    def __init__(self, place: str, error: BaseException) -> None:
        super().__init__(str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}")
        self.place = place

    def render(self, file: str) -> str:
        return super().render(self.place)


_loaded: dict[str, dict[str, object]] = {}
"""The global names of each plug-in."""


def loaded_files() -> list[str]:
    return [str(names["__file__"]) for key, names in _loaded.items() if os.path.isabs(key)]


def plugin_members() -> list[object]:
    load_installed_plugins()
    return [member for names in _loaded.values() for member in names.values()]


def load_plugin(path: StrPath) -> None:
    """Run the Python file at `path`, once."""
    import runpy
    from traceback import walk_tb

    name = os.fspath(path)
    if (key := os.path.realpath(name)) in _loaded:
        return
    os.stat(name)
    try:
        _loaded[key] = runpy.run_path(name, run_name=f"irtool_plugin_{len(_loaded)}")
    except SyntaxError as error:
        raise PluginError(f"{error.filename}:{error.lineno}:{error.offset}", Error(error.msg)) from error
    except Exception as error:
        if getattr(error, "diagnostics", None):
            raise
        lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == name]
        raise PluginError(f"{name}:{lines[-1]}:1" if lines else name, error) from error


def _declares_plugins(folder: str) -> bool:
    with suppress(OSError):
        for name in os.listdir(folder or os.curdir):
            path = os.path.join(folder, name, "entry_points.txt")
            if name.endswith("-info") and os.path.isfile(path) and f"[{ENTRY_POINTS}]".encode() in read_bytes(path):
                return True
    return False


@cache
def load_installed_plugins() -> None:
    # Importing importlib.metadata takes a tenth of a short run, and few users have a plug-in installed.
    if not any(map(_declares_plugins, sys.path)):
        return
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS):
        if entry.value not in _loaded:
            _loaded[entry.value] = {}  # a plug-in may parse text, which leads back here
            try:
                entry.load()
                _loaded[entry.value] = vars(sys.modules[entry.module])
            except Exception as error:
                raise PluginError(f"the plug-in '{entry.name}'", error) from error
