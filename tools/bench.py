"""Time irtool beside LiteRT's compiler, mlir-opt and xdsl-opt, and on growing programs. See docs/performance.md."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import click
from benchmarks.chains import Chain, TensorFlowChain
from benchmarks.measuring import IRTOOL, best_of, heading, measure, row, write
from benchmarks.scaling import JOBS

_LITERT = """
import sys
from litert_converter.mlir import ir, passmanager
from litert_converter.mlir._mlir_libs import converter_api_ext
converter_api_ext.prepare_mlir_context(context := ir.Context())
"""
_LITERT_PASS = f"""{_LITERT}
context.enable_multithreading(False)
module = ir.Module.parse(open(sys.argv[1]).read(), context)
passmanager.PassManager.parse(f"builtin.module(func.func({{sys.argv[2]}}))", context).run(module.operation)
sys.stdout.write(str(module))
"""
_LITERT_CONVERSION = f"""{_LITERT}
module = ir.Module.parse(open(sys.argv[1]).read(), context)
settings = converter_api_ext.ConvertToTFLConfig()
settings.model_origin_framework = "PYTORCH"
with context:
    converter_api_ext.run_convert_to_tfl_passes(module, passmanager.PassManager(), settings)
    converter_api_ext.export_flatbuffer_to_file(module.operation, sys.argv[2])
"""
_COMPARED = [
    (Chain(20), "canonicalize"),
    (Chain(20_000), "canonicalize"),
    (Chain(20_000), "tfl-optimize"),
    (Chain(20_000, distinct=True), "canonicalize"),
    (Chain(500, hex_megabytes=100), "canonicalize"),
    (TensorFlowChain(20_000), "tf-to-tfl"),
]

litert_option = click.option("--litert-python", default=sys.executable, help="A Python that has litert-converter.")


def repeats_option(default: int) -> Callable:
    return click.option("--repeats", type=click.IntRange(1), default=default, help="The quickest run counts.")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@litert_option
@click.option("--mlir-opt", default="mlir-opt")
@click.option("--xdsl-opt", default="xdsl-opt")
@repeats_option(5)
def compare(litert_python: str, mlir_opt: str, xdsl_opt: str, repeats: int) -> None:
    """Each tool's cost, and irtool's as a multiple of it. mlir-opt and xdsl-opt only parse and print the tfl ops."""
    tools: dict[str, Callable[[Path, str], list[str | Path]]] = {}
    if subprocess.run([litert_python, "-c", "import litert_converter"], capture_output=True).returncode == 0:
        tools["LiteRT"] = lambda path, name: [litert_python, "-c", _LITERT_PASS, path, name]
    if shutil.which(mlir_opt):
        tools["mlir-opt"] = lambda path, name: [mlir_opt, "--allow-unregistered-dialect", "--canonicalize", path]
    slow = {"xdsl-opt": [xdsl_opt, "--allow-unregistered-dialect"]} if shutil.which(xdsl_opt) else {}
    heading("Workload", "Pass", "irtool", *(cell for name in (*tools, *slow) for cell in (name, "Ratios")))
    with tempfile.TemporaryDirectory() as folder:
        for chain, name in _COMPARED:
            path = their_path = write(chain.lines(), Path(folder, "chain.mlir"))
            their_pass = name
            if isinstance(chain, TensorFlowChain):  # no other tool has this pipeline, so they set a yardstick
                their_path, their_pass = write(Chain(chain.ops).lines(), Path(folder, "tfl.mlir")), "canonicalize"
            commands = [tool(their_path, their_pass) for tool in tools.values()]
            ours, *others = best_of(repeats, [[*IRTOOL, "opt", path, "--pass", name], *commands])
            others += [measure([*command, their_path]) for command in slow.values()]
            row(chain, name, ours, *(cell for other in others for cell in (other, ours.over(other))))


@main.command()
@click.argument("networks", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@litert_option
@repeats_option(3)
def convert(networks: tuple[Path, ...], litert_python: str, repeats: int) -> None:
    """The cost of converting each of NETWORKS, StableHLO text from PyTorch, beside that of LiteRT's converter."""
    heading("Network", "Text", "irtool", "LiteRT", "Ratios")
    with tempfile.TemporaryDirectory() as folder:
        for path in networks:
            out = Path(folder, "model.tflite")
            commands = [*IRTOOL, "convert", path, "-o", out], [litert_python, "-c", _LITERT_CONVERSION, path, out]
            ours, theirs = best_of(repeats, commands)
            row(path.stem, f"{path.stat().st_size / 1e6:.0f} MB", ours, theirs, ours.over(theirs))


@main.command()
@click.option("--only", default="", metavar="TEXT", help="Run only the jobs whose program or command has this text.")
@click.option("--scale", type=click.IntRange(1), default=1, help="Make each program this many times as large.")
@repeats_option(1)
def scaling(only: str, scale: int, repeats: int) -> None:
    """The cost of each job, on a program and on one ten times as large."""
    heading("Program", "Command", "Size", "Cost", "At ten times the size", "Ratio of times")
    for job in JOBS:
        if only in job.program.name or only in job.command:
            with tempfile.TemporaryDirectory() as folder:
                size = scale * job.size
                commands = [job.prepared(each, Path(folder)) for each in (size, 10 * size)]
                small, large = best_of(repeats, commands, job.status)
            row(job.program.name, f"`{job.command}`", f"{size:,}", small, large, f"{large.seconds / small.seconds:.1f}")


if __name__ == "__main__":
    main()
