"""Time irtool beside LiteRT's compiler, mlir-opt and xdsl-opt, on generated programs. See docs/performance.md.

python tools/bench.py compare [--litert-python PYTHON] [--mlir-opt PROGRAM] [--xdsl-opt PROGRAM]
python tools/bench.py scaling
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from irtool.progress import progress

_IRTOOL = [sys.executable, "-m", "irtool"]
_LITERT = """
import sys
from litert_converter.mlir import ir, passmanager
from litert_converter.mlir._mlir_libs import converter_api_ext
converter_api_ext.prepare_mlir_context(context := ir.Context())
context.enable_multithreading(False)
module = ir.Module.parse(open(sys.argv[1]).read(), context)
passmanager.PassManager.parse(f"builtin.module(func.func({sys.argv[2]}))", context).run(module.operation)
sys.stdout.write(str(module))
"""
_OPS_PER_BLOCK = 5
_WINDOW = (
    'dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", '
    "stride_h = 1 : i32, stride_w = 1 : i32"
)


@dataclass(frozen=True)
class Chain:
    """Blocks of two constants, a convolution, a relu and an add. No two constants are equal."""

    ops: int
    distinct: bool = False
    """Each op has its own location and its own quantization scale."""
    hex_megabytes: int = 0

    def __str__(self) -> str:
        if self.hex_megabytes:
            return f"{self.ops:,} ops with {self.hex_megabytes} MB of hex weights"
        return f"{self.ops:,} ops{', each with its own location and scale' if self.distinct else ''}"

    def write(self, path: Path) -> Path:
        with path.open("w") as file:
            file.writelines(f"{line}\n" for line in self._lines())
        return path

    def _lines(self) -> Iterator[str]:
        blocks = self.ops // _OPS_PER_BLOCK
        channels = round((self.hex_megabytes * 1e6 / blocks / (2 * 4 * 9)) ** 0.5) or 8
        image = f"1x16x16x{channels}"
        x, x_type = "%input", self._type(image, 0)
        yield f"func.func @main({x}: {x_type}) -> {self._type(image, self.ops)} {{"
        for n in range(0, self.ops, _OPS_PER_BLOCK):
            w, w_type = self._constant(f"{channels}x3x3x{channels}", n + 1, "i8")
            b, b_type = self._constant(f"{channels}", n + 2, "i32")
            conv, relu, add = (self._type(image, n + step) for step in (3, 4, 5))
            sum_ = f'"tfl.add"(%{n + 3}, {x}) {{fused_activation_function = "NONE"}} : ({relu}, {x_type}) -> {add}'
            ops = [
                w,
                b,
                f'"tfl.conv_2d"({x}, %{n}, %{n + 1}) {{{_WINDOW}}} : ({x_type}, {w_type}, {b_type}) -> {conv}',
                f'"tfl.relu"(%{n + 2}) : ({conv}) -> {relu}',
                sum_,
            ]
            for number, op in enumerate(ops, start=n):
                yield f"  %{number} = {op}" + (f' loc("model/layer_{number}")' if self.distinct else "")
            x, x_type = f"%{n + 4}", add
        yield f"  return {x} : {x_type}\n}}"

    def _type(self, shape: str, number: int, storage: str = "i8") -> str:
        element = f"!quant.uniform<{storage}:f32, {(number + 1) / 999_983:.16e}>"
        return f"tensor<{shape}x{element if self.distinct else 'f32'}>"

    def _constant(self, shape: str, number: int, storage: str) -> tuple[str, str]:
        type = self._type(shape, number, storage)
        if self.distinct:
            value = f"dense<{number % 127}> : tensor<{shape}x{storage}>"
            return f'"tfl.pseudo_qconst"() {{qtype = {type}, value = {value}}} : () -> {type}', type
        literal = f"{number / 1024:.6e}"
        if self.hex_megabytes and "x" in shape:
            import numpy as np

            weights = np.random.default_rng(number).standard_normal([*map(int, shape.split("x"))], np.float32)
            literal = f'"0x{weights.tobytes().hex().upper()}"'
        return f'"tfl.pseudo_const"() {{value = dense<{literal}> : {type}}} : () -> {type}', type


class TensorFlowChain(Chain):
    """Blocks of two constants, a Conv2D, a BiasAdd, a Relu, an AddV2 and an Identity."""

    def __str__(self) -> str:
        return f"{self.ops:,} tf ops"

    def _lines(self) -> Iterator[str]:
        x, image, kernel, bias = "%input", "tensor<1x16x16x8xf32>", "tensor<3x3x8x8xf32>", "tensor<8xf32>"
        window = '{data_format = "NHWC", dilations = [1, 1, 1, 1], padding = "SAME", strides = [1, 1, 1, 1]}'
        yield f"func.func @main({x}: {image}) -> {image} {{"
        for n in range(0, self.ops - 6, 7):
            ops = [
                f'"tf.Const"() {{value = dense<{(n + 1) / 1024:.6e}> : {kernel}}} : () -> {kernel}',
                f'"tf.Const"() {{value = dense<{(n + 2) / 1024:.6e}> : {bias}}} : () -> {bias}',
                f'"tf.Conv2D"({x}, %{n}) {window} : ({image}, {kernel}) -> {image}',
                f'"tf.BiasAdd"(%{n + 2}, %{n + 1}) {{data_format = "NHWC"}} : ({image}, {bias}) -> {image}',
                f'"tf.Relu"(%{n + 3}) : ({image}) -> {image}',
                f'"tf.AddV2"(%{n + 4}, {x}) : ({image}, {image}) -> {image}',
                f'"tf.Identity"(%{n + 5}) : ({image}) -> {image}',
            ]
            yield from (f"  %{number} = {op}" for number, op in enumerate(ops, start=n))
            x = f"%{n + 6}"
        yield f"  return {x} : {image}\n}}"


_COMPARED = [
    (Chain(20), "canonicalize"),
    (Chain(20_000), "canonicalize"),
    (Chain(20_000), "tfl-optimize"),
    (Chain(20_000, distinct=True), "canonicalize"),
    (Chain(500, hex_megabytes=100), "canonicalize"),
]
_SCALED_PASSES = ["canonicalize", "cse", "tfl-optimize", "tf-shape-inference", "tfl-minimize-transposes", "tf-to-tfl"]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"

    def over(self, other: "Cost") -> str:
        return f"{self.seconds / other.seconds:.2f}, {self.megabytes / other.megabytes:.2f}"


def measure(command: Sequence[str | Path]) -> Cost:
    """The CPU time, user and system, and the peak resident memory of a whole process."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise click.ClickException(f"{command[0]} ended with the status {process.returncode}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def best_of(repeats: int, commands: Sequence[Sequence[str | Path]]) -> list[Cost]:
    """The commands take turns, so that a busy moment of the machine does not fall on one alone."""
    rounds = [[measure(command) for command in commands] for _ in progress(range(repeats), "rounds")]
    return [min(costs) for costs in zip(*rounds, strict=True)]


def _row(*cells: object) -> None:
    click.echo(f"| {' | '.join(map(str, cells))} |")


def _heading(*cells: str) -> None:
    _row(*cells)
    click.echo("|---" * len(cells) + "|")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--litert-python", default=sys.executable, help="A Python that has litert-converter installed.")
@click.option("--mlir-opt", default="mlir-opt")
@click.option("--xdsl-opt", default="xdsl-opt")
@click.option("--repeats", type=click.IntRange(1), default=5, help="The quickest run counts.")
def compare(litert_python: str, mlir_opt: str, xdsl_opt: str, repeats: int) -> None:
    """Each tool's cost, and irtool's as a multiple of it. mlir-opt and xdsl-opt only parse and print the tfl ops."""
    tools: dict[str, Callable[[Path, str], list[str | Path]]] = {}
    if subprocess.run([litert_python, "-c", "import litert_converter"], capture_output=True).returncode == 0:
        tools["LiteRT"] = lambda path, name: [litert_python, "-c", _LITERT, path, name]
    if shutil.which(mlir_opt):
        tools["mlir-opt"] = lambda path, name: [mlir_opt, "--allow-unregistered-dialect", "--canonicalize", path]
    slow = {"xdsl-opt": [xdsl_opt, "--allow-unregistered-dialect"]} if shutil.which(xdsl_opt) else {}
    _heading("Workload", "Pass", "irtool", *(cell for name in (*tools, *slow) for cell in (name, "Ratios")))
    with tempfile.TemporaryDirectory() as folder:
        for chain, name in _COMPARED:
            path = chain.write(Path(folder, "chain.mlir"))
            commands = [[*_IRTOOL, "opt", path, "--pass", name], *(tool(path, name) for tool in tools.values())]
            ours, *others = best_of(repeats, commands)
            others += [measure([*command, path]) for command in slow.values()]
            _row(chain, name, ours, *(cell for other in others for cell in (other, ours.over(other))))


@main.command()
@click.option("--ops", type=click.IntRange(_OPS_PER_BLOCK), default=20_000, help="The smaller size.")
@click.option("--repeats", type=click.IntRange(1), default=1)
def scaling(ops: int, repeats: int) -> None:
    """The cost of each main job, on a chain and on one ten times as long."""
    with tempfile.TemporaryDirectory() as folder:
        chains = [Chain(ops), Chain(10 * ops)]
        paths = [chain.write(Path(folder, f"{chain.ops}.mlir")) for chain in chains]
        for chain, path in zip(chains, paths, strict=True):
            checks = 'CHECK: %[[CONV:.*]] = "tfl.conv_2d"\nCHECK-NEXT: "tfl.relu"(%[[CONV]])\nCHECK-NOT: tfl.mul\n'
            path.with_suffix(".checks").write_text(checks * (chain.ops // _OPS_PER_BLOCK))
        jobs: dict[str, Callable[[Path], list[str | Path]]] = {
            "parse and print": lambda path: ["opt", path],
            **{name: lambda path, name=name: ["opt", path, "--pass", name] for name in _SCALED_PASSES},
            "shapes": lambda path: ["shapes", path],
            "check": lambda path: ["check", path.with_suffix(".checks"), "--input-file", path],
        }
        _heading("Job", *map(str, chains), "Ratio of times")
        for name, job in jobs.items():
            small, large = best_of(repeats, [[*_IRTOOL, *job(path)] for path in paths])
            _row(name, small, large, f"{large.seconds / small.seconds:.1f}")


if __name__ == "__main__":
    main()
