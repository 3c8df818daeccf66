import click

from irtool.cli.parameters import file_argument
from irtool.files import read_bytes, write_text


@click.command("flatbuffer_to_string")
@file_argument
def command(file: str) -> None:
    """Print the tables of a .tflite file in the style of flatc."""
    from irtool.formats.tflite import container, dump

    write_text("-", dump.dump(container.unpack_model(read_bytes(file))) + "\n")
