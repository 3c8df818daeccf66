"""The cost of a process, and tables of costs."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from irtool.progress import progress

IRTOOL = [sys.executable, "-m", "irtool"]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"

    def over(self, other: "Cost") -> str:
        return f"{self.seconds / other.seconds:.2f}, {self.megabytes / other.megabytes:.2f}"


def measure(command: Sequence[str | Path], expected: int = 0) -> Cost:
    """The CPU time, user and system, and the peak resident memory of a whole process."""
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != expected:
            errors.seek(0)
            raise click.ClickException(f"{command[0]} ended with the status {process.returncode}: {errors.read(500)}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def best_of(repeats: int, commands: Sequence[Sequence[str | Path]], expected: int = 0) -> list[Cost]:
    """The commands take turns, so that a busy moment of the machine does not fall on one alone."""
    rounds = [[measure(command, expected) for command in commands] for _ in progress(range(repeats), "rounds")]
    return [min(costs) for costs in zip(*rounds, strict=True)]


def row(*cells: object) -> None:
    click.echo(f"| {' | '.join(map(str, cells))} |")


def heading(*cells: str) -> None:
    row(*cells)
    click.echo("|---" * len(cells) + "|")


def write(lines: Iterable[str], path: Path) -> Path:
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path
