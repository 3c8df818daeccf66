"""Generators for gathers, scatters, searches, segments and diagonals."""

import math

import numpy as np

from irtool.dialects import tfl
from irtool.ir import DenseElements, OpaqueAttr, TensorType, f32, i1, i32, i64
from irtool.semantics import Tensor
from tools.differential.array_ops import data, some_shape
from tools.differential.generators import Draw, Program, Use, both, fixed


def _numbers(draw: Draw, shape: tuple[int, ...]) -> Tensor:
    return draw.tensor(shape, draw.choice(f32, i32))


def coordinates(draw: Draw, shape: tuple[int, ...], distinct: bool = False) -> tuple[Tensor, tuple[int, ...]]:
    """Indices into the leading axes of `shape`, and the shape of the slices that they pick."""
    leading, batch = shape[: draw.integer(1, len(shape))], draw.shape(1, 2)
    batch = (draw.integer(1, math.prod(leading)),) if distinct else batch
    places = draw.rng.choice(math.prod(leading), batch, replace=not distinct)
    return Tensor.of(np.stack(np.unravel_index(places, leading), -1), i32), batch + shape[len(leading) :]


@both("Gather GatherV2", "gather")
def _gather(draw: Draw) -> Use:
    shape = draw.shape(1)
    axis = 0 if draw.op_name == "tf.Gather" else draw.axis(len(shape))
    shared = draw.integer(0, axis % len(shape))
    indices = draw.tensor(shape[:shared] + some_shape(draw, 0, 2), draw.choice(i32, i64), 0, shape[axis] - 1)
    shared -= draw.choice(0, indices.rank) if shared < indices.rank else 0
    if draw.op_name == "tf.GatherV2":
        return Use(data(draw, shape), indices, draw.given(axis), batch_dims=shared)
    return Use(data(draw, shape), indices, **({"axis": axis, "batch_dims": shared} if draw.is_lite else {}))


@both("GatherNd", "gather_nd")
def _gather_nd(draw: Draw) -> Use:
    indices, _ = coordinates(draw, shape := draw.shape(1))
    if draw.is_lite or draw.flag():
        return Use(data(draw, shape), indices)
    return Use(data(draw, shape), draw.tensor(indices.dims, i32, -1, 3), bad_indices_policy="IGNORE")


@both("", "embedding_lookup")
def _embedding_lookup(draw: Draw) -> Use:
    shape = draw.shape(2)
    return Use(draw.tensor(draw.shape(1, 1), i32, 0, shape[0] - 1), draw.tensor(shape))


@both("ScatterNd", "scatter_nd")
def _scatter_nd(draw: Draw) -> Use:
    indices, slices = coordinates(draw, shape := draw.shape(1))
    return Use(indices, _numbers(draw, slices), draw.given(shape))


@both("TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMax TensorScatterMin")
def _tensor_scatter(draw: Draw) -> Use:
    x = _numbers(draw, shape := draw.shape(1))
    indices, slices = coordinates(draw, shape, distinct=draw.op_name.endswith("Update"))
    return Use(x, indices, draw.tensor(slices, x.element))


@both("InplaceUpdate InplaceAdd")
def _inplace(draw: Draw) -> Use:
    shape = draw.shape(1)
    rows = draw.rng.permutation(shape[0])[: draw.integer(1, shape[0])]
    return Use(draw.tensor(shape), draw.given(rows), draw.tensor((len(rows), *shape[1:])))


@both("SparseToDense", "sparse_to_dense")
def _sparse_to_dense(draw: Draw) -> Use:
    shape = draw.shape(1)
    indices = np.argwhere((draw.rng.random(shape) < 0.3) | (np.indices(shape).sum(0) == 0))
    values = draw.tensor(draw.choice((), (len(indices),)))
    indices = indices[:, 0] if len(shape) == 1 and draw.flag() else indices
    return Use(Tensor.of(indices, i32), draw.given(shape), values, draw.tensor(()))


@both("OneHot", "one_hot")
def _one_hot(draw: Draw) -> Use:
    indices, on = draw.tensor(draw.shape(0, 3), i32, -1, 4), data(draw, ())
    axis = draw.integer(-1, indices.rank)
    return Use(indices, draw.given(draw.integer(1, 4)), on, data(draw, (), on.element), axis=axis)


@both("DynamicStitch ParallelDynamicStitch")
def _stitch(draw: Draw) -> Use:
    row, shapes = draw.shape(0, 2), [draw.shape(0, 2) for _ in range(draw.integer(1, 3))]
    ends = np.cumsum([math.prod(shape) for shape in shapes])
    places = zip(np.split(draw.rng.permutation(ends[-1]), ends[:-1]), shapes, strict=True)
    return Use([draw.given(each.reshape(shape)) for each, shape in places], [draw.tensor(s + row) for s in shapes])


@both("DynamicPartition")
def _partition(draw: Draw) -> Use:
    shape, count = draw.shape(0, 2), draw.integer(1, 3)
    return Use(draw.tensor(shape + draw.shape(0, 2)), draw.tensor(shape, i32, 0, count - 1), results=[f32] * count)


both("Where", "where")(lambda draw: Use(draw.tensor(some_shape(draw, 1), draw.choice(i1, i32), -1, 1)))
both("ListDiff")(lambda draw: Use(*(draw.tensor([draw.integer(0, 8)], i32) for _ in range(2))))


@both("Unique", "unique")
def _unique(draw: Draw) -> Use:
    x = draw.awkward([draw.integer(1, 20)], draw.choice(f32, i32), finite=draw.is_lite)
    return Use(x, results=[x.element, i32 if draw.is_lite else draw.choice(i32, i64)])


@both("UniqueV2")
def _unique_slices(draw: Draw) -> Use:
    x = draw.tensor(draw.shape(1, 3), i32, 0, 1)
    return Use(x, draw.given([draw.axis(x.rank)]))


@both("LowerBound UpperBound")
def _search(draw: Draw) -> Use:
    rows = draw.tensor(draw.shape(2, 2), i32)
    return Use(Tensor.of(np.sort(rows.data)), draw.tensor((rows.dims[0], draw.integer(1, 5)), i32))


@both("Bincount")
def _bincount(draw: Draw) -> Use:
    bins = draw.tensor(draw.shape(1, 1, max_size=9), i32, 0, 5)
    return Use(bins, draw.given(draw.integer(1, 7)), _numbers(draw, draw.choice(bins.dims, (0,))))


@both("DenseBincount")
def _dense_bincount(draw: Draw) -> Use:
    bins, is_binary = draw.tensor(draw.shape(1, 2), i32, 0, 5), draw.flag()
    weights = draw.tensor((0,) if is_binary or draw.flag() else bins.dims)
    return Use(bins, draw.given(draw.integer(1, 7)), weights, binary_output=is_binary)


@both("", "hashtable_lookup")
def _hashtable_lookup(draw: Draw) -> Use:
    keys = np.sort(draw.rng.permutation(8)[: draw.integer(1, 6)])
    return Use(draw.tensor(draw.shape(1, 1), i32, 0, 8), draw.given(keys), draw.tensor((len(keys), *draw.shape(0, 2))))


@both("", "embedding_lookup_sparse")
def _sparse_lookup(draw: Draw) -> Use:
    shape, table = draw.shape(2, 3), draw.tensor(draw.shape(2, 3))
    places = np.argwhere((draw.rng.random(shape) < 0.5) | (np.indices(shape).sum(0) == 0))
    ids, weights = draw.tensor([len(places)], i32, 0, len(table.data) - 1), draw.tensor([len(places)], low=0.5)
    combiner = draw.choice("SUM", "MEAN", "SQRTN")
    return Use(ids, draw.given(places), draw.given(shape), weights, table, combiner=combiner)


@both("", "densify pseudo_sparse_const")
def _densify(draw: Draw) -> Use:
    """A matrix whose rows of blocks list the blocks that they keep."""
    (rows, columns, height, width), is_blocked = draw.shape(4, 4, max_size=3), draw.flag()
    kept = (draw.rng.random((rows, columns)) < 0.5) | np.eye(rows, columns, dtype=bool)
    block = (height, width) if is_blocked else ()
    levels = [f"DENSE, dense_size = {size}, segments = [], indices = []" for size in (rows, *block)]
    segments, indices = [0, *np.cumsum(kept.sum(1)).tolist()], kept.nonzero()[1].tolist()
    levels.insert(1, f"SPARSE_CSR, dense_size = 0, segments = {segments}, indices = {indices}")
    layout = OpaqueAttr(
        f"#tfl.sparsity_parameter<traversal_order = {list(range(len(levels)))}, block_map = {list(range(len(block)))}, "
        f"dim_metadata = {', '.join(f'<format = {each}>' for each in levels)}>"
    )
    stored = draw.tensor([len(indices) * math.prod(block)])
    type = TensorType((rows * height, columns * width) if is_blocked else (rows, columns), f32)
    fields = {"value": DenseElements(type, 0), "compressed_data": DenseElements(stored.type, stored.data)}
    return Program(lambda: [tfl.Densify(tfl.SparseConst(s_param=layout, **fields).typed(type))])


# Segments

_KINDS = "Sum", "Prod", "Max", "Min"


def _sorted_ids(draw: Draw, count: int) -> Tensor:
    """LiteRT needs ids that start at 0 and leave no gaps."""
    steps = draw.rng.integers(0, 2 if draw.is_lite else 3, count)
    return Tensor.of(np.cumsum(steps) - steps[0] * draw.is_lite, i32)


@both(" ".join(f"Segment{kind}" for kind in (*_KINDS, "Mean")), "segment_sum")
def _segments(draw: Draw) -> Use:
    return Use(_numbers(draw, shape := draw.shape(1)), _sorted_ids(draw, shape[0]))


@both(" ".join(f"Segment{kind}V2" for kind in _KINDS))
def _counted_segments(draw: Draw) -> Use:
    x, ids = _segments(draw).operands
    return Use(x, ids, draw.given(ids.ints()[-1] + draw.integer(1, 2)))


@both(
    " ".join(f"UnsortedSegment{kind}" for kind in _KINDS),
    " ".join(f"unsorted_segment_{kind.lower()}" for kind in _KINDS),
)
def _unsorted_segments(draw: Draw) -> Use:
    shape, count = draw.shape(1), draw.integer(1, 4)
    ids = draw.tensor(shape[: draw.integer(1, len(shape))], i32, -1, count - 1)
    return Use(_numbers(draw, shape), ids, draw.given(count))


@both("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN")
@both("SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments")
def _sparse_segments(draw: Draw) -> Use:
    shape, ids = draw.shape(1), _sorted_ids(draw, draw.integer(1, 6))
    count = [draw.given(ids.ints()[-1] + 2)] if draw.op_name.endswith("Segments") else []
    return Use(draw.tensor(shape), draw.tensor(ids.dims, i32, 0, shape[0] - 1), ids, *count)


# Diagonals

both("Diag")(lambda draw: Use(_numbers(draw, draw.shape(1, 2))))
both("DiagPart")(lambda draw: Use(_numbers(draw, draw.shape(1, 2) * 2)))
both("MatrixDiag", "matrix_diag")(lambda draw: Use(data(draw, draw.shape(1, 3))))


@both("MatrixSetDiag", "matrix_set_diag")
def _set_diagonal(draw: Draw) -> Use:
    x = data(draw, shape := draw.shape(2))
    return Use(x, data(draw, (*shape[:-2], min(shape[-2:])), x.element))


@both("MatrixDiagV2 MatrixDiagV3 MatrixSetDiagV2 MatrixSetDiagV3 MatrixDiagPartV3")
def _band(draw: Draw) -> Use:
    *batch, rows, columns = shape = draw.shape(2)
    low, high = sorted(draw.integer(1 - rows, columns - 1) for _ in range(2))
    k = fixed(draw.choice(low, [low]) if low == high else [low, high])
    length = min(rows + min(high, 0), columns - max(low, 0))
    packed = draw.tensor((*batch, length) if low == high else (*batch, high - low + 1, length))
    align = "_".join(draw.choice("LEFT", "RIGHT") for _ in range(2))
    fields = {"align": align} if draw.op_name.endswith("V3") else {}
    if "Set" in draw.op_name:
        return Use(draw.tensor(shape), packed, k, **fields)
    if "Part" in draw.op_name:
        return Use(draw.tensor(shape), k, draw.tensor(()), **fields)
    sizes = draw.choice((rows, columns), (rows, -1), (-1, columns), (-1, -1))
    return Use(packed, k, *map(fixed, sizes), draw.tensor(()), **fields)


@both("MatrixBandPart")
def _band_part(draw: Draw) -> Use:
    shape = draw.shape(2)
    return Use(data(draw, shape), *(draw.given(draw.integer(-1, size)) for size in shape[-2:]))
