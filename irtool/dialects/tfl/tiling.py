"""Ops that join, split, pad and repeat tensors, or move blocks between axes."""
