"""Fake quantization and the ops on quantized integers."""
