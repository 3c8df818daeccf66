"""New tf ops, each defined by a Python function of existing ones. docs/composites.md is the guide."""

from irtool.composite.decorator import Composite, CompositeFunction
from irtool.composite.raw import raw_ops

__all__ = ["Composite", "CompositeFunction", "raw_ops"]
