import pytest

from irtool.testing.filecheck import CheckError, Options, check

# The checks, an input that they accept, one that they reject, and the flags. A bar stands for a new line.
CASES = [
    ("CHECK: a|CHECK: b", "a b", "b a", {}),
    ("CHECK: a  b", "a \t b", "ab", {}),
    ("CHECK: a|CHECK-NEXT: b", "a|b", "a||b", {}),
    ("CHECK: a|CHECK-SAME: b", "a b", "a|b", {}),
    ("CHECK: a|CHECK-EMPTY:|CHECK-NEXT: b", "a||b", "a|x|b", {}),
    ("CHECK: a|CHECK-NOT: x|CHECK: b", "x a b x", "a x b", {}),
    ("CHECK-COUNT-3: a|CHECK-NOT: a", "a a a", "a a a a", {}),
    ("CHECK-DAG: a|CHECK-DAG: b|CHECK: c", "b a c", "b c a", {}),
    ("CHECK-DAG: a|CHECK-DAG: a", "a a", "a", {}),
    ("CHECK-DAG: a|CHECK-NOT: x|CHECK-DAG: b", "a b x", "b a", {}),
    ("CHECK-LABEL: f|CHECK: a|CHECK-LABEL: g", "f a g", "f g a", {}),
    ("CHECK{LITERAL}: [[1]] {{", "[[1]] {{", "1", {}),
    ("COM: CHECK: x|CHECK: a", "a", "x", {}),
    ("CHECK: {{[[:digit:]]+}}x", "12x", "ax", {}),
    ("CHECK: {{a?(ab)?}}|CHECK-NOT: b", "ab", "ab b", {}),  # POSIX takes the longest match
    ("CHECK: [[V:%[0-9]+]] =|CHECK: use [[V]]", "%1 =|use %1", "%1 =|use %2", {}),
    ("CHECK: [[V:[a-z]]] [[V]]", "a b b", "a b c", {}),
    ("CHECK: [[#N:]]|CHECK: [[#N+1]] [[#%X,mul(N,2)]]", "7|8 E", "7|8 14", {}),
    ("|CHECK: line [[@LINE+1]]", "line 3", "line 2", {}),
    ("CHECK: [[T]] [[#N]]", "f32 4", "i32 4", {"definitions": ["T=f32", "#N=4"]}),
    ("ONE: a|CHECK: x|TWO: b", "a b", "a", {"prefixes": ["ONE", "TWO"]}),
    ("CHECK: a", "a", "a x", {"implicit_check_not": ["x"]}),
    ("CHECK: a", " a ", "a b", {"match_full_lines": True}),
    ("CHECK: a  b", "a  b", "a b", {"strict_whitespace": True}),
    ("CHECK: Relu", "RELU", "tanh", {"ignore_case": True}),
    ("CHECK: [[$G:.]]|CHECK-LABEL: f|CHECK-LABEL: g|CHECK: [[$G]]", "1 f g 1", "1 f g 2", {"enable_var_scope": True}),
]


@pytest.mark.parametrize(("checks", "accepted", "rejected", "flags"), CASES)
def test_verdicts(checks, accepted, rejected, flags):
    checks, accepted, rejected = (text.replace("|", "\n") for text in (checks, accepted, rejected))
    check(checks, accepted, Options(**flags))
    with pytest.raises(CheckError):
        check(checks, rejected, Options(**flags))


@pytest.mark.parametrize(
    ("checks", "complaint"),
    [
        ("nothing", "no directive with the prefix CHECK"),
        ("CHECK:", "needs a pattern"),
        ("CHECK-NEXT: a", "needs an earlier match"),
        ("CHECK: {{a", "never closed"),
        ("CHECK: [[V]]", "V is not defined"),
        ("CHECK-COUNT-0: a", "positive count"),
    ],
)
def test_faulty_checks(checks, complaint):
    with pytest.raises(CheckError, match=complaint):
        check(checks, "a")


def test_a_failure_shows_the_directive_the_start_and_the_nearest_miss():
    with pytest.raises(CheckError) as raised:
        check("CHECK: first\nCHECK: tfl.conv_2d", "first\nother\n tfl.conv_3d\n", checks_name="test.mlir")
    lines = str(raised.value).split("\n")
    assert lines[0].startswith("test.mlir:2:8: error:")
    assert "<stdin>:1:6: note: the search began here" in lines
    assert "<stdin>:3:2: note: this is the nearest miss" in lines


def test_a_regex_that_would_backtrack_ends():
    with pytest.raises(CheckError):
        check("CHECK: {{(a+)+b}}", "a" * 5000)
