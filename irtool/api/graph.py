"""Drawing the dataflow."""

import os
import shutil
import subprocess

from irtool.analysis.drawing import to_dot
from irtool.analysis.symbols import entry_function
from irtool.dialects.func import Func
from irtool.errors import Error, UsageError
from irtool.files import StrPath, replacing
from irtool.ir import Op

_PICTURES = (".svg", ".png", ".pdf")


def graph(module: Op, output: StrPath | None = None, *, function: str | None = None) -> str:
    """The dataflow of `function`, or of all, as DOT. `output` is a .dot file, or with Graphviz a .svg, .png or .pdf."""
    functions = [entry_function(module, function)] if function else [f for f in module.walk(Func) if f.body.blocks]
    if not functions:
        raise Error("there is no function with a body")
    text = to_dot(functions)
    if output is not None:
        extension = os.path.splitext(output)[1].lower()
        if output != "-" and extension not in (".dot", ".gv", *_PICTURES):
            raise UsageError(f"'{output}' must end in .dot, {', '.join(_PICTURES[:-1])} or {_PICTURES[-1]}")
        data = _rendered(text, extension[1:]) if extension in _PICTURES else text.encode()
        with replacing(output) as file:
            file.write(data)
    return text


def _rendered(text: str, format: str) -> bytes:
    if not shutil.which("dot"):
        raise Error(f"a .{format} file needs Graphviz, as from `apt install graphviz`; a .dot file does not")
    done = subprocess.run(["dot", f"-T{format}"], input=text.encode(), capture_output=True)
    if done.returncode:
        raise Error(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
