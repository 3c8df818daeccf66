"""Runs the RUN lines of test files, as LLVM's lit does."""

from irtool.testing.lit.runner import Outcome, Verdict, discover, run_test, run_tests

__all__ = ["Outcome", "Verdict", "discover", "run_test", "run_tests"]
