import re

import pytest

from irtool.testing.filecheck import CheckError, Options, check, search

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


@pytest.mark.parametrize("pattern", ["a", "{{a|b}}", "[[V#:a]]"])
def test_twin_dag_directives_take_two_searches_each(pattern, monkeypatch):
    searches, find = [], search.find
    monkeypatch.setattr(search, "find", lambda *given: searches.append(given) or find(*given))
    checks = "".join(f"CHECK-DAG: {pattern.replace('#', str(number))}\n" for number in range(200))
    check(checks, "a\n" * 200)
    assert len(searches) < 400
    with pytest.raises(CheckError):
        check(checks, "a\n" * 199)


def test_a_twin_starts_anew_where_another_match_has_landed_on_its_way():
    checks = "CHECK-DAG: c\nCHECK-DAG: {{abc|b|d}}\nCHECK-DAG: a\nCHECK-DAG: {{abc|b|d}}"
    check(checks, "abc d")


@pytest.fixture
def checking(command, samples):
    (samples / "checks").write_text("CHECK: two\nCHECK-NOT: never\nCHECK: four\nMISS: two\nMISS: never")
    (samples / "input").write_text("one\ntwo\nthree\nfour\nfive\n")
    return lambda *flags: command("check", "checks", "--input-file=input", *flags)


def test_verbose_tells_of_matches(checking):
    assert checking().errors == ""
    assert checking("-v").errors.count("remark: CHECK: matches") == 2 and "CHECK-NOT" not in checking("-v").errors
    assert "checks:2:12: remark: CHECK-NOT: rightly has no match" in checking("-vv").errors


@pytest.mark.parametrize(
    ("flags", "shown"),
    [
        ("-v --dump-input=always", "12345"),
        ("-v --dump-input=always --dump-input-filter=annotation", "24"),
        ("-vv --dump-input=always --dump-input-filter=annotation-full", "234"),
        ("-v --dump-input=always --dump-input-filter=error", ""),
        ("--check-prefix=MISS --dump-input-filter=all --dump-input-filter=error", "12345"),
        ("--check-prefix=MISS --dump-input-filter=annotation-full", "2345"),
    ],
)
def test_the_filter_picks_the_lines_of_the_dump(checking, flags, shown):
    errors = checking("--dump-input-context=0", *flags.split()).errors
    assert "".join(re.findall(r"^ +(\d): ", errors, re.MULTILINE)) == shown


def test_colour_on_request(checking):
    coloured = ["\x1b[" in checking("-check-prefix=MISS", flag).errors for flag in ("--color", "--color=0", "-v")]
    assert coloured == [True, False, False]


def test_flags_come_from_the_environment_too(checking, monkeypatch):
    monkeypatch.setenv("FILECHECK_OPTS", "-dump-input always --implicit-check-not 'thr{{e+}}'")
    ended = checking("--dump-input=never")
    assert ended.status == 1 and "5: five" in ended.errors
    assert "FileCheck" in checking("--version").output
