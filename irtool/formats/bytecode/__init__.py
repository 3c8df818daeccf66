"""Reads MLIR's bytecode, and with it StableHLO's portable artifacts. Weights stay in the mapped file."""

import os

from irtool.files import StrPath, mapped, read_bytes
from irtool.formats.bytecode.container import Container
from irtool.formats.bytecode.ops import read_module
from irtool.ir import IRError, Op, verify

__all__ = ["decode", "read"]


def read(path: StrPath) -> Op:
    """The verified module in a file."""
    if not os.path.isfile(path):
        return decode(read_bytes(path))
    with open(path, "rb") as file:
        return decode(memoryview(mapped(file)))


def decode(data: bytes | memoryview) -> Op:
    """The verified module that `data` holds, such as the `mlir_module_serialized` of a JAX export."""
    try:
        module = read_module(Container(memoryview(data)))
    except ValueError as error:
        raise IRError(f"cannot read this bytecode: {error}") from None
    verify(module)
    return module
