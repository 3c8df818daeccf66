"""From composite ops, through their compositions, to plain tf ops."""

from irtool.ir import Op


def has_composites(root: Op) -> bool:
    """Whether there is work for these passes. The answer costs no import of the dialect."""
    return any(op.op_name.startswith("tfr.") or hasattr(op, "composition") for op in root.walk())
