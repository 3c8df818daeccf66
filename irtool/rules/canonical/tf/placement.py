"""The ops that replace a tf op run where it ran."""

from typing import TypeVar

from irtool.ir import Op
from irtool.ir.signature import REQUIRED

AnOp = TypeVar("AnOp", bound=Op)


def placed_like(old: Op, new: AnOp) -> AnOp:
    """Give `new` the device and the `_` annotations of `old`. Its defaults are written out, as TensorFlow does."""
    for name, value in old.attributes.items():
        if name == "device" or (name.startswith("_") and name != "_output_shapes"):
            new.attributes.setdefault(name, value)
    for field in new.signature.attributes.values():
        if field.default is not REQUIRED and field.default is not None:
            setattr(new, field.name, getattr(new, field.name))
    return new
