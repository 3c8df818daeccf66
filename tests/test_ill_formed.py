"""Programs that make no sense end in a clear error, or keep the op that makes none."""

import pytest

import irtool


def applying(op, *types, result="tensor<*xf32>", fields=""):
    names = [f"%x{i}" for i in range(len(types))]
    arguments = ", ".join(f"{name}: {type}" for name, type in zip(names, types, strict=True))
    return irtool.parse(f"""
        func.func @main({arguments}) -> {result} {{
          %y = "{op}"({", ".join(names)}) {{{fields}}} : ({", ".join(types)}) -> {result}
          return %y : {result}
        }}""")


def test_arithmetic_that_an_element_type_lacks_cannot_be_run():
    module = applying("tfl.neg", "tensor<2xi1>", result="tensor<2xi1>")
    with pytest.raises(irtool.Error, match="not defined for elements of i1"):
        irtool.run(module)


def test_a_product_with_a_vector_is_not_lowered():
    irtool.opt(module := applying("tf.MatMul", "tensor<2x3xf32>", "tensor<3xf32>"), "tf-to-tfl")
    assert "tf.MatMul" in irtool.to_text(module)


def test_an_identity_has_a_result_for_each_input():
    with pytest.raises(irtool.Error, match="as many 'output' as 'input'"):
        applying("tf.IdentityN")
