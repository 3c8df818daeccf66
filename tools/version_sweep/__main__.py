"""python -m tools.version_sweep PYTHON: compare what irtool and LiteRT's exporter write for each of many operators.

PYTHON is one that has the package litert-converter. The version, the least runtime and the table of options must agree.
"""

import json
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

import click

import irtool
from irtool.formats.tflite import Settings, container, exporter
from irtool.formats.tflite.schema import case_name
from tools.version_sweep.programs import all_programs


def summary(model: Any) -> tuple[str, str]:
    (operator,), data = model.subgraphs[0].operators, model.buffers[model.metadata[0].buffer]
    code, runtime = model.operatorCodes[operator.opcodeIndex], bytes(getattr(data, "data", data)).rstrip(b"\0").decode()
    options = "options" if operator.builtinOptionsType or operator.builtinOptions2Type else "no options"
    return case_name("BuiltinOperator", code.builtinCode), f"version {code.version} of {runtime}, {options}"


@click.command()
@click.argument("python")
@click.option("--keep", type=Path, help="A file that holds the programs and LiteRT's answers from one run to the next.")
def main(python: str, keep: Path | None) -> None:
    if keep and keep.exists():
        cases = json.loads(keep.read_text())
    else:
        names, texts = zip(*all_programs(), strict=True)
        command = [python, str(Path(__file__).with_name("reference.py"))]
        done = subprocess.run(command, input=json.dumps(texts), capture_output=True, text=True, check=True)
        cases = [each for each in zip(names, texts, done.stdout.splitlines(), strict=True) if each[2]]
    if keep:
        keep.write_text(json.dumps(cases))
    compared, differing = 0, defaultdict(list)
    for name, text, answer in cases:
        try:
            model, _ = exporter.export_module(irtool.parse(text), Settings())
        except irtool.Error:
            continue
        wanted = container.unpack_model(bytes.fromhex(answer))
        if {len(each.subgraphs[0].operators) for each in (model, wanted)} != {1}:
            continue  # LiteRT's exporter folded it
        if not getattr(model.subgraphs[0].operators[0].builtinOptions, "potScaleInt16", True):
            continue  # irtool asks for another kernel, on purpose
        compared += 1
        (operator, ours), (_, theirs) = summary(model), summary(wanted)
        if ours != theirs:
            differing[f"{operator}: {theirs}, but irtool writes {ours}"].append(
                name.removeprefix(f"tfl.{operator.lower()}").strip()
            )
    for difference, names in differing.items():
        click.echo(f"{difference}: {'; '.join(names)}")
    click.echo(f"{compared} operators compared, {sum(map(len, differing.values()))} differ")
    raise SystemExit(bool(differing))


main()
