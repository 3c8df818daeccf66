"""Fourier transforms and triangular systems."""

from irtool.dialects import hlo, tf
from irtool.ir import ComplexType, Value, i32
from irtool.rewrite import rule
from irtool.rules.build.tf import as_type, joined, transpose
from irtool.rules.from_hlo.building import shape, span
from irtool.rules.query import last_two_swapped

_MOST_UNKNOWNS = 128
"""Each unknown takes a few ops of its own."""


@rule(example=lambda x="2x4xf32": hlo.Fft(x, hlo.FftType.RFFT, (4,)))
def fourier_transform(op: hlo.Fft) -> Value:
    """fft(x) -> FFT, IFFT, RFFT or IRFFT, along one to three axes"""
    axes = len(op.fft_length)
    kind = getattr(tf, f"{op.fft_type}{f'{axes}D' if axes > 1 else ''}")
    is_real = op.fft_type in (hlo.FftType.RFFT, hlo.FftType.IRFFT)
    return kind(op.operand, *[tf.const(op.fft_length, i32)] * is_real)


@rule(example=lambda b: hlo.TriangularSolve([[2.0, 0], [1, 4]], b, True, True, False, hlo.Transposition.NO_TRANSPOSE))
def substitute(op: hlo.TriangularSolve) -> Value | None:
    """triangular_solve(a, b) -> each row of the solution from those that are known already"""
    rank, count = len(shape(op)), shape(op.a)[-1]
    if not count or count > _MOST_UNKNOWNS or isinstance(op.type.element, ComplexType):
        return None
    swap, rows, columns = last_two_swapped(rank), rank - 2, rank - 1
    # x a = b is transpose(a) transpose(x) = transpose(b).
    flips = (op.transpose_a is not hlo.Transposition.NO_TRANSPOSE) == op.left_side
    a, b = transpose(op.a, swap) if flips else op.a, op.b if op.left_side else transpose(op.b, swap)
    is_lower, solved = op.lower != flips, list[Value]()
    for row in range(count)[:: 1 if is_lower else -1]:
        factors, x = span(a, rows, row, 1), span(b, rows, row, 1)
        if solved:
            known = span(factors, columns, *((0, row) if is_lower else (row + 1, count - row - 1)))
            x = tf.Sub(x, tf.BatchMatMulV3(known, solved[0], adj_x=False, adj_y=False))
        x = x if op.unit_diagonal else tf.Div(x, span(factors, columns, row, 1))
        solved = [joined([*solved, x] if is_lower else [x, *solved], rows)]
        assert solved[0].type.rank == rank  # which also types it now, so that nothing recurses along the rows
    return as_type(solved[0] if op.left_side else transpose(solved[0], swap), op.type)
