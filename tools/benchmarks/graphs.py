"""Programs of about `size` ops, each in a shape on which a careless algorithm takes more than linear time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from benchmarks.chains import WINDOW

_PLAIN = 'fused_activation_function = "NONE"'
_MATRIX, _IMAGE, _FLAG = "tensor<4x8xf32>", "tensor<1x4x4x8xf32>", "tensor<i1>"


@dataclass(frozen=True)
class _Value:
    name: str
    type: str


class _Function:
    def __init__(self, *types: str, name: str = "@main") -> None:
        self.name, self.body = name, list[str]()
        self.arguments = [_Value(f"%arg{number}", type) for number, type in enumerate(types)]

    def op(self, name: str, *operands: _Value, attributes: str = "", type: str | None = None) -> _Value:
        result = _Value(f"%{len(self.body)}", type or operands[0].type)
        call = f'"{name}"({_names(operands)}){attributes and f" {{{attributes}}}"}'
        self.body.append(f"  {result.name} = {call} : ({_types(operands)}) -> {result.type}")
        return result

    def constant(self, literal: object, type: str, name: str = "tfl.pseudo_const") -> _Value:
        return self.op(name, attributes=f"value = dense<{literal}> : {type}", type=type)

    def returning(self, *results: _Value) -> list[str]:
        arguments = ", ".join(f"{each.name}: {each.type}" for each in self.arguments)
        head = f"func.func {self.name}({arguments}) -> ({_types(results)}) {{"
        return [head, *self.body, f"  return {_names(results)} : {_types(results)}", "}"]


def _names(values: Sequence[_Value]) -> str:
    return ", ".join(each.name for each in values)


def _types(values: Sequence[_Value]) -> str:
    return ", ".join(each.type for each in values)


def _number(n: int) -> str:
    return f"{1 + n / 65_521:.6e}"


def open_convolutions(size: int) -> Iterable[str]:
    f = _Function("tensor<1x?x?x8xf32>")
    x, window = f.arguments[0], WINDOW.replace("SAME", "VALID")
    weights, bias = f.constant(0.01, "tensor<8x3x3x8xf32>"), f.constant(0.5, "tensor<8xf32>")
    for _ in range(size):
        x = f.op("tfl.conv_2d", x, weights, bias, attributes=window)
    return f.returning(x)


def open_sum(size: int) -> Iterable[str]:
    f = _Function(*["tensor<?x8xf32>"] * size)
    x, *others = f.arguments
    for other in others:
        x = f.op("tfl.add", x, other, attributes=_PLAIN)
    return f.returning(x)


def open_concatenation(size: int) -> Iterable[str]:
    f = _Function(*["tensor<?x8xf32>"] * size)
    return f.returning(f.op("tfl.concatenation", *f.arguments, attributes=f"axis = 0 : i32, {_PLAIN}"))


def transposes(size: int) -> Iterable[str]:
    f = _Function("tensor<4x4x4x4xf32>")
    x, order = f.arguments[0], f.constant([0, 3, 1, 2], "tensor<4xi32>")
    for _ in range(size // 2):
        x = f.op("tfl.tanh", f.op("tfl.transpose", x, order))
    return f.returning(x)


def nested_loops(size: int) -> Iterator[str]:
    """`size` is the depth."""
    type, signature = "tensor<?x8xf32>", "{is_stateless = true} : (tensor<?x8xf32>) -> tensor<?x8xf32>"
    yield f"func.func @main(%x0: {type}, %go: {_FLAG}) -> {type} {{"
    for n in range(size):
        yield f'%y{n} = "tf.WhileRegion"(%x{n}) ({{\n^bb0(%c{n}: {type}):\n"tf.Yield"(%go) : ({_FLAG}) -> ()'
        yield f"}}, {{\n^bb0(%x{n + 1}: {type}):"
    yield f'%y{size} = "tf.Tanh"(%x{size}) : ({type}) -> {type}'
    for n in range(size, 0, -1):
        yield f'"tf.Yield"(%y{n}) : ({type}) -> ()\n}}) {signature}'
    yield f"return %y0 : {type}\n}}"


def loops_in_a_row(size: int) -> Iterator[str]:
    yield f"func.func @main(%x0: {_MATRIX}, %go: {_FLAG}) -> {_MATRIX} {{"
    for n in range(loops := size // 4):
        yield f'%x{n + 1} = "tf.WhileRegion"(%x{n}) ({{\n^bb0(%c: {_MATRIX}):\n"tf.Yield"(%go) : ({_FLAG}) -> ()'
        yield f'}}, {{\n^bb0(%b: {_MATRIX}):\n%t = "tf.Tanh"(%b) : ({_MATRIX}) -> {_MATRIX}'
        yield f'"tf.Yield"(%t) : ({_MATRIX}) -> ()\n}}) {{is_stateless = true}} : ({_MATRIX}) -> {_MATRIX}'
    yield f"return %x{loops} : {_MATRIX}\n}}"


def fan(size: int) -> Iterable[str]:
    """One value has a third of the ops as its users, and one concatenation takes what comes of them all."""
    f, count = _Function(_MATRIX), size // 3
    x = f.op("tf.Tanh", f.arguments[0])
    scaled = (f.op("tf.Mul", x, f.constant(_number(n), "tensor<f32>", "tf.Const")) for n in range(count))
    parts, axis = [f.op("tf.Relu", each) for each in scaled], f.constant(0, "tensor<i32>", "tf.Const")
    return f.returning(f.op("tf.ConcatV2", *parts, axis, type=f"tensor<{4 * count}x8xf32>"))


def many_results(size: int) -> Iterable[str]:
    f = _Function(*[_MATRIX] * size)
    return f.returning(*[f.op("tf.Tanh", f.op("tf.Identity", each)) for each in f.arguments])


def sum_of_branches(size: int) -> Iterable[str]:
    """Quantized, its constants share their stored bytes and differ in their scales."""
    f = _Function(_MATRIX)
    factors = [f.constant(_number(n), "tensor<f32>", "tf.Const") for n in range(size // 2)]
    return f.returning(f.op("tf.AddN", *[f.op("tf.Mul", f.arguments[0], each) for each in factors]))


def shifts(size: int) -> Iterable[str]:
    """Each constant is folded into the one before it."""
    f = _Function(_MATRIX)
    x = f.arguments[0]
    for n in range(size // 2):
        x = f.op("tf.AddV2", x, f.constant(_number(n), "tensor<8xf32>", "tf.Const"))
    return f.returning(x)


def computed_shapes(size: int) -> Iterable[str]:
    f = _Function("tensor<?x?x8xf32>")
    x = f.arguments[0]
    for _ in range(size // 4):
        shape = f.op("tf.Shape", x, type="tensor<3xi32>")
        x = f.op("tf.Reshape", f.op("tf.AddV2", f.op("tf.Tanh", x), x), shape, type="tensor<*xf32>")
    return f.returning(x)


def _small_function(name: str, number: int) -> list[str]:
    f = _Function(_MATRIX, name=name)
    bias = f.constant(_number(number), "tensor<8xf32>", "tf.Const")
    product = f.op("tf.Mul", f.op("tf.AddV2", f.arguments[0], bias), bias)
    return f.returning(f.op("tf.AddV2", product, bias))


def public_functions(size: int) -> Iterable[str]:
    return chain.from_iterable(_small_function(f"@f{n}" if n else "@main", n) for n in range(size // 5))


def called_functions(size: int) -> Iterator[str]:
    f = _Function(_MATRIX)
    x = f.arguments[0]
    for n in range(size // 6):
        yield from _small_function(f"private @f{n}", n)
        x = f.op("tf.Tanh", f.op("func.call", x, attributes=f"callee = @f{n}"))
    yield from f.returning(x)


def stablehlo_layers(size: int) -> Iterable[str]:
    """Dense layers with residual connections."""
    f = _Function(_MATRIX)
    x = f.arguments[0]
    contraction = "#stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>"
    for n in range(size // 7):
        weights, bias = (f.constant(_number(n), f"tensor<{shape}xf32>", "stablehlo.constant") for shape in ("8x8", "8"))
        product = f.op("stablehlo.dot_general", x, weights, attributes=f"dot_dimension_numbers = {contraction}")
        row = f.op("stablehlo.broadcast_in_dim", bias, attributes="broadcast_dimensions = array<i64: 1>", type=_MATRIX)
        x = f.op("stablehlo.add", f.op("stablehlo.tanh", f.op("stablehlo.add", product, row)), x)
    return f.returning(x)


def bounded_layers(size: int) -> Iterable[str]:
    """Their values stay small however many there are, so that running them says something."""
    f = _Function(_IMAGE)
    x = f.arguments[0]
    for n in range(size // 5):
        weights = f.constant(f"{float(_number(n)) / 100:.6e}", "tensor<8x3x3x8xf32>")
        convolved = f.op("tfl.conv_2d", x, weights, f.constant(_number(n), "tensor<8xf32>"), attributes=WINDOW)
        x = f.op("tfl.tanh", f.op("tfl.relu", convolved))
    return f.returning(x)


def saved_model(size: int) -> Iterator[str]:
    """As text, in the layout of TensorFlow 1."""
    floats = 'attr { key: "%s" value { type: DT_FLOAT } }'
    shape, dtype, t = "{ dim { size: 4 } dim { size: 8 } }", floats % "dtype", floats % "T"
    yield 'meta_graphs { meta_info_def { tags: "serve" } graph_def {'
    yield f'node {{ name: "x0" op: "Placeholder" {dtype} attr {{ key: "shape" value {{ shape {shape} }} }} }}'
    for n in range(layers := size // 3):
        tensor = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ }} float_val: {_number(n)} }}"
        yield f'node {{ name: "c{n}" op: "Const" {dtype} attr {{ key: "value" value {{ {tensor} }} }} }}'
        yield f'node {{ name: "m{n}" op: "Mul" input: ["x{n}", "c{n}"] {t} }}'
        yield f'node {{ name: "x{n + 1}" op: "Tanh" input: "m{n}" {t} }}'
    yield '} signature_def { key: "serving_default" value {'
    for side, number in ("inputs", 0), ("outputs", layers):
        yield f'{side} {{ key: "{side}" value {{ name: "x{number}:0" dtype: DT_FLOAT tensor_shape {shape} }} }}'
    yield "} } }"
