"""A model's weights: the constants that are worth storing in fewer bits, each with the ops that read it."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.names import tensor_name
from irtool.dialects import tfl
from irtool.dialects.quant import Quantizable, Scaling
from irtool.ir import Array, Constant, Op, Value, insert_before, none
from irtool.passes.quantization.channels import channel_axis
from irtool.passes.quantization.exposure import LEAST_ROW, LEAST_WEIGHTS
from irtool.passes.quantization.query import finite_contents, is_real, scaling, sole_real_operand
from irtool.rewrite import contents
from irtool.targets.litert.quantized import FEWEST_BLOCKWISE_CHANNELS


class Precision(StrEnum):
    INT4_CHANNELS = "int4-channels"
    """With one scale for each channel."""
    INT4 = "int4"
    """With one scale for each block."""
    DYNAMIC_RANGE = "dynamic-range"
    WEIGHT_ONLY = "weight-only"
    FLOAT16 = "float16"
    FLOAT32 = "float32"


@dataclass(eq=False)
class Weights:
    """Equal constants are one, as a tied table and the copies that several signatures hold are."""

    values: Array
    uses: list[tuple[Op, int]] = field(default_factory=list)
    name: str = ""

    @property
    def ops(self) -> list[Op]:
        return [op for op, _ in self.uses]

    @property
    def axis(self) -> int | None:
        """Along which every reader takes a scale for each index."""
        axes = {0 if isinstance(op, tfl.EmbeddingLookup) else channel_axis(op, at, dense=True) for op, at in self.uses}
        is_narrow = self.is_table and (self.values.ndim != 2 or self.values.shape[1] < LEAST_ROW)
        return axes.pop() if len(axes) == 1 and not is_narrow else None

    @property
    def is_table(self) -> bool:
        return any(map(is_lookup, self.ops))

    @property
    def is_large(self) -> bool:
        """A recurrent op's kernel takes all its weights as integers, or none."""
        fellows = (op.operands[at] for op in self.ops if isinstance(op, tfl.Recurrent) for at in weight_positions(op))
        return self.values.size >= LEAST_WEIGHTS or any((each.type.size or 0) >= LEAST_WEIGHTS for each in fellows)

    @property
    def matrix(self) -> Array:
        """With a row for each scale."""
        if self.axis is None:
            return self.values.reshape(1, -1)
        return np.moveaxis(self.values, self.axis, 0).reshape(self.values.shape[self.axis], -1)

    def unfolded(self, matrix: Array) -> Array:
        """The inverse of `matrix`."""
        if self.axis is None:
            return matrix.reshape(self.values.shape)
        return np.moveaxis(matrix.reshape(np.moveaxis(self.values, self.axis, 0).shape), 0, self.axis)

    def precisions(self, block: int) -> list[Precision]:
        """Those that LiteRT has kernels for, the smallest first."""
        found = []
        if self.axis == 0 and self.values.shape[-1] % 2 == 0:
            if all(isinstance(op, tfl.FullyConnected | tfl.EmbeddingLookup | tfl.Conv2D) for op in self.ops):
                found.append(Precision.INT4_CHANNELS)
            if (
                self.values.ndim == 2
                and self.values.shape[1] % block == 0
                and len(self.values) >= FEWEST_BLOCKWISE_CHANNELS
            ):
                found.append(Precision.INT4)
        products = [] if all(map(is_lookup, self.ops)) else [Precision.DYNAMIC_RANGE]
        return [*found, *products, Precision.WEIGHT_ONLY, Precision.FLOAT16, Precision.FLOAT32]


def is_lookup(op: Op) -> bool:
    """It only picks from its weights, or moves them."""
    return scaling(op) is Scaling.SHARED


def weight_positions(op: Op) -> list[int]:
    if is_lookup(op):
        table = sole_real_operand(op)
        is_exact = isinstance(op, tfl.EmbeddingLookup | tfl.Gather | tfl.GatherNd | tfl.Slice | tfl.StridedSlice)
        return [op.operands.index(table)] if table and is_exact else []
    positions = op.operand_positions(op.weight_operands) if isinstance(op, Quantizable) else []
    return [at for at in positions if op.operands[at].type is not none]


def bias_of(op: Op) -> Array | None:
    """That of a layer, if it is known and has an element for each channel; zeros if there is none."""
    if not isinstance(op, tfl.Affine) or not (shape := op.filter.type.static_shape):
        return None
    channels = shape[op.output_channel_axis]
    bias = np.zeros(channels, np.float32) if op.bias.type is none else finite_contents(op.bias)
    return bias if bias is not None and bias.shape == (channels,) else None


def replace_constant(op: Op, position: int, new: Any) -> None:
    """The pending constant `new` inherits the old one's name."""
    old = op.operands[position]
    assert isinstance(old, Op)
    op.set_operand(position, insert_before(op if old.type is none else old, new))
    if old.is_unused:
        old.erase()


def find_weights(module: Op, exact: Collection[Op]) -> list[Weights]:
    """In the order of the model, apart from those that only `exact` ops read. Each gets a name of its own."""
    found: dict[Any, Weights] = {}
    for op, position, constant in _uses(module, exact):
        weights = found.setdefault(vars(constant)["value"], Weights(contents(constant)))  # type: ignore[arg-type]
        weights.uses.append((op, position))
    counts = Counter[str]()
    for weights in found.values():
        op = weights.ops[0]
        # A fused op has the names of all its parts, and the layer's own is the last.
        name = (tensor_name(op.results[0]) or op.results[0].ssa_name or op.op_name).rstrip(";").rpartition(";")[2]
        counts[name] += 1
        weights.name = name if counts[name] == 1 else f"{name}#{counts[name]}"
    return list(found.values())


def _uses(module: Op, exact: Collection[Op]) -> Iterator[tuple[Op, int, Value]]:
    for op in module.walk(tfl.TFLOp):
        constants = {at: op.operands[at] for at in weight_positions(op)} if op not in exact else {}
        if all(isinstance(x, Constant) and is_real(x) and finite_contents(x) is not None for x in constants.values()):
            yield from ((op, at, constant) for at, constant in constants.items())
