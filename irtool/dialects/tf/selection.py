"""Comparisons, selects and other ops that choose between elements."""
