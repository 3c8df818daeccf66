"""How a module is to be written."""

from irtool.records import record


@record
class Settings:
    as_upstream: bool = False
    """Name and number things as upstream's exporter does, and add no signature."""
    custom_ops: bool = False
    """Write an op that TFLite lacks as a custom operator."""
    flex_ops: bool = False
    """Write a tf op as a Flex operator."""
    share_buffers: bool = True
    buffers_outside: bool = False
    """Put the data after the flatbuffer, even if it would fit within."""
    strip_names: bool = False
    """Number the tensors that are no input or output, instead of naming them."""
