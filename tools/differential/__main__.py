"""The command line: runs the trials of each op in a process of its own, and prints what they found."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import product

import click

import irtool
from irtool.ir import Constant, Shape, dialect
from tools.differential.generators import all_generators
from tools.differential.instances import Instance
from tools.differential.references import REFERENCES, Reference, RefusedError
from tools.ops_doc import Level, level_of


@dataclass
class Outcome:
    compared: int = 0
    disagreements: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    vaguer: list[str] = field(default_factory=list)


def _dialect_of(op_name: str) -> str:
    return op_name.partition(".")[0]


def _knowledge(shape: Shape | None) -> int:
    return -1 if shape is None else sum(size is not None for size in shape)


def _vagueness(instance: Instance, reference: Reference) -> str | None:
    """Where the reference infers more of a shape than irtool does."""
    for types in (instance.types, instance.vague_types) if reference.infer else ():
        for ours, theirs in zip(instance.inferred(types), reference.infer(instance, types), strict=True):
            if _knowledge(ours.shape) < _knowledge(theirs):
                return f"infers {ours} from {types}, but the reference infers {ours.with_shape(theirs)}"
    return None


def _try_op(name: str, seeds: range) -> Outcome:
    outcome, reference, generator = Outcome(), REFERENCES[_dialect_of(name)], all_generators()[name]
    for seed in seeds:
        try:
            instance = Instance(name, generator, seed)
            expected = reference.run(instance)
            outcome.compared += 1
            if fault := instance.result_fault(expected) or instance.shape_fault([each.shape for each in expected]):
                outcome.disagreements.append(f"seed {seed}: {fault}")
            elif vagueness := _vagueness(instance, reference):
                outcome.vaguer.append(f"seed {seed}: {vagueness}")
        except RefusedError as error:
            outcome.refusals.append(f"seed {seed}: {' '.join(str(error).split())}")
        except Exception as error:
            outcome.disagreements.append(f"seed {seed}: irtool fails with {type(error).__name__}: {error}")
    return outcome


def _try_apart(name: str, seeds: range) -> Outcome:
    """Some of the references' kernels abort on what they do not support."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(_try_op, name, seeds).result()
        except BrokenProcessPool:
            return Outcome(disagreements=["the reference crashed"])


def _without_generator() -> list[str]:
    ops = {name: op for prefix in REFERENCES for name, op in dialect(prefix).ops.items()}
    runnable = {name for name, op in ops.items() if level_of(op) is Level.RUNNABLE and getattr(op, "meaning", None)}
    return sorted(name for name in runnable - all_generators().keys() if not issubclass(ops[name], Constant))


@click.command()
@click.argument("patterns", nargs=-1)
@click.option("--trials", default=30, show_default=True, type=click.IntRange(1), help="For each op.")
@click.option("--seed", default=0, show_default=True, type=click.IntRange(0), help="That of the first trial.")
@click.option("--show", is_flag=True, help="Print each trial's program, with its inputs as constants, and run nothing.")
def main(patterns: tuple[str, ...], trials: int, seed: int, show: bool) -> None:
    """Compare the ops that match PATTERNS, such as 'tfl.*', with TensorFlow and LiteRT. By default, all."""
    names = [name for name in all_generators() if any(fnmatchcase(name, each) for each in patterns or ["*"])]
    if not names:
        raise click.UsageError(f"no op with a generator matches {' or '.join(patterns)}")
    seeds = range(seed, seed + trials)
    if show:
        for name, each in product(names, seeds):
            click.echo(irtool.to_text(Instance(name, all_generators()[name], each).module(None)))
        return
    for prefix in sorted(set(map(_dialect_of, names))):
        if not REFERENCES[prefix].load():
            click.echo(f"Skipping the {prefix} ops: {REFERENCES[prefix].module} is not installed.")
            names = [name for name in names if _dialect_of(name) != prefix]
    outcomes = []
    for name in names:
        outcomes.append(outcome := _try_apart(name, seeds))
        for word, found in (
            ("DISAGREES", outcome.disagreements),
            ("refused", outcome.refusals),
            ("vaguer", outcome.vaguer),
        ):
            if found:
                click.echo(f"{name} {word} in {len(found)} of {trials}, first at {found[0]}"[:300])
    if not patterns:
        click.echo(f"With a meaning but no generator: {', '.join(_without_generator()) or 'none'}")
    disagreements = sum(len(each.disagreements) for each in outcomes)
    click.echo(
        f"{sum(each.compared > 0 for each in outcomes)} ops, {sum(each.compared for each in outcomes)} trials, "
        f"{disagreements} disagreements; the references refused {sum(len(each.refusals) for each in outcomes)} "
        f"trials, and inferred more of a shape in {sum(len(each.vaguer) for each in outcomes)}"
    )
    sys.exit(1 if disagreements or not outcomes else 0)


main(prog_name="python -m tools.differential")
