"""TensorFlow's GraphDef, read without TensorFlow."""

from collections.abc import Sequence
from pathlib import Path

from irtool.files import StrPath
from irtool.formats.graphdef.importer import import_graph
from irtool.formats.graphdef.messages import parse_graph
from irtool.ir import Op


def read(path: StrPath, outputs: Sequence[str], *, as_text: bool) -> Op:
    return import_graph(parse_graph(Path(path).read_bytes(), str(path), as_text=as_text), outputs)
