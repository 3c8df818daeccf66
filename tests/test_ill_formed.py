"""Programs that make no sense end in a clear error, or keep the op that makes none."""

import pytest

import irtool
from irtool.dialects import tfl
from irtool.ir import Effects, Op, TensorType, Value, f32, none
from irtool.rewrite import contents
from irtool.semantics import ShapeError


def applying(op, *types, result="tensor<*xf32>", fields=""):
    names = [f"%x{i}" for i in range(len(types))]
    arguments = ", ".join(f"{name}: {type}" for name, type in zip(names, types, strict=True))
    return irtool.parse(f"""
        func.func @main({arguments}) -> {result} {{
          %y = "{op}"({", ".join(names)}) {{{fields}}} : ({", ".join(types)}) -> {result}
          return %y : {result}
        }}""")


@pytest.mark.parametrize(
    ("op", "count", "element"),
    [("tfl.neg", 1, "i1"), ("tfl.bitwise_xor", 2, "f32"), ("tfl.floor_mod", 2, "!tf_type.string")],
)
def test_arithmetic_that_an_element_type_lacks_cannot_be_run(op, count, element):
    type = f"tensor<2x{element}>"
    with pytest.raises(irtool.Error, match=f"not defined for elements of {element}"):
        irtool.run(applying(op, *[type] * count, result=type))


@pytest.mark.parametrize("element", ["f32", "i1"])
def test_indices_must_be_integers(element):
    with pytest.raises(irtool.Error, match="needs integers"):
        irtool.run(applying("tfl.gather", "tensor<2xf32>", f"tensor<2x{element}>", fields="axis = 0 : i32"))


def test_an_operand_that_is_needed_may_not_be_none():
    softmax = tfl.Softmax(tfl.NoValue().typed(none), beta=1.0).typed(TensorType(None, f32))
    with pytest.raises(ShapeError, match="type none for an operand"):
        softmax.evaluate_locally()


def test_a_start_must_be_an_integer():
    with pytest.raises(irtool.Error, match="needs integers"):
        irtool.run(applying("stablehlo.dynamic_update_slice", "tensor<2xf32>", "tensor<1xf32>", "tensor<f32>"))


def test_a_computed_rank_is_limited():
    with pytest.raises(irtool.Error, match="rank 81 is past the limit"):
        irtool.run(applying("stablehlo.dynamic_iota", "tensor<81xi1>", fields="iota_dimension = 0 : i64"))


def test_a_product_with_a_vector_is_not_lowered():
    irtool.opt(module := applying("tf.MatMul", "tensor<2x3xf32>", "tensor<3xf32>"), "tf-to-tfl")
    assert "tf.MatMul" in irtool.to_text(module)


def test_an_identity_has_a_result_for_each_input():
    with pytest.raises(irtool.Error, match="as many 'output' as 'input'"):
        applying("tf.IdentityN")


def test_each_op_of_a_plugin_is_checked_though_it_looks_like_another():
    class Positive(Op, name="test_checks.positive", effects=Effects.NONE):
        x: Value

        def verify(self):
            if (contents(self.x) <= 0).any():
                raise self.error("needs positive weights")

    with pytest.raises(irtool.Error, match=r":5:.*needs positive weights"):
        irtool.parse("""func.func @main() {
          %a = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
          %b = arith.constant dense<[1.0, -2.0]> : tensor<2xf32>
          %0 = "test_checks.positive"(%a) : (tensor<2xf32>) -> tensor<2xf32>
          %1 = "test_checks.positive"(%b) : (tensor<2xf32>) -> tensor<2xf32>
          return
        }""")
