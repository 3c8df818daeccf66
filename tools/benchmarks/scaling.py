"""The jobs whose time must grow no faster than their input."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import irtool.lazy_numpy as np
from benchmarks import graphs
from benchmarks.chains import OPS_PER_BLOCK, Chain, TensorFlowChain
from benchmarks.measuring import IRTOOL, measure, write

_CHECKS = 'CHECK: %[[CONV:.*]] = "tfl.conv_2d"\nCHECK-NEXT: "tfl.relu"(%[[CONV]])\nCHECK-NOT: tfl.mul'


@dataclass(frozen=True)
class Program:
    name: str
    lines: Callable[[int], Iterable[str]]
    file: str = "program.mlir"


@dataclass(frozen=True)
class Job:
    program: Program
    command: str
    """IN is the program, MODEL the same as a .tflite file, CHECKS directives for it, and OUT a .tflite to write.

    SAMPLES stands for a few inputs of 4 by 8 floats.
    """
    size: int = 1000
    """The smaller of the two."""
    status: int = 0

    def prepared(self, size: int, folder: Path) -> list[str | Path]:
        """The command on a program of `size`, whose files it writes in `folder`."""
        (folder := folder / str(size)).mkdir(exist_ok=True)
        files = {"IN": write(self.program.lines(size), folder / self.program.file), "OUT": folder / "out.tflite"}
        if "MODEL" in self.command:
            measure([*IRTOOL, "convert", files["IN"], "-o", files.setdefault("MODEL", folder / "model.tflite")])
        if "CHECKS" in self.command:
            files["CHECKS"] = write([_CHECKS] * (size // OPS_PER_BLOCK), folder / "checks.txt")
        if "SAMPLES" in self.command:
            np.save(samples := folder / "samples.npy", np.random.default_rng(0).random((4, 4, 8), np.float32))
            files["SAMPLES"] = f"0={samples}"
        return [*IRTOOL, *(files.get(word, word) for word in shlex.split(self.command))]


_CHAIN = Program("tfl chain", lambda size: Chain(size).lines())
_LAYERS = Program("tfl layers", graphs.bounded_layers)
_FAN = Program("one value with many users", graphs.fan)
_WIDE = Program("many arguments and results", graphs.many_results)
_PUBLIC = Program("public functions", graphs.public_functions)
_NESTED = Program("nested loops", graphs.nested_loops)
_CONVERT = "convert IN -o OUT"
_PASSES = "canonicalize", "cse", "tfl-optimize", "tf-shape-inference", "tfl-minimize-transposes"

JOBS = [
    Job(_CHAIN, "opt IN", 5000),
    *(Job(_CHAIN, f"opt IN -p {name}", 5000) for name in _PASSES),
    Job(_CHAIN, "shapes IN", 5000),
    Job(_CHAIN, "check CHECKS --input-file IN", 5000),
    Job(Program("tf chain", lambda size: TensorFlowChain(size).lines()), "opt IN -p tf-to-tfl", 2000),
    Job(_LAYERS, _CONVERT),
    Job(_LAYERS, "convert MODEL -o OUT"),
    Job(_LAYERS, "convert IN -o OUT --quantize dynamic-range"),
    Job(_LAYERS, "opt IN -p tfl-optimize --validate", 200),
    Job(_LAYERS, "info MODEL"),
    Job(_LAYERS, "diff IN MODEL", status=1),
    Job(_LAYERS, "stats IN --target micro"),
    Job(_LAYERS, "stats IN --target xnnpack"),
    Job(_LAYERS, "graph IN"),
    Job(_LAYERS, "run IN"),
    Job(_LAYERS, "extract MODEL -o OUT"),
    Job(_LAYERS, "reduce IN --test 'grep -q relu {}'"),
    Job(Program("StableHLO layers", graphs.stablehlo_layers), _CONVERT, 500),
    Job(Program("SavedModel", graphs.saved_model, "saved_model.pbtxt"), _CONVERT, 500),
    Job(Program("convolutions of open size", graphs.open_convolutions), "stats IN", 200),
    Job(Program("sum of open arguments", graphs.open_sum), "stats IN", 200),
    Job(Program("concatenation of open arguments", graphs.open_concatenation), "stats IN", 200),
    Job(Program("one transpose repeated", graphs.transposes), "opt IN -p tfl-minimize-transposes"),
    Job(_FAN, _CONVERT),
    Job(Program("sum of branches", graphs.sum_of_branches), f"{_CONVERT} --quantize int8 --calibration SAMPLES", 200),
    Job(Program("constants in a row", graphs.shifts), _CONVERT, 500),
    Job(Program("computed shapes", graphs.computed_shapes), _CONVERT),
    Job(_WIDE, _CONVERT, 500),
    Job(_WIDE, "stats MODEL --target micro", 500),
    Job(_WIDE, "diff IN MODEL --values", 300),
    Job(_PUBLIC, _CONVERT, 300),
    Job(_PUBLIC, "opt IN -p tf-to-tfl --validate", 50),
    Job(Program("called functions", graphs.called_functions), _CONVERT, 500),
    Job(Program("loops in a row", graphs.loops_in_a_row), _CONVERT, 200),
    Job(_NESTED, "opt IN -p tf-shape-inference", 4),
    Job(_NESTED, _CONVERT, 4),
]
