"""A generated use of an op as a program, and what irtool makes of it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from irtool.analysis.interpreter import interpret
from irtool.dialects import tf, tfl
from irtool.dialects.builtin import Module
from irtool.dialects.func import Func
from irtool.dialects.quant import UniformType
from irtool.ir import (
    Block,
    Constant,
    DenseElements,
    IntegerType,
    Op,
    Region,
    TensorType,
    Terminator,
    Type,
    Value,
    op_class,
    place,
    verify,
)
from irtool.semantics import Tensor, TensorOp
from irtool.semantics.tensor import spell
from irtool.symbolic import NotKnown
from tools.differential.generators import Draw, Fixed, Generator, Program, all_generators
from tools.ops_doc import Level, level_of, ops_by_level

_SPARE_BITS = 7
"""How many of a float's last bits two correct kernels may disagree in, relative to the largest element."""


class Instance:
    def __init__(self, op_name: str, generator: Generator, seed: int) -> None:
        self.op_name = op_name.partition(":")[0]
        self.draw = Draw(op_name, seed)
        self.use = generator(self.draw)
        flat = [each for group in self.use.operands for each in (group if isinstance(group, list) else [group])]
        self.arguments = [each for each in flat if isinstance(each, Tensor)]
        self.types: list[Type] = [each.type for each in self.arguments]

    def ops(self, block: Block) -> Sequence[Op]:
        """The pending ops on the block's arguments, with the result types that they infer.

        Constants, which go into the block, stand for all operands if it has no arguments.
        """
        given = iter(block.arguments)

        def value(operand: Tensor | Fixed | None) -> Value:
            if operand is None:
                return tfl.NoValue()
            if isinstance(operand, Tensor) and block.arguments:
                return next(given)
            tensor = operand.tensor if isinstance(operand, Fixed) else operand
            return place([_constant(tensor, self.draw.is_lite)], block)[0]

        operands = [list(map(value, each)) if isinstance(each, list) else value(each) for each in self.use.operands]
        return self.use.build(*operands) if isinstance(self.use, Program) else [self._op(operands)]

    def _op(self, operands: Sequence[Any]) -> Op:
        kind = op_class(self.op_name)
        assert kind and issubclass(kind, TensorOp), f"there is no op {self.op_name}"
        names = [field.name for field in kind.signature.operands]
        op = kind(**dict(zip(names, operands, strict=False)), **self.use.fields)
        if self.use.results:
            op.typed(*(TensorType(None, element) for element in self.use.results))
        try:
            return op.typed(*(result.type for result in op.evaluate_locally()))
        except NotKnown:
            return op if op.is_typed else op.typed(*op.infer_types())

    def module(self, types: Sequence[Type] | None) -> Op:
        """A module whose first function takes `types` and returns the ops' results. For None it takes nothing."""
        function = Func.declare("main", types or ())
        ops = self.ops(function.body.entry)
        place([op for op in ops if not isinstance(op, Func)], function.body.entry)
        function.returns(*(result for op in ops for result in op.results))
        verify(module := Module(Region(Block(ops=[function, *(op for op in ops if isinstance(op, Func))]))).typed())
        return module

    def inferred(self, types: Sequence[Type]) -> Sequence[Type]:
        return [type for op in self.ops(Block(types)) for type in op.result_types]

    @property
    def is_runnable(self) -> bool:
        return level_of(op_class(self.op_name) or Op) is Level.RUNNABLE

    @cached_property
    def vague_types(self) -> list[Type]:
        """The arguments' types with some sizes, and now and then a rank, forgotten."""

        def blur(type: Type) -> Type:
            shape = [self.draw.choice(size, size, None) for size in type.shape or ()]
            return type.with_shape(shape if self.draw.integer(0, 7) else None)

        return list(map(blur, self.types))

    @cached_property
    def results(self) -> list[Tensor]:
        return run(self.module(self.types), self.arguments)

    def shape_fault(self, shapes: Sequence[tuple[int, ...]]) -> str | None:
        """How an inferred shape contradicts the `shapes` that the results really have, if one does."""
        for types in (self.types, self.vague_types):
            for position, (type, shape) in enumerate(zip(self.inferred(types), shapes, strict=True)):
                if position not in self.use.scratch and not type.is_compatible(type.with_shape(shape)):
                    return f"infers {type} from {types}, but the shape is {spell(shape)}"
        return None

    def result_fault(self, expected: Sequence[np.ndarray]) -> str | None:
        """How irtool's results differ from `expected` by more than rounding, if they do."""
        if len(expected) != len(self.results):
            return f"gives {len(self.results)} results instead of {len(expected)}"
        for position, (wanted, result) in enumerate(zip(expected, self.results, strict=True)):
            if position in self.use.scratch:
                continue
            got = result.data
            if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
                return f"result {position} is {got.dtype}{list(got.shape)}, not {wanted.dtype}{list(wanted.shape)}"
            if len(wrong := np.argwhere(~_agree(wanted, got, result.element, self.use.exact))):
                at = tuple(wrong[0].tolist())
                return f"result {position} has {got[at]!r} instead of {wanted[at]!r} at {list(at)}"
        return None


def _constant(tensor: Tensor, is_lite: bool) -> Op:
    if isinstance(element := tensor.element, UniformType):
        return tfl.QConst(tensor.type, DenseElements(tensor.type.with_element(IntegerType(element.width)), tensor.data))
    return (tfl.Const if is_lite else tf.Const)(DenseElements(tensor.type, tensor.data))


def without_generator(level: Level) -> list[str]:
    """The tf and tfl ops of `level` that no generator is for. Constants and terminators are part of every trial."""
    names = {f"{dialect}.{name}" for dialect in ("tf", "tfl") for name in ops_by_level(dialect)[level]}
    covered = {key.partition(":")[0] for key in all_generators()}
    return sorted(n for n in names - covered if not issubclass(op_class(n) or Op, Constant | Terminator))


def run(module: Op, arguments: Sequence[Tensor]) -> list[Tensor]:
    return interpret(module.walk(Func)[0], arguments)


def _agree(wanted: np.ndarray, got: np.ndarray, element: Type, exact: bool) -> np.ndarray:
    precision = getattr(getattr(element, "part", element), "precision", None)
    if precision is None:
        return np.asarray(wanted == got)
    with np.errstate(all="ignore"):
        wanted, got = wanted.astype(np.complex128), got.astype(np.complex128)
        if exact:
            close = (wanted == got) & (np.signbit(wanted.real) == np.signbit(got.real))
        else:
            step = 2.0 ** (min(_SPARE_BITS, precision // 3) - precision)
            close = (wanted == got) | (abs(wanted - got) <= step * abs(wanted[np.isfinite(wanted)]).max(initial=1))
    return np.asarray(close | (np.isnan(wanted) & np.isnan(got)))
