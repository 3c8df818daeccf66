"""Matrix products."""

from irtool.dialects.tf.base import TFOp
from irtool.ir import Value
from irtool.semantics import Tensor
from irtool.semantics.contraction import matmul


class MatMul(TFOp, name="tf.MatMul"):
    a: Value
    b: Value
    transpose_a: bool = False
    transpose_b: bool = False

    def meaning(self, a: Tensor, b: Tensor) -> Tensor:
        return matmul(a.with_rank(2), b.with_rank(2), self.transpose_a, self.transpose_b)


class BatchMatMulV2(TFOp, name="tf.BatchMatMulV2"):
    x: Value
    y: Value
    adj_x: bool = False
    adj_y: bool = False

    def meaning(self, x: Tensor, y: Tensor) -> Tensor:
        return matmul(x, y, self.adj_x, self.adj_y)
