"""Where the composition and the signature of an op are found."""

from pathlib import Path

from irtool.dialects import tfr
from irtool.dialects.tfr.op_defs import raw_op_def
from irtool.files import read_text
from irtool.ir import Op, Source, op_class, verify
from irtool.syntax import parse_module


class Library:
    """The module's own functions come first, then the files', the registered composites, and TensorFlow's own ops."""

    def __init__(self, root: Op, paths: tuple[Path, ...] = ()) -> None:
        while root.parent_op:
            root = root.parent_op
        modules = [*map(_read, paths), root]
        self.functions = {each.sym_name: each for module in modules for each in module.walk(tfr.Func)}

    def composition(self, name: str) -> tfr.Func | None:
        if (found := self.functions.get(name)) and found.body.blocks:
            return found
        return getattr(op_class(tfr.composed_name(name)), "composition", None)

    def declaration(self, name: str) -> tfr.Func | None:
        if found := self.functions.get(f"{name}_"):
            return found
        op_name = tfr.composed_name(name)
        return getattr(raw_op_def(op_name.removeprefix("tf.")) or op_class(op_name), "declaration", None)


def _read(path: Path) -> Op:
    verify(module := parse_module(Source(str(path), read_text(path))))
    return module
