"""Gathers, scatters, segments and searches."""
