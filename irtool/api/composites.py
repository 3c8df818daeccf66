"""Printing what `@Composite` generates."""

from collections.abc import Sequence

from irtool.composite.decorator import library_text, registered
from irtool.errors import Error, did_you_mean
from irtool.plugins import load_installed_plugins


def composites(names: Sequence[str] = (), *, register_op: bool = False) -> str:
    """The `tfr.func`s of the loaded composites, or of those named. With `register_op`, their C++ registrations."""
    load_installed_plugins()
    if not registered:
        raise Error("no composite is loaded; load a file that defines one with @Composite")
    for name in names:
        if name not in registered:
            raise Error(f"there is no composite '{name}'{did_you_mean(name, registered)}")
    chosen = [registered[name] for name in names or registered]
    return "\n".join(each.register_op_text() for each in chosen) if register_op else library_text(chosen)
