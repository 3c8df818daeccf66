"""Writes the tf ops that TFLite lacks in terms of those that it has."""
