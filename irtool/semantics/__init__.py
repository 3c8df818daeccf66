"""Dialect-free tensor primitives, each with its shape rule, kernel and cost side by side.

Import a primitive from its own module. This one offers what every meaning needs.
"""

from irtool.semantics.checks import ShapeChecked
from irtool.semantics.control import Branch, Call, ControlFlow, Loop
from irtool.semantics.tensor import Dims, Kernel, ShapeError, Tensor, derive
from irtool.semantics.tensor_op import TensorConstant, TensorOp

__all__ = [
    "Branch",
    "Call",
    "ControlFlow",
    "Dims",
    "Kernel",
    "Loop",
    "ShapeChecked",
    "ShapeError",
    "Tensor",
    "TensorConstant",
    "TensorOp",
    "derive",
]
