import gc
import json
import sys
import textwrap

import click

from irtool.cli.parameters import load_option
from irtool.errors import counted
from irtool.progress import progress
from irtool.testing.rules import Entry, catalogue, check


@click.command("rules")
@load_option
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--json", "as_json", is_flag=True, help="Print a list of {name, passes, equation}.")
@click.option("--check", "checks", is_flag=True, help="Run each rule, and fail if one never fires or changes a result.")
@click.option("--seed", type=int, help="Check on other random programs.")
def command(names: tuple[str, ...], as_json: bool, checks: bool, seed: int | None) -> None:
    """List the rewrite rules, or check them by running them.

    A NAME is a rule's whole name or its last parts, and may hold *, as in 'tfl.clamps.*'.
    """
    if (checks and as_json) or (seed is not None and not checks):
        raise click.UsageError("--json is for listing, and --seed for --check")
    entries = catalogue(names)
    if checks:
        sys.exit(0 if _all_hold(entries, seed or 0) else 1)
    if as_json:
        rows = [{"name": each.rule.name, "passes": sorted(each.steps), "equation": each.equation} for each in entries]
        click.echo(json.dumps(rows, indent=2))
        return
    for each in entries:
        click.echo(f"{click.style(each.rule.name, bold=True)}  ({', '.join(sorted(each.steps)) or 'no pass'})")
        if each.summary:
            click.echo(textwrap.indent(each.summary, "    "))


def _all_hold(entries: list[Entry], seed: int) -> bool:
    gc.set_threshold(20_000, 50, 100)  # thousands of small programs come and go, which are cheapest to free young
    verdicts = []
    for entry in progress(entries, "checking rule"):
        verdicts.append(verdict := check(entry, seed))
        code = entry.rule.definition.__code__
        place = f"{code.co_filename}:{code.co_firstlineno}:1"
        if verdict.fault:
            click.echo(f"{place}: error: the rule '{entry.rule.name}' {verdict.fault}", err=True)
            if verdict.program:
                click.echo(textwrap.indent(verdict.program, "    "), err=True)
        elif not verdict.checked:
            click.echo(f"the rule '{entry.rule.name}' fires, but its result was not run: {verdict.unrunnable}")
    failed = sum(bool(each.fault) for each in verdicts)
    held = sum(each.checked > 0 and not each.fault for each in verdicts)
    programs, exhaustive = sum(each.checked for each in verdicts), sum(each.exhaustive for each in verdicts)
    click.echo(
        f"{held} of {counted(len(entries), 'rule')} hold on {counted(programs, 'program')}, of which {exhaustive} ran"
        f" on every input; {len(entries) - held - failed} could not be run, and {failed} failed"
    )
    return not failed
