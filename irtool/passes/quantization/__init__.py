"""Quantization. One pass marks values with a quantize and a dequantize, the next moves those into the ops."""
