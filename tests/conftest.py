import gc
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner

from irtool.cli import main

pytest_plugins = ["pytester"]
gc.set_threshold(20_000, 50, 100)  # by default the collector takes a good part of the time


@pytest.fixture
def samples(tmp_path, monkeypatch):
    """The working folder is a copy of tests/samples."""
    shutil.copytree(Path(__file__).with_name("samples"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@dataclass
class Ended:
    status: int
    output: str
    errors: str


@pytest.fixture
def command(samples):
    """Runs `irtool` in this process, among the samples."""

    def run(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        return Ended(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def litert():
    """Runs a .tflite file on LiteRT's reference kernels."""
    runtime = pytest.importorskip("ai_edge_litert.interpreter")

    def run(path, *arrays):
        interpreter = runtime.Interpreter(str(path), experimental_op_resolver_type=runtime.OpResolverType.BUILTIN_REF)
        inputs = [each["index"] for each in interpreter.get_input_details()]
        for index, array in zip(inputs, arrays, strict=True):
            interpreter.resize_tensor_input(index, array.shape)
        interpreter.allocate_tensors()
        for index, array in zip(inputs, arrays, strict=True):
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]

    return run
