"""Random graphs keep their results under tfl-minimize-transposes, and never gain a transpose.

Sizes come from a very small set, so that a wrong permutation often has the right shape, and many axes have size 1.
"""

import itertools
import math
import random

import numpy as np
import pytest
from drawn_programs import after_passes, arguments_for, for_drawn_choices

import irtool
from irtool.analysis.interpreter import interpret
from irtool.dialects import func, tfl
from irtool.ir import Block, FunctionType, Region, TensorType, collect_diagnostics, f32, i32, place
from irtool.ir.verifier import verify
from irtool.passes.layout.min_cut import Choice
from irtool.rules.build.tfl import absent, constant, reshape, transpose
from irtool.rules.query import is_determined, last_two_swapped
from irtool.semantics import Tensor
from irtool.semantics.window import Padding
from irtool.syntax import print_op

SIZES = (1, 2, 2, 3)
PLAIN = {"fused_activation_function": tfl.Activation.NONE}


class Graph:
    """Each method named `op_*` builds on a value, or gives None if the value does not suit it.

    With `channels_first`, the only transposes are the pair around each pool.
    """

    def __init__(self, choices, channels_first=False):
        self.random, self.chance, self.numbers = choices, choices.chance, choices.numbers
        self.channels_first = channels_first
        self.block = Block()

    def function(self):
        shape = self.random.choices(SIZES, k=4 if self.channels_first else self.random.choice([2, 3, 4, 4, 5]))
        shape = [None if self.chance(0.15 if axis else 0.3) else size for axis, size in enumerate(shape)]
        self.values = [self.block.add_argument(TensorType(tuple(shape), f32))]
        prefixes = ("op_same_rank",) if self.channels_first else ("op_",)
        builders = self.random.sample([getattr(self, name) for name in dir(self) if name.startswith(prefixes)], 5)
        moves = [self.pool] * 2 if self.channels_first else [self.pool, self.transpose, self.transpose]
        for builder in self.random.choices([*builders, *moves, self.op_same_rank_arithmetic], k=14):
            x = self.values[-1] if self.chance(0.85) else self.random.choice(self.values)
            is_small = math.prod(size or 3 for size in x.type.shape) < 500
            if x.type.shape and is_small and (value := builder(x, list(x.type.shape))):
                place([value], self.block)
                self.values.append(value)
        results = [self.values[-1], *(x for x in self.values if not self.channels_first and self.chance(0.1))]
        self.block.append(func.Return(results))
        type = FunctionType(self.block.argument_types, tuple(value.type for value in results))
        return func.Func(sym_name="main", function_type=type, body=Region(self.block))

    def axis(self, shape):
        return self.random.randrange(-len(shape), len(shape))

    def weights(self, *shape):
        return constant(self.numbers.uniform(-1, 1, shape), f32)

    def twin(self, x):
        """An earlier value of the same shape, for a residual branch."""
        return self.random.choice([y for y in self.values if y.type is x.type]) if x.type.static_shape else x

    def transpose(self, x, shape):
        return transpose(x, self.random.sample(range(len(shape)), len(shape)))

    def pool(self, x, shape):
        if len(shape) != 4:
            return None
        window = {"filter_height": 2, "filter_width": 1, "stride_h": 1, "stride_w": 1, "padding": Padding.SAME}
        pooled = tfl.MaxPool2D(last := transpose(x, (0, 2, 3, 1)), **window, **PLAIN).typed(last.type)
        return transpose(pooled, (0, 3, 1, 2))

    def op_same_rank_map(self, x, shape):
        return self.random.choice([tfl.Tanh, tfl.HardSwish, tfl.Neg, tfl.Logistic])(x)

    def op_same_rank_arithmetic(self, x, shape):
        tail = [size if size and self.chance(0.5) else 1 for size in shape[self.random.randint(0, len(shape)) :]]
        operands = self.random.sample([x, self.twin(x) if self.chance(0.5) else self.weights(*tail)], 2)
        return self.random.choice([tfl.Add, tfl.Sub, tfl.Mul])(*operands, **PLAIN)

    def op_same_rank_select(self, x, shape):
        return tfl.SelectV2(tfl.Less(x, self.weights()), x, self.twin(x))

    def op_same_rank_prelu(self, x, shape):
        return tfl.PRelu(x, self.weights(*(size if size and self.chance(0.5) else 1 for size in shape[1:])))

    def op_same_rank_excite(self, x, shape):
        axes = self.random.sample(range(len(shape)), min(2, len(shape)))
        return tfl.Mul(x, tfl.Logistic(tfl.Mean(x, constant(axes), True)), **PLAIN).typed(x.type)

    def op_same_rank_pad(self, x, shape):
        edges = constant(self.numbers.choice([0, 0, 1], (len(shape), 2)))
        if self.chance(0.3):
            return tfl.MirrorPad(x, edges, tfl.MirrorPadMode.SYMMETRIC)
        return tfl.Pad(x, edges) if self.chance(0.5) else tfl.PadV2(x, edges, self.weights())

    def op_same_rank_concatenate(self, x, shape):
        return tfl.Concatenation([x, tfl.Neg(self.twin(x))], self.axis(shape), **PLAIN)

    def op_same_rank_split(self, x, shape):
        if (size := shape[axis := self.axis(shape)]) in (None, 1):
            return None
        if self.chance(0.5):
            return tfl.Sub(*tfl.Split(constant(axis), x, size).results[:2], **PLAIN)
        return tfl.SplitV(x, constant([1, size - 1]), constant(axis), 2).results[1]

    def op_same_rank_slice(self, x, shape):
        begin = [self.random.randrange(size or 1) for size in shape]
        return tfl.Slice(x, constant(begin), constant(self.random.choices([-1, -1, 1], k=len(shape))))

    def op_same_rank_along_axis(self, x, shape):
        axis = self.axis(shape)
        return self.random.choice(
            [
                tfl.Cumsum(x, constant(axis)),
                tfl.ReverseV2(x, constant([axis])),
                tfl.Gather(x, constant([(shape[axis] or 1) - 1, 0]), axis),
                tfl.Tile(x, constant(self.random.choices([1, 1, 2], k=len(shape)))),
            ]
        )

    def op_strided_slice(self, x, shape):
        begin = [self.random.randrange(size or 1) for size in shape]
        begin_mask, end_mask, a, b = (self.random.randrange(1 << len(shape)) for _ in range(4))
        bounds = constant(begin), constant([at + 1 for at in begin]), constant([1] * len(shape))
        return tfl.StridedSlice(x, *bounds, begin_mask & ~a, end_mask & ~a, 0, 0, a & b, False)

    def op_reduce(self, x, shape):
        axes = [self.axis(shape) for _ in range(self.random.randint(1, 2))]
        return self.random.choice([tfl.Sum, tfl.ReduceMax])(x, constant(axes), self.chance(0.4))

    def op_arg_max(self, x, shape):
        indices = tfl.ArgMax(x, constant(self.axis(shape)))
        return tfl.Cast(indices).typed(indices.type.with_element(f32))

    def op_drop_axis(self, x, shape):
        size = shape[axis := self.axis(shape)]
        return tfl.Unpack(x, size, axis).results[-1] if size and self.chance(0.6) else tfl.Gather(x, constant(0), axis)

    def op_add_axis(self, x, shape):
        axis = self.axis([*shape, 1])
        if len(shape) > 4:
            return None
        return tfl.Pack([x, tfl.Neg(x)], 2, axis) if self.chance(0.4) else tfl.ExpandDims(x, constant(axis))

    def op_move_units(self, x, shape):
        if 1 in shape and self.chance(0.4):
            return tfl.Squeeze(x, (shape.index(1),))
        sizes = [size for size in shape if size != 1]
        for _ in range(self.random.randint(0, 2) if len(sizes) < 4 else 0):
            sizes.insert(self.random.randint(0, len(sizes)), 1)
        return reshape(x, sizes) if is_determined(tuple(sizes)) else None

    def op_regroup(self, x, shape):
        at = self.random.randrange(len(shape))
        run = shape[at : at + 2]
        shape[at : at + 2] = run[::-1] if self.chance(0.3) else [None if None in run else math.prod(run)]
        return reshape(x, shape) if is_determined(x.type.shape) else None

    def op_multiply_matrices(self, x, shape):
        if len(shape) < 2:
            return None
        adj_x, adj_y, other = self.chance(0.5), self.chance(0.5), tfl.Tanh(self.twin(x))
        if shape[-1 - adj_x] and self.chance(0.3):
            other = self.weights(*[shape[-1 - adj_x]] * 2)
        elif adj_x == adj_y:
            other = transpose(other, last_two_swapped(len(shape)))
        return tfl.BatchMatMul(x, other, adj_x, adj_y)

    def op_softmax(self, x, shape):
        return tfl.Softmax(x, 1.0)

    def op_read_shape(self, x, shape):
        sizes = tfl.Shape(x).typed(TensorType((len(shape),), i32))
        size = tfl.Gather(tfl.Cast(sizes).typed(sizes.type.with_element(f32)), constant(0), 0)
        return tfl.Add(x, size, **PLAIN)

    def op_fully_connect(self, x, shape):
        kept = self.random.randrange(len(shape))
        if None in shape[kept:] or not is_determined(x.type.shape):
            return None
        rows = reshape(x, [*shape[:kept], depth := math.prod(shape[kept:])])
        return tfl.FullyConnected(rows, self.weights(2, depth), absent(), True, "DEFAULT", **PLAIN)


def transposes(function):
    return len(function.walk(tfl.Transpose))


def check(function):
    """How many transposes it has before and after."""
    after = after_passes(function, "tfl-minimize-transposes")
    assert transposes(after) <= transposes(function), f"{print_op(function)}\n{print_op(after)}"
    return transposes(function), transposes(after)


def test_results_are_kept_and_no_transpose_is_added():
    before, after = np.sum(for_drawn_choices(90, lambda choices: check(Graph(choices).function())), axis=0)
    assert after < before / 3


def test_a_channels_first_model_keeps_at_most_the_transposes_at_its_ends():
    def keeps_two(choices):
        assert check(Graph(choices, channels_first=True).function())[1] <= 2

    for_drawn_choices(20, keeps_two)


def test_channels_last_io_leaves_no_transpose():
    def leaves_none(choices):
        function = Graph(choices, channels_first=True).function()
        ends = {"input": (x := arguments_for(function)[0]), "output": interpret(function, [x])[0]}
        with collect_diagnostics() as remarks:
            irtool.opt(function, "tfl-minimize-transposes=channels-last-io")
        verify(function)
        assert transposes(function) == 0, print_op(function)
        for end in (remark.message.split()[0] for remark in remarks):
            ends[end] = Tensor.of(ends[end].data.transpose(0, 2, 3, 1), f32)
        np.testing.assert_allclose(interpret(function, [ends["input"]])[0].data, ends["output"].data, 1e-4, 1e-5)

    for_drawn_choices(15, leaves_none)


@pytest.mark.parametrize("seed", range(30))
def test_the_cut_is_the_smallest_of_the_cheapest_choices(seed):
    rng, items = random.Random(seed), range(7)
    charges = [(rng.randint(1, 9), rng.sample(items, rng.randint(1, 3)), rng.random() < 0.5) for _ in range(14)]
    choice = Choice()
    for cost, among, if_taken in charges:
        choice.charge(cost, among, if_taken=if_taken)

    def total(taken):
        return sum(cost for cost, among, if_taken in charges if any((item in taken) == if_taken for item in among))

    by_size = (set(each) for size in range(8) for each in itertools.combinations(items, size))
    assert set(choice.cheapest()) == min(by_size, key=total)


def test_the_cuts_on_a_chain_grow_as_its_length_does(monkeypatch):
    def charges(length):
        function = func.Func.declare("main", [TensorType((2, 3, 4), f32)])
        x = function.arguments[0]
        for _ in range(length):
            place([x := tfl.Tanh(transpose(x, (1, 2, 0)))], function.body.entry)
        function.returns(x)
        calls = []
        monkeypatch.setattr(Choice, "charge", lambda *given, **named: calls.append(charge(*given, **named)))
        irtool.opt(function, "tfl-minimize-transposes")
        assert transposes(function) == 1
        return len(calls)

    charge = Choice.charge
    assert charges(199) < 3 * charges(100)
