"""Batch normalization, biases and softmax."""
