from typing import Any

import click

from irtool.api.opt import opt
from irtool.cli.graph_flags import graph_flags, read_graph, switch
from irtool.cli.parameters import LLVMCommand, file_argument
from irtool.files import write_text
from irtool.formats.text import to_text


@click.command("tf-mlir-translate", cls=LLVMCommand, hidden=True)
@file_argument
@click.option("--graphdef-to-mlir", "whole", is_flag=True, help="Write a GraphDef as text.")
@click.option("--graphdef-to-splatted-mlir", "splatted", is_flag=True, help="The same, with each constant a splat.")
@switch("tf-prune-unused-nodes", "prunes", "Leave out what no output needs.")
@switch("tf-upgrade-legacy", "upgrades", "Structure TensorFlow 1 control flow, and name shared resources.")
@switch("tf-enable-soft-placement-on-import", "soft_placement", "Mark the function so.")
@click.option("--tf-xla-compile-device-type", "device_type", metavar="TYPE", help="Mark the function so.")
@graph_flags
def command(
    file: str,
    whole: bool,
    splatted: bool,
    upgrades: bool,
    soft_placement: bool,
    device_type: str | None,
    output: str,
    debug_info: bool,
    local_scope: bool,
    **reading: Any,
) -> None:
    """Upstream's translator of GraphDefs, for RUN lines."""
    from irtool.formats.graphdef.translation import splat_constants

    if whole == splatted:
        raise click.UsageError("give either --graphdef-to-mlir or --graphdef-to-splatted-mlir")
    module = read_graph(file, names_resources=upgrades, **reading)
    main = module.regions[0].entry.ops[0]
    if reading["as_function"] or soft_placement:
        main.attributes["allow_soft_placement"] = soft_placement
    if device_type:
        main.attributes["_xla_compile_device_type"] = device_type
    if splatted:
        splat_constants(module)
    if upgrades:
        opt(module, "tf-functionalize-control-flow")
    write_text(output, to_text(module, debug_info=debug_info, local_scope=local_scope))
