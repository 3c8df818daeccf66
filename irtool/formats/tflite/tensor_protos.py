"""`#tf_type<tensor_proto : ...>`: a constant as the text of TensorFlow's message, in hexadecimal."""

import re

from irtool.errors import Error
from irtool.ir import DenseElements, OpaqueAttr, complex64

_ATTRIBUTE = re.compile(r'#tf_type<tensor_proto\s*:\s*"0x((?:[0-9A-Fa-f]{2})*)">')
_PREFIX = b"tftensor$"
_ESCAPES = {code: f"\\{code:03o}" for code in (*range(32), *range(127, 256))}
_ESCAPES |= {ord(plain): f"\\{letter}" for plain, letter in zip("\n\r\t\"'\\", "nrt\"'\\", strict=True)}


def contents_of(attribute: OpaqueAttr) -> DenseElements | None:
    if (found := _ATTRIBUTE.match(attribute.text)) is None:
        return None
    from irtool.formats.graphdef.attributes import elements_of
    from irtool.formats.graphdef.messages import filled, message_maker

    text = bytes.fromhex(found[1]).removeprefix(_PREFIX)
    try:
        return elements_of(filled(message_maker({})("Tensor"), text, "", "tensor", as_text=True))
    except Error:
        raise Error("its tensor_proto holds no tensor") from None


def spelled(value: DenseElements) -> OpaqueAttr:
    """A complex constant as upstream's importer gives it."""
    dtype = "DT_COMPLEX64" if value.type.element is complex64 else "DT_COMPLEX128"
    dims = "".join(f"dim {{ size: {size} }} " for size in value.type.shape or ())
    content = bytes(value.to_bytes()).decode("latin-1").translate(_ESCAPES)
    text = _PREFIX + f'dtype: {dtype} tensor_shape {{ {dims}}} tensor_content: "{content}"'.encode()
    return OpaqueAttr(f'#tf_type<tensor_proto : "0x{text.hex().upper()}">', value.type)
