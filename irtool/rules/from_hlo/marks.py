"""The `mark_tensor` calls that PyTorch's exporter puts around each op that it knows by name.

Only those are followed whose ops differ from what PyTorch computes, as docs/exporting.md lists. What lies between the
others is recognized like any other ops.
"""

import json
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
_MOST_TRIED_ELEMENTS = 1 << 23


def _label(value: Value) -> dict[str, Any]:
    """What a mark says. Empty for any other value."""
    if not isinstance(value, hlo.CustomCall) or value.call_target_name != "mark_tensor" or len(value.operands) != 1:
        return {}
    try:
        label = json.loads(value.backend_config)
    except (TypeError, ValueError, RecursionError):
        return {}
    return label if isinstance(label, dict) else {}


def _marked(x: Value, is_input: bool) -> Value:
    label = {"name": "aten.gelu.default", "pos": 0, "id": "1", "is_input": is_input, "attr": {"approximate": "tanh"}}
    return hlo.CustomCall([x], "mark_tensor", backend_config=json.dumps(label)).typed(x.type)


@rule(example=lambda x: _marked(tfl.Gelu(_marked(x, True), True), False))
def follow_mark(op: hlo.CustomCall) -> Value | None:
    """What lies between the marks of a lookup, a resize, a tanh GELU or an average with ceil_mode -> that op"""
    label = _label(op)
    name, settings = str(label.get("name")), label.get("attr") or {}
    if not isinstance(settings, dict):
        return None
    is_tanh_gelu = name == "aten.gelu.default" and settings == {"approximate": "tanh"}
    is_overhanging = name == "aten.avg_pool2d.default" and settings.get("ceil_mode") is True
    if not (is_tanh_gelu or is_overhanging or name in ("odml.embedding_lookup", *RESIZES)):
        return None
    if label.get("is_input", True) or label.get("pos") != 0 or len(op.results) != 1:
        return None

    def is_input(value: Value) -> bool:
        own = _label(value)
        return bool(own.get("is_input")) and own.get("id") == label.get("id")

    marks, ops = computation(op.inputs[0], is_input, _MOST_OPS) or ([], [])
    places = [_label(each).get("pos") for each in marks]
    if not marks or not ops or any(place not in places for place in range(len(marks))):
        return None
    inputs = [marks[places.index(place)] for place in range(len(marks))]

    def lowered(**more: bool) -> Any:
        attributes = {key: _attribute(each) for key, each in settings.items()} | more
        return lower_composite(hlo.Composite(inputs, name, SymbolRef(name), attributes).typed(op.type))

    pairs = zip(shape(inputs[0])[1:], shape(op)[1:], strict=False)
    if name not in RESIZES or all(old and new and new % old == 0 for old, new in pairs):
        return lowered()
    # With a factor that is not whole, the mark leaves open where the resize samples.
    resizes = filter(None, (lowered(half_pixel_centers=each) for each in (False, True)))
    return next((each for each in resizes if _agrees(each, ops, inputs[0])), None)


def _attribute(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_attribute, value))
    return IntegerAttr(value) if type(value) is int and abs(value) < 1 << 63 else value


def _agrees(resize: Op, ops: list[Op], x: Value) -> bool:
    """Whether `resize` gives what `ops` do, on a random image."""
    if max(each.type.size or 0 for each in (resize, x)) > _MOST_TRIED_ELEMENTS:
        return False
    image = Tensor.of(np.random.default_rng(0).uniform(-8, 8, [size or 1 for size in shape(x)]), x.type.element)
    _, own = computation(resize, lambda each: each is x, _MOST_OPS) or ([], [])
    try:
        expected, actual = run(ops, {x: image}), run(own, {x: image})
    except (NotKnown, ShapeError):
        return False
    tolerance = 0.1 if expected.itemsize < 4 else 0.01  # the places where it samples are rounded
    return expected.shape == actual.shape and bool(np.allclose(actual, expected, 0, tolerance))
