from typing import Any

import click

from irtool import formats
from irtool.api.opt import opt
from irtool.cli.graph_flags import graph_flags, listed, read_graph, switch
from irtool.cli.parameters import LLVMCommand, file_argument
from irtool.files import read_bytes, write_text
from irtool.formats.text import to_text
from irtool.ir import Op

_SIGNED = {"DT_QINT8": True, "DT_INT8": True, "DT_QUINT8": False, "DT_UINT8": False}
_LIFT = ("tf-functionalize-control-flow", "tf-executor-to-functional-conversion", "tf-remove-identity")


@click.command("tf_tfl_translate", cls=LLVMCommand, hidden=True)
@file_argument
@click.option("--input-mlir", is_flag=True, help="FILE is MLIR's text, and no GraphDef.")
@click.option("--output-mlir", is_flag=True, help="Write text, and no flatbuffer.")
@click.option("--tf-inference-type", "storage", type=click.Choice(["DT_FLOAT", *_SIGNED]), default="DT_FLOAT")
@click.option("--tf-input-min-values", "lows", default="", metavar="NUMBER,...")
@click.option("--tf-input-max-values", "highs", default="", metavar="NUMBER,...")
@click.option("--quant-stats", metavar="FILE", help="The ranges of other tensors.")
@switch("emit-custom-ops", "custom_ops", "Write an op that TFLite lacks as a custom operator.")
@switch("emit-select-tf-ops", "flex_ops", "Write a tf op as a Flex operator.")
@switch("unfold_batchmatmul", "unfolds", "Cut a batched product into plain ones.")
@click.option("--enable-hlo-to-tf-conversion", is_flag=True, expose_value=False, help="StableHLO is always lowered.")
@graph_flags
def command(
    file: str,
    input_mlir: bool,
    output_mlir: bool,
    storage: str,
    lows: str,
    highs: str,
    quant_stats: str | None,
    custom_ops: bool,
    flex_ops: bool,
    unfolds: bool,
    output: str,
    debug_info: bool,
    local_scope: bool,
    **reading: Any,
) -> None:
    """Upstream's converter, for RUN lines. It takes the steps of `irtool convert`."""
    from irtool.formats import tflite
    from irtool.formats.tflite.exporter import is_exportable
    from irtool.passes.pipelines import lowering_steps

    if storage == "DT_FLOAT" and (lows or highs or quant_stats):
        raise click.UsageError("ranges need a --tf-inference-type such as DT_QINT8")
    module = formats.parse_file(file) if input_mlir else read_graph(file, prunes=True, **reading)
    if unfolds or storage != "DT_FLOAT":  # this keeps the grids that training gave the weights from being folded away
        is_narrow = any(getattr(op, "num_bits", 8) not in (4, 8) for op in module.walk())  # it fills no integer type
        opt(module, *_LIFT, f"tfl-prepare-tf=unfold-batchmatmul={unfolds} use-fake-quant-num-bits={is_narrow}".lower())
    opt(module, *lowering_steps(module, is_exportable))
    if storage != "DT_FLOAT":
        _quantize(module, _SIGNED[storage], _ranges(listed(reading["inputs"]), lows, highs, quant_stats))
    if output_mlir:
        write_text(output, to_text(module, debug_info=debug_info, local_scope=local_scope))
    else:
        tflite.write(module, output, tflite.Settings(as_upstream=True, custom_ops=custom_ops, flex_ops=flex_ops))


def _ranges(inputs: list[str], lows: str, highs: str, statistics: str | None) -> dict[str, tuple[float, float]]:
    from irtool.formats.graphdef.translation import read_ranges

    try:
        bounds = list(zip(map(float, listed(lows)), map(float, listed(highs)), strict=True))
        given = dict(zip(inputs, bounds, strict=True)) if bounds else {}
    except ValueError:
        raise click.UsageError("each input array needs one number as its minimum and one as its maximum") from None
    return (read_ranges(read_bytes(statistics), statistics) if statistics else {}) | given


def _quantize(module: Op, is_signed: bool, ranges: dict[str, tuple[float, float]]) -> None:
    from irtool.analysis.names import find_value
    from irtool.analysis.symbols import entry_function
    from irtool.passes.quantization.grids import Storage
    from irtool.passes.quantization.query import dequantize, interpose, quantize

    for name, bounds in ranges.items():
        value = find_value(entry_function(module), name)
        interpose(value, dequantize(quantize(value, Storage(8, is_signed).covering(*bounds))))
    opt(module, f"tfl-prepare-quantize=quantize-signed={str(is_signed).lower()}", "tfl-quantize", "tfl-post-quantize")
