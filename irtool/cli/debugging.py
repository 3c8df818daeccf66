"""The flags that show what passes and rules do, and that turn rules off."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import click

from irtool.cli.parameters import reading_options
from irtool.formats.text import to_text
from irtool.ir import Diagnostic, IRError
from irtool.plugins import loaded_files
from irtool.rewrite.debugging import Dumps, Trace, timed
from irtool.rewrite.observers import Only, observed
from irtool.rewrite.passes import find_pass
from irtool.rewrite.pipeline import instrumented

_SHARED_FLAGS = {
    *("--output-node", "--signature", "--tags", "--input", "--sample", "--function"),
    *("--allow-custom-ops", "--allow-flex-ops"),
}
_OPTIONS: list[tuple[str, dict[str, Any]]] = [
    ("--trace", {"help": "Print each rule that fires or is declined to standard error."}),
    ("--disable-rule", {"metavar": "NAME", "help": "Turn off a rule; `irtool rules` lists them."}),
    ("--mlir-print-ir-before", {"metavar": "PASS,...", "help": "Print the IR to standard error before these passes."}),
    ("--mlir-print-ir-after", {"metavar": "PASS,...", "help": "Print it after these passes."}),
    ("--mlir-print-ir-before-all", {"help": "Print it before each pass."}),
    ("--mlir-print-ir-after-all", {"help": "Print it after each pass."}),
    ("--mlir-print-ir-after-change", {"help": "Print it after a pass only if the pass changed it."}),
    ("--mlir-print-ir-after-failure", {"help": "Print it after a pass only if the pass failed."}),
    ("--mlir-timing", {"help": "Print each pass's time to standard error."}),
]


def debugging_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command gets no parameters for them. It calls `start_debugging`."""
    for flag, settings in reversed(_OPTIONS):
        kind: dict[str, Any] = {"multiple": True} if "metavar" in settings else {"is_flag": True}
        command = click.option(flag, expose_value=False, callback=_remember, **kind, **settings)(command)
    return command


def _remember(ctx: click.Context, parameter: click.Parameter, value: Any) -> None:
    name = parameter.opts[0].removeprefix("--").removeprefix("mlir-")
    given = [part for each in value for part in each.split(",")] if isinstance(value, tuple) else value
    ctx.meta.setdefault("debugging", {})[name] = given


def start_debugging(**printing: Any) -> bool:
    """Honour the flags until the command ends. Tells whether the IR will be printed, as `printing` says."""
    ctx = click.get_current_context()
    flags = ctx.meta["debugging"]
    if disabled := flags["disable-rule"]:
        from irtool.testing.rules import catalogue

        off = {entry.rule.definition for entry in catalogue(disabled)}
        ctx.with_resource(observed(Only(lambda rule: rule.definition not in off)))
    if flags["trace"]:
        ctx.with_resource(observed(Trace(ctx.meta.get("file", "irtool"))))
    before, after = (
        ["*"] if flags[f"print-ir-{when}-all"] else [find_pass(name).name for name in flags[f"print-ir-{when}"]]
        for when in ("before", "after")
    )
    only_changes, only_failures = flags["print-ir-after-change"], flags["print-ir-after-failure"]
    if dumps := bool(before or after or only_changes or only_failures):
        after = after or ["*"] * only_changes
        ctx.with_resource(instrumented(Dumps(partial(to_text, **printing), before, after, only_changes, only_failures)))
    if flags["timing"]:
        ctx.with_resource(instrumented(timed))
    return dumps


@contextmanager
def offering_reduction(*flags: str) -> Iterator[None]:
    """If validation finds a wrong result within, add the command that shrinks the input. `flags` say what was done."""
    try:
        yield
    except IRError as error:
        from irtool.api.reduce import wrong_result
        from irtool.shell import spelled

        ctx = click.get_current_context()
        if wrong_result(error) and ctx.meta["file"] != "<stdin>" and not ctx.params.get("split_input_file"):
            words = [
                "irtool",
                "reduce",
                ctx.meta["file"],
                *_shared_flags(ctx),
                *flags,
                "--validate",
                "-o",
                "reduced.mlir",
            ]
            error.diagnostics.append(Diagnostic("note", f"this shrinks the input to the fault: {spelled(words)}"))
        raise


def _shared_flags(ctx: click.Context) -> Iterator[str]:
    """Those of this command that `reduce` has too, and without which the fault might not show."""
    yield from (f"--load={path}" for path in loaded_files())
    given = ctx.params | {f"reading_{keyword}": value for keyword, value in reading_options().items()}
    for parameter in ctx.command.params:
        flag, value = parameter.opts[0], given.get(parameter.name or "")
        if value is True and flag in _SHARED_FLAGS:
            yield flag
        elif value and flag in _SHARED_FLAGS:
            values = (
                map("=".join, value.items()) if isinstance(value, dict) else value if parameter.multiple else [value]
            )
            yield from (f"{flag}={each}" for each in values)
