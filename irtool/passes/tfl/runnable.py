"""The last word before a model is written: LiteRT can run each op, or the user is told which of theirs it cannot."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.ir import IRError, Op, Type, none
from irtool.ir.generic import UnknownOp
from irtool.ir.locations import Location
from irtool.passes.tfl.kernels import sparing
from irtool.rewrite import RuleSet
from irtool.rules.from_tf import decompose, legalize, prepare
from irtool.targets import litert
from irtool.targets.kernel import spell_element

_FIT = "tfl-fit-kernels"


@dataclass(eq=False)
class _Origin:
    """An op as the user gave it. The ops made of it inherit its location, by which it is found."""

    location: Location
    name: str
    elements: list[Type]
    is_exempt: bool
    """It came from a .tflite file with a fault, so some runtime of the user's may have a kernel for it."""

    @classmethod
    def of(cls, op: Op, is_exempt: bool) -> Self:
        elements = dict.fromkeys(each.element for each in op.operand_types or op.result_types if each is not none)
        return cls(op.location, op.op_name, list(elements), is_exempt)


@contextmanager
def made_runnable(module: Op, run: Callable[..., object]) -> Iterator[None]:
    """Stands around the passes that lead to a .tflite file. `run` runs its arguments as passes on `module`.

    Afterwards it fits each op to its kernel, and raises an error for those that none fits. A model from a .tflite file
    keeps the faults that it came with.
    """
    is_model, given = "tfl.schema_version" in module.attributes, module.walk()[1:]
    origins = _origins(given, is_model)
    before = [(op, op.operands, op.result_types) for op in given]
    yield
    if is_model and before == [(op, op.operands, op.result_types) for op in module.walk()[1:]]:
        return

    def is_exempt(op: Op) -> bool:
        return id(op.location) in origins and origins[id(op.location)].is_exempt

    if faulty := [op for op in _faulty(module) if not is_exempt(op)]:
        has_quantized = any(is_quantized(type) for op in faulty for type in op.operand_types)
        with sparing(is_exempt):
            run(_FIT, *["tfl-fall-back-to-float", _FIT] * has_quantized)
        _refuse([op for op in _faulty(module) if not is_exempt(op)], origins)
    run("tfl-avoid-kernel-quirks")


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
        origins[id(op.location)] = _Origin.of(op, is_exempt=is_model and not litert.runs(op))
    return origins


def _refuse(ops: Sequence[Op], origins: dict[int, _Origin]) -> None:
    causes: dict[_Origin, str] = {}
    for op in ops:
        origin = origins.get(id(op.location)) or _Origin.of(op, is_exempt=False)
        causes.setdefault(origin, _cause(op, origin))
    places = defaultdict[str, list[Location]](list)
    for origin, cause in causes.items():
        places[cause].append(origin.location)
    errors = [IRError(cause + f" ({len(at)} ops)" * (len(at) > 1), at[0]) for cause, at in places.items()]
    if errors:
        raise IRError.of_all(errors)


def _cause(op: Op, origin: _Origin) -> str:
    fault, types = litert.fault_of(op), " and ".join(map(spell_element, origin.elements))
    assert fault
    if fault.limit is not litert.Limit.OPERATOR:
        is_made_on_the_way = fault.element is not None and fault.element not in origin.elements
        return f"'{origin.name}'{f' on {types}' * is_made_on_the_way} cannot run in LiteRT, whose kernel {fault.reason}"
    if target := getattr(op, "call_target_name", None):
        return f"'{origin.name}' has no TFLite operator for its target @{target}"
    if op.op_name.startswith("tf.TensorList"):
        return f"'{origin.name}' has no TFLite operator, and its function has a list that cannot become one tensor"
    if op.op_name != origin.name or _has_some_lowering(op):
        return f"'{origin.name}' has no TFLite operator in this form, on {types}"
    return f"'{origin.name}' has no {'kernel in LiteRT' if isinstance(op, tfl.TFLOp) else 'TFLite operator'}"


def _has_some_lowering(op: Op) -> bool:
    if op.op_name.startswith(("stablehlo.", "mhlo.", "chlo.")):
        return True
    return not isinstance(op, UnknownOp) and bool(RuleSet(decompose, legalize, prepare).for_op(op))
