"""The command line: runs the trials of each op, and prints what they found."""

import multiprocessing
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import product

import click

import irtool
from irtool.ir import Shape, shapes_compatible
from tools.differential.generators import all_generators
from tools.differential.instances import Instance, without_generator
from tools.differential.references import REFERENCES, Reference, RefusedError
from tools.ops_doc import Level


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


def _vagueness(instance: Instance, reference: Reference, shapes: Sequence[Shape]) -> str | None:
    """Where the reference rightly infers more of a shape than irtool does."""
    for types in (instance.types, instance.vague_types) if reference.infer else ():
        with suppress(RefusedError):
            inferred = zip(instance.inferred(types), reference.infer(instance, types), shapes, strict=True)
            for position, (ours, theirs, real) in enumerate(inferred):
                is_right = position not in instance.use.scratch and shapes_compatible(theirs, real)
                if is_right and _knowledge(ours.shape) < _knowledge(theirs):
                    return f"infers {ours} from {types}, but the reference infers {ours.with_shape(theirs)}"
    return None


def _try_op(name: str, seeds: range) -> Outcome:
    outcome, reference, generator = Outcome(), REFERENCES[_dialect_of(name)], all_generators()[name]
    for seed in seeds:
        try:
            instance = Instance(name, generator, seed)
            expected = reference.run(instance)
            outcome.compared += 1
            shapes = [each.shape for each in expected]
            if fault := (instance.is_runnable and instance.result_fault(expected)) or instance.shape_fault(shapes):
                outcome.disagreements.append(f"seed {seed}: {fault}")
            elif vagueness := _vagueness(instance, reference, shapes):
                outcome.vaguer.append(f"seed {seed}: {vagueness}")
        except RefusedError as error:
            outcome.refusals.append(f"seed {seed}: {' '.join(str(error).split())}")
        except Exception as error:
            outcome.disagreements.append(f"seed {seed}: irtool fails with {type(error).__name__}: {error}")
    return outcome


def _try_apart(names: Sequence[str], seeds: range) -> Iterator[tuple[str, Outcome]]:
    """In another process, which is replaced when one of the references' kernels aborts."""
    remaining = iter(names)
    while True:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            try:
                for name in remaining:
                    yield name, pool.submit(_try_op, name, seeds).result()
                return
            except BrokenProcessPool:
                yield name, Outcome(disagreements=["the reference crashed"])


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
    outcomes, compared = [], set()
    for name, outcome in _try_apart(names, seeds):
        outcomes.append(outcome)
        compared |= {name.partition(":")[0]} if outcome.compared else set()
        for word, found in (
            ("DISAGREES", outcome.disagreements),
            ("refused", outcome.refusals),
            ("vaguer", outcome.vaguer),
        ):
            if found:
                click.echo(f"{name} {word} in {len(found)} of {trials}, first at {found[0]}"[:300])
    if not patterns:
        for level in (Level.RUNNABLE, Level.INFERRED):
            click.echo(f"{level}, but with no generator: {', '.join(without_generator(level)) or 'none'}")
    disagreements = sum(len(each.disagreements) for each in outcomes)
    click.echo(
        f"{len(compared)} ops, {sum(each.compared for each in outcomes)} trials, "
        f"{disagreements} disagreements; the references refused {sum(len(each.refusals) for each in outcomes)} "
        f"trials, and inferred more of a shape in {sum(len(each.vaguer) for each in outcomes)}"
    )
    sys.exit(1 if disagreements or not outcomes else 0)


main(prog_name="python -m tools.differential")
