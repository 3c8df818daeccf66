"""Long chains of convolutions, which stand for ordinary models."""

from collections.abc import Iterator
from dataclasses import dataclass

OPS_PER_BLOCK = 5
WINDOW = (
    'dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", '
    "stride_h = 1 : i32, stride_w = 1 : i32"
)


@dataclass(frozen=True)
class Chain:
    """Blocks of two constants, a convolution, a relu and an add. No two constants are equal."""

    ops: int
    distinct: bool = False
    """Each op has its own location and its own quantization scale."""
    hex_megabytes: int = 0

    def __str__(self) -> str:
        if self.hex_megabytes:
            return f"{self.ops:,} ops with {self.hex_megabytes} MB of hex weights"
        return f"{self.ops:,} ops{', each with its own location and scale' if self.distinct else ''}"

    def lines(self) -> Iterator[str]:
        blocks = self.ops // OPS_PER_BLOCK
        channels = round((self.hex_megabytes * 1e6 / blocks / (2 * 4 * 9)) ** 0.5) or 8
        image = f"1x16x16x{channels}"
        x, x_type = "%input", self._type(image, 0)
        yield f"func.func @main({x}: {x_type}) -> {self._type(image, self.ops)} {{"
        for n in range(0, self.ops, OPS_PER_BLOCK):
            w, w_type = self._constant(f"{channels}x3x3x{channels}", n + 1, "i8")
            b, b_type = self._constant(f"{channels}", n + 2, "i32")
            conv, relu, add = (self._type(image, n + step) for step in (3, 4, 5))
            sum_ = f'"tfl.add"(%{n + 3}, {x}) {{fused_activation_function = "NONE"}} : ({relu}, {x_type}) -> {add}'
            ops = [
                w,
                b,
                f'"tfl.conv_2d"({x}, %{n}, %{n + 1}) {{{WINDOW}}} : ({x_type}, {w_type}, {b_type}) -> {conv}',
                f'"tfl.relu"(%{n + 2}) : ({conv}) -> {relu}',
                sum_,
            ]
            for number, op in enumerate(ops, start=n):
                yield f"  %{number} = {op}" + (f' loc("model/layer_{number}")' if self.distinct else "")
            x, x_type = f"%{n + 4}", add
        yield f"  return {x} : {x_type}\n}}"

    def _type(self, shape: str, number: int, storage: str = "i8") -> str:
        element = f"!quant.uniform<{storage}:f32, {(number + 1) / 999_983:.16e}>"
        return f"tensor<{shape}x{element if self.distinct else 'f32'}>"

    def _constant(self, shape: str, number: int, storage: str) -> tuple[str, str]:
        type = self._type(shape, number, storage)
        if self.distinct:
            value = f"dense<{number % 127}> : tensor<{shape}x{storage}>"
            return f'"tfl.pseudo_qconst"() {{qtype = {type}, value = {value}}} : () -> {type}', type
        literal = f"{number / 1024:.6e}"
        if self.hex_megabytes and "x" in shape:
            import numpy as np

            weights = np.random.default_rng(number).standard_normal([*map(int, shape.split("x"))], np.float32)
            literal = f'"0x{weights.tobytes().hex().upper()}"'
        return f'"tfl.pseudo_const"() {{value = dense<{literal}> : {type}}} : () -> {type}', type


class TensorFlowChain(Chain):
    """Blocks of two constants, a Conv2D, a BiasAdd, a Relu, an AddV2 and an Identity."""

    def __str__(self) -> str:
        return f"{self.ops:,} tf ops"

    def lines(self) -> Iterator[str]:
        x, image, kernel, bias = "%input", "tensor<1x16x16x8xf32>", "tensor<3x3x8x8xf32>", "tensor<8xf32>"
        window = '{data_format = "NHWC", dilations = [1, 1, 1, 1], padding = "SAME", strides = [1, 1, 1, 1]}'
        yield f"func.func @main({x}: {image}) -> {image} {{"
        for n in range(0, self.ops - 6, 7):
            ops = [
                f'"tf.Const"() {{value = dense<{(n + 1) / 1024:.6e}> : {kernel}}} : () -> {kernel}',
                f'"tf.Const"() {{value = dense<{(n + 2) / 1024:.6e}> : {bias}}} : () -> {bias}',
                f'"tf.Conv2D"({x}, %{n}) {window} : ({image}, {kernel}) -> {image}',
                f'"tf.BiasAdd"(%{n + 2}, %{n + 1}) {{data_format = "NHWC"}} : ({image}, {bias}) -> {image}',
                f'"tf.Relu"(%{n + 3}) : ({image}) -> {image}',
                f'"tf.AddV2"(%{n + 4}, {x}) : ({image}, {image}) -> {image}',
                f'"tf.Identity"(%{n + 5}) : ({image}) -> {image}',
            ]
            yield from (f"  %{number} = {op}" for number, op in enumerate(ops, start=n))
            x = f"%{n + 6}"
        yield f"  return {x} : {image}\n}}"
