import click

from irtool import formats
from irtool.cli.parameters import LLVMCommand, file_argument
from irtool.files import read_bytes, write_text
from irtool.formats.text import to_text


@click.command("flatbuffer_translate", cls=LLVMCommand, hidden=True)
@file_argument
@click.option("--mlir-to-tflite-flatbuffer", "exporting", is_flag=True, help="Write text as a .tflite file.")
@click.option("--tflite-flatbuffer-to-mlir", "importing", is_flag=True, help="Write a .tflite file as text.")
@click.option("-o", "--output", default="-", metavar="OUT")
@click.option("--mlir-print-debuginfo", "debug_info", is_flag=True, help="Print locations.")
@click.option("--emit-builtin-tflite-ops", "--emit-custom-ops", is_flag=True, hidden=True, expose_value=False)
def command(file: str, exporting: bool, importing: bool, output: str, debug_info: bool) -> None:
    """Upstream's translator, for RUN lines. It goes by its flags, so it works in pipes."""
    from irtool.formats import tflite
    from irtool.formats.tflite import container, importer

    if exporting == importing:
        raise click.UsageError("give either --mlir-to-tflite-flatbuffer or --tflite-flatbuffer-to-mlir")
    if exporting:
        tflite.write(formats.parse_source(formats.read_source(file)), output, tflite.Settings(as_upstream=True))
    else:
        module = importer.import_model(container.unpack_model(read_bytes(file)), {}, as_upstream=True)
        write_text(output, to_text(module, debug_info=debug_info))
