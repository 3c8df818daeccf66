import sys
from functools import partial
from itertools import chain
from typing import Any

import click

from irtool import formats
from irtool.api.convert import for_output
from irtool.api.opt import opt
from irtool.cli.debugging import debugging_options, offering_reduction, start_debugging
from irtool.cli.parameters import (
    LLVMCommand,
    function_option,
    load_model,
    model_argument,
    per_argument,
    reading_options,
)
from irtool.errors import Error, UsageError
from irtool.files import write_text
from irtool.formats.text import SPLIT_MARKER, is_from_model_file, parse_source, split, to_text
from irtool.ir import Diagnostic, IRError, Op, Source, collect_diagnostics
from irtool.ir.crashes import naming_crashes
from irtool.ir.locations import Place
from irtool.progress import progress
from irtool.rewrite.pipeline import parse_steps
from irtool.syntax import PrintOptions, print_pieces
from irtool.syntax.expectations import unmet_expectations


class _TakesPassFlags(LLVMCommand):
    def unknown_flag(self, word: str) -> str:
        return f"--pass={word.lstrip('-')}"


@click.command("opt", cls=_TakesPassFlags)
@model_argument
@click.option(
    "--pass", "--pass-pipeline", "-p", "passes", multiple=True, metavar="NAME[=OPTIONS]", help="A pass, or a pipeline."
)
@click.option("-o", "--output", default="-", metavar="OUT", help="Where to write; the extension picks the format.")
@per_argument("--input", "inputs", "DIMS", "First give an argument this shape, such as 0=4x224x224x3.")
@function_option
@click.option("--validate", is_flag=True, help="Run each function before and after each pass, and compare.")
@per_argument("--sample", "sample_files", "FILE.npy", "Validate on these values of an argument too, one in each row.")
@click.option("--split-input-file", is_flag=True, help="Treat the parts between '// -----' lines as files.")
@click.option("--verify-diagnostics", is_flag=True, help="Check diagnostics against expected-error comments.")
@click.option("--mlir-print-op-generic", "generic", is_flag=True, help="Print every op in the generic form.")
@click.option(
    "--mlir-print-debuginfo/--no-mlir-print-debuginfo",
    "debug_info",
    default=None,
    help="Print locations; by default only those of a module from a model file.",
)
@click.option("--mlir-print-local-scope", "local_scope", is_flag=True, help="Print no aliases.")
@click.option(
    "--mlir-elide-elementsattrs-if-larger",
    "elide_larger_than",
    type=click.IntRange(0),
    metavar="N",
    help="Leave out constants of more than N elements.",
)
@debugging_options
@click.option("--allow-unregistered-dialect", "--mlir-disable-threading", is_flag=True, hidden=True, expose_value=False)
def command(
    file: str,
    passes: tuple[str, ...],
    output: str,
    inputs: dict[str, str],
    function: str | None,
    validate: bool,
    sample_files: dict[str, str],
    split_input_file: bool,
    verify_diagnostics: bool,
    **printing: Any,
) -> None:
    """Run passes on FILE and print the result.

    tf-opt's spellings work too, as in -canonicalize or -tfl-optimize='enable-canonicalization=false'.
    `irtool passes` lists the passes.
    """
    steps = parse_steps(passes)
    formats.check_writable(output)
    if function and not (inputs or sample_files):
        raise click.UsageError("--function serves only --input and --sample; passes run on every function")
    dump = start_debugging(**printing)
    if not formats.is_text(output) and not dump and any(each or type(each) is int for each in printing.values()):
        raise click.UsageError("the --mlir-print-* and --mlir-elide-* flags need text as the output")
    samples = None
    if sample_files:
        from irtool.analysis.arrays import load_array

        samples = {which: load_array(path) for which, path in sample_files.items()}

    def transformed(module: Op) -> Op:
        if inputs:
            from irtool.passes.shapes.resize import resize

            resize(module, inputs, function)
        run = partial(opt, module, validate=validate, samples=samples, function=function)
        with for_output(module, output, run), offering_reduction(*(f"--pass={each}" for each in passes)):
            run(*steps)
        return module

    if not (split_input_file or verify_diagnostics):
        module = transformed(load_model(file))
        if printing["debug_info"] is None:  # a model's names are in its locations
            printing["debug_info"] = is_from_model_file(module) or (output != "-" and not formats.is_text(file))
        if formats.is_text(output):
            write_text(output, chain(print_pieces(module, PrintOptions(**printing)), ["\n"]))
        else:
            formats.save(module, output)
        return
    if not formats.is_text(file) or not formats.is_text(output) or reading_options():
        raise click.UsageError("--split-input-file and --verify-diagnostics read and write only text")

    def process(source: Source) -> tuple[str, bool]:
        text, failed = "", False
        with collect_diagnostics() as diagnostics:
            try:
                with naming_crashes("irtool"):
                    text = to_text(transformed(parse_source(source)), **printing) + "\n"
            except IRError as error:
                diagnostics += error.diagnostics
            except UsageError:
                raise
            except Error as error:
                diagnostics.append(Diagnostic("error", str(error), Place(source, 0)))
        if verify_diagnostics:
            diagnostics = unmet_expectations(source, diagnostics)
        for diagnostic in diagnostics:
            failed |= diagnostic.severity == "error"
            click.echo(diagnostic.render(source.name), err=True)
        return text, failed

    whole = formats.read_source(file)
    parts = progress(list(split(whole)), "part") if split_input_file else [whole]
    texts, failures = zip(*map(process, parts), strict=True)
    if output == "-" or not any(failures):
        write_text(output, f"{SPLIT_MARKER}\n".join(texts))
    sys.exit(int(any(failures)))
