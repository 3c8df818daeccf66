import os
import zipfile

import click

import irtool.lazy_numpy as np
from irtool.api.run import run
from irtool.cli.inputs import read_inputs
from irtool.cli.parameters import function_option, load_model, model_argument, per_argument
from irtool.errors import UsageError
from irtool.files import replacing
from irtool.ir import Array

_SHOWN_ELEMENTS = 6


@click.command("run")
@model_argument
@per_argument("--input", "inputs", "FILE.npy", "An argument's value, or sizes such as 2x7x32 for a random one.")
@function_option
@click.option("--seed", type=click.IntRange(0), default=0, help="For the arguments that are random.")
@click.option("--save", "saved", multiple=True, metavar="VALUE", help="Also give this value or tensor; 'all' for each.")
@click.option("-o", "--output", metavar="OUT.npz", help="Write the results in order, then the saved values.")
def command(
    file: str,
    inputs: dict[str, str],
    function: str | None,
    seed: int,
    saved: tuple[str, ...],
    output: str | None,
) -> None:
    """Interpret a function of FILE, and print a summary of each result."""
    if output:
        _check_output(output, [file, *inputs.values()])
    arrays, shapes = read_inputs(inputs)
    keep = "all" if "all" in saved else saved
    results = run(load_model(file), arrays, function=function, shapes=shapes, seed=seed, keep=keep)
    if output:
        # Not np.savez, whose own keywords a tensor's name could clash with.
        with replacing(output) as out, zipfile.ZipFile(out, "w") as archive:
            for name, array in results.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array)
    for name, array in results.items():
        click.echo(f"{name}: {_summary(array)}", err=output == "-")


def _check_output(path: str, read: list[str]) -> None:
    if os.path.splitext(path)[1].lower() not in (".npz", ""):
        raise UsageError(f"the results are an archive of arrays, so '{path}' must end in .npz")
    if os.path.isfile(path) and any(os.path.isfile(each) and os.path.samefile(path, each) for each in read):
        raise UsageError(f"the results would replace '{path}', which is an input")


def _summary(array: Array) -> str:
    first = ", ".join(
        f"{each:.6g}" if isinstance(each, float) else str(each) for each in array.flat[:_SHOWN_ELEMENTS].tolist()
    )
    parts = [f"{array.dtype}{list(array.shape)}", f"[{first}{', ...' if array.size > _SHOWN_ELEMENTS else ''}]"]
    if array.size > _SHOWN_ELEMENTS and array.dtype.kind in "iuf":
        if (finite := array[np.isfinite(array)]).size:
            parts.append(f"min {finite.min():.6g}  max {finite.max():.6g}  mean {finite.mean(dtype=float):.6g}")
        if finite.size < array.size:
            parts.append(f"({array.size - finite.size} not finite)")
    return "  ".join(parts)
