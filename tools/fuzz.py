"""Feeds mutations of the project's own samples to the parser, the passes, FileCheck and the readers of models.

    python tools/fuzz.py [TARGET]... [--trials N] [--seed N] [--keep FOLDER]

A finding is anything but a result or an irtool.Error: a traceback, an internal error, a hang, or printed text that
does not read back.
"""

import random
import re
import resource
import shutil
import signal
import tempfile
import traceback
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import click

import irtool
from irtool.formats.text import SPLIT_MARKER
from irtool.ir import collect_diagnostics
from irtool.progress import progress
from irtool.rewrite.passes import pass_names
from irtool.testing import filecheck

_TESTS = Path(__file__).parent.parent / "tests"
_SAVED_MODEL = _TESTS / "samples/second_version"
_MOST_SECONDS = 10
_MOST_BYTES = 4 << 30
_TOKEN = re.compile(rb'"[^"\n]*"|[%@^#!]?[A-Za-z_][\w.]*|%\d+|-?\d+(?:\.\d+)?|\s+|.', re.DOTALL)
_NUMBERS = [b"0", b"1", b"-1", b"2", b"3", b"7", b"-5", b"?", b"1.5", b"2147483647", b"-9223372036854775808", b"9" * 30]
_PART_OF_TYPE = re.compile(rb"(?<=[<x])(?:\d+(?=x)|[fi]\d+(?=>))")
_SIZES = [b"0", b"1", b"?", b"5", b"3000000000"]
_ELEMENTS = [b"i1", b"i4", b"ui8", b"i32", b"i64", b"bf16", b"f16", b"f32", b"f64", b"complex<f32>", b"!tf_type.string"]
_ODDITIES = [
    *(bytes([each]) for each in b'(){}[]<>,:="\\*?x\0\xff\n'),
    b"{{",
    b"}}",
    b"[[",
    b"]]",
    b"[[#",
    b"none",
    b"i1",
]


@dataclass(frozen=True)
class Finding:
    cause: str
    data: bytes
    details: str


class _Hang(BaseException):
    pass


def _drawn(samples: Sequence[bytes], rng: random.Random) -> bytes:
    """A random sample. A new one changes only the few trials that draw it, so a new lit test keeps a seed's verdict."""
    factor = rng.getrandbits(64) | 1
    return min(samples, key=lambda each: _digest(each) * factor % 2**64)


_digest = cache(zlib.crc32)


def mutated_text(sample: bytes, others: Sequence[bytes], rng: random.Random) -> bytes:
    """Most changes swap a token for one of its kind, so that they get past the parser."""
    tokens = _TOKEN.findall(sample)
    donors = tokens + _TOKEN.findall(_drawn(others, rng))
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at, choice = rng.randrange(len(tokens)), rng.random()
        if choice < 0.3 and (numbers := [i for i, each in enumerate(tokens) if each[-1:].isdigit()]):
            tokens[rng.choice(numbers)] = rng.choice(_NUMBERS)
        elif choice < 0.5 and (types := re.findall(rb"tensor<[^<>]*>", whole := b"".join(tokens))):
            old, new = rng.choice(types), rng.choice(re.findall(rb"tensor<[^<>]*>", b"".join(donors)) or types)
            tokens = _TOKEN.findall(whole.replace(old, new))
        elif choice < 0.6 and (parts := re.findall(_PART_OF_TYPE, whole := b"".join(tokens))):
            old = rng.choice(parts)
            new = rng.choice(_SIZES if old.isdigit() else _ELEMENTS)
            tokens = _TOKEN.findall(new.join(re.split(rb"(?<=[<x])%b(?=[x>])" % old, whole)))
        elif choice < 0.8:
            at = rng.choice([i for i, each in enumerate(tokens) if len(each.strip()) > 1] or [at])
            tokens[at] = rng.choice([each for each in donors if each[:1] == tokens[at][:1]] or donors)
        else:
            start = rng.randrange(len(donors))
            spliced = rng.choice([[b""], [rng.choice(_ODDITIES)], donors[start : start + rng.randint(1, 30)]])
            tokens[at : at + rng.choice([0, 1, 1, 8])] = spliced
    return b"".join(tokens)


def mutated_bytes(sample: bytes, others: Sequence[bytes], rng: random.Random) -> bytes:
    data = bytearray(sample)
    for _ in range(rng.choice([1, 1, 2, 6])):
        at = rng.randrange(len(data))
        word = rng.choice([0, 1, 2, 3, -1, 2**31 - 1, -(2**31), rng.randrange(len(data))]).to_bytes(
            4, "little", signed=True
        )
        if rng.random() < 0.4:
            data[at - at % 4 : at - at % 4 + 4] = word
        else:
            data[at] = rng.choice([rng.randrange(256), data[at] ^ 1 << rng.randrange(8), 0])
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.05 else data)


@cache
def _programs() -> list[bytes]:
    """Each function of the lit tests that stands alone, and each part that does not."""
    found = []
    for path in sorted(_TESTS.rglob("*.mlir")):
        for chunk in path.read_bytes().split(SPLIT_MARKER.encode()):
            chunk = re.sub(rb"(?m)^\s*//.*\n", b"", chunk)
            alone = [each for each in re.findall(rb"(?ms)^func\.func.*?^}", chunk) if each.count(b"@") == 1]
            found += alone + ([chunk] if 0 < len(chunk.strip()) < 6000 else [])
    return found


@cache
def _checks() -> list[bytes]:
    blocks = (block for path in sorted(_TESTS.rglob("*.mlir")) for block in path.read_bytes().split(b"\n\n"))
    numeric = b"CHECK: [[#%X,N:]] [[#N+1]] [[#max(N,@LINE)]] {{[[:alpha:]]{2,3}(a|b)*}}\nCHECK-EMPTY:\nA B C abb\n\n"
    return [block for block in blocks if b"CHECK" in block] + [numeric + b"\n" * i for i in range(20)]


@cache
def _flatbuffers() -> list[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        for path in sorted((_TESTS / "samples").glob("*.mlir")):
            irtool.save(irtool.load(path), Path(folder, f"{path.stem}.tflite"))
        return [path.read_bytes() for path in sorted(Path(folder).iterdir())]


@cache
def _text_graphs() -> list[bytes]:
    return [path.read_bytes() for path in sorted((_TESTS / "samples").glob("*.pbtxt"))]


@cache
def _binary_graphs() -> list[bytes]:
    from irtool.formats.graphdef.messages import parse_graph

    return [parse_graph(each, "sample", as_text=True).SerializeToString() for each in _text_graphs()]


@cache
def _bytecode() -> list[bytes]:
    return [path.read_bytes() for path in sorted((_TESTS / "samples/bytecode").glob("*.mlirbc"))]


def _saved_model_part(name: str) -> list[bytes]:
    return [(_SAVED_MODEL / name).read_bytes()]


def _read_in_saved_model(name: str, path: Path, rng: random.Random) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(_SAVED_MODEL, Path(scratch, "model"))
        shutil.copyfile(path, folder / name)
        _read_and_print(folder, rng)


def _read_and_print(path: Path, rng: random.Random) -> None:
    module = irtool.load(path)
    text = irtool.to_text(module, generic=rng.random() < 0.3, debug_info=True)
    try:
        irtool.parse(text)
    except irtool.Error as error:
        raise AssertionError(f"the printed text does not read back: {error}") from None
    if path.suffix == ".tflite":
        irtool.save(module, path.with_stem("again"))


def _transform(path: Path, rng: random.Random) -> None:
    module = irtool.load(path)
    for query in (irtool.shapes, irtool.stats, irtool.graph, irtool.run):
        with _refusing():
            query(module)
    for name in ("canonicalize", rng.choice(["tfl-optimize", "tf-to-tfl"]), *rng.sample(pass_names(), 6)):
        with _refusing():
            irtool.opt(irtool.load(path), name)


def _check(path: Path, rng: random.Random) -> None:
    text = path.read_text(errors="surrogateescape")
    flags = ("match_full_lines", "strict_whitespace", "enable_var_scope", "ignore_case")
    options = filecheck.Options(**{flag: rng.random() < 0.2 for flag in flags})
    filecheck.check(text, re.sub(r"(?m)^.*CHECK.*\n", "", text), options)


@dataclass(frozen=True)
class Target:
    suffix: str
    samples: Callable[[], list[bytes]]
    mutated: Callable[[bytes, Sequence[bytes], random.Random], bytes]
    use: Callable[[Path, random.Random], None]


TARGETS = {
    "parser": Target(".mlir", _programs, mutated_text, _read_and_print),
    "passes": Target(".mlir", _programs, mutated_text, _transform),
    "filecheck": Target(".txt", _checks, mutated_text, _check),
    "tflite": Target(".tflite", _flatbuffers, mutated_bytes, _read_and_print),
    "pbtxt": Target(".pbtxt", _text_graphs, mutated_text, _read_and_print),
    "pb": Target(".pb", _binary_graphs, mutated_bytes, _read_and_print),
    "bytecode": Target(".mlirbc", _bytecode, mutated_bytes, _read_and_print),
    **{
        target: Target(".part", partial(_saved_model_part, name), mutated_bytes, partial(_read_in_saved_model, name))
        for target, name in (("saved_model", "saved_model.pb"), ("checkpoint", "variables/variables.index"))
    },
}


def fuzz(name: str, trials: int, seed: int) -> list[Finding]:
    """The first finding of each cause."""
    target, findings = TARGETS[name], dict[str, Finding]()
    samples = target.samples()
    with tempfile.TemporaryDirectory() as folder:
        for trial in progress(range(trials), name):
            rng, path = random.Random(f"{seed}/{trial}"), Path(folder, f"sample{target.suffix}")
            path.unlink(missing_ok=True)  # an earlier model may still map it
            path.write_bytes(data := target.mutated(_drawn(samples, rng), samples, rng))
            try:
                with _time_limit(), collect_diagnostics(), warnings.catch_warnings(action="error"), _refusing():
                    target.use(path, rng)
            except (Exception, _Hang) as error:
                error = error.__cause__ or error
                frames = [each for each in traceback.extract_tb(error.__traceback__) if "irtool" in each.filename]
                cause = (
                    f"{type(error).__name__} in {Path(frames[-1].filename).name}:{frames[-1].lineno}"
                    if frames
                    else repr(error)[:60]
                )
                findings.setdefault(cause, Finding(cause, data, "".join(traceback.format_exception(error, limit=-5))))
    return list(findings.values())


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except irtool.Error as error:
        if "internal error" in str(error):
            raise


@contextmanager
def _time_limit() -> Iterator[None]:
    def stop(*_: object) -> None:
        raise _Hang

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, _MOST_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(TARGETS)))
@click.option("--trials", default=10_000, help="For each target.")
@click.option("--seed", default=0)
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="Where to write the inputs that failed.")
def main(names: tuple[str, ...], trials: int, seed: int, keep: Path | None) -> None:
    with suppress(ValueError):  # the cap may be lower already
        resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
    total = 0
    for name in names or TARGETS:
        findings = fuzz(name, trials, seed)
        for number, finding in enumerate(findings):
            click.echo(f"{name} {number}: {finding.cause}\n{finding.details}")
            if keep:
                keep.mkdir(parents=True, exist_ok=True)
                (keep / f"{name}{number}{TARGETS[name].suffix}").write_bytes(finding.data)
        click.echo(f"{name}: {trials} trials, {len(findings)} findings")
        total += len(findings)
    raise SystemExit(bool(total))


if __name__ == "__main__":
    main()
