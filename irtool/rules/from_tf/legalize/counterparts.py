"""The table of tf ops that become one tfl op with the same operands."""

from collections.abc import Callable
from typing import Any

from irtool.dialects import tf, tfl
from irtool.ir import Op, i64
from irtool.ir.op import from_group
from irtool.rewrite import rule
from irtool.rules.build.tf import as_i32
from irtool.rules.from_tf.query import is_complex


class _Row:
    """How to make `kind` of a tf op. Attributes of the same name carry over.

    `i32` lists the operands that TFLite takes only as 32-bit indices. `fields` gives the other attributes, as values
    or as functions of the tf op.
    """

    def __init__(
        self, kind: type[Op], i32: tuple[int, ...] = (), when: Callable[[Any], bool] | None = None, **fields: Any
    ) -> None:
        self.kind, self.indices, self.when = kind, i32, when
        self.fields = fields

    def build(self, op: Op) -> Op:
        signature = self.kind.signature
        fields = {each.name: getattr(op, each.name) for each in signature.attributes.values() if hasattr(op, each.name)}
        fields |= {name: given(op) if callable(given) else given for name, given in self.fields.items()}
        for position, (field, group) in enumerate(zip(signature.operands, op.operand_groups(), strict=False)):
            fields[field.name] = as_i32(group[0]) if position in self.indices else from_group(field, group)
        return self.kind(**fields)


def _is_channels_last(op: Any) -> bool:
    return bool(op.data_format == "NHWC")


def _rejects_other_shapes(op: Any) -> bool:
    return bool(op.incompatible_shape_error)


def _rejects_bad_indices(op: Any) -> bool:
    return not op.ignores_bad_indices


def _conjugates_nothing(op: Any) -> bool:
    return not (is_complex(op) and (op.adj_x or op.adj_y))


def _count_results(op: Op) -> int:
    return len(op.results)


_SAME_NAME = """
    Abs AddN ArgMax ArgMin Atan2 Bitcast BitwiseXor BroadcastArgs BroadcastTo Bucketize Ceil ComplexAbs Cos Div Elu
    Exp ExpandDims Fill Floor FloorDiv FloorMod Greater GreaterEqual Imag LeakyRelu Less LessEqual Log
    LogicalAnd LogicalNot LogicalOr LogSoftmax MatrixDiag MatrixSetDiag Maximum Minimum Mul Multinomial Neg OneHot Pad
    PadV2 Pow RandomStandardNormal RandomUniform Range Rank Real Relu6 ResizeBilinear ResizeNearestNeighbor
    ReverseSequence RightShift Round Rsqrt Select Shape Sign Sin Slice SparseToDense Sqrt Square
    Squeeze Sub Tanh Tile TopKV2 Unique Where ZerosLike
""".split()  # noqa: SIM905

_TABLE: dict[type, _Row] = {
    **{getattr(tf, name): _Row(getattr(tfl, name)) for name in _SAME_NAME},
    tf.Add: _Row(tfl.Add),
    tf.AddV2: _Row(tfl.Add),
    tf.All: _Row(tfl.ReduceAll, i32=(1,)),
    tf.ReduceAny: _Row(tfl.ReduceAny, i32=(1,)),
    tf.AssignVariableOp: _Row(tfl.AssignVariable),
    tf.BatchMatMul: _Row(tfl.BatchMatMul, when=_conjugates_nothing),
    tf.BatchMatMulV2: _Row(tfl.BatchMatMul, when=_conjugates_nothing),
    tf.BatchMatMulV3: _Row(tfl.BatchMatMul, when=_conjugates_nothing),
    tf.BatchToSpaceND: _Row(tfl.BatchToSpaceNd, i32=(1, 2)),
    tf.BiasAdd: _Row(tfl.Add, when=_is_channels_last),
    tf.Cast: _Row(tfl.Cast, when=lambda op: not op.dropped_bits),
    tf.Cumsum: _Row(tfl.Cumsum, i32=(1,)),
    tf.DepthToSpace: _Row(tfl.DepthToSpace, when=_is_channels_last),
    tf.Equal: _Row(tfl.Equal, when=_rejects_other_shapes),
    tf.Gather: _Row(tfl.Gather, axis=0, batch_dims=0),
    tf.GatherNd: _Row(tfl.GatherNd, when=_rejects_bad_indices),
    tf.LookupTableFindV2: _Row(tfl.HashtableFind),
    tf.LookupTableImportV2: _Row(tfl.HashtableImport),
    tf.LookupTableSizeV2: _Row(tfl.HashtableSize),
    tf.LRN: _Row(tfl.LocalResponseNormalization, radius=lambda op: op.depth_radius),
    tf.Max: _Row(tfl.ReduceMax, i32=(1,)),
    tf.Mean: _Row(tfl.Mean, i32=(1,)),
    tf.Min: _Row(tfl.ReduceMin, i32=(1,)),
    tf.MirrorPad: _Row(tfl.MirrorPad, mode=lambda op: tfl.MirrorPadMode[op.mode]),
    tf.NotEqual: _Row(tfl.NotEqual, when=_rejects_other_shapes),
    tf.Pack: _Row(tfl.Pack, values_count=lambda op: len(op.operands)),
    tf.Prod: _Row(tfl.ReduceProd, i32=(1,)),
    tf.ReadVariableOp: _Row(tfl.ReadVariable),
    tf.RealDiv: _Row(tfl.Div),
    tf.Relu: _Row(tfl.Relu, when=lambda op: op.type.element.dtype.kind not in "iu"),
    tf.Reshape: _Row(tfl.Reshape, i32=(1,)),
    tf.ReverseV2: _Row(tfl.ReverseV2, i32=(1,)),
    tf.RFFT2D: _Row(tfl.RFFT2d),
    tf.Rint: _Row(tfl.Round),
    tf.ScatterNd: _Row(tfl.ScatterNd, i32=(0, 2), when=_rejects_bad_indices),
    tf.SegmentSum: _Row(tfl.SegmentSum, i32=(1,)),
    tf.Sigmoid: _Row(tfl.Logistic),
    tf.Softmax: _Row(tfl.Softmax, beta=1.0),
    tf.SpaceToBatchND: _Row(tfl.SpaceToBatchNd, i32=(1, 2)),
    tf.SpaceToDepth: _Row(tfl.SpaceToDepth, when=_is_channels_last),
    tf.Split: _Row(tfl.Split, num_splits=_count_results),
    tf.SplitV: _Row(tfl.SplitV, i32=(1,), num_splits=_count_results),
    tf.SquaredDifference: _Row(tfl.SquaredDifference, when=lambda op: not is_complex(op)),
    tf.StridedSlice: _Row(tfl.StridedSlice, i32=(1, 2, 3), offset=False),
    tf.Sum: _Row(tfl.Sum, i32=(1,)),
    tf.Transpose: _Row(tfl.Transpose, i32=(1,)),
    tf.Unpack: _Row(tfl.Unpack, num=_count_results),
    tf.UnsortedSegmentMax: _Row(tfl.UnsortedSegmentMax, i32=(1, 2)),
    tf.UnsortedSegmentMin: _Row(tfl.UnsortedSegmentMin, i32=(1, 2)),
    tf.UnsortedSegmentProd: _Row(tfl.UnsortedSegmentProd, i32=(1, 2)),
    tf.UnsortedSegmentSum: _Row(tfl.UnsortedSegmentSum, i32=(1, 2)),
    tf.VarHandleOp: _Row(tfl.VarHandle),
    tf.XlaDynamicUpdateSlice: _Row(tfl.DynamicUpdateSlice),
}


@rule(on=_TABLE, example=lambda x, y: tf.Sum(tf.Sigmoid(tf.AddV2(x, y)), tf.const([1], i64)))
def counterpart(op: Op) -> Op | None:
    """tf.Op(operands) -> tfl.op(operands)"""
    row = _TABLE.get(type(op))
    return row.build(op) if row and (row.when is None or row.when(op)) else None
