import pytest

from irtool.testing.lit import Verdict, run_test

PROGRAM = """\
// RUN: tf-opt %s -cse | FileCheck %s

// It stays.
// CHECK: stale
func.func @f(%x: tensor<2x1xf32>) -> tensor<2x1xf32> {
  %c = "tf.Const"() {value = dense<[[1.0], [2.0]]> : tensor<2x1xf32>, note = "R\\55N: false"} : () -> tensor<2x1xf32>
  %y = "tf.Sub"(%x, %c) : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<2x1xf32>
  return %y : tensor<2x1xf32>
}
"""


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("RUN: echo a \\\nRUN:   b > %t && not grep c %t\nRUN: env W='a b' sh -c 'grep \"$W\" $0' %t", Verdict.PASS),
        ("RUN: test -f %s && test -d %S && test 100%% = 100%", Verdict.PASS),
        ("RUN: false | cat", Verdict.FAIL),
        ("RUN: false\nRUN: true", Verdict.FAIL),
        ("RUN: not no-such-program", Verdict.FAIL),
        ("XFAIL: *\nRUN: false", Verdict.XFAIL),
        ("XFAIL: *\nRUN: true", Verdict.XPASS),
        ("REQUIRES: shell && !shell\nRUN: false", Verdict.UNSUPPORTED),
        ("UNSUPPORTED: absent, shell\nRUN: false", Verdict.UNSUPPORTED),
        ("no commands", Verdict.UNRESOLVED),
    ],
)
def test_verdicts(text, verdict, tmp_path):
    (path := tmp_path / "a b; $(false) 'c.test").write_text(text)
    assert run_test(path).verdict is verdict


PASSING = [
    "DEFINE: %{who} = a\\1\nDEFINE: %{say} = echo '%{who}' \\\nDEFINE: %(line)\nRUN: %{say} | grep -Fx 'a\\1 3'\n"
    "REDEFINE: %{who} = b\nRUN: %{say} | grep -x 'b 3'\nRUN: test '%%{who}' != b",
    "RUN: echo %if shell %{a %if absent %{b%} %else %{c%}%} %else %{d%} e | grep -x 'a c e'",
    "DEFINE: %{x} = x\nRUN: test %if !{{sh.*}} %{ y %} %else %{ %{x} %} = x\nRUN: %if absent %{ false %}",
    "RUN: test $(basename %t) = %basename_t.tmp && test %/s = %s && test /%:S = %/p && test %{pathsep}%{fs-sep} = :/",
    "RUN: test %{s:basename} = %{t:stem} && test -f %{s:real} && test %{fs-src-root} = /",
    "RUN: echo a@b > %t && test %{readfile:%t} = a@b && echo x | sed 's@x@%{/t:regex_replacement}@' | grep -F %t",
    "RUN: not --crash sh -c 'kill -ABRT $$' && not not --crash false && not not --crash sh -c 'exit 134'",
    "RUN: not sh -c 'exit 255' && not env false && not command -v absent",
    "RUN: printf 'a\\nb\\nc' | count 2 && true | count 0 && echo | not count 0",
    "RUN: split-file --leading-lines %s %t && count 3 < %t/a && grep -n y %t/b/c | grep 5:\n//--- a\nx\n#--- b/c\ny\n",
    "REQUIRES: {{s(h){1,2}ell}}, sh{{.*}} && \\\nREQUIRES: !absent\nUNSUPPORTED: {{hel}}\nRUN: true",
    "ALLOW_RETRIES: 1\nRUN: test -f %S/tried || (touch %S/tried; false)",
]


@pytest.mark.parametrize("text", PASSING)
def test_what_llvms_lit_takes(text, tmp_path):
    (path := tmp_path / "case.test").write_text(text)
    outcome = run_test(path)
    assert outcome.verdict is Verdict.PASS, outcome.details


@pytest.mark.parametrize(
    "command",
    [
        "not sh -c 'kill -ABRT $$'",
        "not --crash false",
        "echo | count 2",
        "echo | not count many",
        "split-file %s %t",
        "split-file %s %t\n//--- ../outside",
        "split-file %s %t\n//--- a\n//--- a",
        "echo %{readfile:absent}",
    ],
)
def test_what_must_fail(command, tmp_path):
    (path := tmp_path / "case.test").write_text(f"RUN: {command}\n")
    assert run_test(path).verdict is Verdict.FAIL


@pytest.mark.parametrize(
    "line",
    [
        "REQUIRES: shell absent",
        "REQUIRES: shell &&",
        "REQUIRES: shell || {{(}}",
        "REQUIRES: shell \\",
        "UNSUPPORTED: system-*",
        "XFAIL: {{open",
        "REQUIRES-ANY: shell",
        "DEFINE: name = a",
        "DEFINE: %{a} = b",
        "REDEFINE: %{b} = a",
        "DEFINE: %{b} = \\",
        "RUN: %if shell %{ true",
        "RUN: %if shell true",
        "RUN: %if a b %{ true %}",
        "ALLOW_RETRIES: some",
    ],
)
def test_what_is_not_understood_is_an_error_at_its_line(line, tmp_path):
    (path := tmp_path / "case.test").write_text(f"DEFINE: %{{a}} = a\n{line}\nRUN: true\n")
    outcome = run_test(path)
    assert outcome.verdict is Verdict.UNRESOLVED and outcome.details.startswith(f"{path}:2:1: error")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_local_settings_hold_in_their_folder_and_below(command, samples):
    outer = """import os
config.suffixes = ['.t']
config.excludes.add('left')
config.available_features.add('fast')
config.substitutions.append(('%here', os.path.dirname(__file__)))
config.environment['WORD'] = 'set'
"""
    passing = "REQUIRES: fast\nRUN: test -d %here/inner && test $WORD = set"
    write(samples / "suite", {"lit.local.cfg": outer, "a.t": passing, "b.test": "", "left/c.t": ""})
    write(samples / "suite/inner", {"lit.local.cfg": "config.suffixes.append('.u')", "d.u": passing})
    write(samples / "suite/slow", {"lit.local.cfg": "config.unsupported = 'fast' in config.available_features"})
    write(samples / "suite/slow", {"e.t": "RUN: false", "f.u": ""})
    assert command("lit", "suite").output.endswith("3 tests: 2 passed, 1 unsupported\n")
    assert command("lit", "suite/inner/d.u").output.endswith("1 test: 1 passed\n")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("config.suffix = ['.t']", ":2:1: error: AttributeError: irtool has no config.suffix; did you mean 'suffixes'"),
        ("config.unsupported = 'X86' in config.root.targets", "has no config.root"),
        ("config.suffixes = '.t'", "must be a list"),
        ("config.substitutions.append(('(', ''))", "missing )"),
        ("if True", ":2:1: error: SyntaxError"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_settings_that_cannot_be_obeyed_fail_every_test(command, samples, line, complaint):
    write(samples / "suite", {"lit.local.cfg": f"config.unsupported = True\n{line}", "inner/a.test": "RUN: true"})
    ended = command("lit", "suite")
    assert ended.status == 1 and complaint in ended.output and ended.output.endswith("2 tests: 2 malformed\n")


def test_what_is_left_unread_is_a_warning(tmp_path):
    write(tmp_path, {"lit.cfg.py": "", "a.test": "REQUIRES: suites-own\nRUN: true", "b.test": "RUN: echo %{typo}"})
    assert "lit.cfg.py is not read" in run_test(tmp_path / "a.test").warning
    write(tmp_path, {"c.test": "RUN: true\nCOM: RUN: false"})
    assert "line 2 is not run" in run_test(tmp_path / "c.test").warning
    assert "%{typo} is not defined" in run_test(tmp_path / "b.test").warning


def test_a_check_that_no_command_reads_is_a_warning(tmp_path):
    (path := tmp_path / "idle.test").write_text("RUN: true\nCHECK: never looked for")
    outcome = run_test(path)
    assert outcome.verdict is Verdict.PASS
    assert "warning: no RUN line uses the prefix CHECK, so line 2" in outcome.warning


def test_the_time_limit(tmp_path):
    (path := tmp_path / "slow.test").write_text("RUN: sleep 600")
    assert run_test(path, timeout=0.1).verdict is Verdict.TIMEOUT


def test_the_command_filters_and_sums_up(command, samples):
    for name, line in {"one": "true", "two": "false", "other": "false"}.items():
        (samples / f"{name}.test").write_text(f"RUN: {line}")
    ended = command("lit", ".", "-j", 2, "--filter", r"(one|two)\.test")
    assert ended.status == 1
    assert ended.output.endswith("2 tests: 1 passed, 1 failed\n")


def test_update_writes_checks_that_follow_values_and_not_their_numbers(tmp_path):
    (path := tmp_path / "test.mlir").write_bytes(PROGRAM.replace("\n", "\r\n").encode())
    assert run_test(path, update=True).verdict is Verdict.PASS
    updated = path.read_bytes().decode()
    assert "stale" not in updated
    assert "// It stays.\r\n// CHECK-LABEL: func.func @f(\r\n" in updated
    assert '"tf.Sub"(%[[ARG_0]], %[[CONST_0]])' in updated

    path.write_text(updated.replace("-cse", "-cse | sed s/%%0/%%7/g"), newline="")
    assert run_test(path).verdict is Verdict.PASS
    path.write_text(updated.replace("(%x, %c)", "(%c, %x)"), newline="")
    assert run_test(path).verdict is Verdict.FAIL


def test_update_leaves_a_test_whose_command_fails(tmp_path):
    (path := tmp_path / "test.mlir").write_text(broken := PROGRAM.replace("return %y", "return %z"))
    assert run_test(path, update=True).verdict is Verdict.FAIL
    assert path.read_text() == broken


def test_update_needs_a_prefix_for_each_output(tmp_path):
    (path := tmp_path / "test.test").write_text("# RUN: echo a | FileCheck %s\n# RUN: echo b | FileCheck %s\n")
    assert "share the prefix CHECK" in run_test(path, update=True).details


def test_another_project_collects_its_lit_tests(pytester):
    pytester.makeini("[pytest]\nlit_paths = checks")
    pytester.mkdir("checks")
    pytester.makefile(".test", **{"checks/good": "RUN: true", "checks/bad": "RUN: false", "elsewhere": "RUN: false"})
    pytester.runpytest().assert_outcomes(passed=1, failed=1)
