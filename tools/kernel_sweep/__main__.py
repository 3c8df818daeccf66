"""python -m tools.kernel_sweep [PROBE...]: try each op in each element type and rank on LiteRT.

A case passes if the table says that it runs and it does, or if the passes make it run, or if they refuse it.
"""

import warnings
from collections import Counter, defaultdict
from fnmatch import fnmatch

import click
import numpy as np

from tools.kernel_sweep.judging import ON_DEVICE, Verdict, cases, judge, judge_on_device
from tools.kernel_sweep.probes import PROBES
from tools.kernel_sweep.trial import Case


@click.command()
@click.argument("globs", nargs=-1, metavar="[PROBE]...")
@click.option("--refusals", is_flag=True, help="List the cases that are refused.")
@click.option("--unclaimed", is_flag=True, help="List the cases that run rightly though the table denies it.")
@click.option("--device", type=click.Choice(list(ON_DEVICE)), help="Check the table of this device instead.")
def main(globs: tuple[str, ...], device: str | None, refusals: bool, unclaimed: bool) -> None:
    """A PROBE is a name such as tfl.add or tfl.add:broadcast, and may hold *."""
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    counts = Counter[Verdict]()
    listed = {Verdict.FAILS: True, Verdict.REFUSED: refusals, Verdict.UNCLAIMED: unclaimed}
    for probe in (name for name in PROBES if any(fnmatch(name, glob) for glob in globs or "*")):
        found = defaultdict[tuple[Verdict, str], list[Case]](list)
        for case in cases(probe):
            verdict, why = judge_on_device(case, device) if device else judge(case, tries_unclaimed=unclaimed)
            counts[verdict] += 1
            found[verdict, why if verdict is Verdict.FAILS else ""].append(case)
        for (verdict, why), alike in found.items():
            if listed.get(verdict):
                click.echo(f"{verdict.value}: {probe} on {' '.join(map(str, alike))}{why and f': {why}'}")
    click.echo(", ".join(f"{counts[each]} {each.value}" for each in Verdict if counts[each]))
    raise SystemExit(bool(counts[Verdict.FAILS]))


main()
