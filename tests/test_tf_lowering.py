"""The tf ops that TFLite lacks, converted and run in LiteRT. Expected numbers are TensorFlow's or NumPy's."""

import math

import numpy as np
import pytest

import irtool
from irtool.dialects import tf
from irtool.ir import f16, i32, i64
from irtool.rules.build.tf import cast
from irtool.rules.build.tfl import constant
from irtool.testing.rules.programs import example_program

rng = np.random.default_rng(0)


@pytest.fixture
def both(litert, tmp_path):
    """The results of the interpreter on the tf ops, and then those of LiteRT."""

    def run(example, *arrays):
        module = example_program(example)
        interpreted = list(irtool.run(module, dict(enumerate(arrays))).values())
        irtool.convert(module, tmp_path / "model.tflite")
        return interpreted, litert(tmp_path / "model.tflite", *arrays)

    return run


def with_default_delegate(path, x):
    model = pytest.importorskip("ai_edge_litert.interpreter").Interpreter(str(path))
    model.allocate_tensors()
    model.set_tensor(model.get_input_details()[0]["index"], x)
    model.invoke()
    return [model.get_tensor(each["index"]) for each in model.get_output_details()]


FUNCTIONS = {
    tf.Acosh: np.arccosh,
    tf.Asinh: np.arcsinh,
    tf.Atanh: np.arctanh,
    tf.Cosh: np.cosh,
    tf.Erf: np.vectorize(math.erf),
    tf.Erfc: np.vectorize(math.erfc),
    tf.Expm1: np.expm1,
    tf.Log1p: np.log1p,
    tf.Sinh: np.sinh,
    tf.Softplus: lambda x: np.logaddexp(x, 0),
}


@pytest.mark.parametrize("kind", FUNCTIONS)
def test_a_function_keeps_its_digits_over_all_of_its_range(kind, both, tmp_path):
    sizes = np.concatenate([np.geomspace(1e-30, 1e37, 400), np.linspace(0, 10, 200), [89.2], 1 + np.geomspace(1e-7, 1)])
    x = np.float32([*sizes, *-sizes, *(2 - sizes), *(sizes - 2)])
    with np.errstate(all="ignore"):
        right = FUNCTIONS[kind](x.astype(float)).astype(np.float32)
    is_finite = np.isfinite(right)
    x, right = x[is_finite], right[is_finite]
    results = both(lambda x=f"{x.size}xf32": kind(x), x)
    for (result,) in *results, with_default_delegate(tmp_path / "model.tflite", x):
        np.testing.assert_allclose(result, right, rtol=1.5e-5, atol=1e-37)


@pytest.mark.parametrize("length", [1, 6, 16, 601])
def test_fourier_transforms_of_any_length(length, both):
    def transforms(a=f"?x{length}xf32", b=f"?x{length}xf32"):
        z = tf.Complex(a, b)
        return tf.FFT(z), tf.IFFT(z), tf.RFFT(a, [length + 3]), tf.IRFFT(z, [length + 1])

    a, b = rng.normal(size=(2, 3, length)).astype(np.float32)
    z = a + 1j * b
    right = np.fft.fft(z), np.fft.ifft(z), np.fft.rfft(a, length + 3), np.fft.irfft(z, length + 1)
    for result, expected in zip(both(transforms, a, b)[1], right, strict=True):
        np.testing.assert_allclose(result, expected, atol=1e-5 * abs(expected).max())


def test_a_transform_over_three_axes_and_its_inverse(both):
    x = rng.normal(size=(2, 3, 4, 5)).astype(np.float32)
    (result,) = both(lambda x="?x3x4x5xf32": tf.IRFFT3D(tf.RFFT3D(x, [3, 4, 5]), [3, 4, 5]), x)[1]
    np.testing.assert_allclose(result, x, atol=1e-5)


@pytest.mark.parametrize(("element", "dtype"), [("i32", np.int32), ("ui8", np.uint8), ("i64", np.int64)])
def test_bitwise_ops_keep_the_top_bit(element, dtype, both):
    def ops(x=f"?x{element}", y=f"?x{element}"):
        return tf.BitwiseAnd(x, y), tf.BitwiseOr(x, y), tf.BitwiseAnd(x, 7), tf.LeftShift(x, tf.BitwiseAnd(y, 7))

    limits = np.iinfo(dtype)
    x, y = rng.integers(limits.min, limits.max, (2, 64), dtype, endpoint=True)
    x[:2] = y[:2] = limits.min, limits.max
    np.testing.assert_array_equal(both(ops, x, y)[1], [x & y, x | y, x & 7, x << (y & 7)])


def test_stateless_random_numbers_are_tensorflows(both):
    def draws(first="2xi32", second="2xi32"):
        words = tf.StatelessRandomUniformFullInt([5], first).typed(first.type.with_shape([5]))
        return words, tf.StatelessRandomNormalV2([3], *tf.StatelessRandomGetKeyCounter(second).results, constant(3))

    for words, normal in both(draws, np.int32([1, 2]), np.int32([-5, 77])):
        assert words.tolist() == [1105988140, 1738052849, -335576002, 370444179, 10670227]
        np.testing.assert_allclose(normal, [1.9229872, 0.88441825, -0.13282181], rtol=1e-5)


def test_a_random_integer_of_64_bits_takes_two_words(both):
    def draws(seed="2xi32"):
        low, high = constant(-3, i64), constant(1 << 40, i64)
        return tf.StatelessRandomUniformInt([2], seed, low, high).typed(low.type.with_shape([2]))

    words = np.int32([1105988140, 1738052849, -335576002, 370444179]).view(np.uint64).tolist()
    for (numbers,) in both(draws, np.int32([1, 2])):
        assert numbers.tolist() == [each % ((1 << 40) + 3) - 3 for each in words]


def test_a_root_in_f64_keeps_its_digits_and_is_exact_for_a_square(both):
    x = np.float64([0, np.inf, 49, 123456789**2, 2, 1e-300, 1e300])
    (result,) = both(lambda x="?xf64": tf.Sqrt(x), x)[1]
    assert result[:4].tolist() == [0, np.inf, 7, 123456789]
    np.testing.assert_allclose(result, np.sqrt(x), rtol=1e-15)


def test_a_result_may_declare_sizes_that_its_lowering_cannot_infer(both):
    def product(x="?x2xcomplex<f32>"):
        return tf.Einsum([x, x], "ij,jk->ki").typed(x.type.with_shape((2, 2)))

    x = np.complex64([[1, 2j], [3, 4]])
    np.testing.assert_allclose(both(product, x)[1][0], (x @ x).T)


IMAGE = np.arange(12, dtype=np.float32).reshape(1, 3, 4, 1)


@pytest.mark.parametrize(
    ("resize", "right"),
    [
        (lambda x="?x3x4x1xf32": tf.ResizeArea(x, [1, 3]), [4.25, 5.5, 6.75]),
        (
            lambda x="?x3x4x1xf32": tf.ScaleAndTranslate(x, constant([1, 2]), [1 / 3, 0.5], [0.0, 0.0], "triangle"),
            [4 + 5 / 7, 7 - 5 / 7],
        ),
        (
            lambda x="?x3x4x1xf32": tf.Dilation2D(x, [[[0.5]], [[-9.0]]], (1, 2, 4, 1), (1, 1, 1, 1), "SAME"),
            [0.5, 8.5],
        ),
    ],
)
def test_a_window_stops_at_the_edge_of_the_image(resize, right, both):
    for (result,) in both(resize, IMAGE):
        np.testing.assert_allclose(result.ravel(), right, rtol=1e-6)


def test_a_crop_may_be_flipped_and_reach_outside(both):
    def crop(x="?x?x?x1xf32", boxes="1x4xf32"):
        return tf.CropAndResize(x, boxes, [0], [3, 2], extrapolation_value=-1.0)

    for (result,) in both(crop, IMAGE, np.float32([[0.25, 1, 1.25, 0]])):
        assert result.ravel().tolist() == [5, 2, 9, 6, -1, -1]


def test_the_first_maximum_of_a_window_is_never_in_the_padding(both):
    def pool(x="?x?x?x1xf32"):
        return tf.MaxPoolWithArgmax(x, (1, 2, 2, 1), (1, 2, 2, 1), "SAME").results[1]

    for (places,) in both(pool, -abs(IMAGE - 5)):
        assert places.ravel().tolist() == [5, 6, 8, 10]


# Two are the same, one has no area, and one overlaps the first by just a half.
BOXES = np.float32([[0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 0, 1], [0, 0, 1, 2], [3, 3, 4, 4], [0, 0.5, 1, 1.5]])


@pytest.mark.parametrize(
    ("overlap", "sigma", "kept"),
    [
        (0.0, 0.0, [0, 2, 4]),
        (0.5, 0.0, [0, 2, 3, 4, 5]),
        (1.0, 0.0, [0, 1, 2, 3, 4, 5]),
        (0.5, 0.5, [0, 2, 4, 5, 3, 1]),
    ],
)
def test_suppression_of_equal_scores_at_its_thresholds(overlap, sigma, kept, both):
    def suppress(boxes="?x4xf32", scores="?xf32"):
        return tf.NonMaxSuppressionV5(boxes, scores, constant(9), overlap, 0.01, sigma).results[0]

    for (chosen,) in both(suppress, BOXES, np.full(6, 0.5, np.float32)):
        assert chosen.tolist() == kept


def test_early_suppression_keeps_negative_scores(both):
    def suppress(boxes="?x4xf32", scores="?xf32"):
        return tf.NonMaxSuppressionV2(boxes, scores, constant(9), 0.0)

    for (chosen,) in both(suppress, BOXES, np.full(6, -1e30, np.float32)):
        assert chosen.tolist() == [0, 2, 4]


def test_combined_suppression(both):
    def suppress(boxes="?x6x1x4xf32", scores="?x6x2xf32"):
        return tf.CombinedNonMaxSuppression(boxes, scores, constant(2), constant(5), 0.5, 0.05).results

    scores = np.float32([[[0.9, 0.1], [0.8, 0.7], [0.2, 0.3], [0.6, 0.65], [0, 0], [0.4, 0.5]]])
    for boxes, best, classes, count in both(suppress, BOXES[None, :, None], scores):
        assert boxes.tolist() == [[[0, 0, 1, 1]] * 4 + [[0, 0, 0, 0]]]
        np.testing.assert_allclose(best, [[0.9, 0.7, 0.65, 0.6, 0]])
        assert (classes.tolist(), count.tolist()) == ([[0, 1, 1, 0, 0]], [4])


def test_a_running_product_overflows_no_sooner(both):
    x = np.float32([1e-30, 1e30, 1e30, 1e-30])
    (result,) = both(lambda x="?xf32": tf.Cumprod(x, constant(0)), x)[1]
    np.testing.assert_allclose(result, np.cumprod(x))


def test_a_large_mean_is_taken_off_first(both):
    def normalize(x="1x1x2x1xf32"):
        return tf.FusedBatchNormV3(x, [3.0], [0.0], [16777214.0], [1.0], epsilon=0.0, is_training=False).results[0]

    (result,) = both(normalize, np.float32([16777215, 16777212]).reshape(1, 1, 2, 1))[1]
    np.testing.assert_allclose(result.ravel(), [3, -6], rtol=1e-3)


WINDOW = {"ksize": (1, 2, 3, 2, 1), "strides": (1, 2, 2, 1, 1), "padding": "SAME"}
PROGRAMS = {
    "bad indices": lambda x="?x?x?x2xf32": tf.GatherNd(x, cast(x, i32), bad_indices_policy="IGNORE"),
    "bins": lambda x="?x?x?x2xf32": tf.Bincount(cast(tf.Abs(x), i32), constant(3), x),
    "blocks": lambda x="?x?x?x2xf32": tf.BatchToSpaceND(
        tf.SpaceToBatchND(x, [1, 1, 2], [[1, 0]] * 2 + [[1, 1]]), [2], [[0, 1]]
    ),
    "cut": lambda x="?x?x?x2xf32": tf.Cast(x, Truncate=True).typed(x.type.with_element(f16)),
    "patches": lambda x="?x?x?x2xf32": tf.ExtractImagePatches(x, (1, 2, 3, 1), (1, 2, 3, 1), (1, 2, 1, 1), "SAME"),
    "pool": lambda x="?x?x?x2xf32": tf.MaxPool3D(tf.Pack([x, tf.Neg(x)], axis=1), **WINDOW),
    "roll": lambda x="?x?x?x2xf32": tf.Roll(x, [-(1 << 31), 5], tf.FloorMod(tf.Slice(tf.Shape(x), [1], [2]), 4)),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_size_may_be_open(name, both):
    (right,), (result,) = both(PROGRAMS[name], rng.normal(0, 2, (2, 5, 6, 2)).astype(np.float32))
    np.testing.assert_allclose(result, right, rtol=1e-6, strict=True)


def test_a_product_over_no_terms_is_zero_once_lowered():
    module = example_program(lambda x="2x0xf32", y="0x3xf32": tf.MatMul(x, y))
    irtool.opt(module, "tf-to-tfl")
    assert [each.tolist() for each in irtool.run(module).values()] == [[[0] * 3] * 2]


def test_a_power_of_one_half_is_no_root_at_minus_infinity():
    (result,) = irtool.run(example_program(lambda x="2xf32": tf.Pow(x, 0.5)), {0: np.float32([-np.inf, 4])}).values()
    assert result.tolist() == [np.inf, 2]


def test_a_refusal_names_the_type_where_another_would_do(tmp_path):
    with pytest.raises(irtool.Error, match="has no TFLite operator in this form, on f64"):
        irtool.convert(example_program(lambda x="2xf64": tf.Cosh(x)), tmp_path / "model.tflite")


def test_a_list_that_nothing_uses_is_no_output(tmp_path):
    (tmp_path / "graph.pbtxt").write_text("""
        node { name: "n" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } } }
        node { name: "y" op: "Neg" input: "n" attr { key: "T" value { type: DT_INT32 } } }
        node { name: "list" op: "TensorListReserve" input: "n" input: "n"
               attr { key: "element_dtype" value { type: DT_FLOAT } }
               attr { key: "shape_type" value { type: DT_INT32 } } }""")
    assert list(irtool.run(irtool.load(tmp_path / "graph.pbtxt"), {"n": np.int32(2)})) == ["y"]


def test_the_spectrum_of_a_tone_and_its_cepstrum(both):
    def features(x="?x1xf32"):
        powers = tf.AudioSpectrogram(x, 12, 5, magnitude_squared=True)
        return tf.Mfcc(powers, constant(8000), filterbank_channel_count=4, dct_coefficient_count=3)

    for (result,) in both(features, np.sin(np.arange(16, dtype=np.float32))[:, None]):
        np.testing.assert_allclose(result.ravel(), [1.290454, -0.202946, -1.374764], rtol=1e-4)


def test_bicubic_resizing_and_a_reflected_shift(both):
    def sample(x="?x3x4x1xf32"):
        shifted = tf.ImageProjectiveTransformV3(
            x, [[1.0, 0, 2.25, 0, 1, -1.5, 0, 0]], [1, 3], 0.0, "BILINEAR", "REFLECT"
        )
        return tf.ResizeBicubic(x, [1, 3], half_pixel_centers=True), shifted

    for results in both(sample, IMAGE**2):
        np.testing.assert_allclose(np.ravel(results), [16.90578, 30.25, 47.63798, 22.25, 29.0, 26.75], rtol=1e-5)
