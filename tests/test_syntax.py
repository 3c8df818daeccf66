import logging
import re
from pathlib import Path

import numpy as np
import pytest
from lark import logger

import irtool
from irtool import limits
from irtool.dialects import arith
from irtool.ir import DenseElements, Source, f16, f32, f64
from irtool.ir.floats import spell_float
from irtool.syntax import parse_attribute, parse_module, parser, reader, table

SAMPLES = [Path(__file__).parent / "lit" / "syntax" / name for name in ("attributes.mlir", "ops.mlir")]
SAMPLES += sorted(Path(__file__).with_name("samples").glob("*.mlir"))


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_the_fast_paths_read_what_the_fine_rules_read(path, monkeypatch):
    quick = irtool.to_text(irtool.load(path), debug_info=True)
    fine_only = re.sub(r"(?m)^((?!TYPE)[A-Z_]+)\.[45]: .*", r"\1.4: /\\x01\1/", parser.grammar())
    fine_only = fine_only.replace("?plain_type: TYPE | ", "?plain_type: ")
    monkeypatch.setattr(parser, "grammar", lambda: fine_only)
    monkeypatch.setattr(reader, "_quick_tensor_type", lambda text: None)
    monkeypatch.setattr(table, "cache_file", lambda text: None)
    assert irtool.to_text(irtool.load(path), debug_info=True) == quick


def test_repeated_lines_are_read_and_printed_as_each_would_be_alone(monkeypatch):
    t, q = "tensor<2xf32>", "tensor<2x!quant.uniform<i8:f32, 0.#>>"
    lines = [
        f'"tf.Sub"(%a, %a) : ({t}, {t}) -> {t}',
        f'"tf.Sub"(%b, %a) : ({t}, {t}) -> {t} loc("n#")',
        f'"tf.Sub"(%a, %b) {{device = "%a"}} : ({t}, {t}) -> {t} loc(#far)',
        f'"tf.Neg"(%a) : ({t}) -> {t} // loc("a comment #")',
        f'"tf.Neg"(%b) : ({t}) -> {t} loc("file":#:2)',
        f'"tf.Neg"(%b) : ({t}) -> {t}\n    loc("next line #")',
        f'"my.cast"(%a, %b) : ({t}, {t}) -> tensor<#x?xui8>',
        f'"my.cast"(%a, %b) : ({t}, {t}) -> {q} loc("n#")',
        f'"my.cast"(%a, %b) : ({t}, {t}) -> i#',
        f'"my.cast"(%a, %b) : ({t}, {t}) -> {t} // : ({t}, {t}) -> tensor<#xnothing>',
        f'"my.cast"(%a, %b) : ({t}, {t}) -> {t} // : ({t}, {t}) -> tensor<#xi8>',
        f'"my.typed"() {{t = 1 : i8, f = ({t}) -> {t}}} : () -> tuple<{t}, tensor<#xf32>>',
        f'"my.op"(%a) <{{n = # : i32}}> {{m = "x"}} : ({t}) -> {t}',
        f'"my.const"() <{{value = dense<#.5> : {t}}}> : () -> {t}',
        f'"my.pair"() {{other = dense<#> : tensor<i8>, value = dense<1> : tensor<i8>}} : () -> {t}',
        f'"my.text"() {{s = "dense<#>", value = dense< 2> : tensor<i8>}} : () -> {t}',
        f'"tfl.pseudo_qconst"() {{qtype = {q}, value = dense<#> : tensor<2xi8>}} : () -> {q}',
        f'tfl.sub %b, %a {{fused_activation_function = "RELU"}} : {t}',
        f'tfl.sub(%b, %a) <{{fused_activation_function = "RELU"}}> : ({t}, {t}) -> tensor<?xf32>',
        f'tfl.sub(%b, %a) <{{fused_activation_function = "RELU"}}> : ({t}, {t}) -> {t}',
        f"stablehlo.convert %a : ({t}) -> tensor<2xi8>",
        f"stablehlo.convert %a : ({t}) -> tensor<2xf16>",
        f"stablehlo.subtract %a, %b : {t}",
        f"arith.constant dense<-#.0> : {t}",
        "arith.constant dense<20#> : tensor<2xi8>",
    ]
    body = [f"  %v{n}_{k} = {line.replace('#', str(n))}" for n in range(1, 10) for k, line in enumerate(lines)]
    text = re.sub(r"loc\(\dfar", "loc(#far", "\n".join([f"func.func @f(%a: {t}, %b: {t}) {{", *body, "  return\n}"]))
    text += '\n#far = loc("far")'
    monkeypatch.setattr("irtool.syntax.lines._FEW_LINES", 0)
    quick = irtool.to_text(irtool.parse(text), debug_info=True)
    monkeypatch.setattr("irtool.syntax.lines.Lines.read", lambda self, start, end: ([], start))
    monkeypatch.setattr("irtool.syntax.printer.Printer._repeated", lambda self, op: self.bare_op(op))
    assert irtool.to_text(irtool.parse(text), debug_info=True) == quick


def test_a_line_in_a_region_keeps_its_number_when_a_later_one_repeats_it():
    constants = [f'%c{n} = "tf.Const"() {{value = dense<{n}> : tensor<i8>}} : () -> tensor<i8>' for n in range(4)]
    text = "\n".join(['"my.holder"() ({', *constants[:2], "}) : () -> ()", *constants[2:]])
    assert re.findall(r"dense<(\d)>", irtool.to_text(irtool.parse(text))) == ["0", "1", "2", "3"]


def test_a_fault_in_a_repeated_line_is_reported_at_its_own():
    lines = [f"  %{n} = arith.constant dense<{value}> : tensor<2xi8>" for n, value in enumerate([1, 2, 300, 4])]
    with pytest.raises(irtool.Error, match=r"<text>:4:\d+: error: 300 is out of range"):
        irtool.parse("\n".join(["func.func @f() {", *lines, "  return\n}"]))


def test_the_grammar_has_only_the_known_conflicts(caplog):
    """lark shifts, and says nothing. That is right for these: a location or a `<...>` goes with what it follows."""
    with caplog.at_level(logging.WARNING, logger.name):
        table.analysed(parser.grammar(), debug=True)
    conflicts = set(re.findall(r"for terminal (\w+).*\n.*\* <(\w+)", caplog.text))
    locations = {(terminal, rule) for terminal in ("LOC", "LOCATION") for rule in ("op", "attribute")}
    assert conflicts == {*locations, ("LESSTHAN", "dialect_type")}


@pytest.mark.parametrize(
    "saved",
    [lambda t: t.replace("\n", "\r\n"), lambda t: "\ufeff" + t, lambda t: t.replace("  ", "\t"), str.rstrip],
    ids=["crlf", "bom", "tabs", "no last newline"],
)
def test_an_ordinary_file_reads_as_a_clean_one(saved, tmp_path):
    for path in SAMPLES:
        (tmp_path / "saved.mlir").write_bytes(saved(path.read_text(encoding="utf-8")).encode())
        assert irtool.to_text(irtool.load(tmp_path / "saved.mlir")) == irtool.to_text(irtool.load(path))


@pytest.mark.parametrize("format", [f16, f32, f64], ids=str)
def test_a_float_reads_back_with_all_its_bits(format):
    values = np.frombuffer(np.random.default_rng(0).bytes(500 * format.dtype.itemsize), format.dtype)
    for value in values[~np.isnan(values)].tolist():
        assert parse_attribute(f"{spell_float(value, format)} : {format}").value.hex() == value.hex()


def weights_of(digits, type="tensor<300xf32>"):
    return irtool.parse(f'%c = arith.constant dense<"0x{digits}"> : {type}').walk(arith.Constant)[0]


def test_long_hex_weights_equal_those_built_from_an_array():
    array = np.random.default_rng(0).standard_normal(30_000, np.float32)
    digits, built = array.tobytes().hex(), DenseElements.of(array)
    for written in (digits.upper(), digits, digits.upper()[:-8] + digits[-8:]):
        read = weights_of(written, built.type)
        assert f'"0x{digits.upper()}"' in irtool.to_text(read)
        assert hash(read.value) == hash(built)
        assert read.value == built


def test_long_hex_weights_may_be_a_splat():
    assert str(weights_of("0000803F" * 300).value) == "dense<1.000000e+00> : tensor<300xf32>"


@pytest.mark.parametrize(
    ("digits", "complaint"),
    [("0123456789AB" * 199 + "0123456789AG", "hexadecimal digits"), ("0123456789AB" * 201, "takes 1200 bytes")],
)
def test_faulty_hex_weights_are_refused_when_read(digits, complaint):
    with pytest.raises(irtool.Error, match=complaint):
        weights_of(digits)


def test_an_error_shows_its_line_with_a_caret():
    with pytest.raises(irtool.Error) as raised:
        irtool.parse('\n"my.op"() : () -> tensor<2xf33>\n', "model.mlir")
    headline, line, caret = str(raised.value).split("\n")
    assert headline.startswith("model.mlir:2:28: error: expected")
    assert line[caret.index("^") :] == "f33>"


NESTINGS = {
    "modules": lambda n: "module {" * n + "}" * n,
    "regions": lambda n: '"my.op"() ({' * (n // 2) + "}) : () -> ()" * (n // 2),
    "arrays": lambda n: f'"my.op"() {{a = {"[" * n}{"]" * n}}} : () -> ()',
    "types": lambda n: f'"my.op"() : () -> {"tuple<" * n}{">" * n}',
    "locations": lambda n: '"my.op"() : () -> () loc(' + 'callsite("a" at ' * n + '"b"' + ")" * (n + 1),
    "aliases": lambda n: "#a0 = []\n" + "".join(f"#a{i + 1} = [#a{i}]\n" for i in range(n)),
}


@pytest.mark.parametrize("nested", NESTINGS.values(), ids=NESTINGS)
def test_nesting_works_up_to_its_limit(nested):
    module = irtool.parse(nested(limits.MAX_BRACKETS - 4))
    irtool.opt(module, "canonicalize", "cse", "tf-shape-inference", "symbol-dce")
    text = irtool.to_text(module, debug_info=True)
    assert irtool.to_text(irtool.parse(text), debug_info=True) == text
    with pytest.raises(irtool.Error, match=f"deeper than the limit of {limits.MAX_BRACKETS}"):
        irtool.parse(nested(10_000))


@pytest.mark.parametrize("doubling", ["#a{1} = [{{x = #a{0}}}, {{x = #a{0}}}]", "#a{1} = #my.pair<#a{0}, #a{0}>"])
def test_aliases_that_double_are_refused(doubling):
    with pytest.raises(irtool.Error, match="stands for more than the limit"):
        irtool.parse("\n".join(["#a0 = 1", *(doubling.format(i, i + 1) for i in range(50))]))


def test_a_rank_past_the_limit_is_refused():
    with pytest.raises(irtool.Error, match=f"rank 33 is past the limit of {limits.MAX_RANK}"):
        parse_module(Source("", f'"my.op"() : () -> tensor<{"1x" * 33}f32>'))


def test_a_long_chain_needs_no_deep_recursion():
    ops = "".join(f'%{i + 1} = "tf.Tanh"(%{i}) : (tensor<2xf32>) -> tensor<2xf32>\n' for i in range(1500))
    module = irtool.parse(
        f"func.func @main(%0: tensor<2xf32>) -> tensor<2xf32> {{ {ops} return %1500 : tensor<2xf32> }}"
    )
    irtool.opt(module, "canonicalize", "tf-to-tfl", "tfl-minimize-transposes")
    assert irtool.to_text(module).count("tfl.tanh") == 1500
    (result,) = irtool.run(module, {0: np.zeros(2, np.float32)}).values()
    assert result.tolist() == [0, 0]


def test_switch_whose_data_has_another_type_than_its_outputs_reads_back():
    module = irtool.parse("""func.func @f(%x: tensor<2xf32>, %i: tensor<*xi32>) {
      tf_executor.graph {
        %0:2 = "tf_executor._SwitchN"(%x, %i) {num_outs = 1}
            : (tensor<2xf32>, tensor<*xi32>) -> (tensor<*xf32>, !tf_executor.control)
        tf_executor.fetch
      }
      return
    }""")
    assert irtool.to_text(irtool.parse(irtool.to_text(module)), generic=True) == irtool.to_text(module, generic=True)
