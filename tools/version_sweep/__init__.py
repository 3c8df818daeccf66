"""Compares the operator versions that irtool writes with those of LiteRT's exporter."""
