"""Files: each format is chosen by its extension, and anything else is MLIR's text."""

import os
import re
from collections.abc import Sequence

from irtool.errors import Error, UsageError
from irtool.files import StrPath, write_text
from irtool.formats.text import parse_file
from irtool.formats.text import read_source as read_source
from irtool.ir import Op
from irtool.plugins import load_installed_plugins
from irtool.syntax import PrintOptions, print_pieces

_GRAPHDEF = (".pb", ".pbtxt")
_KERAS = (".keras", ".h5", ".hdf5")
_TFLITE = (".tflite", ".lite")
_TEXT = (".mlir", ".txt", "")


def load(path: StrPath, *, outputs: Sequence[str] = (), signatures: Sequence[str] = (), tags: Sequence[str] = ()) -> Op:
    """The verified module in a file or in a SavedModel's folder. `-` is text on standard input.

    `outputs` names the results of a GraphDef; by default they are the nodes that nothing uses. Of a SavedModel, `tags`
    chooses a graph and `signatures` some of its signatures; by default they are all that it serves.
    """
    load_installed_plugins()
    if _is_saved_model(path) and not outputs:
        from irtool.formats import saved_model

        return saved_model.read(path, signatures, tags)
    if signatures or tags:
        raise UsageError("only a SavedModel takes a choice of signatures or tags; --function chooses in other models")
    if _extension(path) in _KERAS:
        export = f"keras.saving.load_model({os.fspath(path)!r}).export('folder')"
        raise Error(f"irtool reads a Keras model once it is exported: {export}")
    if _extension(path) in _GRAPHDEF and not _is_saved_model(path):
        from irtool.formats.graphdef import read

        return read(path, outputs, as_text=_extension(path) == ".pbtxt")
    if outputs:
        raise UsageError("only a GraphDef takes a choice of outputs; `irtool extract` cuts other models")
    if is_tflite(path):
        from irtool.formats import tflite

        return tflite.read(path)
    if _is_bytecode(path):
        from irtool.formats import bytecode

        return bytecode.read(path)
    return parse_file(path)


def save(module: Op, path: StrPath) -> None:
    """Write `module`, whole or not at all. `-` is standard output.

    Text keeps the locations, which hold tensors' names.
    """
    check_writable(path)
    if is_tflite(path):
        from irtool.formats import tflite

        tflite.write(module, path)
    else:
        write_text(path, print_pieces(module, PrintOptions(debug_info=True)))


def check_writable(path: StrPath) -> None:
    if _extension(path) in _GRAPHDEF:
        raise UsageError(f"irtool reads GraphDefs but writes none, so '{path}' must end in .mlir or .tflite")
    is_scratch = re.search(r"\.tmp([\d_-][^.]*)?(\.out|\.\d+)?$", os.path.basename(path))  # lit's %t, %t2, %t.out
    if _extension(path) not in (*_TEXT, *_TFLITE) and not is_scratch:
        raise UsageError(f"irtool writes no {_extension(path)} model, so '{path}' must end in .mlir or .tflite")


def is_text(path: StrPath) -> bool:
    return _extension(path) not in (*_GRAPHDEF, *_KERAS, *_TFLITE) and not (os.path.isdir(path) or _is_bytecode(path))


def is_tflite(path: StrPath) -> bool:
    return _extension(path) in _TFLITE


def _is_bytecode(path: StrPath) -> bool:
    """A portable artifact has no usual extension, so a file's first bytes count too."""
    if _extension(path) == ".mlirbc" or not os.path.isfile(path):
        return _extension(path) == ".mlirbc"
    with open(path, "rb") as file:
        return file.read(4) == b"ML\xefR"


def _is_saved_model(path: StrPath) -> bool:
    """Some frozen graphs have a SavedModel's name, but they start with a node."""
    if os.path.basename(path) not in ("saved_model.pb", "saved_model.pbtxt"):
        return os.path.isdir(path)
    with open(path, "rb") as file:
        return not file.read(4).startswith((b"\n", b"node"))


def _extension(path: StrPath) -> str:
    return os.path.splitext(path)[1].lower()
