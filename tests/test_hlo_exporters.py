"""The linear algebra, the custom calls and the checks that exported programs hold."""

from itertools import product

import numpy as np
import pytest

import irtool
from irtool.ir import TensorType
from irtool.ir.types import element_of_dtype

RNG = np.random.default_rng(0)


def type_of(array):
    return str(TensorType(array.shape, element_of_dtype(array.dtype)))


def apply(name, fields, arrays, like, functions=""):
    """The results of one op, which have the types of the arrays `like`."""
    inputs, outputs = [type_of(each) for each in arrays], ", ".join(map(type_of, like))
    names, results = [f"%a{i}" for i in range(len(arrays))], ", ".join(f"%r{i}" for i in range(len(like)))
    module = irtool.parse(f"""func.func @main({", ".join(map("{}: {}".format, names, inputs))}) -> ({outputs}) {{
        {results and f"{results} ="} "{name}"({", ".join(names)}) {{{fields}}} : ({", ".join(inputs)}) -> ({outputs})
        return {results and f"{results} : {outputs}"}
    }}{functions}""")
    return list(irtool.run(module, dict(enumerate(arrays))).values())


def call(target, fields, arrays, like, functions=""):
    return apply(
        "stablehlo.custom_call", f'call_target_name = "{target}"{fields and ", "}{fields}', arrays, like, functions
    )


def lapack(routine, arrays, like, **letters):
    config = ", ".join(f"{name} = {ord(letter)} : ui8" for name, letter in letters.items())
    return call(f"lapack_{routine}_ffi", f"mhlo.backend_config = {{{config}}}", arrays, like)


def complex_normal(*shape):
    return RNG.normal(size=shape) + 1j * RNG.normal(size=shape)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-9)


STATUS = np.zeros(2, np.int32)


@pytest.mark.parametrize("transposition", ["NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"])
def test_triangular_solve(transposition):
    for left, lower, unit in product([False, True], repeat=3):
        a, b = complex_normal(2, 3, 3), complex_normal(2, 3, 4) if left else complex_normal(2, 4, 3)
        fields = f"left_side = {left}, lower = {lower}, unit_diagonal = {unit}".lower()
        (x,) = apply(
            "stablehlo.triangular_solve", f"{fields}, transpose_a = #stablehlo<transpose {transposition}>", [a, b], [b]
        )
        read = np.where(np.eye(3) * unit, 1, np.tril(a) if lower else np.triu(a))
        read = {"NO_TRANSPOSE": read, "TRANSPOSE": read.mT, "ADJOINT": read.mT.conj()}[transposition]
        assert_close(read @ x if left else x @ read, b)


@pytest.mark.parametrize("lower", [False, True])
def test_cholesky_reads_one_triangle(lower):
    root = complex_normal(2, 3, 3)
    a = root @ root.mT.conj() * np.array([1, -1])[:, None, None]
    (factor,) = apply("stablehlo.cholesky", f"lower = {lower}".lower(), [np.tril(a) if lower else np.triu(a)], [a])
    assert_close(factor[0], np.linalg.cholesky(a[0], upper=not lower))
    assert np.isnan(factor[1]).all()
    in_place, status = lapack("zpotrf", [a], [a, STATUS], uplo="UL"[lower])
    assert_close(in_place[0] - factor[0], np.triu(a[0], 1) if lower else np.tril(a[0], -1))
    assert status.tolist() == [0, 1]


def test_lapack_factors_multiply_back():
    a = complex_normal(2, 4, 3)
    packed, scales = lapack("zgeqrf", [a], [a, a[:, 0]])
    assert_close(lapack("zungqr", [packed, scales], [a])[0] @ np.triu(packed[:, :3]), a)
    _, values, left, right, _ = lapack("zgesdd", [a], [a, a[:, 0].real, a, a[:, :3], STATUS], mode="S")
    assert_close(left * values[:, None] @ right, a)
    factors, pivots, _ = lapack("zgetrf", [a], [a, np.zeros((2, 3), np.int32), STATUS])
    for row, other in enumerate(pivots[0] - 1):
        a[0, [row, other]] = a[0, [other, row]]
    assert_close((np.tril(factors[0], -1) + np.eye(4, 3)) @ np.triu(factors[0, :3]), a[0])


def test_lapack_eigenvectors():
    a = complex_normal(2, 3, 3)
    values, left, right, _ = lapack("zgeev", [a], [a[:, 0], a, a, STATUS])
    assert_close(a @ right, right * values[:, None])
    assert_close(left.mT.conj() @ a, values[..., None] * left.mT.conj())
    a = a + a.mT.conj()
    vectors, values, _ = lapack("zheevd", [np.triu(a)], [a, a[:, 0].real, STATUS], uplo="U")
    assert_close(a @ vectors, vectors * values[:, None])


def test_batch_norm_grad_is_the_slope_of_training():
    (x, dy, step), scale = RNG.normal(size=(3, 4, 3, 2)), RNG.normal(size=3)
    fields = "epsilon = 0.125 : f32, feature_index = 1"

    def loss(x, scale):
        return (apply("stablehlo.batch_norm_training", fields, [x, scale, scale], [x, scale, scale])[0] * dy).sum()

    given = [x, scale, x.mean((0, 2)), x.var((0, 2)), dy]
    of_x, of_scale, of_offset = apply("stablehlo.batch_norm_grad", fields, given, [x, scale, scale])
    slope = (loss(x + 1e-6 * step, scale + 1e-6) - loss(x - 1e-6 * step, scale - 1e-6)) / 2e-6
    assert slope == pytest.approx((of_x * step).sum() + of_scale.sum() + of_offset.sum(), rel=1e-6)


def test_ragged_dot():
    x, weights, sizes = RNG.normal(size=(2, 5, 3)), RNG.normal(size=(2, 2, 3, 4)), np.array([[1, 3], [5, 0]])

    def ragged(axes, rhs, expected):
        numbers = f"lhs_batching_dimensions = [0], lhs_ragged_dimensions = [1], {axes}"
        fields = f"ragged_dot_dimension_numbers = #chlo.ragged_dot<{numbers}>"
        assert_close(apply("chlo.ragged_dot", fields, [x, rhs, sizes], [expected])[0], expected)

    masks = np.array([[[1, 0, 0, 0, 0], [0, 1, 1, 1, 0]], [[1] * 5, [0] * 5]])
    free = "lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [2], rhs_group_dimensions = [0]"
    ragged(f"{free}, rhs_batching_dimensions = [1]", weights, np.einsum("bgm,bmk,gbkn->bmn", masks, x, weights))
    contracted = "lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], rhs_batching_dimensions = [0]"
    ragged(contracted, x, np.einsum("bgk,bkm,bkn->gbmn", masks, x, x))


def test_calls_with_sizes_as_operands():
    x, one = np.array([3.0, 1.0, 4.0, 1.5]), np.array([1])
    top, at = call("stablehlo.dynamic_top_k", "", [x, np.array(2)], [x[:2], STATUS])
    assert (top.tolist(), at.tolist()) == ([4, 3], [2, 0])
    adds = """func.func private @add(%a: tensor<f64>, %b: tensor<f64>) -> tensor<f64> {
        %0 = stablehlo.add %a, %b : tensor<f64>
        return %0 : tensor<f64>
    }"""
    operands = [x, np.array(0.0), 4 * one, one, one, one, np.array([[3, 0]])]
    assert_close(
        call("stablehlo.dynamic_reduce_window", "called_computations = [@add]", operands, [x], adds)[0], x.cumsum()
    )


def test_a_false_assertion_stops_the_run():
    fields = 'error_message = "b is {0}", has_side_effect = true'
    assert call("shape_assertion", fields, [np.array(True), np.array(7)], []) == []
    with pytest.raises(irtool.Error, match="fails: b is 7"):
        call("shape_assertion", fields, [np.array(False), np.array(7)], [])


@pytest.mark.parametrize(
    ("name", "other"), [("eq", 2 + 5e-16), ("almost_eq", 2.001), ("close", 2 + 1e-15), ("close", np.nan)]
)
def test_a_false_check_stops_the_run(name, other):
    x = np.array([np.nan, 2.0, np.inf])
    assert apply(f"check.expect_{name}", "", [x, x], []) == []
    with pytest.raises(irtool.Error, match=r"fails for 1 of 3 elements; the first is 2.0 at \[1\]"):
        apply(f"check.expect_{name}", "", [x, np.array([np.nan, other, np.inf])], [])


def test_an_unknown_target_is_named():
    with pytest.raises(irtool.Error, match="does not know what @mystery computes"):
        call("mystery", "", [STATUS], [STATUS])


def test_a_long_resource_is_read_whole():
    weights = np.arange(20_000, dtype=np.float32)
    module = irtool.parse(f"""func.func @main() -> tensor<20000xf32> {{
        %0 = stablehlo.constant dense_resource<w> : tensor<20000xf32>
        return %0 : tensor<20000xf32>
    }}
    {{-# dialect_resources: {{builtin: {{w: "0x04000000{weights.tobytes().hex().upper()}"}}}} #-}}""")
    assert_close(*irtool.run(irtool.parse(irtool.to_text(module))).values(), weights)
