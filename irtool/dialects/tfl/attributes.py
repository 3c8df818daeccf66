"""The tfl dialect's own types and attributes."""

import re
from enum import Enum

from irtool.ir import Attr, OpaqueAttr, Speller, Type
from irtool.ir.attributes import to_bytes
from irtool.records import record
from irtool.semantics.sparsity import Level, SparseLayout
from irtool.syntax import literals, reads


class ControlType(Type):
    def spell(self) -> str:
        return "!tfl.control"


@record
class ConstBytes(Attr):
    data: bytes

    def spell(self, speller: Speller) -> str:
        return f'#tfl<const_bytes : "0x{self.data.hex().upper()}">'


class LSTMKernel(Attr, Enum):
    FULL = "FULL"
    BASIC = "BASIC"

    def spell(self, speller: Speller) -> str:
        return f"#tfl<lstm_kernel_type_attr {self.value}>"


class MirrorPadMode(Attr, Enum):
    REFLECT = "REFLECT"
    SYMMETRIC = "SYMMETRIC"

    def spell(self, speller: Speller) -> str:
        return f"#tfl<mirror_pad_attr {self.value}>"


_ENUMERATIONS: dict[str, type[LSTMKernel | MirrorPadMode]] = {
    "lstm_kernel_type_attr": LSTMKernel,
    "mirror_pad_attr": MirrorPadMode,
}


@reads("!tfl.control")
def _read_control(name: str, body: str | None) -> Type:
    return ControlType()


@reads("#tfl")
def _read_by_keyword(name: str, body: str | None) -> Attr | None:
    keyword, rest = re.split(r"(?:[\s:]+|$)", (body or "").strip(), maxsplit=1)
    if keyword == "const_bytes":
        return ConstBytes(literals.hex_bytes(rest) if rest.startswith('"0x') else to_bytes(literals.unquote(rest)))
    if (cases := _ENUMERATIONS.get(keyword)) is None:
        return None
    if rest not in cases.__members__:
        raise ValueError(f"{keyword} is {' or '.join(cases.__members__)}, not '{rest}'")
    return cases[rest]


@reads("#tfl.sparsity_parameter")
def _read_sparsity(name: str, body: str | None) -> Attr:
    return OpaqueAttr(f"{name}<{(body or '').replace('#tfl.dimension_metadata', '')}>")


def sparse_layout(attribute: object) -> SparseLayout | None:
    """What a `#tfl.sparsity_parameter` says. None for any other attribute."""

    def integers(text: str) -> list[int]:
        return list(map(int, re.findall(r"\d+", text)))

    listed = r"\s*=\s*\[([\d,\s]*)\]"
    if (head := re.search(rf"traversal_order{listed}\s*,\s*block_map{listed}", str(attribute))) is None:
        return None
    level = rf"format\s*=\s*(\w+)\s*,\s*dense_size\s*=\s*(\d+)\s*,\s*segments{listed}\s*,\s*indices{listed}"
    levels = [
        Level(format == "DENSE", int(size), integers(segments), integers(indices))
        for format, size, segments, indices in re.findall(level, str(attribute))
    ]
    return SparseLayout(integers(head[1]), integers(head[2]), levels)
