"""Bytecode that upstream's tools wrote reads as the text that it was made from."""

import random
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import irtool
from irtool.dialects import arith, hlo
from irtool.formats import bytecode
from irtool.ir.locations import FileLocation
from irtool.limits import MAX_BRACKETS

FOLDER = Path(__file__).parent / "samples" / "bytecode"
SAMPLES = sorted(FOLDER.glob("*.mlirbc"))


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_it_reads_as_its_text(path):
    text = FOLDER / f"{path.name.partition('.')[0]}.mlir"
    assert irtool.to_text(irtool.load(path)) == irtool.to_text(irtool.load(text))


def test_locations_are_kept():
    module = irtool.load(FOLDER / "core.6.mlirbc")
    assert module.walk(arith.SubI)[0].location == FileLocation("<stdin>", 7, 11)
    text = irtool.to_text(module, debug_info=True, local_scope=True)
    assert 'loc(callsite("inner" at "a.py":3:4 to :9))' in text
    assert 'loc(fused<"why">["a", "b"])' in text


def test_an_artifact_runs_under_any_name(tmp_path):
    shutil.copy(FOLDER / "model.0.9.0.mlirbc", tmp_path / "exported.bin")
    results = irtool.run(irtool.load(tmp_path / "exported.bin"), {0: [[[1], [2], [3], [4]]], 1: [[0], [3]]})
    assert [each.tolist() for each in results.values()] == [[-2, -5], 29]


@pytest.mark.parametrize(
    ("name", "kind", "position"), [("core.6", arith.Constant, 1), ("model.1.0.0", hlo.Constant, 0)]
)
def test_weights_are_not_copied(name, kind, position):
    data = (FOLDER / f"{name}.mlirbc").read_bytes()
    weights = bytecode.decode(data).walk(kind)[position].contents
    assert np.shares_memory(weights, np.frombuffer(data, np.uint8))


@pytest.mark.parametrize("name", ["core.0", "core.6", "model.1.17.0"])
def test_a_file_that_is_cut_short_is_refused(name):
    data = (FOLDER / f"{name}.mlirbc").read_bytes()
    for size in range(0, len(data), 7):
        with pytest.raises(irtool.Error, match="cannot read this bytecode"):
            bytecode.decode(data[:size])


def test_a_damaged_file_gives_an_error_or_a_program():
    rng, read = random.Random(0), 0
    for _ in range(400):
        data = bytearray(rng.choice(SAMPLES).read_bytes())
        data[rng.randrange(len(data))] = rng.choice([rng.randrange(256), rng.randrange(1, 40, 2)])
        with suppress(irtool.Error):
            read += "module" in irtool.to_text(bytecode.decode(bytes(data)), debug_info=True)
    assert 0 < read < 200


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [(b"ML\xefR\x0d", b"ML\xefR\x0f", "it has version 7"), (b"tanh_v2", b"tanh_v3", "'vhlo.tanh_v3' is newer")],
)
def test_a_newer_file_is_refused(old, new, complaint):
    with pytest.raises(irtool.Error, match=complaint):
        bytecode.decode((FOLDER / "model.1.17.0.mlirbc").read_bytes().replace(old, new))


def number(value):
    return b"\0" + value.to_bytes(8, "little")


def with_nested_locations(children):
    """An op at location 0, where location i is the call site of `children[i]` in itself and the last is unknown."""
    entries = [number(10) + number(child) * 2 for child in children] + [number(15)]
    sizes = b"".join(number(2 * len(each) + 1) for each in entries)
    sections = [
        b"".join(map(number, (2, 2, 8))) + b"builtin\0x\0",
        b"".join(map(number, (1, 0, 0, 1, 1))),
        b"".join(entries),
        b"".join(map(number, (len(entries), 0, 0, len(entries)))) + sizes,
        number(2) + number(0) + b"\0" + number(0),
    ]
    return b"ML\xefR\1\0" + b"".join(bytes([tag]) + number(len(each)) + each for tag, each in enumerate(sections))


def test_entries_may_nest_only_so_far():
    assert irtool.to_text(bytecode.decode(with_nested_locations(range(1, 20)))).count("builtin.x") == 1
    for children, complaint in (
        ([1, 0], "holds itself"),
        (range(1, 2 * MAX_BRACKETS), "deeper"),
        (range(1, 40), "parts"),
    ):
        with pytest.raises(irtool.Error, match=complaint):
            bytecode.decode(with_nested_locations(children))
