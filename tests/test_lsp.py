import random
import sys
from pathlib import Path

import pytest
from editor import Editor, Refused

pytest.importorskip("pygls")

NETWORK = """\
!row = tensor<?x4xf32>
func.func @main(%x: !row, %mask: tensor<?xi1>) -> (tensor<*xf32>, tensor<*xi64>) {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %both = "tf.ConcatV2"(%x, %x, %axis) {note = "😋 %x @main"} : (!row, !row, tensor<i32>) -> tensor<*xf32>
  %half:2 = "tf.Split"(%axis, %both) : (tensor<i32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  %at = "tf.Where"(%mask) : (tensor<?xi1>) -> tensor<*xi64>
  %back = "tf.Neg"(%at) : (tensor<*xi64>) -> tensor<*xi64>
  %sum = call @add(%half#0, %half#1) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %sum, %back : tensor<*xf32>, tensor<*xi64>
}
func.func private @add(%x: tensor<*xf32>, %y: tensor<*xf32>) -> tensor<*xf32> {
  %sum = "tf.AddV2"(%x, %y) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %sum : tensor<*xf32>
}
"""
REGIONS = """\
func.func @loop(%n: index, %c: i1, %a: f32) -> f32 {
  %r = scf.for %i = %n to %n step %n iter_args(%acc = %a) -> f32 {
    %s = scf.if %c -> f32 {
      %t = arith.addf %acc, %a : f32
      scf.yield %t : f32
    } else {
      %t = arith.mulf %acc, %acc : f32
      scf.yield %t : f32
    }
    scf.yield %s : f32
  }
  cf.br ^done(%r : f32)
^done(%last: f32):
  return %last : f32
}
"""


@pytest.fixture(scope="module")
def editor():
    editor = Editor("--pass", "symbol-dce")
    yield editor
    assert editor.leave() == 0


def lines(locations):
    return [each["range"]["start"]["line"] for each in locations]


def test_each_part_of_a_split_file_has_its_own_errors_as_it_is_typed(editor):
    assert editor.open(NETWORK) == []
    broken = NETWORK.replace("(%at)", "(%az)") + "// -----\n" + NETWORK + "// -----\nfunc.func @f( {"
    first, second = editor.diagnostics(editor.change(broken))
    assert (editor.covered(first["range"]), first["severity"]) == ("%az", 1)
    assert "%az is not defined" in first["message"]
    assert lines([first, second]) == [6, 30]
    assert editor.diagnostics(editor.change(NETWORK)) == []


def test_an_expected_error_is_a_hint(editor):
    [found] = editor.open("func.func @f() {\n  // expected-error @+1 {{is not defined}}\n  return %a : f32\n}")
    assert found["severity"] == 4


def test_hover_gives_shapes_reasons_and_signatures(editor):
    editor.open(NETWORK)
    assert "shape: [2*s0, 4]" in editor.hover("%axis, %bo|th")
    assert "tf.ConcatV2(values..., axis) -> (output)" in editor.hover('"tf.Conc|atV2"')
    assert "%half#0" not in (second := editor.hover("%half#|1")) and "shape: [s0, 4]" in second
    assert "%half#0" in (both := editor.hover("%ha|lf:2")) and "%half#1" in both
    assert "lost at %at (tf.Where in @main): it depends on data" in editor.hover("%sum, %ba|ck")
    assert "shape: [s0, 4]" in editor.hover('AddV2"(%|x')
    assert "!row = tensor<?x4xf32>" in editor.hover("%x: !r|ow")
    assert editor.hover("😋 %|x") == ""


@pytest.mark.parametrize(
    "dressed", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), "// \f\u2028 😋\n".__add__]
)
def test_rename_keeps_to_the_function_and_leaves_strings(editor, dressed):
    assert editor.open(dressed(NETWORK)) == []
    wanted = NETWORK.replace("%x: !row", "%in: !row").replace("%x, %x", "%in, %in")
    assert editor.rename("@main(%|x", "in") == dressed(wanted)
    assert editor.rename("(!row, !r|ow", "!line") == dressed(wanted := wanted.replace("!row", "!line"))
    assert editor.rename("%ha|lf#1", "%part") == dressed(wanted := wanted.replace("%half", "%part"))
    assert editor.rename("call @a|dd", "a sum") == dressed(wanted.replace("@add", '@"a sum"'))


def test_names_are_scoped_by_regions(editor):
    assert editor.open(REGIONS) == []
    context = {"includeDeclaration": True}
    assert lines(editor.ask("references", "%|t = arith.mulf", context=context)) == [6, 7]
    assert lines(editor.ask("references", "addf %a|cc", context=context)) == [1, 3, 6, 6]
    assert lines(editor.ask("references", "%|a: f32", context={"includeDeclaration": False})) == [1, 3]
    assert lines([editor.ask("definition", "return %|last"), editor.ask("definition", "br ^d|one")]) == [12, 12]
    assert editor.rename("br ^d|one", "exit") == REGIONS.replace("^done", "^exit")


def test_a_result_of_several_has_its_own_references(editor):
    editor.open(NETWORK)
    [use] = editor.ask("references", "%ha|lf#1", context={"includeDeclaration": False})
    assert use["range"]["start"] == editor.position("|%half#1")


@pytest.mark.parametrize(("place", "name"), [("%|a: f32", "t"), ("%|t =", "acc"), ("%|t =", "1x"), ("sc|f.if", "x")])
def test_a_rename_that_would_change_the_meaning_is_refused(editor, place, name):
    editor.open(REGIONS)
    with pytest.raises(Refused, match=r"is taken, on line|no valid name|no value"):
        editor.rename(place, name)


def test_symbols_nest_and_may_be_generic(editor):
    text = """module @outer {
      module @inner { func.func private @f() }
      "func.func"() ({ "x.use"() {a = @inner::@f, b = @f} : () -> () }) {function_type = () -> (), sym_name = "f"} : () -> ()
    }"""  # noqa: E501
    assert editor.open(text) == []
    [outer] = editor.symbols()
    assert [(each["name"], [x["name"] for x in each["children"]]) for each in outer["children"]] == [
        ("inner", ["f"]),
        ("f", []),
    ]
    assert editor.rename("b = @|f", "g") == text.replace("b = @f", "b = @g").replace('"f"', '"g"')
    assert lines([editor.ask("definition", "::@|f")]) == [1]


def test_completion_in_a_half_typed_function(editor):
    start = NETWORK[: NETWORK.index("  %at =")]
    editor.open(start + '  %y = "tfl.conv')
    item = editor.completions('"tfl.conv|')["tfl.conv_2d"]
    assert editor.covered(item["textEdit"]["range"]) == "tfl.conv" and item["textEdit"]["newText"] == "tfl.conv_2d"
    assert "stride_h = an i32 integer" in editor.request("completionItem/resolve", **item)["documentation"]["value"]
    editor.open(start + "  %y = tf.Ab")
    assert editor.completions("tf.Ab|")["tf.Abs"]["textEdit"]["newText"] == '"tf.Abs"'
    editor.open(start + '  %y = "tfl.conv_2d"(%) <{stride_w = 1 : i32, padding = "S", str\n' + REGIONS)
    assert list(editor.completions('conv_2d"(%|')) == ["%half", "%both", "%axis", "%mask", "%x"]
    assert "stride_h" in (offered := editor.completions('", str|')) and "stride_w" not in offered
    assert set(editor.completions('padding = "S|')) == {'"SAME"', '"VALID"'}
    assert [each["name"] for each in editor.symbols()] == ["main", "loop"]
    assert lines([editor.ask("definition", "%axis, %bo|th")]) == [3]


TWICE = """\
// before
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {  // header
  // CHECK-NOT: Neg
  %a = "tf.Neg"(%x) : (tensor<4xf32>) -> tensor<4xf32>  // first
  %b = "tf.Neg"(%a) : (tensor<4xf32>) -> tensor<4xf32>
  // kept
  %size = "tf.Abs"(%b) : (tensor<4xf32>) -> tensor<4xf32> loc("size")  // beside
  return %size : tensor<4xf32>
  // last
} // after
"""
ONCE = """\
// before
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {  // header
  // CHECK-NOT: Neg
  // first
  // kept
  %size = "tf.Abs"(%x) : (tensor<4xf32>) -> tensor<4xf32> loc("size")  // beside
  return %size : tensor<4xf32>
  // last
} // after
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_pass_changes_one_function_and_keeps_comments_names_and_locations(editor, newline):
    others = TWICE.replace("@f", "@g") + "// -----\nbroken\n"
    editor.open((TWICE + others).replace("\n", newline))
    assert editor.act("%|a =", "Run canonicalize on @f") == (ONCE + others).replace("\n", newline)
    assert editor.act("%|size =", "Run cse on @f") == (ONCE + others).replace("\n", newline)
    assert "changes nothing" in editor.told[-1]
    assert editor.actions("// bef|ore") == {}


def test_a_pass_over_the_program_erases_no_function(editor):
    editor.open(NETWORK)
    assert editor.act('Add|V2"(%x', "Run symbol-dce on @add") == NETWORK
    main, _, rest = editor.act("%|sum = call", "Run inline on @main").partition("func.func private")
    assert "tf.AddV2" in main and "call" not in main and NETWORK.endswith(rest)


def test_a_callee_follows_where_types_must_agree(editor):
    editor.open(NETWORK)
    text = editor.act("%|sum = call", "Run tf-shape-inference on @main")
    assert "private @add(%x: tensor<?x4xf32>, %y: tensor<?x4xf32>)" in text
    assert editor.open(text) == []


def test_any_half_typed_file_is_answered(editor):
    chance = random.Random(0)
    whole = NETWORK + REGIONS + Path(__file__).with_name("samples").joinpath("features.mlir").read_text()[:1500]
    for _ in range(25):
        start = chance.randrange(len(whole))
        editor.open(whole[:start] + chance.choice('{}()"%^@#\n') + whole[start + chance.choice([0, 9, 9999]) :])
        assert editor.ask("completion", start + 1)["items"] is not None
        editor.hover(start)
        editor.actions(start)
        assert all(editor.covered(each["selectionRange"]) in editor.covered(each["range"]) for each in editor.symbols())


def test_an_editor_may_count_bytes_and_want_versions(tmp_path):
    (plugin := tmp_path / "noisy.py").write_text("print('Content-Length: 1')")
    wishes = {"general": {"positionEncodings": ["utf-8"]}, "workspace": {"workspaceEdit": {"documentChanges": True}}}
    editor = Editor("--stdio", "--load", plugin, capabilities=wishes, codec="utf-8")
    editor.open(NETWORK)
    edit = editor.ask("rename", "(!row, !r|ow", newName="line")
    assert edit["documentChanges"][0]["textDocument"]["version"] == 2
    editor.apply(edit)
    assert editor.text == NETWORK.replace("!row", "!line")
    editor.server.communicate(timeout=30)
    assert editor.server.returncode == 1


def test_the_missing_extra_is_named(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "lsprotocol", None)
    monkeypatch.delitem(sys.modules, "irtool.lsp.server", raising=False)
    ended = command("lsp")
    assert ended.status == 1 and "irtool[lsp]" in ended.errors
