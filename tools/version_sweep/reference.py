"""Runs in the Python that has LiteRT's converter. It reads a JSON list of programs, and prints each one's model."""

import json
import os
import sys

from litert_converter.mlir import ir
from litert_converter.mlir._mlir_libs import converter_api_ext

context = ir.Context()
converter_api_ext.prepare_mlir_context(context)
context.enable_multithreading(False)
programs, answered = json.load(sys.stdin), 0
while answered < len(programs):  # the exporter aborts on some, so children do the work
    reading, writing = os.pipe()
    if os.fork() == 0:
        with os.fdopen(writing, "w", buffering=1) as answers:
            for text in programs[answered:]:
                try:
                    module = ir.Module.parse(text, context)
                    print(converter_api_ext.export_flatbuffer_to_bytes(module.operation).hex(), file=answers)
                except Exception:
                    print(file=answers)
        os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as answers:
        lines = answers.readlines()
    lines += ["\n"] * (answered + len(lines) < len(programs))
    os.wait()
    sys.stdout.writelines(lines)
    answered += len(lines)
