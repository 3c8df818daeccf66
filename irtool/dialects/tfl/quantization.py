"""Ops between real and quantized numbers."""

from dataclasses import KW_ONLY
from typing import Annotated, Any

from irtool.dialects.permutation import Order, Permutable, rearranged_type
from irtool.dialects.tfl.base import KeepsShape, TFLOp
from irtool.dialects.tfl.operands import AnyTensor, OptionalTensor
from irtool.ir import (
    F32,
    DenseElements,
    Effects,
    FloatType,
    I64s,
    IntegerType,
    TensorOf,
    TensorType,
    Type,
    Value,
    always,
    any_tensor,
    f32,
    i32,
    kinds,
    shapes_compatible,
    tensor_or_none,
)
from irtool.semantics import Tensor
from irtool.semantics.elementwise import cast, elementwise
from irtool.semantics.fake_quantization import fake_quantize_from_start, levels

_BLOCK_VALUES = TensorOf(*map(IntegerType, (2, 4, 8, 16)))


class Quantize(KeepsShape, Permutable, name="tfl.quantize"):
    input: AnyTensor
    qtype: Annotated[Type, kinds.instance_of(TensorType)]

    def meaning(self, input: Tensor) -> Tensor:
        return Tensor(self.qtype.element, input.shape)

    def permuted_fields(self, order: Order) -> dict[str, Any]:
        return {"qtype": rearranged_type(self.type, order)}


class Dequantize(TFLOp, Permutable, name="tfl.dequantize"):
    input: AnyTensor

    is_folded = False

    def meaning(self, input: Tensor) -> Tensor:
        element = self.result_element(getattr(input.element, "expressed", f32))
        return cast(input, element) if isinstance(input.element, FloatType) else Tensor(element, input.shape)

    def constant(self, value: DenseElements, type: Type) -> None:
        """Never folded: the narrow constant is there to keep the model small."""


class FakeQuant(TFLOp, Permutable, name="tfl.fake_quant"):
    input: AnyTensor
    min: F32
    max: F32
    num_bits: Annotated[int, kinds.integer(i32).where("from 2 to 16", lambda bits: 2 <= bits <= 16)]
    narrow_range: Annotated[bool, kinds.instance_of(bool).where("that is false", lambda narrow: not narrow)]

    def meaning(self, input: Tensor) -> Tensor:
        stored = levels(self.num_bits, self.narrow_range)
        return elementwise(lambda array: fake_quantize_from_start(array, self.min, self.max, stored), input)


class _Blockwise(TFLOp):
    """It has a scale, and maybe a zero point, for each block. Along an axis of size 1, all blocks share them."""

    _: KW_ONLY
    block_shape: I64s
    symmetric: bool

    def _verify_grid(self, whole: Value, **parameters: Value) -> None:
        if (shape := whole.type.static_shape) is None:
            raise self.error(f"needs an input of a static shape, but has {whole.type}")
        blocks = self.block_shape
        if len(blocks) != len(shape) or any(b < 1 or size % b for size, b in zip(shape, blocks, strict=True)):
            raise self.error(f"needs blocks that tile {whole.type}, but they are {list(blocks)}")
        grid = [size // block for size, block in zip(shape, blocks, strict=True)]
        for name, value in parameters.items():
            given = value.type.shape
            if given is not None and (
                len(given) != len(grid) or any(a not in (1, b) for a, b in zip(given, grid, strict=True))
            ):
                raise self.error(f"needs its {name} for a grid of {grid} blocks, but has {value.type}")


class BlockwiseQuantize(
    _Blockwise,
    name="tfl.blockwise_quantize",
    results={"output": _BLOCK_VALUES, "scale": any_tensor, "zero_point": tensor_or_none},
):
    input: AnyTensor
    scale_type: Type
    range_dilation: F32 = always(0.0)

    def verify(self) -> None:
        _, scale, zero_point = self.results
        self._verify_grid(self.input, scale=scale, zero_point=zero_point)
        if scale.type.element is not self.scale_type:
            raise self.error(f"needs scales of its scale_type {self.scale_type}, but declares {scale.type}")


class BlockwiseDequantize(_Blockwise, name="tfl.blockwise_dequantize"):
    input: Annotated[Value, _BLOCK_VALUES]
    scales: AnyTensor
    zero_points: OptionalTensor

    def verify(self) -> None:
        self._verify_grid(self.input, scales=self.scales, zero_points=self.zero_points)


class NumericVerify(TFLOp, name="tfl.NumericVerify", effects=Effects.WRITES):
    input: AnyTensor
    ref: AnyTensor
    tolerance: F32 = 0.1
    log_if_failed: bool = False

    def verify(self) -> None:
        if not shapes_compatible(self.input.type.shape, self.ref.type.shape):
            raise self.error(f"needs operands of one shape, but has {self.input.type} and {self.ref.type}")
