"""Checks the table of LiteRT's kernels, and the rules that fit ops to it, against the real runtime."""
