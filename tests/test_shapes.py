"""Shape queries: their answers, their explanations, and that a run agrees with them."""

import json
import random

import numpy as np
import pytest
from click.testing import CliRunner

import irtool
from irtool.cli import main

ANY = "tensor<*xf32>"
SIZES = "tensor<*xi32>"


class Program:
    """The text of a function of tf ops whose results are unranked, so that only inference knows their shapes."""

    def __init__(self, *arguments):
        self.types = {f"%arg{position}": type for position, type in enumerate(arguments)}
        self.header, self.lines = ", ".join(f"{name}: {type}" for name, type in self.types.items()), []

    def op(self, name, *operands, attributes="", type=ANY):
        operands = [each if isinstance(each, str) else self.constant(each) for each in operands]
        value, types = f"%{len(self.lines)}", ", ".join(map(self.types.get, operands))
        self.lines.append(f'{value} = "tf.{name}"({", ".join(operands)}) {{{attributes}}} : ({types}) -> {type}')
        self.types[value] = type
        return value

    def constant(self, values):
        type = f"tensor<{''.join(f'{size}x' for size in np.shape(values))}i32>"
        return self.op("Const", attributes=f"value = dense<{values}> : {type}", type=type)

    def size(self, x, axis):
        shape = self.op("Shape", x, type=SIZES)
        return self.op("StridedSlice", shape, [axis], [axis + 1], [1], attributes="shrink_axis_mask = 1", type=SIZES)

    @property
    def text(self):
        return "\n".join([f"func.func @main({self.header}) {{", *self.lines, "return", "}"])

    def shapes(self, *inputs):
        return irtool.shapes(irtool.parse(self.text), dict(enumerate(inputs)))

    def command(self, folder, *flags):
        (path := folder / "model.mlir").write_text(self.text)
        return CliRunner().invoke(main, ["shapes", str(path), *flags])


def random_layer(p, x, rng):
    """From an image with two channels to another."""
    step = f"strides = [1, {rng.randint(1, 3)}, {rng.randint(1, 2)}, 1]"
    window = f'padding = "{rng.choice(["SAME", "VALID"])}", {step}'
    edges = [[0, 0], [rng.randint(0, 2), rng.randint(1, 2)], [2, rng.randint(0, 3)], [0, 0]]
    match rng.choice(["conv", "pool", "concat", "slice", "fold", "transpose", "tile"]):
        case "conv":
            type = f"tensor<{rng.randint(1, 2)}x3x2x2xf32>"
            filter = p.op("Const", attributes=f"value = dense<0.5> : {type}", type=type)
            return p.op("Conv2D", p.op("Pad", x, edges), filter, attributes=window)
        case "pool":
            return p.op("MaxPool", p.op("Pad", x, edges), attributes=f"ksize = [1, 2, 2, 1], {window}")
        case "concat":
            return p.op("ConcatV2", x, p.op("Neg", x), rng.randint(0, 2))
        case "slice":
            begin, end = [0, rng.choice([0, 1, -2]), 0, 0], [0, rng.choice([5, 99]), rng.choice([-1, 4]), 0]
            sliced = p.op("StridedSlice", x, begin, end, [1, rng.randint(1, 3), 1, 1], attributes="end_mask = 9")
            return p.op("Pad", sliced, edges)
        case "fold":
            return p.op("Reshape", x, p.op("Pack", p.size(x, 1), -1, p.size(x, 0), 2, type=SIZES))
        case "transpose":
            return p.op("Transpose", x, [*rng.sample(range(3), 3), 3])
    return p.op("Tile", x, [1, rng.randint(1, 2), 2, 1])


@pytest.mark.parametrize("seed", range(30))
def test_symbolic_shapes_are_those_of_a_run(seed):
    rng, p, x = random.Random(seed), Program("tensor<?x?x?x2xf32>"), "%arg0"
    for _ in range(5):
        x = random_layer(p, x, rng)
    module = irtool.parse(p.text)
    rows = list(irtool.shapes(module, {0: "BxHxWx2"}))
    for _ in range(3):
        sizes = {"B": rng.randint(1, 3), "H": rng.randint(1, 12), "W": rng.randint(1, 12)}
        arrays = irtool.run(module, shapes={0: [*sizes.values(), 2]}, keep="all")
        for row in rows:
            assert tuple(eval(str(dim), dict(sizes)) for dim in row.shape) == arrays[row.value].shape, row


def test_each_open_size_gets_a_symbol_that_is_not_taken():
    found = Program("tensor<?x?xf32>", "tensor<?x3xf32>", ANY).shapes(["s0", None])
    assert [row.shape for row in found] == [("s0", "s1"), ("s2", 3), None]


def test_a_shape_computation_shows_its_elements():
    p = Program("tensor<?x?x32xf32>")
    sizes = p.op("Pack", p.op("Mul", p.size("%arg0", 0), p.size("%arg0", 1), type=SIZES), -1, type=SIZES)
    rows = p.op("Reshape", "%arg0", sizes)
    found = p.shapes("BxTx32")
    assert found[sizes].elements == ("B*T", -1)
    assert found[rows].shape == ("B*T", 32)
    assert not found.requirements


def test_requirements_name_the_op_that_needs_them():
    p = Program("tensor<?x?x32xf32>")
    p.op("Reshape", "%arg0", p.op("Pack", p.size("%arg0", 0), 224, type=SIZES))
    assert {text: op.op_name for text, op in p.shapes("BxTx32").requirements.items()} == {"T == 7": "tf.Reshape"}


@pytest.mark.parametrize(("name", "reason"), [("Where", "it depends on data"), ("NoSuchOp", "it has no shape rule")])
def test_why_leads_from_the_input_to_the_op_that_lost_a_size(name, reason):
    p = Program("tensor<?xf32>", "tensor<2xf32>")
    lost = p.op("Cast", p.op(name, p.op("Abs", "%arg0"), type="tensor<*xi64>"))
    total = p.op("AddV2", "%arg1", lost)
    chain = [(row.op, why) for row, why in p.shapes().why(total)]
    assert chain == [(None, None), ("tf.Abs", None), (f"tf.{name}", reason), ("tf.Cast", None), ("tf.AddV2", None)]


def test_a_loop_keeps_the_sizes_that_do_not_change_and_says_why_it_lost_the_rest():
    module = irtool.parse("""!t = tensor<?x?xf32>
    func.func @main(%x: !t, %go: tensor<i1>) -> !t {
      %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
      %last = "tf.WhileRegion"(%x) ({
      ^bb0(%tested: !t):
        "tf.Yield"(%go) : (tensor<i1>) -> ()
      }, {
      ^bb0(%state: !t):
        %longer = "tf.ConcatV2"(%state, %x, %axis) : (!t, !t, tensor<i32>) -> !t
        "tf.Yield"(%longer) : (!t) -> ()
      }) {is_stateless = true} : (!t) -> !t
      return %last : !t
    }""")
    found = irtool.shapes(module, {"%x": "BxT"})
    assert found["%last"].shape == ("B", None)
    assert [reason for _, reason in found.why("%last") if reason] == ["it changes from one iteration to the next"]


def test_an_island_stands_for_the_op_that_it_wraps():
    module = irtool.parse("""func.func @main(%x: tensor<?xf32>) {
      tf_executor.graph {
        %hits, %done = tf_executor.island wraps "tf.Where"(%x) : (tensor<?xf32>) -> tensor<*xi64>
        tf_executor.fetch
      }
      return
    }""")
    found = irtool.shapes(module)
    assert [row.value for row in found] == ["%x", "%hits", "%done"]
    assert [(row.op, why) for row, why in found.why("%hits")] == [(None, None), ("tf.Where", "it depends on data")]


def contradictory():
    p = Program("tensor<?x3xf32>", "tensor<?x4xf32>")
    a, b = p.op("Abs", "%arg0"), p.op("Abs", "%arg1")
    p.op("AddV2", a, b)
    p.op("Neg", a, type="tensor<?x5xf32>")
    return p


def test_contradictions_are_warnings_with_both_shapes():
    warnings = contradictory().shapes("Bx3", "Bx4").contradictions
    assert [(each.position.line, each.message) for each in warnings] == [
        (4, "'tf.AddV2' cannot broadcast the shapes [B, 3] and [B, 4]"),
        (5, "'tf.Neg' gives the shape [B, 3], but declares tensor<?x5xf32>"),
    ]


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ([], 0, "warning: 'tf.AddV2'"),
        (["--strict"], 1, "error: 'tf.AddV2'"),
        (["--value", "%9"], 1, "has no value or tensor '%9'"),
        (["--input", "0=B"], 1, "has rank 1"),
        (["--input", "0=Bx7"], 1, "cannot have the shape [B, 7]"),
        (["--input", "2=B"], 1, "has no argument '2'"),
        (["--input", "0=1.5x3"], 2, "'1.5' in the shape"),
        (["--value", "%0", "--why", "%0"], 2, "not both"),
    ],
)
def test_the_command_reports_faults(tmp_path, flags, status, message):
    result = contradictory().command(tmp_path, *flags)
    assert result.exit_code == status
    assert message in result.stderr


def test_json_lists_values_in_program_order(tmp_path):
    p = Program("tensor<?x16xf32>")
    p.op("Where", "%arg0", type="tensor<*xi64>")
    result = p.command(tmp_path, "--json", "--input", "0=Bx16")
    assert json.loads(result.stdout) == [
        {"function": "main", "value": "%arg0", "op": None, "type": "tensor<?x16xf32>", "shape": ["B", 16]},
        {"function": "main", "value": "%0", "op": "tf.Where", "type": "tensor<*xi64>", "shape": [None, 2]},
    ]
