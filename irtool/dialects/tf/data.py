"""Ops that parse, batch and convert data."""
