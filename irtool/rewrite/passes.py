"""Passes: how one is declared, found by name, and given its options."""

import inspect
import os
import re
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from importlib import import_module
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin

from irtool.errors import Error, UsageError, did_you_mean
from irtool.ir import Op
from irtool.ir.registry import note_definer
from irtool.plugins import load_installed_plugins
from irtool.records import record
from irtool.rewrite.rules import Rules

Function = TypeVar("Function", bound=Callable[..., bool | None])


@record
class Option:
    name: str
    annotation: Any
    default: Any

    @property
    def form(self) -> str:
        """How its value is written, for help and errors."""
        return _form(self.annotation)

    @property
    def default_text(self) -> str:
        if isinstance(self.default, bool):
            return str(self.default).lower()
        members = self.default if isinstance(self.default, tuple) else [self.default]
        return ",".join(str(getattr(each, "value", each)) for each in members if each is not None)

    def read(self, text: str | None) -> Any:
        try:
            return _read(self.annotation, text)
        except (ValueError, KeyError):
            raise UsageError(f"the option '{self.name}' takes {self.form}, not '{text or ''}'") from None


@record
class Pass:
    name: str
    function: Callable[..., bool | None]
    anchor: type[Op]
    """It runs on each op of this class; on the whole program, if that is `Op`."""
    options: dict[str, Option]
    is_pipeline: bool = False
    """It only runs other passes."""
    rounds: bool = False
    """It changes where and how values are rounded, and so changes the results by design."""
    defines: bool = False
    """It gives ops the meaning that their exporter names, where their spelling may differ, so it is not validated."""
    rules: Rules = ()
    """Those that it applies only to some programs. `irtool rules` finds the others by running it on an empty one."""

    @property
    def help(self) -> str:
        return inspect.getdoc(self.function) or ""

    def keywords(self, given: Mapping[str, str | None]) -> dict[str, Any]:
        given = {name.replace("_", "-"): text for name, text in given.items()}
        for name in given.keys() - self.options.keys():
            advice = did_you_mean(name, self.options) or f"; it has {', '.join(self.options) or 'none'}"
            raise UsageError(f"the pass '{self.name}' has no option '{name}'{advice}")
        return {name.replace("-", "_"): self.options[name].read(text) for name, text in given.items()}

    def run(self, root: Op, keywords: Mapping[str, Any]) -> bool:
        """Tells whether the program may have changed."""
        anchors = [root] if self.anchor is Op or isinstance(root, self.anchor) else root.walk(self.anchor)
        changes = [self.function(op, **keywords) for op in anchors if any(region.blocks for region in op.regions)]
        return any(change is not False for change in changes)


_passes: dict[str, Pass] = {}
_homes: dict[str, str] = {}
_REGISTRATION = re.compile(r'@register_pass\(\s*"([^"]+)"')


def register_pass(
    name: str, *, is_pipeline: bool = False, rounds: bool = False, defines: bool = False, rules: Rules = ()
) -> Callable[[Function], Function]:
    """Make a pass of a function. Its docstring is the help text, and its keyword parameters are the options.

    It may return False to say that it rewrote nothing, which spares verifying the program again.
    """

    def register(function: Function) -> Function:
        anchor, *keywords = inspect.signature(function, eval_str=True).parameters.values()
        options = (Option(each.name.replace("_", "-"), each.annotation, each.default) for each in keywords)
        kind = Op if anchor.annotation is inspect.Parameter.empty else anchor.annotation
        if name in _passes or _homes.get(name, function.__module__) != function.__module__:
            raise Error(f"there already is a pass '{name}'")
        note_definer(function.__module__)
        _passes[name] = Pass(
            name, function, kind, {each.name: each for each in options}, is_pipeline, rounds, defines, rules
        )
        return function

    return register


def announce_passes(package: str) -> None:
    """Note which module of `package` registers each pass, so that it is imported only when the pass is wanted."""
    folder = import_module(package).__path__[0]
    for within, _, files in os.walk(folder):
        for file in (each for each in files if each.endswith(".py")):
            with open(os.path.join(within, file), encoding="utf-8") as source:
                module = ".".join([package, *within[len(folder) :].split(os.sep)[1:], file.removesuffix(".py")])
                _homes.update(dict.fromkeys(_REGISTRATION.findall(source.read()), module.removesuffix(".__init__")))


def pass_names() -> list[str]:
    load_installed_plugins()
    return sorted({*_passes, *_homes})


def find_pass(name: str) -> Pass:
    load_installed_plugins()
    if name not in _passes and name in _homes:
        import_module(_homes[name])
    if name not in _passes:
        raise UsageError(f"there is no pass '{name}'{did_you_mean(name, pass_names())}")
    return _passes[name]


def _without_none(annotation: Any) -> Any:
    if isinstance(annotation, UnionType):
        return next(each for each in get_args(annotation) if each is not NoneType)
    return annotation


def _form(annotation: Any) -> str:
    annotation = _without_none(annotation)
    if get_origin(annotation) in (Sequence, tuple, list):
        return f"{_form(get_args(annotation)[0])},..."
    if issubclass(annotation, Enum):
        return "|".join(str(case.value) for case in annotation)
    return {bool: "true|false", int: "INTEGER", float: "NUMBER"}.get(annotation, "TEXT")


def _read(annotation: Any, text: str | None) -> Any:
    annotation = _without_none(annotation)
    if annotation is bool:
        return {None: True, "true": True, "1": True, "false": False, "0": False}[text and text.lower()]
    if text is None:
        raise ValueError
    if get_origin(annotation) in (Sequence, tuple, list):
        return tuple(_read(get_args(annotation)[0], member) for member in re.split(r"\s*,\s*", text) if member)
    return annotation(text)
