"""What a function costs to run: its arithmetic, its weights and its memory, from the facts of shape analysis."""

from irtool.analysis.cost.counting import Cost, Costs

__all__ = ["Cost", "Costs"]
