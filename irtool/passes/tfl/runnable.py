"""The last word before a model is written: LiteRT can run each op, or the user is told which of theirs it cannot."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from irtool.dialects.quant import is_quantized
from irtool.errors import counted
from irtool.ir import IRError, Op, none
from irtool.ir.locations import Location
from irtool.targets import litert
from irtool.targets.kernel import spell_element

_FIT = "tfl-fit-kernels"


@dataclass(frozen=True)
class _Origin:
    """An op as the user gave it. The ops made of it inherit its location, by which it is found."""

    location: Location
    name: str
    elements: str
    is_exempt: bool
    """It came from a .tflite file with a fault, so some runtime of the user's may have a kernel for it."""


@contextmanager
def made_runnable(module: Op, run: Callable[..., object]) -> Iterator[None]:
    """Stands around the passes that lead to a .tflite file. `run` runs its arguments as passes on `module`.

    Afterwards it fits each op to its kernel, and raises an error for those that none fits. A model from a .tflite file
    whose ops are still the same is left as it is.
    """
    is_model, given = "tfl.schema_version" in module.attributes, module.walk()[1:]
    origins = _origins(given, is_model)
    before = [(op, op.operands, op.result_types) for op in given]
    yield
    if is_model and before == [(op, op.operands, op.result_types) for op in module.walk()[1:]]:
        return
    if faulty := _faulty(module):
        has_quantized = any(is_quantized(type) for op in faulty for type in op.operand_types)
        run(_FIT, *["tfl-fall-back-to-float", _FIT] * has_quantized)
    run("tfl-avoid-kernel-quirks")
    _refuse(_faulty(module) if faulty else [], origins)


def _faulty(module: Op) -> list[Op]:
    """What lies within an op that is itself at fault adds nothing to tell."""
    found = list[Op]()
    for op in module.walk()[1:]:
        if not (found and found[-1].contains(op)) and not litert.runs(op):
            found.append(op)
    return found


def _origins(ops: Sequence[Op], is_model: bool) -> dict[int, _Origin]:
    origins: dict[int, _Origin] = {}
    for op in filter(litert.is_operator, ops):
        if id(op.location) in origins:
            op.location = copy.copy(op.location)
        types = op.operand_types or op.result_types
        elements = " and ".join(dict.fromkeys(spell_element(each.element) for each in types if each is not none))
        origins[id(op.location)] = _Origin(op.location, op.op_name, elements, is_model and not litert.runs(op))
    return origins


def _refuse(ops: Sequence[Op], origins: dict[int, _Origin]) -> None:
    causes: dict[int, tuple[str, Location]] = {}
    for op in ops:
        origin = origins.get(id(op.location)) or _Origin(op.location, op.op_name, "", False)
        if not origin.is_exempt:
            causes.setdefault(
                id(origin.location if id(op.location) in origins else op), (_cause(op, origin), op.location)
            )
    counts, places = Counter(cause for cause, _ in causes.values()), dict(reversed(causes.values()))
    errors = [
        IRError(f"{cause} ({counted(n, 'op')})" if n > 1 else cause, places[cause]) for cause, n in counts.items()
    ]
    if errors:
        raise IRError.of_all(errors)


def _cause(op: Op, origin: _Origin) -> str:
    fault = litert.fault_of(op)
    assert fault
    if fault.limit is not litert.Limit.OPERATOR:
        names_type = fault.limit is litert.Limit.ELEMENT and fault.reason.endswith(f" {origin.elements}")
        given = (
            ""
            if names_type or not origin.elements or fault.limit is not litert.Limit.ELEMENT
            else f" on {origin.elements}"
        )
        return f"'{origin.name}'{given} cannot run in LiteRT, whose kernel {fault.reason}"
    if op.op_name == origin.name and op.op_name.startswith("tfl."):
        return f"'{origin.name}' has no kernel in LiteRT"
    form = f" in this form, on {origin.elements}" if op.op_name != origin.name and origin.elements else ""
    return f"'{origin.name}' has no TFLite operator{form}"
