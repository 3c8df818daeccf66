from pathlib import Path

from tools.ops_doc import Level, ops_by_level, page


def test_levels_follow_the_definitions():
    levels = ops_by_level("tf")
    assert {"AddV2", "Any", "While"} <= set(levels[Level.RUNNABLE])
    assert "RandomUniform" in levels[Level.INFERRED]
    assert "WriteSummary" in levels[Level.VERIFIED]


def test_the_page_counts_and_lists_each_dialect():
    text = page()
    assert f"| [tfl](#tfl) | {sum(map(len, ops_by_level('tfl').values()))} |" in text
    assert "`squared_difference`" in text.partition("## tfl\n")[2]


def test_the_page_in_docs_is_current():
    written = (Path(__file__).parents[1] / "docs" / "ops.md").read_text(encoding="utf-8")
    assert written == page() + "\n", "run `python -m tools.ops_doc > docs/ops.md`"
