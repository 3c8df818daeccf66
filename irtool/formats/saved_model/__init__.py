"""TensorFlow's SavedModel, read without TensorFlow. Each signature becomes a function."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from irtool.errors import Error
from irtool.files import StrPath
from irtool.formats.graphdef.messages import checked, filled
from irtool.formats.saved_model.importer import import_meta_graph
from irtool.formats.saved_model.messages import new_message
from irtool.ir import Op

_NAMES = ("saved_model.pb", "saved_model.pbtxt")
_SERVING = {"serve"}


def read(path: StrPath, signatures: Sequence[str] = (), tags: Sequence[str] = ()) -> Op:
    """`path` is the model's folder, or the file there that holds its graphs."""
    file = Path(path)
    if file.is_dir():
        if not (found := [file / name for name in _NAMES if (file / name).exists()]):
            raise Error(f"this folder is no SavedModel, since it has no {_NAMES[0]}")
        file = found[0]
    model, as_text = new_message("SavedModel"), file.suffix == ".pbtxt"
    filled(model, file.read_bytes(), str(file), "SavedModel", as_text=as_text, partly=True)
    meta_graph = _tagged(model.meta_graphs, {each for listed in tags for each in listed.split(",")})
    checked(meta_graph.graph_def)
    return import_meta_graph(meta_graph, file.parent, signatures)


def _tagged(meta_graphs: Sequence[Any], tags: set[str]) -> Any:
    """Without `tags`, the graph for serving, or the only one."""
    if not meta_graphs:
        raise Error("this is no SavedModel, or it has no graph")
    for each in meta_graphs:
        if set(each.meta_info_def.tags) == (tags or _SERVING) or (not tags and len(meta_graphs) == 1):
            return each
    known = ", ".join(repr(",".join(map(str, each.meta_info_def.tags))) for each in meta_graphs)
    raise Error(f"there is no graph with the tags '{','.join(sorted(tags or _SERVING))}'; --tags takes {known}")
