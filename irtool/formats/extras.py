"""Extras: what a model file says that upstream's IR has no place for, such as an operator's version.

They ride in locations, as `loc(fused<{tflite = "OWNER", ...}>[NAMES])`, so the ops are upstream's and nothing is lost.
A rewrite hands its location on to new ops, so extras count only for the kind of op that they name as their owner.
"""

from collections.abc import Sequence
from typing import Any

from irtool.ir import Location, Op
from irtool.ir.locations import FusedLocation, NameLocation

Extras = dict[str, Any]
_OWNER = "tflite"


def located(names: Sequence[str], owner: str, extras: Extras) -> Location:
    """The location of an op named `owner` whose tensors have `names`."""
    return _fused(tuple(map(NameLocation, names)) or (NameLocation(owner),), owner, extras)


def extras_at(location: Location, owner: str) -> Extras:
    metadata = getattr(location.written, "metadata", None)
    return metadata if isinstance(metadata, dict) and metadata.get(_OWNER) == owner else {}


def extras_of(op: Op) -> Extras:
    return extras_at(op.location, op.op_name)


def members(extras: Extras, key: str, *kinds: type) -> list[Any]:
    """Those of `kinds` in a list. An edit of the text may have left anything there."""
    return [each for each in held if isinstance(each, kinds)] if isinstance(held := extras.get(key), tuple) else []


def update_extras(op: Op, **extras: Any) -> None:
    """An empty value takes the entry away."""
    if (held := extras_of(op)) or any(extras.values()):
        written = op.location.written
        parts = written.parts if held and isinstance(written, FusedLocation) else (written,)
        op.location = _fused(parts, op.op_name, {**held, **extras, _OWNER: None})


def is_from_model_file(module: Op) -> bool:
    """Whether it was read from a .tflite file, maybe by way of text. Its locations then hold part of the model."""
    return module.location.label == "builtin.module"


def _fused(parts: tuple[Location, ...], owner: str, extras: Extras) -> Location:
    if extras := {key: value for key, value in extras.items() if value}:
        return FusedLocation(parts, {_OWNER: owner, **extras})
    return parts[0] if len(parts) == 1 else FusedLocation(parts)
