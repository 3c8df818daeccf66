"""A composite gives one result, whether its Python body runs, the op is run, or its decomposition is."""

import math

import numpy as np
import pytest

import irtool
from irtool import Composite, raw_ops
from irtool.ir.types import element_of_dtype

RNG = np.random.default_rng(0)
X, Y, Z = RNG.normal(size=(3, 2, 6)).astype(np.float32)
UNARY = {"inputs": ["x: T"], "derived_attrs": ["T: type"], "outputs": ["y: T"]}


def type_text(array):
    return str(element_of_dtype(array.dtype).with_shape(array.shape))


def program(name, operands, attributes, results):
    given, wanted = (", ".join(map(type_text, each)) for each in (operands, results))
    names = [f"%arg{position}" for position in range(len(operands))]
    return irtool.parse(f"""
        func.func @main({", ".join(map("{}: {}".format, names, map(type_text, operands)))}) -> ({wanted}) {{
          %0:{len(results)} = "tf.{name}"({", ".join(names)}) {{{attributes}}} : ({given}) -> ({wanted})
          return {", ".join(f"%0#{position}" for position in range(len(results)))} : {wanted}
        }}""")


def flat(values):
    return [x for each in values for x in flat(each)] if isinstance(values, list | tuple) else [np.asarray(values)]


def agree(composite, *inputs, **attributes):
    """The body's results, after checking that the op and its decomposition give them too."""
    operands, expected = flat(inputs), flat(composite(*inputs, **attributes))
    wrap = {each.name: each.wrap for each in composite.definition.attrs}
    text = ", ".join(irtool.ir.Speller().entry(name, wrap[name](value)) for name, value in attributes.items())
    module = program(composite.definition.name, operands, text, expected)
    for passes in ([], ["tfr-to-tf"]):
        irtool.opt(module, *passes)
        for wanted, found in zip(expected, irtool.run(module, dict(enumerate(operands))).values(), strict=True):
            np.testing.assert_allclose(found, wanted, rtol=1e-5, strict=True)
    assert composite.definition.name not in irtool.to_text(module)
    return expected


@Composite("Arithmetic", attrs=["n: int = 3", "scale: float = 0.5", "flip: bool = false"], **UNARY)
def arithmetic(x, n, scale, flip):
    shift = -n // 2 + n % -4 + max(n, 2, int(scale)) / 4
    if flip and not 0 < n <= 3:
        x = -x
    elif n in (1, 2) or scale > 1:
        x *= math.sqrt(2)
    return (1 - x) * scale + shift + (n or 7)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("given", [{}, {"n": 0, "flip": True}, {"n": 2}, {"n": -5, "scale": 2.5}, {"flip": True}])
def test_operators_follow_python(given, dtype):
    agree(arithmetic, X.astype(dtype), **given)


@Composite(
    "WeightedSum",
    inputs=["xs: N * T"],
    attrs=["weights: list(float) = []"],
    derived_attrs=["N: int >= 1", "T: {float, double}"],
    outputs=["total: T"],
)
def weighted_sum(xs, weights):
    total = raw_ops.ZerosLike(xs[-1])
    for i in range(len(xs)):
        total = total + (xs[i] * weights[i] if i < len(weights) else xs[i])
    if weights:
        for x in xs:
            total = raw_ops.Maximum(total, x * weights[-1])
    return total


def test_loops_over_lists():
    np.testing.assert_allclose(agree(weighted_sum, [X, Y, Z])[0], X + Y + Z, rtol=1e-5)
    agree(weighted_sum, [X, Y, Z], weights=[2, -1.5])
    agree(weighted_sum, [X])


@Composite(
    "Parts",
    inputs=["x: T"],
    attrs=["count: int", "index_type: {int32, int64} = DT_INT32"],
    derived_attrs=["T: type"],
    outputs=["best: index_type", "parts: count * T"],
)
def parts(x, count, index_type):
    left, right = raw_ops.Split(split_dim=1, value=x, num_split=2)
    swapped = raw_ops.ConcatV2([each + 1 for each in (right, left)], axis=-1)
    best = raw_ops.TopKV2(swapped, k=count).indices
    return raw_ops.Cast(best, DstT=index_type), raw_ops.Unpack(raw_ops.Reshape(swapped, [count, -1]), num=count)


def test_several_results_and_lists_of_them():
    best, first, _ = agree(parts, X, count=2)
    np.testing.assert_array_equal(first, np.roll(X[0], 3) + 1)
    assert best.dtype == np.int32
    assert agree(parts, X, count=3, index_type=np.int64)[0].dtype == np.int64


@Composite("Nested", attrs=["mode: {'', 'sum'} = ''"], **UNARY)
def nested(x, mode):
    y = arithmetic(x, n=2)
    if y.dtype == np.float64 or mode == "never":
        y = y * 0.1
    return weighted_sum([x, y]) if mode else y


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("mode", ["", "sum"])
def test_composites_call_composites_and_branch_on_types(mode, dtype):
    agree(nested, X.astype(dtype), mode=mode)


def test_shapes_are_inferred_through_the_composition():
    module = irtool.parse("""
        func.func @main(%x: tensor<?x6xf32>) -> tensor<*xf32> {
          %0:3 = "tf.Parts"(%x) {count = 2} : (tensor<?x6xf32>) -> (tensor<*xi32>, tensor<*xf32>, tensor<*xf32>)
          return %0#1 : tensor<*xf32>
        }""")
    assert [row.shape for row in irtool.shapes(module, {0: "Bx6"})][1:] == [("B", 2), ("3*B",), ("3*B",)]


@pytest.mark.parametrize(
    ("name", "operands", "attributes", "results", "complaint"),
    [
        ("WeightedSum", [X, X.astype(np.float64)], "", [X], "'xs' to have one element type"),
        ("WeightedSum", [X.astype(np.int32)], "", [X], "a tensor of f32 or f64"),
        ("WeightedSum", [X], "", [X.astype(np.float64)], "has T = f32, but 'total' makes it f64"),
        ("WeightedSum", [X], "N = 2", [X], "has N = 2 : i64, but 'xs' makes it 1"),
        ("WeightedSum", [], "", [X], "N to be an i64 integer of at least 1"),
        ("WeightedSum", [X], "weights = 1", [X], "needs 'weights' to be an array"),
        ("WeightedSum", [X], "", [X.T], r"gives the shape \[2, 6\], but declares"),
        ("WeightedSum", [X, X.T], "", [X], "is composed of a 'tf.AddV2' that"),
        ("Nested", [X], "mode = 1", [X], "needs 'mode' to be a string"),
    ],
)
def test_the_op_is_verified(name, operands, attributes, results, complaint):
    with pytest.raises(irtool.Error, match=complaint):
        program(name, operands, attributes, results)


def test_the_printed_library_decomposes_the_op_without_its_python(tmp_path):
    (library := tmp_path / "library.mlir").write_text(nested.tfr_text().replace("tf__nested", "tf__unregistered"))
    module = program("Unregistered", [X], 'mode = "sum"', [X])
    irtool.opt(module, f"tfr-to-tf=library={library}")
    np.testing.assert_allclose(*irtool.run(module, {0: X}).values(), nested(X, mode="sum"), rtol=1e-5)


def test_register_op_text():
    assert nested.register_op_text().splitlines() == [
        'REGISTER_OP("Nested")',
        '    .Input("x: T")',
        """    .Attr("mode: {'', 'sum'} = ''")""",
        '    .Attr("T: type")',
        '    .Output("y: T");',
    ]


def test_the_body_leaves_its_arguments_as_they_are():
    x = X.copy()
    assert type(arithmetic(x, n=2)) is np.ndarray
    np.testing.assert_array_equal(x, X)


def test_raw_ops_compute_on_arrays():
    assert raw_ops.Mul(x=X.astype(np.float16), y=2).dtype == np.float16
    assert raw_ops.Range(0, 3, 1).tolist() == [0, 1, 2]
    with pytest.raises(irtool.Error, match="'padding' must be a string that is one of"):
        raw_ops.MaxPool(X, [1] * 4, [1] * 4, "FULL")
    with pytest.raises(irtool.Error, match=r"'tf\.MatMul'"):
        raw_ops.MatMul(X, Y)


HEADER = """import numpy as np
from irtool import Composite, raw_ops
@Composite("Faulty", ["x: T"], ["n: int", "act: {'A', 'B'}"], ["T: type"], ["y: T"])
def faulty(x, n, act):
"""


@pytest.mark.parametrize(
    ("body", "place", "complaint"),
    [
        ("y = x\nwhile n: pass", "6:5", "this 'while' statement"),
        ("print(x)", "5:5", "only run for its effect"),
        ("return np.tanh(x)", "5:12", "this call of 'np.tanh'"),
        ("if x > 0: return x", "5:8", "cannot branch on a tensor"),
        ("return x[0]", "5:12", "StridedSlice"),
        ("return raw_ops.Rellu(x)", "5:12", "did you mean 'Relu'"),
        ("return raw_ops.Relu(feature=x)", "5:12", "did you mean 'features'"),
        ("return raw_ops.Softmax()", "5:12", "needs the argument 'logits'"),
        ("return raw_ops.LeakyRelu(x, alpha=x)", "5:12", "'alpha' is an attribute"),
        ("return raw_ops.BiasAdd(x, x, 'HW')", "5:12", 'one of "NHWC", "NCHW"'),
        ("if n: y = x\nreturn y", "6:12", "'y' is not set on every path"),
        ("y = 1\nif n: y = x\nreturn y", "7:12", "'y' is a tensor on one path and 1 on another"),
        ("if n: return x", "5:5", "it returns a tensor on one path and None on another"),
        ("for i in range(n):\n    return x", "6:9", "return from within a loop"),
        ("y = 0\nfor i in range(n): y = y + x", "6:5", "the loop changes 'y' from an int to a tensor"),
        ("return [x for i in range(n)]", "5:12", "only a `for` statement"),
        ("return x * (1 / 0)", "5:17", "ZeroDivisionError"),
        ("return x, x", "4:1", "a list of tensors stands where a tensor must"),
    ],
)
def test_what_cannot_be_translated_is_an_error_at_its_place(tmp_path, body, place, complaint):
    (path := tmp_path / "ops.py").write_text(HEADER + "".join(f"    {line}\n" for line in body.splitlines()))
    with pytest.raises(irtool.Error) as caught:
        irtool.load_plugin(path)
    headline = str(caught.value).splitlines()[0]
    assert headline.startswith(f"{path}:{place}: error: ")
    assert complaint in headline


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"name": "Relu"}, "there is an op 'tf.Relu' already"),
        ({"name": "my_op"}, "starts with a capital"),
        ({"inputs": "x: T"}, "lists of strings"),
        ({"inputs": ["x: flaot"]}, "did you mean 'float'"),
        ({"inputs": ["x: N * T"]}, "needs an attribute 'N: int'"),
        ({"attrs": ["x: int"]}, "defines 'x' twice"),
        ({"attrs": ["mode: {'A'} = 'B'"]}, "'mode' must be a string that is one of"),
        ({"attrs": ["n: int"]}, r"must take \(x, n\)"),
    ],
)
def test_faulty_definitions(changes, complaint):
    def identity(x):
        return x

    with pytest.raises(irtool.Error, match=complaint):
        Composite(**{"name": "Faulty", **UNARY, **changes})(identity)
