"""Spares a pipeline from inferring again the shapes of a program that has not changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from irtool.analysis.shapes.facts import Facts
from irtool.analysis.shapes.inference import Inference
from irtool.dialects.func import Func
from irtool.ir import Op
from irtool.ir.changes import Snapshot


@dataclass
class _Kept:
    facts: Facts
    entries: list[Func]
    snapshot: Snapshot


_kept: ContextVar[list[_Kept] | None] = ContextVar("kept", default=None)


@contextmanager
def keeping_facts() -> Iterator[None]:
    token = _kept.set([])
    try:
        yield
    finally:
        _kept.reset(token)


def keep(module: Op, inference: Inference) -> None:
    """Says that what `inference` found, with no shapes given, holds of `module` as it is now."""
    if (kept := _kept.get()) is not None:
        kept[:] = [_Kept(inference.facts, inference.entries, Snapshot(module))]


def run_or_recall(module: Op, inference: Inference) -> Facts:
    for each in _kept.get() or ():
        if each.snapshot.root is module and each.entries == inference.entries and each.snapshot.is_current():
            inference.facts = each.facts
            return each.facts
    return inference.run()
