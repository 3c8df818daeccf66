"""Integer data wraps where sizes do not, and formulas stay short."""

import itertools

import pytest

import irtool
from irtool.ir import i32, i64, ui32
from irtool.semantics import Tensor, kernels
from irtool.semantics.elementwise import cast, elementwise
from irtool.symbolic import evaluate, symbol
from irtool.symbolic.extremes import largest, least_sizes

H, W = symbol("H"), symbol("W")


def data(element):
    return Tensor.of_dims(Tensor(element, ()).dim_array(), element)


def remainder_of_multiple(x, factor):
    product = elementwise(irtool.lazy_numpy.multiply, x, Tensor.of(factor, x.element))
    return elementwise(kernels.floor_mod, product, Tensor.of(5, x.element))


@pytest.mark.parametrize("element", [i32, i64, ui32])
def test_a_multiple_of_data_may_wrap(element):
    assert not remainder_of_multiple(data(element), 5).is_concrete


def test_a_multiple_of_a_size_wraps_only_by_a_vast_factor():
    assert remainder_of_multiple(Tensor.of_dims(H, i32), 35).item() == 0
    assert not remainder_of_multiple(Tensor.of_dims(H, i32), 5 * 10**8).is_concrete


def test_a_cast_keeps_data_only_if_it_fits():
    narrow, wide = data(i32), data(i64)
    assert cast(cast(narrow, i64), i32).elements() == narrow.elements()
    assert cast(cast(wide, i32), i64).elements() != wide.elements()


@pytest.mark.parametrize("stride", [1, 2])
def test_the_largest_of_shrinking_images_is_short_and_right(stride):
    sides = [((H + 1) // stride - 2 * layer, (W + 1) // stride - 2 * layer) for layer in range(12)]
    sizes = [h * w * channels for (h, w), channels in zip(sides, itertools.cycle((3, 8, 16)))]
    least = least_sizes(itertools.chain(*sides))
    peak = largest(sizes, least)
    assert len(str(peak)) < 400
    for h, w in itertools.product((0, 1, 7, 500), repeat=2):
        at = {"H": least["H"] + h, "W": least["W"] + w}
        assert evaluate(peak, at) == max(evaluate(each, at) for each in sizes)


SUM = """func.func @main(%x: tensor<?x2xf32>, %y: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %same = "tf.AddN"(%x, %y) : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %sum = "tf.AddV2"(%x, %y) : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  return %sum : tensor<?x2xf32>
}"""


def test_symbols_that_must_be_equal_are_shown_as_one():
    found = irtool.shapes(irtool.parse(SUM), {0: "max_lenx2"})
    assert (found["%y"].shape, found["%sum"].shape) == (("s0", 2), ("max_len", 2))
    assert list(found.requirements) == ["s0 == max_len"]


def test_a_name_that_is_split_at_its_x_gets_advice():
    with pytest.raises(irtool.Error, match="B,maxlen,3"):
        irtool.shapes(irtool.parse(SUM), {0: "maxlenx2"})
