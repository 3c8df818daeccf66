"""Random tfl programs keep their results under the optimizing passes.

Sizes come from a very small set, so that weights are often square and a constant often fits the wrong axis too.
"""

import math

import numpy as np
from drawn_programs import after_passes, for_drawn_choices

from irtool.dialects import func, tfl
from irtool.ir import Block, FunctionType, Region, TensorType, f32, place
from irtool.rules.build.tfl import absent, constant
from irtool.semantics.window import Padding
from irtool.syntax import print_op

SIZES = (1, 2, 2, 3)
PIPELINES = [
    ["tfl-optimize"],
    ["tfl-optimize=enable-canonicalization=false"],
    ["tfl-optimize-batch-matmul", "tfl-optimize"],
]


class Program:
    """Each method named `op_*` builds on a value, or gives None if the value does not suit it."""

    def __init__(self, choices):
        self.random, self.chance, self.numbers = choices, choices.chance, choices.numbers
        self.block = Block()

    def function(self):
        shape = self.random.choices(SIZES, k=self.random.choice([2, 3, 4, 4]))
        self.values = [self.argument([None, *shape[1:]] if self.chance(0.3) else shape)]
        builders = self.random.sample([getattr(self, name) for name in dir(self) if name.startswith("op_")], 4)
        for builder in self.random.choices([*builders, self.op_arithmetic], k=8):
            x = self.values[-1]
            if x.type.shape and (value := builder(x, list(x.type.shape))):
                place([value], self.block)
                self.values.append(value)
        results = [self.values[-1], *(value for value in self.values if self.chance(0.1))]
        self.block.append(func.Return(results))
        type = FunctionType(self.block.argument_types, tuple(value.type for value in results))
        return func.Func(sym_name="main", function_type=type, body=Region(self.block))

    def argument(self, shape):
        return self.block.add_argument(TensorType(tuple(shape), f32))

    def weights(self, *shape):
        if self.chance(0.15):
            return self.argument(shape)
        if self.chance(0.3):
            return constant(np.full(shape, self.random.choice([-1, 0, 0.5, 1, 2, 6])), f32)
        return constant(self.numbers.uniform(0.5, 2, shape) * self.numbers.choice([-1, 1], shape), f32)

    def bias(self, channels):
        return absent() if self.chance(0.3) else self.weights(channels)

    def activation(self):
        name = self.random.choice(["NONE"] * 8 + ["RELU", "RELU6", "RELU_N1_TO_1"])
        return {"fused_activation_function": tfl.Activation(name)}

    def beside(self, shape):
        """An operand that broadcasts with `shape`, and may enlarge it."""
        dims = [
            1 if dim is None or self.chance(0.5) else dim if dim > 1 else self.random.choice(SIZES) for dim in shape
        ]
        return self.weights(*[1, *dims][self.random.randint(len(dims) > 3, len(dims) + 1) :])

    def op_arithmetic(self, x, shape):
        other = self.beside(shape) if self.chance(0.8) else x
        kind = self.random.choice([tfl.Add, tfl.Sub, tfl.Mul, tfl.Div])
        if kind is tfl.Div:
            return kind(x, constant(self.numbers.uniform(1, 2, shape[-1] or 1), f32), **self.activation())
        return kind(*((x, other) if self.chance(0.8) else (other, x)), **self.activation())

    def op_bound(self, x, shape):
        return self.random.choice([tfl.Maximum, tfl.Minimum])(x, self.beside(shape))

    def op_map(self, x, shape):
        return self.random.choice([tfl.Relu, tfl.Relu6, tfl.ReluN1To1, tfl.Relu0To1, tfl.Neg, tfl.Tanh, tfl.Abs])(x)

    def op_transpose(self, x, shape):
        return tfl.Transpose(x, constant(self.random.sample(range(len(shape)), len(shape))))

    def op_reshape(self, x, shape):
        dims = [dim or -1 for dim in shape]
        for _ in range(self.random.randint(1, 2)):
            at = self.random.randrange(len(dims))
            if self.chance(0.3):
                dims.insert(at + self.chance(0.5), 1)
            elif self.chance(0.4) and dims[at] > 0 and dims[at] % 2 == 0:
                dims[at : at + 1] = [2, dims[at] // 2]
            else:
                dims[at : at + 2] = [max(math.prod(dims[at : at + 2]), -1)]
        return tfl.Reshape(x, constant(dims)) if dims.count(-1) <= 1 and len(dims) <= 5 else None

    def op_unit_axis(self, x, shape):
        if 1 in shape and self.chance(0.6):
            return tfl.Squeeze(x, (self.random.choice([axis for axis, dim in enumerate(shape) if dim == 1]),))
        return tfl.ExpandDims(x, constant(self.random.randint(-1, len(shape)))) if len(shape) < 5 else None

    def op_repeat(self, x, shape):
        return tfl.Tile(x, constant(self.random.choices([1, 1, 2], k=len(shape))))

    def op_reduce(self, x, shape):
        kind = self.random.choice([tfl.Sum, tfl.Mean, tfl.ReduceMax])
        return kind(x, constant([self.random.randrange(-1, len(shape))]), self.chance(0.5))

    def op_pad(self, x, shape):
        edges = [self.random.choice([[0, 1], [1, 1], [1, 0]])] * 2
        return tfl.Pad(x, constant([[0, 0], *edges, [0, 0]])) if len(shape) == 4 else None

    def op_convolve(self, x, shape):
        if len(shape) != 4 or None in shape[1:]:
            return None
        taps, stride, outputs = self.random.randint(1, 3), self.random.randint(1, 2), self.random.choice(SIZES)
        padding = Padding.VALID if taps <= min(shape[1:3]) and self.chance(0.7) else Padding.SAME
        window = (padding, stride, stride, 1, 1)
        if self.chance(0.5):
            filter = self.weights(outputs, taps, taps, shape[3])
            return tfl.Conv2D(x, filter, self.bias(outputs), *window, **self.activation())
        filter, bias = self.weights(1, taps, taps, shape[3] * outputs), self.bias(shape[3] * outputs)
        return tfl.DepthwiseConv2D(x, filter, bias, *window, outputs, **self.activation())

    def matrix(self, rows, columns):
        if self.chance(0.3):
            return tfl.Transpose(self.weights(columns, rows), constant([1, 0]))
        return self.weights(rows, columns)

    def op_fully_connect(self, x, shape):
        if shape[-1] is None:
            return None
        outputs = self.random.choice(SIZES)
        operands = x, self.matrix(outputs, shape[-1]), self.bias(outputs)
        return tfl.FullyConnected(*operands, self.chance(0.5), "DEFAULT", **self.activation())

    def op_multiply_matrices(self, x, shape):
        if len(shape) < 2 or None in shape[-2:]:
            return None
        adj_x, adj_y, on_left = self.chance(0.3), self.chance(0.3), self.chance(0.7)
        outer = self.random.choice(SIZES)
        if on_left:
            dims = [shape[-1 - adj_x], outer]
            return tfl.BatchMatMul(x, self.matrix(*(dims[::-1] if adj_y else dims)), adj_x, adj_y)
        dims = [outer, shape[-2 + adj_y]]
        return tfl.BatchMatMul(self.matrix(*(dims[::-1] if adj_x else dims)), x, adj_x, adj_y)


def test_results_are_kept():
    def is_changed(choices):
        passes, function = choices.choice(PIPELINES), Program(choices).function()
        return print_op(after_passes(function, *passes)) != print_op(function)

    changed = for_drawn_choices(180, is_changed)
    assert sum(changed) > len(changed) / 2
