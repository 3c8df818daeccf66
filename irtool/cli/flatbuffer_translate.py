from typing import Any

import click

from irtool import formats
from irtool.cli.parameters import LLVMCommand, file_argument
from irtool.files import read_bytes, write_text
from irtool.formats.text import to_text


def _names(ctx: click.Context, parameter: click.Parameter, given: str | None) -> list[str]:
    return given.split(",") if given else []


def _switch(flag: str, name: str, help: str, default: bool = False) -> Any:
    return click.option(f"--{flag}/--no-{flag}", name, default=default, help=help)


_IMPORTING = ("debug_info", "local_scope", "inputs", "outputs", "prune", "external_constants")


@click.command("flatbuffer_translate", cls=LLVMCommand, hidden=True)
@file_argument
@click.option("--mlir-to-tflite-flatbuffer", "exporting", is_flag=True, help="Write text as a .tflite file.")
@click.option("--tflite-flatbuffer-to-mlir", "importing", is_flag=True, help="Write a .tflite file as text.")
@click.option("-o", "--output", default="-", metavar="OUT")
@_switch("emit-builtin-tflite-ops", "builtin_ops", "Allow builtin operators.", default=True)
@_switch("emit-stablehlo-ops", "stablehlo_ops", "Allow StableHLO operators.", default=True)
@_switch("emit-select-tf-ops", "flex_ops", "Write tf ops as Flex operators.")
@_switch("emit-custom-ops", "custom_ops", "Write other ops as custom operators.")
@_switch("strip-debug-info", "strip_names", "Number the inner tensors instead of naming them.")
@_switch("use-buffer-offset", "buffers_outside", "Put the data after the flatbuffer.")
@_switch("disable-buffer-deduping", "separate_buffers", "Give equal constants a buffer each.")
@_switch("mlir-print-debuginfo", "debug_info", "Print locations.")
@_switch("mlir-print-local-scope", "local_scope", "Print no aliases.")
@click.option("--input-arrays", "inputs", callback=_names, metavar="NAME,...", help="The tensors that become inputs.")
@click.option("--output-arrays", "outputs", callback=_names, metavar="NAME,...", help="Those that become outputs.")
@_switch("experimental-prune-unreachable-nodes-unconditionally", "prune", "Leave out what the outputs do not need.")
@_switch("use-external-constant", "external_constants", "Refer to each constant by the number of its buffer.")
@click.pass_context
def command(ctx: click.Context, file: str, exporting: bool, importing: bool, output: str, **flags: Any) -> None:
    """Upstream's translator, for RUN lines. It goes by its flags, so it works in pipes."""
    if exporting == importing:
        raise click.UsageError("give either --mlir-to-tflite-flatbuffer or --tflite-flatbuffer-to-mlir")
    own = {name: value for name, value in flags.items() if (name in _IMPORTING) == importing}
    for each in ctx.command.params:
        is_given = ctx.get_parameter_source(each.name or "") is click.core.ParameterSource.COMMANDLINE
        if is_given and each.name in flags.keys() - own.keys():
            raise click.UsageError(f"{each.opts[0]} is for the other direction")
    (_import if importing else _export)(file, output, **own)


def _export(
    file: str, output: str, *, builtin_ops: bool, stablehlo_ops: bool, separate_buffers: bool, **settings: bool
) -> None:
    from irtool.formats import tflite
    from irtool.formats.tflite.operators import operator_name

    module = formats.parse_file(file)
    for op in module.walk():
        if (name := operator_name(op)) and name != "CUSTOM":
            flag, allowed = (
                ("stablehlo", stablehlo_ops) if name.startswith("STABLEHLO") else ("builtin-tflite", builtin_ops)
            )
            if not allowed:
                raise op.error(f"is the operator {name}, which --emit-{flag}-ops=false forbids")
    tflite.write(module, output, tflite.Settings(as_upstream=True, share_buffers=not separate_buffers, **settings))


def _import(
    file: str,
    output: str,
    *,
    inputs: list[str],
    outputs: list[str],
    prune: bool,
    external_constants: bool,
    **printing: Any,
) -> None:
    from irtool.formats.tflite import container, cutting, importer

    model = container.unpack_model(read_bytes(file))
    if inputs or outputs or prune:
        cutting.choose_ends(model, inputs, outputs, prune=prune)
    module = importer.import_model(
        model, {}, as_upstream=not printing["debug_info"], external_constants=external_constants
    )
    write_text(output, to_text(module, **printing))
