"""A FileCheck that gives LLVM's verdicts."""

from irtool.testing.filecheck.directives import Options, read_directives
from irtool.testing.filecheck.report import CheckError, Text
from irtool.testing.filecheck.search import Search

__all__ = ["CheckError", "Options", "check"]


def check(
    checks: str,
    output: str,
    options: Options | None = None,
    checks_name: str = "<checks>",
    output_name: str = "<stdin>",
) -> None:
    """Raise CheckError unless `output` satisfies the directives in `checks`."""
    options = options or Options()
    directives, variables = read_directives(Text(checks_name, checks.replace("\r\n", "\n"), options.color), options)
    if not output and not options.allow_empty:
        raise CheckError(f"{output_name}: error: the input is empty; --allow-empty accepts that")
    Search(Text(output_name, options.spaced(output.replace("\r\n", "\n")), options.color), variables, options).run(
        directives
    )
