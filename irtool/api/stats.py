"""Asking what a model costs."""

from dataclasses import asdict, dataclass
from typing import Any

from irtool.analysis.cost import Cost, Costs
from irtool.analysis.names import as_written, value_names
from irtool.analysis.shapes import Facts, infer_symbolically
from irtool.analysis.shapes.inputs import Inputs
from irtool.analysis.symbols import entry_function
from irtool.dialects.func import Func
from irtool.ir import Op
from irtool.semantics import Call
from irtool.symbolic import Dim

Figure = int | str
"""An integer, or a Python expression over the named sizes."""


@dataclass(frozen=True)
class Place:
    function: str
    value: str | None
    """The name of the op's first result."""
    op: str


@dataclass(frozen=True)
class OpStats(Place):
    """For one run of the op. A call, branch or loop includes the arithmetic and memory of what it runs."""

    multiply_accumulates: Figure
    parameters: int
    weight_bytes: int
    live_bytes: Figure
    depth: int
    """The number of listed ops whose regions hold it."""


@dataclass(frozen=True)
class Remark(Place):
    reason: str


@dataclass(frozen=True)
class Stats:
    multiply_accumulates: Figure
    parameters: int
    weight_bytes: int
    peak_live_bytes: Figure
    ops: list[OpStats]
    iterations: dict[str, Place]
    """The symbols in the figures that stand for how often a loop runs."""
    uncounted: list[Remark]
    """The ops that the figures leave out in whole or part."""
    unsupported: list[Remark] | None
    """The ops that keep the model off the target; None if no target was given."""
    arena_bytes: int | None = None
    """The memory that TFLite Micro needs for the model; None for any other target."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def stats(module: Op, inputs: Inputs | None = None, *, function: str | None = None, target: str | None = None) -> Stats:
    """Count the multiply-accumulates, parameters, weight bytes and live activations of a function and its callees.

    `inputs` gives or names the sizes of its arguments, as in `{0: "Bx784"}`. `target` is `"cpu"`, `"xnnpack"`,
    `"gpu"` or `"micro"`.
    """
    entry = entry_function(module, function)
    facts = infer_symbolically(module, inputs, entry, confined=True)
    costs = Costs(entry, facts)
    callees = [each for each in module.walk(Func) if each.body in facts.regions and each is not entry]
    places: dict[Op, tuple[str, str | None, str]] = {}
    for each in (entry, *callees):
        names = value_names(each)
        for op in each.walk():
            places[op] = each.sym_name, names.get(as_written(op.results[0])) if op.results else None, op.op_name

    def remarks(reasons: dict[Op, str]) -> list[Remark]:
        return [Remark(*place, reasons[op]) for op, place in places.items() if op in reasons]

    return Stats(
        *_figures(costs.total),
        ops=[_row(op, place, costs) for op, place in places.items() if op in costs.of],
        iterations={name: Place(*places[loop]) for name, loop in costs.open_loops.items()},
        uncounted=remarks(costs.uncounted),
        unsupported=None
        if target is None
        else remarks(_objections(target, [op for op in places if not isinstance(op, Func)], facts)),
        arena_bytes=_arena_bytes(entry, facts) if (target or "").lower() == "micro" else None,
    )


def _row(op: Op, place: tuple[str, str | None, str], costs: Costs) -> OpStats:
    return OpStats(*(*place, *_figures(costs.of[op])), _depth(op, costs))


def _figures(cost: Cost) -> tuple[Figure, int, int, Figure]:
    return _figure(cost.multiply_accumulates), cost.parameters, cost.weight_bytes, _figure(cost.live_bytes)


def _figure(dim: Dim) -> Figure:
    return dim if isinstance(dim, int) else str(dim)


def _depth(op: Op, costs: Costs) -> int:
    return (holder in costs.of) + _depth(holder, costs) if (holder := op.parent_op) else 0


def _objections(name: str, ops: list[Op], facts: Facts) -> dict[Op, str]:
    from irtool.targets import litert
    from irtool.targets.devices import find_device

    device, found = find_device(name), {}
    for op in ops:
        follows_callee = isinstance(op, Call) and op.op_name not in litert.KERNELS and not op.regions
        if litert.is_operator(op) and not follows_callee:
            rank = max((len(facts[each].shape or ()) for each in (*op.operands, *op.results)), default=0)
            found[op] = "; ".join(device.objections(op, rank))
    return {op: reasons for op, reasons in found.items() if reasons}


def _arena_bytes(entry: Func, facts: Facts) -> int:
    """A size that is left open is 1, as it is in the file."""
    from irtool.targets.micro.arena import arena_bytes

    return arena_bytes(entry, lambda value: [dim if isinstance(dim, int) else 1 for dim in facts[value].shape or ()])
