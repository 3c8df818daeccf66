"""Lets pytest run lit tests: those in the folders that its setting `lit_paths` names."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("lit_paths", "folders whose files are lit tests", type="paths", default=[])
    parser.addini("lit_features", "further features for REQUIRES, UNSUPPORTED and XFAIL", type="args", default=[])
    parser.addini("lit_timeout", "seconds that a lit test may take", default="")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    for folder in parent.config.getini("lit_paths"):
        from irtool.testing.lit.runner import is_test  # not at the top, since every pytest run loads this file

        if file_path.is_relative_to(folder) and is_test(file_path, folder, parent.config.getini("lit_features")):
            return _LitFile.from_parent(parent, path=file_path)
    return None


class _LitFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield _LitTest.from_parent(self, name=self.path.stem)


class _LitTest(pytest.Item):
    def runtest(self) -> None:
        from irtool.testing.lit.runner import DEFAULT_TIMEOUT, Verdict, run_test

        timeout = float(self.config.getini("lit_timeout") or DEFAULT_TIMEOUT)
        outcome = run_test(self.path, timeout, self.config.getini("lit_features"))
        if outcome.warning:
            self.warn(pytest.PytestWarning(outcome.warning))
        if outcome.verdict.is_failure:
            pytest.fail(outcome.details, pytrace=False)
        if outcome.verdict is Verdict.UNSUPPORTED:
            pytest.skip(outcome.details)
        if outcome.verdict is Verdict.XFAIL:
            pytest.xfail("it is marked XFAIL")

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, f"lit: {self.path.name}"
