"""What `--validate` does: it checks each pass, and the written model in LiteRT."""

from irtool.analysis.validation.passes import Validation

__all__ = ["Validation"]
