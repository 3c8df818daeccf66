"""Which op class a name stands for. A dialect is imported when it is first mentioned."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from irtool.errors import Error

if TYPE_CHECKING:
    from irtool.ir.op import Op


@dataclass
class Dialect:
    name: str
    ops: dict[str, type[Op]] = field(default_factory=dict)
    complete: bool = False
    """All its ops are registered, so another name is likely a slip."""
    define_op: Callable[[str], type[Op] | None] | None = None
    """Makes the class of an op on first need, for ops that come from a table."""
    table_names: Callable[[], Iterable[str]] = tuple
    attribute_verifiers: list[Callable[[Op], None]] = field(default_factory=list)
    """Called for each op, of any dialect, that has an attribute whose name starts with this dialect's."""

    def add(self, cls: type[Op]) -> None:
        """A plug-in may give a class to an op that has only a row in a table."""
        if (taken := self.ops.get(cls.op_name)) and not (is_plugin(cls.__module__) and taken.__module__ == "types"):
            raise Error(f"there already is an op '{cls.op_name}'")
        self.ops[cls.op_name] = cls

    def op_names(self) -> list[str]:
        return sorted({*self.ops, *self.table_names()})


_dialects: dict[str, Dialect] = {}
_SHARED_MODULES = {"stablehlo": "hlo", "mhlo": "hlo", "quantfork": "quant"}


_plugins: set[str] = set()


def note_definer(module: str) -> None:
    """`module` defines an op, a rule or a pass. Unless it is irtool's own, that makes it a plug-in."""
    if module.partition(".")[0] not in ("irtool", "types"):
        _plugins.add(module)


def is_plugin(module: str) -> bool:
    return module in _plugins


def dialect(name: str) -> Dialect:
    """The dialect's entry, for its own module to fill."""
    return _dialects.get(name) or _dialects.setdefault(name, Dialect(name))


@cache
def load_dialect(name: str) -> Dialect:
    module = f"irtool.dialects.{_SHARED_MODULES.get(name, name)}"
    if name.isidentifier() and not name.startswith("_") and find_spec(module):
        import_module(module)
    return dialect(name)


def dialect_names() -> list[str]:
    """Of the dialects that have ops. It imports them all."""
    from pkgutil import iter_modules

    modules = (each.name for each in iter_modules(import_module("irtool.dialects").__path__))
    return sorted(name for name in {*modules, *_SHARED_MODULES, *_dialects} if load_dialect(name).ops)


def op_class(name: str) -> type[Op] | None:
    owner = load_dialect(name.partition(".")[0])
    return owner.ops.get(name) or (owner.define_op(name) if owner.define_op else None)
