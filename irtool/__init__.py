"""Parse, transform, run and check TensorFlow and TFLite IR. docs/python.md lists what is public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from irtool.errors import Error

if TYPE_CHECKING:
    from irtool.api.composites import composites as composites
    from irtool.api.convert import convert as convert
    from irtool.api.diff import diff as diff
    from irtool.api.diff import diff_values as diff_values
    from irtool.api.extract import extract as extract
    from irtool.api.graph import graph as graph
    from irtool.api.info import info as info
    from irtool.api.opt import opt as opt
    from irtool.api.reduce import reduce as reduce
    from irtool.api.run import run as run
    from irtool.api.shapes import shapes as shapes
    from irtool.api.stats import stats as stats
    from irtool.composite import Composite as Composite
    from irtool.composite import raw_ops as raw_ops
    from irtool.formats import load as load
    from irtool.formats import save as save
    from irtool.formats.text import parse as parse
    from irtool.formats.text import to_text as to_text
    from irtool.plugins import load_plugin as load_plugin

# Each is imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "Composite": "composite",
    "composites": "api.composites",
    "raw_ops": "composite",
    "load": "formats",
    "load_plugin": "plugins",
    "opt": "api.opt",
    "parse": "formats.text",
    "reduce": "api.reduce",
    "diff": "api.diff",
    "diff_values": "api.diff",
    "run": "api.run",
    "convert": "api.convert",
    "extract": "api.extract",
    "graph": "api.graph",
    "info": "api.info",
    "save": "formats",
    "shapes": "api.shapes",
    "stats": "api.stats",
    "to_text": "formats.text",
}
__all__ = ["Error", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'irtool' has no attribute '{name}'")
    return getattr(import_module(f"irtool.{_HOMES[name]}"), name)
