"""The `mark_tensor` calls that PyTorch's exporter puts around each op that it knows by name."""

import json
from collections.abc import Iterator
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import hlo, tfl
from irtool.ir import IntegerAttr, Op, SymbolRef, Value
from irtool.rewrite import rule
from irtool.rules.from_hlo.building import shape
from irtool.rules.from_hlo.composites import RESIZES, lower_composite
from irtool.rules.hlo.query import computation, run
from irtool.semantics import ShapeError, Tensor
from irtool.symbolic import NotKnown

_MOST_OPS = 1000
_LOOKUP = "odml.embedding_lookup"
"""Its mark is taken at its word. The ops between zero the row of `padding_idx`, which PyTorch does not."""


def is_spelled_loosely(op: Op) -> bool:
    """Whether `op` marks what the exporter spells otherwise than PyTorch computes it, as docs/exporting.md lists."""
    label = _label(op)
    is_tanh_gelu = label.get("name") == "aten.gelu.default" and label.get("attr") == {"approximate": "tanh"}
    return is_tanh_gelu or label.get("name") in (_LOOKUP, *RESIZES)


def _is_mark(value: Value) -> bool:
    return isinstance(value, hlo.CustomCall) and value.call_target_name == "mark_tensor" and len(value.operands) == 1


def _label(value: Any) -> dict[str, Any]:
    """What a mark says. Empty for any other value."""
    try:
        label = json.loads(value.backend_config) if _is_mark(value) else {}
    except (TypeError, ValueError):
        return {}
    return label if isinstance(label, dict) else {}


def _marked(x: Value, is_input: bool) -> Value:
    label = {"name": "aten.hardswish.default", "pos": 0, "id": "1", "is_input": is_input}
    return hlo.CustomCall([x], "mark_tensor", backend_config=json.dumps(label)).typed(x.type)


@rule(example=lambda x: _marked(tfl.HardSwish(_marked(x, True)), False))
def lower_marked(op: hlo.CustomCall) -> Value | None:
    """What lies between the marks of a known name -> the tfl ops for that name, if both agree on a random input"""
    label = _label(op)
    if label.get("is_input", True) or label.get("pos") != 0 or not isinstance(label.get("attr") or {}, dict):
        return None

    def is_input(value: Value) -> bool:
        own = _label(value)
        return bool(own.get("is_input")) and own.get("id") == label.get("id")

    if (found := computation(op.inputs[0], is_input, _MOST_OPS)) is None or not found[1]:
        return None
    marks, ops = found
    places = [_label(each).get("pos") for each in marks]
    if not marks or any(place not in places for place in range(len(marks))):
        return None
    inputs = [marks[places.index(place)] for place in range(len(marks))]
    name, attributes = (
        str(label.get("name")),
        {key: _attribute(each) for key, each in (label.get("attr") or {}).items()},
    )
    for variant in _variants(name, attributes):
        lowered = lower_composite(hlo.Composite(inputs, name, SymbolRef(name), variant).typed(op.type))
        if isinstance(lowered, Op) and (name == _LOOKUP or _agrees(lowered, ops, inputs, is_spelled_loosely(op))):
            return lowered
    return None


@rule(example=lambda x: _marked(x, True))
def drop_mark(op: hlo.CustomCall) -> Value | None:
    """mark_tensor(x) -> x"""
    return op.inputs[0] if _is_mark(op) and len(op.results) == 1 else None


def _attribute(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_attribute, value))
    return IntegerAttr(value) if type(value) is int and abs(value) < 1 << 63 else value


def _variants(name: str, attributes: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A resize's mark leaves open where it samples."""
    if name in RESIZES:
        yield from (attributes | {"half_pixel_centers": each} for each in (False, True))
    else:
        yield attributes


def _agrees(lowered: Op, ops: list[Op], inputs: list[Value], roughly: bool) -> bool:
    rng, own = np.random.default_rng(0), computation(lowered, inputs.__contains__, _MOST_OPS)
    given = {x: Tensor.of(rng.uniform(-8, 8, [size or 1 for size in shape(x)]), x.type.element) for x in inputs}
    try:
        expected, actual = run(ops, dict(given)), run(own[1] if own else [], given)
    except (NotKnown, ShapeError):
        return False
    tolerance = 0.1 if expected.itemsize < 4 else 0.01 if roughly else 1e-5
    return expected.shape == actual.shape and bool(np.allclose(actual, expected, 0, tolerance))
