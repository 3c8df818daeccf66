"""The manual's examples run, and its lists are complete."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import irtool
from irtool.rewrite.passes import find_pass, pass_names
from tools import rules_doc

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"))


@pytest.fixture
def checkout(samples):
    """The working folder has the files that the manual's examples name."""
    pytest.importorskip("ai_edge_litert")
    for folder in ("examples", "tests/samples", "tests/lit"):
        shutil.copytree(ROOT / folder, folder)


def pages_with(language):
    # The examples of exporting need PyTorch and JAX, and the plug-in is run as examples/plugin.
    return [page for page in PAGES if blocks(page, language) and page.name not in ("exporting.md", "extending.md")]


@pytest.mark.parametrize("page", pages_with("(?:sh|console)"), ids=lambda page: page.name)
def test_the_commands_run(page, command, checkout):
    for block in blocks(page, "(?:sh|console)"):
        for line, shown in re.findall(r"(?m)^(?:\$ |\.venv/bin/)?irtool (.*)\n((?:(?!\$ |irtool ).*\n)*)", block):
            if line.startswith(("lit ", "lsp")):
                continue
            ended = command(*shlex.split(line, comments=True))
            assert ended.status == 0, f"{line}\n{ended.errors}"
            if block.startswith("$ "):
                assert shown.split() == (ended.errors + ended.output).split(), line


@pytest.mark.parametrize("page", pages_with("python"), ids=lambda page: page.name)
def test_each_python_snippet_runs_alone(page, checkout):
    for block in blocks(page, "python"):
        Path("snippet.py").write_text(block, encoding="utf-8")
        ended = subprocess.run([sys.executable, "snippet.py"], capture_output=True, text=True)
        assert ended.returncode == 0, f"{block}\n{ended.stderr}"


def test_the_python_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(blocks("docs/python.md", "python")[0], {"__name__": "example"})
    printed = capsys.readouterr().out
    assert '"tf.Relu"(%2) : (tensor<1x4x4x2xf32>)' in printed
    assert "[ 9., 16.]" in printed


def test_the_public_names_exist():
    rows = re.findall(r"(?m)^\| `(irtool[\w.]*)` \| (.*) \|", (ROOT / "docs/python.md").read_text(encoding="utf-8"))
    public = {(module, name) for module, names in rows for name in re.findall(r"`(\w+)`", names)}
    assert {name for module, name in public if module == "irtool"} == set(irtool.__all__)
    assert [each for each in public if not hasattr(import_module(each[0]), each[1])] == []


def test_the_guide_shows_the_example_plugin():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "examples/plugin").glob("swish.*"))
    for block in blocks("docs/extending.md", "(?:python|mlir)"):
        assert block in source


def test_the_catalogue_is_current():
    written = (ROOT / "docs/catalogue.md").read_text(encoding="utf-8")
    assert written == rules_doc.page() + "\n", "run `python -m tools.rules_doc > docs/catalogue.md`"


def test_every_pass_is_in_the_manual():
    built_in = [name for name in pass_names() if find_pass(name).function.__module__.startswith("irtool.")]
    page = (ROOT / "docs/passes.md").read_text(encoding="utf-8")
    assert [name for name in built_in if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], name
