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
