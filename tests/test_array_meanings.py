"""Array, window and recurrent ops on values that are worked out by hand."""

import math

import numpy as np
import pytest

from irtool.dialects import tf, tfl
from irtool.dialects.tfl import Activation
from irtool.ir import Block, DenseElements, OpaqueAttr, TensorType, f32, f64, i32, none
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.state import fresh_state
from irtool.semantics.window import Padding

PLAIN = {"fused_activation_function": Activation.NONE}
GRID = np.arange(1.0, 10).reshape(1, 3, 3, 1)


def prepared(kind, *operands, **fields):
    """A function that runs the op and gives its first result. Python's floats are f32, and its integers i32."""
    tensors = [
        Tensor(none, ()) if each is None else Tensor.of(each, f32 if np.asarray(each).dtype.kind == "f" else i32)
        for each in operands
    ]
    op = kind(*Block([each.type for each in tensors]).arguments, **fields)
    return lambda: op.evaluate(tensors)[0].data


def result(kind, *operands, **fields):
    return prepared(kind, *operands, **fields)()


@pytest.mark.parametrize(
    ("kind", "operands", "fields", "expected"),
    [
        (
            tf.StridedSlice,
            ([[1, 2, 3], [4, 5, 6]], [-1, 0], [0, 0], [1, -2]),
            {"shrink_axis_mask": 1, "begin_mask": 2, "end_mask": 2},
            [6, 4],
        ),
        (tf.MirrorPad, ([1, 2, 3], [[2, 1]]), {"mode": "REFLECT"}, [3, 2, 1, 2, 3, 2]),
        (tf.MirrorPad, ([1, 2, 3], [[2, 1]]), {"mode": "SYMMETRIC"}, [2, 1, 1, 2, 3, 3]),
        (tf.MirrorPadGrad, ([1, 2, 4, 8, 16, 32], [[2, 1]]), {"mode": "REFLECT"}, [4, 42, 17]),
        (tf.GatherV2, ([[1, 2], [3, 4]], [[1], [0]], 1), {"batch_dims": 1}, [[2], [3]]),
        (tf.ScatterNd, ([[2], [0], [2]], [1, 2, 4], [4]), {}, [2, 0, 5, 0]),
        (tf.SpaceToBatchND, ([[1, 2, 3]], [2], [[1, 0]]), {}, [[0, 2], [1, 3]]),
        (tf.ReverseSequence, ([[1, 2, 3], [4, 5, 6]], [2, 3]), {"seq_dim": 1}, [[2, 1, 3], [6, 5, 4]]),
        (tf.Bincount, ([1, 7, 1, 0], 3, []), {}, [1, 2, 0]),
        (tf.XlaPad, ([1, 2, 3], 9, [-1], [1], [1]), {}, [9, 2, 9, 3, 9]),
        (tfl.HashtableLookup, ([5, 4, 2], [2, 5], [[1, 2], [3, 4]]), {}, [[3, 4], [0, 0], [1, 2]]),
        (
            tfl.EmbeddingLookupSparse,
            ([0, 1], [[1, 0], [1, 1]], [2, 2], [3.0, 4.0], [[5.0], [10.0]]),
            {"combiner": "SQRTN"},
            [[0], [11]],
        ),
    ],
)
def test_array_ops(kind, operands, fields, expected):
    assert result(kind, *operands, **fields).tolist() == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"padding": "VALID", "strides": (1, 1, 1, 1)}, [[12, 16], [24, 28]]),
        ({"padding": "SAME", "strides": (1, 2, 2, 1)}, [[12, 9], [15, 9]]),
        (
            {"padding": "EXPLICIT", "strides": (1, 2, 2, 1), "explicit_paddings": (0, 0, 1, 0, 1, 0, 0, 0)},
            [[1, 5], [11, 28]],
        ),
        ({"padding": "VALID", "strides": (1, 1, 1, 1), "dilations": (1, 2, 2, 1)}, [[20]]),
    ],
)
def test_a_filter_of_ones_sums_its_windows(fields, expected):
    assert result(tf.Conv2D, GRID, np.ones((2, 2, 1, 1)), **fields)[0, ..., 0].tolist() == expected


def test_a_transposed_convolution_adds_where_windows_overlap():
    operands = [1, 1, 5, 1], np.reshape([1.0, 2, 3], (1, 1, 3, 1)), np.reshape([1.0, 10], (1, 1, 2, 1)), None
    output = result(tfl.TransposeConv, *operands, padding=Padding.VALID, stride_h=1, stride_w=2, **PLAIN)
    assert output.ravel().tolist() == [1, 2, 13, 20, 30]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (tfl.MaxPool2D, [-1, -3, -7, -9]),
        (tfl.AveragePool2D, [-3, -4.5, -7.5, -9]),
        (tfl.L2Pool2D, np.sqrt([46 / 4, 45 / 2, 113 / 2, 81])),
    ],
)
def test_padding_takes_no_part_in_a_pool(kind, expected):
    window = {"filter_height": 2, "filter_width": 2, "stride_h": 2, "stride_w": 2, "padding": Padding.SAME}
    assert result(kind, -GRID, **window, **PLAIN).ravel() == pytest.approx(expected)


def test_a_rnn_keeps_its_state_within_a_run():
    step = prepared(tfl.RNN, [[1.0]], [[2.0]], [[0.5]], [1.0], [[0.0]], **PLAIN)
    with fresh_state():
        assert [step().item() for _ in range(3)] == [3, 4.5, 5.25]
    with fresh_state():
        assert step().item() == 3


def test_the_backward_direction_starts_at_the_end():
    direction = [[1.0]], [[0.5]], [0.0], [[0.0]]
    operands = [[[4.0], [8.0]]], *direction, *direction, None, None, None
    assert result(tfl.BidirectionalSequenceRNN, *operands, merge_outputs=True, **PLAIN).tolist() == [[[4, 8], [10, 8]]]


def test_a_lstm_whose_gates_are_half_open():
    """The cell is 4/2 + 2/2 = 3, and then 3/2 + 6/2 = 4.5. The output is half of it."""
    zero = [[0.0]]
    weights = zero, zero, [[1.0]], zero, *[zero] * 4, *[None] * 3, *[[0.0]] * 4, None, None
    operands = [[[2.0], [6.0]]], *weights, zero, [[4.0]], *[None] * 4
    output = result(
        tfl.UnidirectionalSequenceLSTM, *operands, time_major=False, fused_activation_function=Activation.RELU
    )
    assert output.ravel().tolist() == [1.5, 2.25]


def sparse_matrix(indices):
    """Two rows of blocks that are 1 by 2."""
    dense = "<format = DENSE, dense_size = 2, segments = [], indices = []>"
    rows = f"<format = SPARSE_CSR, dense_size = 0, segments = [0, 1, 2], indices = {indices}>"
    layout = f"traversal_order = [0, 1, 2], block_map = [1], dim_metadata = {dense}, {rows}, {dense}"
    type, stored = TensorType((2, 4), f32), DenseElements.of([1, 2, 3, 4], f32)
    fields = {"value": DenseElements(type, 0), "s_param": OpaqueAttr(f"#tfl.sparsity_parameter<{layout}>")}
    return tfl.SparseConst(compressed_data=stored, **fields).typed(type).meaning().data.tolist()


def test_a_sparse_constant_spreads_its_blocks():
    assert sparse_matrix([1, 0]) == [[0, 0, 1, 2], [3, 4, 0, 0]]


@pytest.mark.parametrize("indices", [[1], [2, 0]])
def test_sparse_indices_must_fit(indices):
    with pytest.raises(ShapeError):
        sparse_matrix(indices)


@pytest.mark.parametrize(
    ("kind", "operands", "expected"),
    [
        (tf.Zeta, (2, 1), math.pi**2 / 6),
        (tf.Polygamma, (1, 0.5), math.pi**2 / 2),
        (tf.Digamma, (1,), -np.euler_gamma),
        (tf.Erfinv, (math.erf(0.5),), 0.5),
        (tf.Igamma, (1, 0.5), 1 - math.exp(-0.5)),
        (tf.Igammac, (2, 30), 31 * math.exp(-30)),
        (tf.Betainc, (2, 1, 0.9), 0.81),
        (tf.BesselI0e, (40,), np.i0(40) * math.exp(-40)),
    ],
)
def test_special_functions(kind, operands, expected):
    tensors = [Tensor.of(each, f64) for each in operands]
    op = kind(*Block([each.type for each in tensors]).arguments)
    assert op.evaluate(tensors)[0].item() == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize(("kind", "operand"), [(tfl.Reshape, [9.0]), (tfl.Tile, [1.0] * 4), (tf.Sum, [1.0])])
def test_sizes_and_axes_are_integers(kind, operand):
    with pytest.raises(ShapeError, match="needs integers"):
        result(kind, GRID, operand)
