"""Shape rules for the ops whose results depend on more than their operands: on state, or on functions they name."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol, TypeAlias

from irtool.dialects.func import Func
from irtool.ir import Op, Region, Value
from irtool.semantics import Tensor


class Context(Protocol):
    """What a rule may ask of the analysis."""

    def known(self, value: Value) -> Tensor: ...

    def enter(self, op: Op, region: Region, arguments: Sequence[Tensor | None]) -> list[Tensor]: ...

    def elsewhere(self, function: Func, arguments: Sequence[Tensor]) -> list[Tensor]: ...

    def observe(self, key: Hashable, tensor: Tensor) -> None: ...

    def assume(self, key: Hashable) -> Tensor | None: ...


ShapeRule: TypeAlias = Callable[[Any, list[Tensor], Context], Sequence[Tensor] | None]
"""The first results of an op, or all of them; None leaves the op to its meaning."""

RULES: dict[str, ShapeRule] = {}


def shape_rule(*op_names: str) -> Callable[[ShapeRule], ShapeRule]:
    """Ops are named by text, so that no dialect is loaded for a program that does not use it."""

    def register(rule: ShapeRule) -> ShapeRule:
        RULES.update(dict.fromkeys(op_names, rule))
        return rule

    return register
