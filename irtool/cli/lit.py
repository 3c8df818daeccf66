import re
import sys
from collections import Counter

import click

from irtool.errors import Error, counted
from irtool.testing.lit import Verdict, discover, run_tests
from irtool.testing.lit.config import SUFFIXES
from irtool.testing.lit.runner import DEFAULT_TIMEOUT


@click.command("lit")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("-j", "--jobs", type=click.IntRange(1), help="Tests to run at once; one for each core by default.")
@click.option("--filter", "pattern", default="", metavar="REGEX", help="Run only the tests whose path matches.")
@click.option("--timeout", type=click.FloatRange(0), default=DEFAULT_TIMEOUT, help="Seconds for each test; 0 for any.")
@click.option("--feature", "features", multiple=True, metavar="NAME", help="Add a feature for REQUIRES and its kin.")
@click.option("--update", is_flag=True, help="First write each test's CHECK lines from what its commands print.")
@click.option("-v", "--verbose", is_flag=True, help="Also say why tests were skipped or failed as expected.")
def command(
    paths: tuple[str, ...],
    jobs: int | None,
    pattern: str,
    timeout: float,
    features: tuple[str, ...],
    update: bool,
    verbose: bool,
) -> None:
    """Run the RUN lines of each file, and of the .mlir, .pbtxt and .test files in each folder."""
    try:
        tests = [path for path in discover(paths, features) if re.search(pattern, path.as_posix())]
    except re.error as error:
        raise click.BadParameter(str(error), param_hint="--filter") from None
    if not tests:
        raise Error(f"no test matches '{pattern}'" if pattern else f"there is no {' or '.join(SUFFIXES)} file to run")
    tally = Counter[Verdict]()
    for done, outcome in enumerate(run_tests(tests, jobs, timeout, features, update), start=1):
        verdict = outcome.verdict
        tally[verdict] += 1
        label = click.style(verdict.name, fg="red" if verdict.is_failure else "green")
        click.echo(f"{label}: {outcome.path} ({done} of {len(tests)})")
        if outcome.warning:
            click.echo(outcome.warning)
        if outcome.details and (verdict.is_failure or verbose):
            click.echo(f"{outcome.details}\n")
    click.echo(
        f"{counted(len(tests), 'test')}: {', '.join(f'{tally[each]} {each}' for each in Verdict if tally[each])}"
    )
    sys.exit(int(any(verdict.is_failure for verdict in tally)))
